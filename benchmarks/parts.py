"""The parts of the default learner, and how `benchmarks.ablation` switches each one off."""

from typing import Any, NamedTuple

from driftbook.softsensor import MEMBERS, Drift, Member, Tuning

NEVER = 1e9  # a threshold that nothing passes
REAL = "real streams"  # in place of a trouble
_USUAL = Tuning()


class Part(NamedTuple):
    """`off` holds the fields of `Tuning` that switch it off. `goal` says who picks the samples.

    A part of the model is judged on a "schedule". Both learners then get the same results, so a
    small difference is not lost in the luck of the timing.
    """

    name: str
    trouble: str
    off: dict[str, Any]
    goal: str = "schedule"


MODEL_RULES = [
    Part("averaging", REAL, {"least_weight": 1.0}),
    Part("tempering", REAL, {"evidence_power": 1.0}),
    Part("stacking", "blind sensors", {"stacking_pull": NEVER}),
    Part("cycle cost", REAL, {"cycle_cost": 0.0}),
    Part("steady gains", REAL, {"gain_share": 1.0}),
    Part("weak clock", REAL, {"clock_relevance": 1.0}),
    Part("detail", "sharp curve", {"detail": 0.0}),
    Part("free variances", "precise lab", {"wide_prior_width": _USUAL.prior_width}),
    Part("free relevance", "idle tags", {"signal_width": _USUAL.prior_width}),
    Part("slow filters", "fast rows", {"slowest_filter_gaps": 0.0}),
    Part("common dead time", "dead time", {"common_lag_share": 0.0}),
    Part("own dead times", "two dead times", {"common_lag_share": 1.0}),
    Part("levelling off", REAL, {"level_off": NEVER}),
    Part("capped overshoot", REAL, {"overshoot": NEVER}),
    Part("outliers", "outliers", {"outlier_z": NEVER}),
    Part("jumps", "jump", {"jump_z": NEVER}),
    Part("wild values", "typos", {"wild_gap": NEVER}),
    Part("long tails", "peaks", {"tail_results": int(NEVER)}),
    Part("tail's reach", "typo in a grade", {"tail_reach": NEVER}),
    Part("far inputs", "spikes", {"far": NEVER}),
    Part("stuck inputs", "stuck tags", {"stuck_factor": NEVER}),
    Part("novelty", "new regime", {"most_novel_variance": 0.0}),
    Part("capped novelty", REAL, {"most_novel_variance": NEVER}),
    Part("calibration", "growing scatter", {"band_prior_results": NEVER}),
    Part("capped misses", "typos", {"band_most_z": NEVER}),
    Part("fading errors", "growing scatter", {"error_memory": NEVER}),
]

SAMPLING_RULES = [
    Part("timing", "new regime", {"haste": 100.0}, "budget"),  # so that credit alone decides
    Part("curiosity", "heat waves", {"curiosity": 0.0}, "target"),
    Part("quick start", "none", {"warm_up_cost": 1.0}, "budget"),
    Part("slack", "outliers", {"spend": 1.0}, "budget"),
    Part("checks", "quiet start", {"check_spacing": NEVER, "most_gap_growth": NEVER}, "target"),
    Part("steady gaps", "jump", {"most_gap_growth": NEVER}, "target"),
    Part("risk", "jump", {"most_risk": 1.0}, "target"),
    Part("steering", "jump", {"most_steering": 1.0}, "target"),
    Part("thrift", "noisy lab", {"thrift": 0.0}, "target"),
    Part("grain", "fast rows", {"grain_share": 0.0}, "target"),
    Part("patient opening", "fast rows", {"opening_stretch": 0.0}, "target"),
    Part("least price", "none", {"min_share_of_noise": 0.0}, "tiny target"),
    Part("reserve", REAL, {"spec_spend": _USUAL.spend}, "spec"),
    Part("safe samples", REAL, {"spec_floor": 0.0}, "spec"),
]


def trouble_for(member: Member) -> str:
    """The trouble that a member is meant for, by what sets it apart."""
    if member.transform == "residual":
        return "partial equation" if member.sees else "equation"
    if member.late:
        return "dead time"
    if member.inputs == "selected":
        return "idle tags"
    if not member.sees:
        return "blind sensors"
    if Drift.CYCLE in member.drifts:
        return "cycle"
    if member.transform == "log":
        return "skewed"
    return "slow response" if "filtered" in member.sees else "none"


def member_parts() -> list[Part]:
    """Each member alone, and together those that share a trouble and so cover for each other."""
    groups = [[member] for member in MEMBERS]
    for trouble in dict.fromkeys(map(trouble_for, MEMBERS)):
        alike = [member for member in MEMBERS if trouble_for(member) == trouble]
        if len(alike) > 1:
            groups.append(alike)
    parts = []
    for group in groups:
        name = " + ".join(member.name for member in group)
        others = tuple(member for member in MEMBERS if member not in group)
        parts.append(Part(name, trouble_for(group[0]), {"members": others}))
    return parts


PARTS = member_parts() + MODEL_RULES + SAMPLING_RULES
