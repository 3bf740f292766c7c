"""The model of y, kept in step with the record from which it is derived."""

import math
from bisect import insort

import numpy as np

from driftbook.checks import Floats
from driftbook.softsensor import habits, working_set
from driftbook.softsensor.anomalies import find_anomalies
from driftbook.softsensor.effects import input_effects
from driftbook.softsensor.ensemble import Ensemble, Fitted, Results
from driftbook.softsensor.estimate import SETTINGS, Settings, estimate
from driftbook.softsensor.extremes import Extremes, judge_results
from driftbook.softsensor.fitting import solve
from driftbook.softsensor.kernel import Drift
from driftbook.softsensor.readings import Readings
from driftbook.softsensor.record import MAX_PENDING, MAX_ROWS, Cells, Record, Sample, Score, time_of
from driftbook.softsensor.refit import fit_members
from driftbook.softsensor.scales import Scales, find_scales, time_span
from driftbook.softsensor.selection import select
from driftbook.softsensor.tuning import Tuning
from driftbook.softsensor.warm_up import Median
from driftbook.softsensor.weights import past_errors, weigh


class Model:
    """Estimates y. Until there are enough results it is in its warm-up, and `scales` is None.

    The scales and the members' kernels are learned afresh whenever the results have grown by a
    share, or no longer fit them. Between such refits the members only take in each new result.

    Attributes
    ----------
    day
        A day's length on the learner's clock, or 0 if times are plain numbers.
    baseline
        The position of the input that holds the plant's own estimate.
    least_spread
        y's spread is taken to be at least this. It is the target, if there is one.
    outliers, jumps
        The extra variance of some results, and that of a jump just before some, in y² units.
    results_seen, results_fitted
        How many results have ever been learned, and how many had been at the latest refit.
    """

    def __init__(self, record: Record, tuning: Tuning) -> None:
        self.record = record
        self.tuning = tuning
        self.day = 0.0
        self.baseline: int | None = None
        self.least_spread: float | None = None
        self.results_seen = self.results_fitted = 0
        self.scales: Scales | None = None
        self.fitted: list[Fitted] = []
        self.outliers: dict[Sample, float] = {}
        self.jumps: dict[Sample, float] = {}
        self._awaited: list[Sample] = []  # results of a history that are about to be learned
        self.rebuild()

    # ---- Estimating

    def look(self, x: Cells, t: float, keep: bool) -> tuple[float, float, float, float, bool]:
        """The estimate for x at time t. With `keep`, this is the record's next row.

        Returns the mean, its variance, the variance that a sample could remove, the share that
        the last sample removed, and whether a sample drawn now would be of use.
        """
        if self.scales is None:
            variance = self._median.variance(t)
            return self._median.mean(x), variance, variance, 0.0, bool((x == x).any())
        reading, usable = self.readings.at(x, t)
        if keep:
            self.readings.tracker.keep(reading, t)
        mean, variance, novelty, reducible, bought = self.estimate(reading, t)
        return mean, variance + novelty, reducible, bought, usable

    def follow(self, x: Cells, t: float) -> None:
        """Take the record's next row without an estimate."""
        if self.scales is not None:
            reading, _ = self.readings.at(x, t)
            self.readings.tracker.keep(reading, t)

    def estimate(self, reading: np.ndarray, t: float) -> tuple[float, float, float, float, float]:
        """`estimate.estimate` with the weights that apply to this reading."""
        baseline, has_baseline = self.readings.baseline(reading)
        return estimate(self._compiled, self.weights_if(has_baseline), reading, t, baseline)

    def weights_if(self, has_baseline: bool) -> Floats:
        """The members' weights. While the baseline is missing, those that need it get none."""
        return self.weights if has_baseline else self._weights_without_baseline

    def member_means(self, reading: np.ndarray, t: float) -> dict[str, float]:
        """Each member's own estimate, in y's units."""
        baseline, _ = self.readings.baseline(reading)
        estimate(self._compiled, np.ones(len(self.fitted)), reading, t, baseline)
        scales = self.readings.scales
        means = scales.centre + scales.spread * self._ensemble.arrays.members["mean"]
        return {
            each.member.name: mean for each, mean in zip(self.fitted, means.tolist(), strict=True)
        }

    def input_effects(self, trials: int) -> Floats:
        """The variance of the estimate that is due to each input: see `effects`."""
        now = self.record.working[-1].t
        return input_effects(
            lambda reading: self.estimate(reading, now)[0], self.readings, self.fitted, trials
        )

    @property
    def leader(self) -> Fitted:
        """The member with the most weight."""
        return self.fitted[self.weights.argmax()]

    @property
    def noise(self) -> float:
        """The variance of a result around the true y, in y's units."""
        noises = [each.kernel.noise * each.transform.spread**2 for each in self.fitted]
        return float(self.weights @ noises) * self.readings.scales.spread**2

    # ---- Keeping up with the record

    def learn(self, sample: Sample) -> None:
        """Score the estimate against a new result, and then learn from the result."""
        working = self.record.working
        self._score(sample)
        insort(working, sample, key=time_of)
        self.results_seen += 1
        if self.scales is None or self._has_outgrown_fit(sample):
            self.refit()
            return
        if len(working) > working_set.MAX_WORKING:
            self._thin()
            self.readings = self._read(self.scales)
            self._find_anomalies()
            return
        assert sample.score is not None
        position = working.index(sample)
        neighbours = working[max(position - 1, 0) : position + 2]
        z = abs(sample.y - sample.score.mean) / math.sqrt(sample.score.variance)
        if z > self.tuning.outlier_z or any(each in self.outliers for each in neighbours):
            self._find_anomalies()
        else:
            self._condition(position)

    def learn_history(self, samples: list[Sample]) -> None:
        """Catch up with many new rows, and learn their results, which are in time order.

        Only the newest results are scored one by one. The others are learned in a single refit.
        """
        record = self.record
        scored = samples[-self.tuning.scored_history :]
        unscored = samples[: -self.tuning.scored_history]
        record.working = sorted(record.working + unscored, key=time_of)
        self.results_seen += len(unscored)
        self._thin()
        if len(record.times) > MAX_ROWS:
            record.thin_rows(record.working + record.pending + scored)
        self._awaited = scored
        if unscored:
            self.refit()
        else:
            self.rebuild()
        for sample in scored:
            self.learn(sample)
        self._awaited = []

    def assume(self, least_spread: float | None, baseline: int | None) -> None:
        """Take on the caller's goals, as far as they concern the model."""
        has_new_baseline = baseline != self.baseline
        self.least_spread, self.baseline = least_spread, baseline
        if self.scales is None or has_new_baseline:
            self.refit()

    def note_request(self, sample: Sample) -> None:
        """Remember a request's reading now, which spares a pass over the rows later."""
        if self.scales is not None:
            self.readings.of(sample)

    def has_new_step(self) -> bool:
        """Whether rows now come at another pace than at the refit, as after a sparse history."""
        fitted = self.readings.scales.step
        return not fitted / 2 <= habits.usual_step(self.record.times) <= 2 * fitted

    def expect_pending(self) -> None:
        """Count on the results of the pending requests, so that they are not asked for twice."""
        if self.scales is not None:
            self._ensemble.samples = self._ensemble.results
            if expected := self.record.expected():
                self._ensemble.expect(self._results(expected))
            self._settings["samples"] = self._ensemble.samples

    def rebuild(self) -> None:
        """Derive the model again from the record, with the scales and kernels that it has."""
        if self.scales is None:
            self._median = Median(self.record, self.baseline, self.least_spread, self.tuning)
            return
        self.readings = self._read(self.scales)
        self._new_ensemble()

    def refit(self) -> None:
        """Learn everything afresh from the record."""
        record, tuning = self.record, self.tuning
        self._thin()
        self.jumps = {sample: v for sample, v in self.jumps.items() if sample in record.working}
        if len(record.working) < tuning.warm_up_results or not record.times:
            self.scales, self.fitted, self.outliers, self.jumps = None, [], {}, {}
            self.rebuild()
            return
        scales = find_scales(record, self.least_spread, tuning)
        frequencies = self._frequencies_in_use(scales)
        is_same_layout = self.scales is not None and self.scales.categories == scales.categories
        earlier_shares = self.readings.scales.habits["share"] if is_same_layout else None
        scales.habits["share"] = (
            1 / len(scales.habits) if earlier_shares is None else earlier_shares
        )
        self.scales, self.results_fitted = scales, self.results_seen

        self.readings = self._read(scales)
        times, values = self.readings.tracker.times, self.readings.tracker.values
        result_times = np.array([sample.t for sample in record.working])
        spreads = scales.habits["spread"]
        scales.habits["wander"] = habits.wander(times, values, spreads, tuning)
        scales.grain = habits.grain(times, values, spreads, result_times, tuning)

        self._judge_extremes()
        results = self._results(record.working)
        selection = select(times, values, result_times, results, scales, tuning)
        if selection.dead_times.any():
            scales.habits["dead_time"] = selection.dead_times
            self.readings = self._read(scales)
            results = self._results(record.working)
        believed = np.array([sample not in self.outliers for sample in record.working])
        self.fitted = fit_members(results, believed, selection, frequencies, tuning)
        self._new_ensemble()
        owners = self.readings.encoder.owners
        per_signal = self.input_effects(tuning.effect_trials) / np.bincount(owners)
        scales.habits["share"] = per_signal[owners] / scales.spread**2
        self._find_anomalies()

    # ---- The steps of those

    def _score(self, sample: Sample) -> None:
        if self.scales is None:
            return  # there is no model to score
        reading = self.readings.of(sample)
        # It is the model that is tested, so novelty is no excuse for a miss.
        mean, variance, _, reducible, _ = self.estimate(reading, sample.t)
        sample.score = Score(mean, variance, self.member_means(reading, sample.t))
        if sample.reducible is None:
            sample.reducible = reducible

    def _has_outgrown_fit(self, sample: Sample) -> bool:
        """Whether the results or their span have grown by enough, or the scales no longer fit."""
        scales, tuning = self.readings.scales, self.tuning
        if self.results_seen >= self._results_at_next_fit():
            return True
        has_aged = time_span(self.record.working) > tuning.refit_growth**2 * scales.span
        if has_aged and self.results_seen > self.results_fitted + 1:
            return True
        if self.has_new_step():
            return True
        offsets = np.abs(self.readings.of(sample)["value"] - scales.habits["centre"])
        if (offsets > tuning.far * scales.habits["spread"]).any():
            return True
        if abs(sample.y - scales.centre) > tuning.far * scales.spread:
            return True
        # The spread collapses when what looked like a new level proves to be a run of mistakes.
        y = np.array([each.y for each in self.record.working])
        _, spread = habits.centre_and_spread(y[~self._extremes().wild], self.least_spread)
        return spread < scales.spread / 2

    def _results_at_next_fit(self) -> int:
        grown = math.ceil(self.tuning.refit_growth * self.results_fitted)
        return min(grown, self.results_fitted + working_set.MAX_WORKING)

    def _frequencies_in_use(self, new: Scales) -> dict[str, float]:
        """The cycles of the members that have some weight, in the new unit of time."""
        if self.scales is None:
            return {}
        return {
            each.member.name: each.kernel.frequency * new.span / self.scales.span
            for each, weight in zip(self.fitted, self.weights, strict=True)
            if weight and Drift.CYCLE in each.member.drifts
        }

    def _thin(self) -> None:
        if len(self.record.working) <= working_set.MAX_WORKING:
            return
        importance = None
        if self.scales is not None:
            owners = self.readings.encoder.owners
            importance = np.bincount(owners, self.scales.habits["share"]).astype(float)
        self.record.working = working_set.choose(self.record.working, importance)

    def _read(self, scales: Scales) -> Readings:
        record = self.record
        samples = sorted(record.working + record.pending + self._awaited, key=time_of)
        return Readings(record, samples, scales, self.day, self.baseline, self.tuning)

    def _results(self, samples: list[Sample]) -> Results:
        return self.readings.results(samples, self.outliers, self._jump_table())

    def _jump_table(self) -> Floats:
        """Rows of a time and a standard variance. A declared change may move y by its spread."""
        scales = self.readings.scales
        jumps = [(sample.t, variance / scales.spread**2) for sample, variance in self.jumps.items()]
        jumps += [(t, 1.0) for t in self.record.changes if t > self.record.working[0].t]
        return np.array(jumps, float).reshape(-1, 2)

    def _extremes(self) -> Extremes:
        is_sensor = self.readings.scales.habits["is_sensor"]
        return judge_results(self.record.working, self.readings.encoder, is_sensor, self.tuning)

    def _judge_extremes(self) -> np.ndarray:
        """Discount the wild results, believe the excursions, and return which those are."""
        working, spread = self.record.working, self.readings.scales.spread
        wild, excursion = self._extremes()
        for i in np.flatnonzero(excursion):
            self.outliers.pop(working[i], None)
        for i in np.flatnonzero(wild):
            self.outliers[working[i]] = (
                spread * self.readings.standard_y([working[i]]).item()
            ) ** 2
        return excursion

    def _find_anomalies(self) -> None:
        """Decide afresh which results are outliers, and where the process jumped."""
        working, leader = self.record.working, self.leader
        self.outliers, self.jumps = {}, {}
        excursion = self._judge_extremes()
        data = self._results(working).seen_by(leader.columns, leader.transform)
        solved = solve(leader.kernel, list(leader.member.drifts), data)
        if solved is not None:
            outliers, jumps = find_anomalies(solved.alpha, solved.inverse, self.tuning)
            to_y = (self.readings.scales.spread * leader.transform.spread) ** 2
            for i in np.flatnonzero((outliers > 0) & ~excursion):
                self.outliers.setdefault(working[i], to_y * outliers.item(i))
            self.jumps = {working[i]: to_y * jumps.item(i) for i in np.flatnonzero(jumps)}
        self._condition(0)

    def _new_ensemble(self) -> None:
        to_come = self._results_at_next_fit() - self.results_seen
        results = min(len(self.record.working) + max(to_come, 0), working_set.MAX_WORKING)
        self._ensemble = Ensemble(self.fitted, room=results + MAX_PENDING + 1)
        self._condition(0)

    def _condition(self, first: int) -> None:
        """Bring the members up to date with the working results from position `first` on."""
        working = self.record.working
        self._ensemble.learn(self._results(working[first:]), first)
        believed = [sample for sample in working if sample not in self.outliers] or working
        self._weigh(believed)

        scales, tuning = self.readings.scales, self.tuning
        y = self.readings.standard_y(believed)
        newest = working[-tuning.results_to_trust_jump :]
        settings = Settings(
            origin=scales.origin,
            span=scales.span,
            centre=scales.centre,
            spread=scales.spread,
            day=self.day,
            level_off=tuning.level_off,
            familiar=tuning.familiar,
            most_novelty=tuning.most_novelty,
            most_novel_variance=tuning.most_novel_variance,
            explored=tuning.explored,
            most_unexplored=tuning.most_unexplored,
            curiosity=tuning.curiosity,
            low=y.min() - tuning.overshoot,
            high=y.max() + tuning.overshoot,
            fresh_jump=any(sample in self.jumps for sample in newest),
            results=len(working),
            samples=len(working),
        )
        self._settings = np.array([tuple(settings)], SETTINGS)
        sampled = self.readings.encoder.rows(np.array([sample.x for sample in working]))
        sampled = np.sort(np.where(np.isnan(sampled), scales.habits["centre"], sampled).T).copy()
        arrays = tuple(self._ensemble.arrays)
        self._compiled = self._settings, scales.habits, sampled, self._jump_table(), arrays

    def _weigh(self, believed: list[Sample]) -> None:
        evidence = self._ensemble.evidence()
        errors = past_errors(believed, [each.member.name for each in self.fitted], self.tuning)
        self.weights = self._weights_without_baseline = weigh(evidence, errors, self.tuning)
        own = np.array([each.member.transform != "residual" for each in self.fitted])
        if own.any() and not own.all():
            self._weights_without_baseline = np.zeros(len(own))
            self._weights_without_baseline[own] = weigh(evidence[own], errors[:, own], self.tuning)
