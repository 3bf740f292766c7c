"""Simulated plants with one trouble each, for `benchmarks.ablation`.

Each starts from the reactor of `make_plant`, whose purity is about 80 ± 4 with a noise of 0.5.
"""

from collections.abc import Callable

import numpy as np
import pandas as pd
from scipy.signal import lfilter

from benchmarks.cases import Case
from driftbook.plants import INPUTS, make_plant

ROWS = 1500
HOURS = np.arange(ROWS)


def reactor(seed: int, **options: float) -> Case:
    plant = make_plant(seed, ROWS, **options)
    x = plant[list(INPUTS)].to_numpy(copy=True)
    y = plant.y.to_numpy(copy=True)
    return Case("plant", "reactor", HOURS, x, y, scored=~plant.outlier.to_numpy(), seed=seed)


def _generator(seed: int) -> np.random.Generator:
    """Random numbers that are independent of the reactor's."""
    return np.random.default_rng([seed, 1])


def _with_noise(case: Case, y: np.ndarray, noise: float | np.ndarray = 0.5) -> Case:
    return case._replace(y=y + noise * _generator(case.seed).standard_normal(ROWS))


def _standard(values: np.ndarray) -> np.ndarray:
    return (values - values.mean(axis=0)) / values.std(axis=0)


def cycle(seed: int) -> Case:
    """y also swings with a period that no input shows."""
    case = reactor(seed)
    period = _generator(seed).uniform(100, 200)
    return case._replace(y=case.y + 3 * np.sin(2 * np.pi * HOURS / period))


def slow_response(seed: int) -> Case:
    """y follows the inputs through a tank that holds 12 hours."""
    case = reactor(seed, noise=0)
    return _with_noise(case, pd.Series(case.y).ewm(com=12).mean().to_numpy())


def dead_time(seed: int) -> Case:
    """y follows the inputs 8 hours late."""
    case = reactor(seed)
    return case._replace(y=case.y[np.maximum(HOURS - 8, 0)])


def two_dead_times(seed: int) -> Case:
    """y follows the temperature 12 hours late, and the other inputs 2 hours late."""
    case = reactor(seed)
    late = [12, 2, 2, 2]
    ahead = [
        column[np.minimum(HOURS + hours, ROWS - 1)]
        for column, hours in zip(case.x.T, late, strict=True)
    ]
    return case._replace(x=np.column_stack(ahead))


def fast_rows(seed: int) -> Case:
    """The slow response, with a row every ten minutes."""
    case = slow_response(seed)
    t = np.arange(0, ROWS - 1, 1 / 6)
    x = np.column_stack([np.interp(t, HOURS, column) for column in case.x.T])
    return case._replace(t=t, x=x, y=np.interp(t, HOURS, case.y), scored=True)


def sharp_curve(seed: int) -> Case:
    """There is one input, and y swings up and down several times over its range."""
    case = reactor(seed)
    temperature = _standard(case.x[:, 0])
    return _with_noise(case._replace(x=case.x[:, :1]), 80 + 4 * np.sin(5 * temperature))


def skewed(seed: int) -> Case:
    """y is lognormal, so its gains and its noise grow with its level."""
    case = reactor(seed)
    return case._replace(y=np.exp(0.8 * _standard(case.y)))


def peaks(seed: int) -> Case:
    """y rests at a detection limit in nine hours of ten."""
    case = reactor(seed)
    z = _standard(case.y)
    return _with_noise(case, np.maximum(z - np.quantile(z, 0.9), 0), noise=0.01)


def idle_tags(seed: int) -> Case:
    """30 more tags wander about, and none of them matters."""
    case = reactor(seed)
    idle = lfilter([1], [1, -0.97], _generator(seed).standard_normal((ROWS, 30)), axis=0)
    return case._replace(x=np.column_stack([case.x, idle]))


def blind_sensors(seed: int) -> Case:
    """y only drifts, and ignores the inputs."""
    case = reactor(seed)
    drift = 0.1 * np.cumsum(_generator(seed + 1).standard_normal(ROWS))
    return _with_noise(case, 80 + drift)


def equation(seed: int) -> Case:
    """The last input is the plant's equation, which is exact but for the drift."""
    case = reactor(seed)
    return case._replace(x=np.column_stack([case.x, reactor(seed, noise=0, drift=0).y]))


def partial_equation(seed: int) -> Case:
    """The same, but y also follows the humidity, which the equation leaves out."""
    case = equation(seed)
    return case._replace(y=case.y + 2 * _standard(case.x[:, 3]))


def growing_scatter(seed: int) -> Case:
    """The lab's noise grows from 0.2 to 3 in the course of the record."""
    case = reactor(seed, noise=0)
    return _with_noise(case, case.y, noise=np.geomspace(0.2, 3, ROWS))


def typos(seed: int) -> Case:
    """One result in 25 has a slipped decimal point. Those rows are not scored."""
    case = reactor(seed)
    is_mistyped = _generator(seed).random(ROWS) < 0.04
    return case._replace(y=np.where(is_mistyped, 10 * case.y, case.y), scored=~is_mistyped)


def typo_in_a_grade(seed: int) -> Case:
    """The last input marks a grade that is 15 points lower. Day 20's results are a hundredth."""
    case = reactor(seed)
    is_grade = HOURS % 300 >= 260
    is_mistyped = (HOURS >= 480) & (HOURS < 500)
    y = np.where(is_mistyped, case.y / 100, case.y - 15 * is_grade)
    return case._replace(x=np.column_stack([case.x, is_grade]), y=y, scored=~is_mistyped)


def spikes(seed: int) -> Case:
    """In one hour of 50, the temperature reads an error code."""
    case = reactor(seed)
    case.x[_generator(seed).random(ROWS) < 0.02, 0] = -999
    return case


def stuck_tags(seed: int) -> Case:
    """Every tag holds its value for 200 hours."""
    case = reactor(seed)
    case.x[800:1000] = case.x[800]
    return case


def new_regime(seed: int) -> Case:
    """For 300 hours the temperature is far higher than ever, and purity drops."""
    case = reactor(seed)
    case.x[900:1200, 0] += 60
    case.y[900:1200] -= 8
    return case


def heat_waves(seed: int) -> Case:
    """Humidity does nothing in its usual range. Three times it leaves that, and purity drops."""
    case = reactor(seed)
    for start in 500, 850, 1200:
        case.x[start : start + 30, 3] += 70 * np.hanning(30)
    return case._replace(y=case.y - 0.3 * np.maximum(case.x[:, 3] - 90, 0))


TROUBLES: dict[str, Callable[[int], Case]] = {
    "none": reactor,
    "outliers": lambda seed: reactor(seed, outliers=0.05),
    "jump": lambda seed: reactor(seed, jump=8),
    "quiet start": lambda seed: reactor(seed, quiet=0.4),
    "noisy lab": lambda seed: reactor(seed, noise=1.0),
    "precise lab": lambda seed: reactor(seed, noise=0.01, drift=0.1),
    "cycle": cycle,
    "slow response": slow_response,
    "dead time": dead_time,
    "two dead times": two_dead_times,
    "fast rows": fast_rows,
    "sharp curve": sharp_curve,
    "skewed": skewed,
    "peaks": peaks,
    "idle tags": idle_tags,
    "blind sensors": blind_sensors,
    "equation": equation,
    "partial equation": partial_equation,
    "growing scatter": growing_scatter,
    "typos": typos,
    "typo in a grade": typo_in_a_grade,
    "spikes": spikes,
    "stuck tags": stuck_tags,
    "new regime": new_regime,
    "heat waves": heat_waves,
}
