"""The default learner's model, against slow and independent versions."""

import numpy as np
import pytest

from driftbook import DEAL, replay
from driftbook.active.schedule import OnSchedule
from driftbook.metrics import run_rmse
from driftbook.plant import kernel as k
from driftbook.plant.fitting import CHANGES, CYCLIC, DELAYED, parameters, prior
from driftbook.plants import INPUTS, make_plant


@pytest.fixture(scope="module")
def bank():
    plant, learner = make_plant(7, 400), DEAL(1.0)
    learner.learn_many(plant[list(INPUTS)], plant.y.where(plant.index % 10 == 0), plant.t)
    learner.declare_change(plant.t[205])
    return learner._bank


def slow_covariance(p, a, b):
    za, zb = a[k.Z :] * p[k.RELEVANCE :], b[k.Z :] * p[k.RELEVANCE :]
    lag = p[k.RATE] * abs(a[k.TIME] - b[k.TIME])
    kinds = [1, min(a[k.TIME], b[k.TIME]), (1 + lag ** (1 + p[k.SMOOTH]) / 2) ** -2]
    kinds += [np.cos(p[k.FREQUENCY] * (a[k.TIME] - b[k.TIME])), min(a[k.JUMPS], b[k.JUMPS])]
    ways = [1, za @ zb, (1 + p[k.SHARPNESS] * np.sum((za - zb) ** 2) / 4) ** -2]
    return kinds @ p[:15].reshape(5, 3) @ ways


@pytest.mark.parametrize("member", range(4))
def test_the_growing_factor_and_the_fit_share_the_formula(bank, member):
    labels, p = bank.standard(bank.labels), parameters(bank.theta[member])
    slow = np.array([[slow_covariance(p, a, b) for a in labels.bare.T] for b in labels.bare.T])
    slow += np.diag(p[k.NOISE] + labels.extra_noise)
    factor = np.tril(bank.members.factor[member, :40, :40])
    np.testing.assert_allclose(factor @ factor.T, slow, rtol=1e-7, atol=1e-9)
    alpha = np.linalg.solve(slow, labels.bent(p))
    np.testing.assert_allclose(bank.members.alpha[member, :40], alpha, rtol=1e-4, atol=1e-6)
    np.testing.assert_allclose(labels.solve(p)[0][0], alpha, rtol=1e-4, atol=1e-6)


@pytest.mark.parametrize("member", range(4))
def test_the_gradient_matches_finite_differences(bank, member):
    labels, median = bank.standard(bank.labels), prior(4)[member]
    free = np.setdiff1d(np.flatnonzero(median > -50), [k.SMOOTH, k.BENT])
    theta = median.copy()
    theta[free] += np.random.default_rng(0).normal(0, 0.3, len(free))
    steps = 1e-5 * np.eye(len(theta))[free]
    up, down = ([labels.evidence(theta + s, median).value for s in d] for d in (steps, -steps))
    gradient = labels.evidence(theta, median).gradient[free]
    np.testing.assert_allclose(gradient, np.subtract(up, down) / 2e-5, rtol=1e-4, atol=1e-5)


@pytest.mark.parametrize(
    ("member", "response", "most"),
    [
        (DELAYED, lambda t, x: np.convolve(x, 0.9 ** np.arange(99))[: len(t)] / 10, 0.3),
        (CYCLIC, lambda t, x: x + np.sin(t / 9), 0.1),
        (CHANGES, lambda t, x: np.exp(x), 0.25),
    ],
)
def test_the_member_that_suits_the_process_takes_the_lead(member, response, most):
    rng, t = np.random.default_rng(1), np.arange(2000)
    x = np.convolve(rng.standard_normal(2000), 0.8 ** np.arange(99))[:2000] * 0.6
    y = response(t, x) * (1 + 0.02 * rng.standard_normal(2000))
    run = replay(learner := OnSchedule(None, rng.choice(2000, 120)), t, x, y)
    assert learner._bank.members.weights[member] == learner._bank.members.weights.max()
    assert run_rmse(run[1500:], before=True) < most * y.std()
