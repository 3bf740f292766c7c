"""The fast models against GPy."""

import GPy
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks.recipe import PlainGPy
from driftbook import DEAL, make_stream, replay
from driftbook.active.baselines import CM, fixed_gp
from driftbook.active.paper import TRUE_PARAMETERS
from driftbook.gp import evidence, exact
from driftbook.gp.evidence import drift_evidence
from driftbook.gp.exact import ExactGP
from driftbook.gp.gpy_model import DriftKernel, GPyModel
from driftbook.gp.inverse import invert
from driftbook.gp.kernels import JITTER, DriftParameters, rbf

quick = settings(max_examples=25, deadline=None, derandomize=True, database=None)
problems = given(
    seed=st.integers(0, 10_000),
    n_inputs=st.integers(1, 4),
    l_r=st.floats(0.1, 1.0),
    v_b=st.floats(0.01, 1.0),
)


def labels(seed, n_inputs, n=20):
    """Inputs that repeat, at times in no order."""
    rng = np.random.default_rng(seed)
    x = rng.uniform(-1, 1, (n // 2, n_inputs)).repeat(2, axis=0)
    return x, rng.permutation(n) + 1.0, rng.standard_normal(n)


def composed(n_inputs, v_r, l_r, v_b):
    """The paper's kernel from GPy's own parts."""
    over_x = GPy.kern.RBF(n_inputs, v_r, l_r, active_dims=range(n_inputs))
    return over_x + over_x.copy() * GPy.kern.Brownian(1, v_b, active_dims=[n_inputs])


def same_run(ours, theirs):
    np.testing.assert_array_equal(ours.measured, theirs.measured)
    np.testing.assert_allclose(ours[["mean", "std"]], theirs[["mean", "std"]], rtol=0, atol=1e-6)


def test_drift_kernel_is_the_composition_with_correct_gradients():
    x, t, y = labels(0, 2)
    rows, kernel = np.column_stack([x, t]), DriftKernel(2, 0.4, 0.7, 0.2)
    reference = composed(2, 0.4, 0.7, 0.2)
    np.testing.assert_allclose(kernel.K(rows, rows[:5]), reference.K(rows, rows[:5]))
    np.testing.assert_allclose(kernel.Kdiag(rows), reference.Kdiag(rows))
    model = GPy.models.GPRegression(rows, y[:, None], kernel, noise_var=0.1)
    assert all(getattr(model.kern, name).checkgrad() for name in ("v_r", "l_r", "v_b"))


def test_fixed_parameters_ask_at_the_same_steps_as_gpy():
    s = make_stream(seed=1, duration=300, changes=60, step=1)
    fast = replay(DEAL.paper(0.05, fixed=TRUE_PARAMETERS), s.t, s.x, s.y)
    slow = DEAL.paper(0.05, fixed=TRUE_PARAMETERS, kernel=DriftKernel())
    assert 40 < fast.measured.sum() < 100
    same_run(fast, replay(slow, s.t, s.x, s.y))


def test_predicting_in_blocks_gives_gpys_own_answers():
    s, options = make_stream(seed=1, duration=60, changes=3, step=0.1), {"first_steps": 1}
    blocks, plain = (
        DEAL.paper(0.05, fixed=TRUE_PARAMETERS, kernel=DriftKernel(), **options) for _ in range(2)
    )
    plain.model = PlainGPy(DriftKernel(), TRUE_PARAMETERS)
    run = replay(blocks, s.t, s.x, s.y)
    assert np.diff(np.flatnonzero(run.measured)).max() > 128
    same_run(run, replay(plain, s.t, s.x, s.y))


def test_the_common_cycle_is_the_same_loop_on_either_model():
    s = make_stream(seed=2, drift=0, duration=100, changes=90, step=1)
    fast = DEAL.paper(0.05, fixed=TRUE_PARAMETERS | {"v_b": 0})
    slow = DEAL.paper(0.05, kernel=GPy.kern.RBF(1), fixed={"variance": 0.25, "lengthscale": 0.1})
    same_run(replay(fast, s.t, s.x, s.y), replay(slow, s.t, s.x, s.y))


@quick
@problems
def test_posterior_matches_gpy_in_any_dimension_and_order(seed, n_inputs, l_r, v_b):
    x, t, y = labels(seed, n_inputs)
    new_x, new_t = np.vstack([x[-1:].repeat(4, axis=0), -x[:4]]), np.linspace(0.5, 40, 8)
    answers = np.empty((2, 2, 8))
    fast, slow = (
        ExactGP(DriftParameters(0.5, l_r, v_b)),
        PlainGPy(composed(n_inputs, 0.5, l_r, v_b)),
    )
    for model, answer in zip((fast, slow), answers, strict=True):
        for i in range(len(t)):
            model.scan(x, t, i // 2, len(t), 0.0, np.empty(20), np.empty(20))  # an open request
            model.add(x[i], t[i], y[i])
        model.scan(new_x, new_t, 0, 8, np.inf, *answer)
    np.testing.assert_allclose(*answers, rtol=0, atol=1e-6)


@quick
@problems
def test_likelihood_and_gradient_match_gpy(seed, n_inputs, l_r, v_b):
    x, t, y = labels(seed, n_inputs)
    ours = drift_evidence(np.c_[x, t, y].T.copy(), np.log([l_r, v_b, 1e-4]))
    kernel, noise = DriftKernel(n_inputs, ours.scale, l_r, v_b), 1e-4 * ours.scale
    model = GPy.models.GPRegression(np.c_[x, t], y[:, None], kernel, noise_var=noise - JITTER)
    by_log = model.gradient * [ours.scale, l_r, v_b, noise]
    assert ours.value == pytest.approx(model.log_likelihood(), abs=1e-6)
    np.testing.assert_allclose(ours.gradient, by_log[1:], atol=1e-6)
    assert by_log[0] + by_log[3] == pytest.approx(0, abs=1e-6)  # v_r is at its best value


@pytest.mark.parametrize("fits", [0, 100], ids=["LAPACK", "compiled"])
@pytest.mark.parametrize("n", [1, 2, 7, 8, 9, 50])
def test_the_sweep_inverts(n, fits, monkeypatch):
    monkeypatch.setattr("driftbook.gp.inverse._FITS_IN_CACHE", fits)
    root, y = np.split(np.random.default_rng(n).standard_normal((n + 1, n)), [n])
    covariance = root @ root.T + 1e-3 * np.eye(n)
    alpha, inverse, log_det = invert(covariance, y[0])
    np.testing.assert_allclose(inverse @ covariance, np.eye(n), atol=1e-9)
    np.testing.assert_allclose(alpha, np.linalg.solve(covariance, y[0]))
    assert log_det == pytest.approx(np.linalg.slogdet(covariance)[1])
    assert invert(covariance - 2 * covariance.max() * np.eye(n), y[0]) is None


@pytest.mark.parametrize("fits", [0, 100], ids=["LAPACK", "compiled"])
def test_the_scale_and_the_information_are_their_formulas(fits, monkeypatch):
    monkeypatch.setattr("driftbook.gp.inverse._FITS_IN_CACHE", fits)
    (x, t, y), theta = labels(0, 2), np.log([0.5, 0.1, 0.01])

    def correlation(theta):
        l_r, v_b, noise = np.exp(theta)
        return DriftKernel(2, 1.0, l_r, v_b).K(np.c_[x, t]) + noise * np.eye(len(y))

    inverse = np.linalg.inv(correlation(theta))
    alpha, steps = inverse @ y, 1e-5 * np.eye(3)
    u = np.array([(correlation(theta + h) - correlation(theta - h)) / 2e-5 @ alpha for h in steps])
    ours = drift_evidence(np.c_[x, t, y].T.copy(), theta)
    assert ours.scale == pytest.approx(y @ alpha / len(y))
    expected = u @ inverse @ u.T - np.outer(u @ alpha, u @ alpha) / (y @ alpha)
    np.testing.assert_allclose(ours.information, expected / (2 * ours.scale), rtol=1e-5)


def test_both_models_find_the_same_maximum():
    s = make_stream(seed=5, step=12).to_numpy()
    fast, slow = ExactGP(DriftParameters(1, 1, 1)), GPyModel(DriftKernel())
    for model in (fast, slow):
        for t, x, y in s:
            model.add(np.array([x]), t, y)
        model.fit(5, np.random.default_rng(0))
    x, t, y = fast.labels
    best = [
        drift_evidence(np.c_[x, t, y].T.copy(), np.log([found["l_r"], found["v_b"], 4e-8])).value
        for found in (fast.parameters, slow.parameters)
    ]
    assert best[0] == pytest.approx(best[1], abs=0.03)
    assert fast.parameters["l_r"] == pytest.approx(slow.parameters["l_r"], rel=0.02)


def test_the_noise_can_be_learned():
    s = make_stream(seed=5, step=3, changes=50).to_numpy()
    rng = np.random.default_rng(0)
    model = ExactGP(DriftParameters(1, 1, 0.1), learn_noise=True)
    for t, x, y in s:
        model.add(np.array([x]), t, y + 0.3 * rng.standard_normal())
    model.fit(1, rng)
    assert model.parameters["noise"] == pytest.approx(0.09, rel=0.3)


def test_the_kalman_filter_matches_the_exact_model():
    s = make_stream(seed=3, step=0.5)
    models = fixed_gp(), ExactGP(DriftParameters(**TRUE_PARAMETERS))
    same_run(*(replay(CM(4, model), s.t, s.x, s.y) for model in models))


def test_the_kalman_filter_refuses_inputs_outside_its_range():
    with pytest.raises(ValueError, match="between its low and high"):
        CM(1, fixed_gp()).query_one(1.5, 0)


def test_a_failed_gpy_restart_is_skipped(monkeypatch):
    optimize, calls = GPy.core.GP.optimize, []

    def flaky(model):
        calls.append(model)
        if len(calls) == 2:
            raise np.linalg.LinAlgError
        optimize(model)

    monkeypatch.setattr(GPy.core.GP, "optimize", flaky)
    s = make_stream(duration=10, changes=5, step=1)
    learner = DEAL.paper(0.05, kernel=DriftKernel())
    replay(learner, s.t, s.x, s.y)
    assert len(calls) == 5 and learner.parameters["v_b"] != 1
    assert np.isfinite(learner.predict_dist_one(0.0, 11)).all()


def test_a_failed_fast_restart_is_skipped(monkeypatch):
    calls = []

    def flaky(*arguments):
        calls.append(arguments)
        return None if len(calls) == 1 else drift_evidence(*arguments)

    monkeypatch.setattr(evidence, "drift_evidence", flaky)
    s, learner = make_stream(duration=10, changes=5, step=1), DEAL.paper(0.05)
    before = learner.parameters
    replay(learner, s.t, s.x, s.y)
    assert learner.parameters != before and np.isfinite(learner.predict_dist_one(0.0, 11)).all()


def test_the_label_limit_is_named(monkeypatch):
    monkeypatch.setattr(exact, "MAX_LABELS", 12)
    s = make_stream(step=1)
    with pytest.raises(ValueError, match="at most 12 labels"):
        replay(DEAL.paper(0.05, fixed=TRUE_PARAMETERS), s.t, s.x, s.y)


def test_the_series_for_the_rbf_is_exp():
    distance = np.linspace(0, 200, 2001)
    np.testing.assert_allclose(list(map(rbf, distance)), np.exp(-distance / 2), rtol=0, atol=2e-14)
