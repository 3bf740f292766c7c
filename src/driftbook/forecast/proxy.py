"""The proxy, a weighted ridge model in closed form: its gradient, and what it says of periods."""

from functools import cached_property

import numpy as np

from driftbook.checks import Floats
from driftbook.forecast.history import History, Ints
from driftbook.forecast.losses import LOSSES, Loss
from driftbook.forecast.ridge import gram_gradient, ridge_penalty, solve_ridge


class Tasks:
    """Some tasks of a history, in rising order. Arrays are (tasks, memory), newest period first.

    Weights w come from logits z by a softmax, scaled to a mean of 1 over the rows in memory.
    """

    def __init__(self, history: History, numbers: Ints) -> None:
        self.history = history
        self.numbers = numbers
        periods = numbers[:, None] - np.arange(history.memory) - history.first
        self.periods = np.maximum(periods, 0)  # period 0 is always empty
        self.sizes = history.grams[self.periods, 0]
        self.depths = np.count_nonzero(self.sizes, axis=1)
        self.equal_weights = np.where(self.sizes > 0, 1.0, 0.0)
        self._row_shares = self.sizes / self.sizes.sum(axis=1, keepdims=True)
        self._equal_logits = np.where(self.sizes > 0, 0.0, -np.inf)

        # Sums over memories are one matrix product, of a band of weights with the Gram matrices.
        oldest = self.periods.min()
        self._grams = history.grams[oldest : self.periods.max() + 1]
        row_starts = len(self._grams) * np.arange(len(numbers))
        self._band = row_starts[:, None] + self.periods - oldest
        self.penalty = ridge_penalty(self.pool(self.equal_weights), history.width)

    @cached_property
    def ages(self) -> Floats:
        """Ages count from the newest period with labels, so that a gap cannot zero every weight."""
        newest = (self.sizes > 0).argmax(axis=1)
        return np.maximum(np.arange(self.history.memory) - newest[:, None], 0.0)

    def pool(self, weights: Floats) -> Floats:
        """Σ wᵢGᵢ for each task, packed."""
        band = np.zeros((len(weights), len(self._grams)))
        band.ravel()[self._band] = weights
        return band @ self._grams

    def weights(self, logits: Floats, strength: float = 1.0) -> Floats:
        """The softmax of the logits, mixed with equal weights if `strength` is below 1."""
        logits = logits + self._equal_logits
        raw = np.exp(logits - logits.max(axis=1, keepdims=True))
        weights = raw / (raw * self._row_shares).sum(axis=1, keepdims=True)
        if strength == 1:
            return weights
        return strength * weights + (1 - strength) * self.equal_weights

    def models(self, weights: Floats) -> Floats:
        """Each task's proxy, as `solve_ridge` writes it."""
        return solve_ridge(self.pool(weights), self.penalty)[0]

    def losses(self, weights: Floats, loss: Loss) -> Floats:
        """Each task's loss on the period it forecasts."""
        return loss(self.models(weights), self.numbers)[0]

    def losses_and_gradient(self, logits: Floats, loss: Loss) -> tuple[Floats, Floats]:
        """The losses and ∂L/∂z, from v = A⁻¹∇L and ∂L/∂wᵢ = vᵀ(bᵢ − Gᵢφ)."""
        weights = self.weights(logits)
        models, factors = solve_ridge(self.pool(weights), self.penalty)
        losses, by_model = loss(models, self.numbers)
        by_gram = gram_gradient(factors, models, by_model)
        by_log_weight = weights * (by_gram @ self._grams.T).take(self._band)
        # The weights keep their mean, so raising one logit lowers all the other weights.
        by_scale = by_log_weight.sum(axis=1, keepdims=True)
        return losses, by_log_weight - weights * self._row_shares * by_scale

    def similarity(self, loss: str, lookback: int) -> Floats:
        """How well a ridge model of period i alone predicts each of the latest periods j.

        The shape is (tasks, i, j), newest first, and the score is −log MSE or the IC. Each j is
        centred over the periods in memory, and its masked pairs get its best score.
        """
        history = self.history
        grams = history.grams
        models, _ = solve_ridge(grams, ridge_penalty(grams, history.width))
        scorer = LOSSES[loss](history, by_arrival=True)
        latest = np.maximum(self.periods[:, :1, None] - np.arange(lookback), 0)

        # Tasks share most of their pairs, so score each pair once, by j and the lag j − i.
        # A period is not scored on itself, nor on later ones that its labels reach into.
        overlap = history.calendar.periods_in_horizon
        by_lag = np.full((len(grams), lookback + history.memory), np.nan)
        filled = np.flatnonzero(grams[:, 0])
        oldest = latest.min()
        newest = latest.max()
        for lag in [*range(1 - lookback, 0), *range(overlap + 1, history.memory)]:
            j = filled + lag
            j = j[(j >= oldest) & (j <= newest)]
            by_lag[j, lag + lookback] = scorer.skill(models[j - lag], j + history.first)
        lags = np.arange(history.memory)[:, None] - np.arange(lookback)
        scores = by_lag[latest, lags + lookback]

        known = ~np.isnan(scores)
        scores[~known] = 0.0
        scores -= scores.sum(axis=1, keepdims=True) / np.maximum(known.sum(1, keepdims=True), 1)
        best = scores.max(axis=1, keepdims=True, where=known, initial=0)
        return np.where(known, scores, best)
