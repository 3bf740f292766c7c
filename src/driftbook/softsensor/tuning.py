"""Every tuned number of the default learner."""

from dataclasses import dataclass, fields
from numbers import Real

from driftbook.checks import count
from driftbook.softsensor.members import MEMBERS, Member


@dataclass(frozen=True)
class Tuning:
    """The default learner's members and tuned numbers. Use it as `DEAL(..., tuning=Tuning(...))`.

    The defaults were tuned on simulated streams, and on real rows that no benchmark scores. In the
    source, comments give their meanings and units. A *spread* is a standard deviation over
    the results, a *z* is an error over its standard deviation, and *nats* measure log evidence.
    Some values are not round, because counts would tie with them and rounding would decide.
    """

    members: tuple[Member, ...] = MEMBERS
    warm_up_results: int = 5  # results needed before there is a model; at least 2
    refit_growth: float = 1.3  # refit once the results have grown by this factor
    scored_history: int = 80  # the newest results of a history, which are scored one by one

    # ---- Reading the inputs
    habit_rows: int = 2000  # the latest rows, from which each signal's habits are taken
    sensor_values: int = 20  # distinct values that make a signal a sensor, and not a switch
    far: float = 5.93  # spreads beyond the sampled range at which a value is far off
    stuck_factor: float = 4.0  # a sensor is stuck after this many of its usual long holds
    level_off: float = 5.0  # spreads at which a feature stops growing
    familiar: float = 1.5  # spreads around a sampled value within which nothing is novel
    most_novelty: float = 20.0  # spreads beyond which a value gets no more novel
    most_novel_variance: float = 1.0  # the most that novelty adds to the band, over y's variance
    explored: float = 0.5  # spreads beyond the sampled range that need no sample of their own
    most_unexplored: float = 1.5  # spreads beyond that, after which a sample gets no more urgent
    curiosity: float = 3.0  # y's variances per squared spread out there, divided among the signals
    effect_trials: int = 16  # the results at which each input's effect is tried, at a refit
    slowest_filter_steps: float = 24.0  # the last filter's time constant, in steps between rows,
    slowest_filter_gaps: float = 0.5  # or in gaps between results if that is longer

    # ---- Dead times, and which signals matter
    lags_tried: int = 24  # dead times above zero that are tried
    common_lag_share: float = 0.8  # the prior probability that a signal has the common dead time
    few_signals: int = 12  # up to this many signals, none is selected out
    most_effects: int = 8  # signals that the search can pick
    least_inclusion: float = 0.1  # the probability of mattering at which a signal is selected
    search_drift: float = 0.1  # the variance of each kind of drift that the search allows for
    search_noise: float = 0.25  # and of the noise; both as shares of y's variance

    # ---- The prior's medians. Variances are shares of y's, and the results span one unit of time.
    static_variance: float = 0.5  # of each term that does not drift
    drift_variance: float = 0.05  # of each term that drifts
    gain_share: float = 0.25  # a drifting gain has this share of that
    noise_variance: float = 0.05  # of a result around the true y
    upset_rate: float = 40.0  # how many times over an upset fades in that unit of time
    detail: float = 3.5  # a detailed member's log sharpness, divided among its signals
    clock_relevance: float = 0.3  # of the time of day

    # ---- The prior's widths, as standard deviations of logarithms, and the fit
    prior_width: float = 1.3  # of most parameters
    wide_prior_width: float = 2.6  # of a detailed member's variances
    signal_width: float = 2.2  # of each signal's relevance
    most_shrinkage: float = 16.0  # how far a logarithm may fall below its median
    most_growth: float = 8.0  # and rise above it
    fit_tolerance: float = 0.2  # nats; a step that promises less is not taken
    fit_steps: int = 8  # the most steps of one fit

    # ---- Weighing the members
    evidence_power: float = 0.25  # prior weights are the evidence to this power
    cycle_cost: float = 7.0  # nats that a cycle must earn, because among many one fits by chance
    stacking_results: int = 100  # the latest results whose errors move the weights
    stacking_pull: float = 30.0  # how many results the prior weights are worth
    least_weight: float = 0.1  # a member below this share of the leader's weight is skipped
    overshoot: float = 0.5  # spreads beyond the results to which a log or a fresh jump may lead

    # ---- Odd results
    extreme_z: float = 3.0  # robust standard deviations from the median that make a value extreme
    wild_gap: float = 5.0  # a value this many times further out than the next stands apart
    tail_results: int = 3  # extreme values that it takes to make a tail,
    tail_ratio: float = 2.0  # and how many times further out its largest is than its smallest
    tail_reach: float = 2.5  # it does not cover a value this many times further out than the next
    outlier_z: float = 3.5  # a result this surprising is discounted
    jump_z: float = 5.5  # a lasting shift this surprising is a jump
    results_to_trust_jump: int = 5  # results at a level before it counts as settled

    # ---- The band and the status
    scored_samples: int = 200  # the latest samples, whose errors count
    error_memory: float = 40.0  # results after which an error's weight has fallen to 1/e
    band_prior_results: float = 5.0  # how many results the model's own variance is worth
    band_most_z: float = 5.5  # no single error widens the band by more than this one does
    results_to_see_tail: float = 150.0  # with fewer, the status allows for a tail not yet seen
    usual_kurtosis: float = 1.0  # y's excess kurtosis counts as a long tail beyond this

    # ---- Spending a budget
    spend: float = 0.95  # the share of the budget to aim at; the rest leaves room for timing
    most_leeway: float = 2.0  # samples that can be saved up or borrowed
    haste: float = 1.3  # the log of the factor by which one credit raises a sample's worth
    usual_samples: int = 5  # the latest samples, which set the usual reducible variance
    pace_windows: float = 10.0  # budget windows over which the pace and opening hours are averaged
    warm_up_cost: float = 0.5  # the credit that a sample costs during the warm-up

    # ---- Watching a specification
    spec_probability: float = 0.32  # the chance of being off at which a step has its usual worth
    spec_floor: float = 0.02  # added to that chance, so that safe steps keep some worth
    spec_spend: float = 0.9  # takes the place of `spend`
    spec_haste: float = 2.5  # the log of the factor by which a full reserve raises the worth

    # ---- Keeping to a target. The *grain* is the time in which the inputs hardly move.
    price: float = 1.5  # the reducible variance worth a sample, over the squared target
    most_steering: float = 3.0  # the factor by which errors above the target can lower that price
    results_to_trust_noise: int = 10  # from this many results on,
    min_share_of_noise: float = 1 / 3  # the price is at least this share of the noise variance
    thrift: float = 0.15  # how fast the price rises with samples that come often and buy little
    recent_requests: int = 20  # the requests over which what they bought is averaged
    check_spacing: float = 2.55  # the gap between checks, over √(age · the grain, or a row or hour)
    grain_share: float = 0.25  # the grain, over the time in which an input moves one spread
    tight_target: float = 2.15  # checks come sooner once y's spread is this many targets,
    most_risk: float = 3.0  # by up to the root of this factor
    recent_gaps: int = 10  # the gaps between samples that count as recent
    most_gap_growth: float = 3.57  # no gap is longer than this many recent ones
    opening_stretch: float = 20.0  # the factor by which the first gaps grow while nothing happens
    results_to_warn: int = 80  # results needed before a target is called out of reach,
    more_sampling: float = 3.0  # which it is if this many times the samples would still miss it

    def __post_init__(self) -> None:
        for each in fields(self):
            value = getattr(self, each.name)
            if each.type is int:
                count(each.name, value, least=2 if each.name == "warm_up_results" else 1)
            elif each.type is float and not (isinstance(value, Real) and float(value) >= 0):
                raise ValueError(f"{each.name} must be a number, not negative; got {value!r}")
        for member in self.members:
            member.check()
        names = [member.name for member in self.members]
        if len(set(names)) < len(names):
            raise ValueError(f"members must have different names, got {names}")
        if not any(member.always_applies for member in self.members):
            raise ValueError(
                "members must include one that always applies: one that is not late, "
                "sees all inputs, and needs no baseline"
            )
