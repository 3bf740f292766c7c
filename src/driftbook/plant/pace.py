"""When to ask: when the doubt that a sample would remove is above its price.

Under a budget, credit accrues at a steady pace, and the price is the doubt at the last few samples,
lowered by credit. Under a target, checks set the pace, and the price follows from the target.
"""

import math
from dataclasses import dataclass, field

import numpy as np

from driftbook.active.budget import Limits
from driftbook.checks import Floats
from driftbook.plant import constants as c
from driftbook.plant.bank import MAX_LABELS, Bank
from driftbook.plant.fitting import CHI2_MEDIAN
from driftbook.plant.status import judge

_JUST_UNDER = 1 - 1e-9  # so that rounding in t decides no tie


@dataclass
class Clocks:
    """What runs between samples."""

    credit: float = 1.0  # in samples, at the budget's pace
    step: float = 0.0  # the length of the longer recent steps
    gap: float = 0.0  # the time since the last sample, outages left out
    exposure: float = 0.0  # the variance summed over that time
    relief: float = 0.0  # the same sum of the share by which the last sample lowered the variance
    duty: float = 1.0  # the share of recent time in which a sample could be drawn
    watched: float = 0.0  # the time behind that share
    spent: list[float] = field(default_factory=list)  # the times of the last requests

    def note(self, record: np.ndarray, earlier: Floats) -> None:
        """Fill in the record of a result that nobody asked for. The newest serves as a check."""
        t = record["t"].item()
        record["gap"] = t - max(earlier[earlier <= t], default=t)
        if t >= max([*earlier[-1:], *self.spent[-1:], t]):
            self.restart()

    def restart(self) -> None:
        """Begin the gap after a sample."""
        self.gap = self.exposure = self.relief = 0.0


class Pace:
    """The terms that hold until the next request or result. `samples` has both, in time order."""

    def __init__(
        self, clocks: Clocks, samples: np.ndarray, bank: Bank, target: float | None, limits: Limits
    ) -> None:
        labels = samples[~np.isnan(samples["y"])]
        self.clocks, self.limits, self.results = clocks, limits, len(labels)
        self.band, self.status = judge(labels)
        # Until it has two labels the model has no scale, and its variances mean nothing.
        self.y_variance = bank.spread**2 * (self.results >= 2)
        asked = max(clocks.spent, default=-math.inf)
        self.not_before = max(limits.earliest(clocks.spent), math.nextafter(asked, math.inf))
        self.due = max([asked, *samples["t"][-1:].tolist()]) + limits.max_gap

        self.leeway = min(c.CREDIT, max(limits.allowed - 2, 0) // 4)
        early = self.leeway > 0 and len(samples) < c.SETTLED  # the first labels teach the most
        self.rate = c.SPEND * limits.allowed / limits.window * (1 + early)
        doubts = samples["doubt"][samples["doubt"] > 0][-c.SETTLED :]
        self.usual_doubt = math.exp(np.log(doubts).mean()) if len(doubts) else 0.0

        self.doubt = self.alarm = self.check = 0.0
        if self.results > 2 and (last := labels[-1])["t"] >= asked:
            surprising = last["error"] > c.ALARM_Z**2 * self.band * last["variance"]
            self.alarm = float(last["error"] * (surprising or last["outlier"]))
        self.price, self.out_of_reach = target, False
        if target and len(samples) > 1:
            self.check, self.price = self._steer(samples, bank, target)

    def _steer(self, samples: np.ndarray, bank: Bank, target: float) -> tuple[float, float]:
        """The longest gap until the next check, and the price of an earlier sample."""
        ages = samples["gap"].cumsum()
        age, grain = ages[-1], bank.scales.grain or self.clocks.step
        opening = age * _JUST_UNDER < grain and len(samples) <= len(self.clocks.spent)
        if opening and self.y_variance <= target**2:  # a cold start, and nothing has happened yet
            return c.STRETCH * age, math.inf
        # Checks thin out with age, and less so where a jump by y's spread would ruin the target.
        risk = min(max(self.y_variance / (c.TIGHT * target) ** 2, 1), c.STEER)
        check = min(c.CHECKS * math.sqrt(age * grain / risk), age)
        # While the gaps grow from nothing, only the last ones count.
        recent = (ages >= 0.499 * age) | (age > c.RECENT * grain / _JUST_UNDER)
        usual_gap = samples["gap"][recent][-c.RECENT :].mean() + 1e-100

        excess = (self.status.rmse / target) ** 2 if self.results >= c.SETTLED else 1.0
        price = c.AIM * target**2 / min(max(excess, 1 / c.STEER), c.STEER) / self.band
        price = max(price, bank.noise / c.STEER * (self.results >= c.RECENT))
        asked = samples[samples["relief"] > 0][-2 * c.RECENT :]
        bought = asked["relief"].sum() / asked["gap"].sum() if len(asked) else 1.0
        if not self.rate:  # with a budget, the caller has said how much is too much
            waste = max(1 - bought, 0) / (bought + c.THRIFT)
            price *= 1 + c.THRIFT * waste * (check / usual_gap) ** 2
        # The miss is no passing one, and would remain if several times the samples bought as much.
        if self.results > 2 * c.MEMORY and excess * (1 - c.STEER * bought) > 1:
            typical = np.median(bank.labels["error"][-2 * c.RECENT :]) / CHI2_MEDIAN
            self.out_of_reach = typical > target**2
        return float(min(check, c.STRETCH * usual_gap)), float(price)

    def tick(self, elapsed: float, variance: float, relief: float, free: bool) -> None:
        """Run the clocks for one step. `free` says that a sample could be drawn."""
        clocks, window = self.clocks, self.limits.window
        step = min(elapsed, 2 * clocks.step)  # a step much longer than those before is an outage
        if not step:
            clocks.step = clocks.step or (elapsed if elapsed < math.inf else 0.0)
            return
        clocks.step = max(step, clocks.step * (1 - 1 / c.RECENT))
        clocks.gap += step
        clocks.exposure += step * min(variance, self.y_variance)
        clocks.relief += step * relief
        if self.rate:
            counted = min(elapsed, window)
            clocks.watched = min(clocks.watched + counted, c.RECENT * window)
            clocks.duty += counted / clocks.watched * (free * step / elapsed - clocks.duty)
            earned = self.rate / clocks.duty * step if free else 0.0
            clocks.credit = min(clocks.credit, 1 + self.leeway) + earned

    def wants(self, t: float, doubt: float) -> bool:
        """Whether to ask at time t, where a sample would remove the variance `doubt`."""
        clocks, self.doubt = self.clocks, doubt
        if t < self.not_before:
            return False
        if t + clocks.step * _JUST_UNDER > self.due:
            return True
        if self.rate and clocks.credit < 1 - self.leeway:
            return False
        doubt += self.alarm
        if self.price is None:
            relative = doubt / self.usual_doubt if self.usual_doubt else 1.0
            full = clocks.credit >= 1 + self.leeway
            return full or relative >= math.exp(c.HASTE * (1 - clocks.credit))
        if clocks.gap >= self.check * _JUST_UNDER:
            return True
        # The price sinks as a check nears, so that the check falls on a step worth measuring.
        return self.results >= 2 and doubt >= self.price * min(2 - 2 * clocks.gap / self.check, 1)

    def ask(self, record: np.ndarray) -> None:
        """Note in a request's record what the clocks say, and restart them."""
        clocks = self.clocks
        record["gap"], record["relief"] = clocks.gap, clocks.relief
        record["level"] = clocks.exposure / (clocks.gap or 1)
        record["doubt"] = self.doubt * (self.results >= c.SETTLED)
        clocks.restart()
        clocks.credit -= self.rate > 0
        clocks.spent = [*clocks.spent[-max(self.limits.allowed, MAX_LABELS) :], record["t"].item()]

    def refund(self, record: np.ndarray) -> None:
        """Undo a request whose result will never come."""
        clocks = self.clocks
        clocks.spent = [t for t in clocks.spent if t != record["t"].item()]
        clocks.credit += self.rate > 0
        clocks.gap += record["gap"].item()
        clocks.exposure += (record["gap"] * record["level"]).item()
        clocks.relief += record["relief"].item()
