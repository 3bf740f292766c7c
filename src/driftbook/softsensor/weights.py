"""How much each member counts: first by its evidence, and then more and more by its errors."""

import numpy as np
from scipy.optimize import nnls

from driftbook.checks import Floats
from driftbook.metrics import rms
from driftbook.softsensor.record import Sample
from driftbook.softsensor.tuning import Tuning


def past_errors(results: list[Sample], names: list[str], tuning: Tuning) -> Floats:
    """Each member's error at the latest results, as (results, members), oldest first.

    They are errors of estimates made before the result was known, so no member can have fitted
    them. Where a member did not yet exist, the whole model's error stands in.
    """
    rows = [
        [sample.score.members.get(name, sample.score.mean) - sample.y for name in names]
        for sample in results[-tuning.stacking_results :]
        if sample.score
    ]
    return np.array(rows).reshape(-1, len(names))


def weigh(evidence: Floats, errors: Floats, tuning: Tuning) -> Floats:
    """Weights w ≥ 0 that sum to 1, and minimise |errors · w|² / s² + pull · |w − prior|².

    The prior weights follow the evidence, raised to a power below 1 because each member was fitted
    to the same results. s² is the mean squared error under those weights. Fitting weights to past
    errors is known as *stacking* (Wolpert, 1992).
    """
    weights = np.exp(tuning.evidence_power * (evidence - evidence.max()))
    weights /= weights.sum()
    if len(errors) and (usual := rms(errors @ weights)):
        scaled = errors / usual
        pull = np.sqrt(tuning.stacking_pull) * (np.eye(len(weights)) - weights[:, None])
        # The loss is |system · w|² wherever the weights sum to 1. The last row rules out w = 0,
        # and changes only the scale of the solution.
        system = np.vstack([scaled, pull, np.ones(len(weights))])
        wanted = np.zeros(len(system))
        wanted[-1] = 1
        weights, _ = nnls(system, wanted)
    weights[weights < tuning.least_weight * weights.max()] = 0
    return weights / weights.sum()
