"""DDG-DA's meta-model as published, with the defaults of its implementation in Qlib."""

from collections.abc import Iterator
from itertools import product
from typing import Any

import numpy as np

from driftbook.cache import compiled
from driftbook.checks import Floats, count, positive
from driftbook.forecast.losses import Loss
from driftbook.forecast.proxy import Tasks
from driftbook.forecast.reweighting import Reweighting

_IC_SPREAD = 0.26  # of the IC features on the book's stocks: the scale that κ = 8 is made for
_CLIPS = (2, 4, 16, None)  # that tuning tries


class PublishedDDGDA(Reweighting):
    """The poster's method, as its authors' code runs it. `DDGDA.published` makes it.

    It scores how well each past period predicts each of the latest ones. A weighted sum z of
    those scores sets the period's weight, exp(ln(clip) · tanh z). The sum is learned by gradient
    descent with Adam. Afterwards `curve_` holds the mean loss of each pass.

    Parameters
    ----------
    lookback
        How many of the latest periods each past period is scored on.
    clip
        Keeps the weights within this factor of 1. With None, the weight is exp z.
    epochs
        How many times the training passes over the history.
    rate
        Adam's learning rate.
    tune
        Whether to try 16 pairs of `lookback` and `clip` on the history, and keep the best as
        `lookback_` and `clip_`. It then chooses a `strength_`, as `DDGDA` does.
    """

    def __init__(
        self,
        *,
        lookback: int = 30,
        clip: float | None = 2.0,
        epochs: int = 30,
        rate: float = 0.001,
        tune: bool = False,
        **options: Any,
    ) -> None:
        super().__init__(**options)
        if clip is not None and positive("clip", clip) <= 1:
            raise ValueError(f"clip must be above 1, or None for no clip; got {clip!r}")
        self.lookback = count("lookback", lookback)
        self.clip = clip
        self.epochs = count("epochs", epochs, least=0)
        self.rate = positive("rate", rate)
        self.tune = tune
        self.lookback_ = self.lookback
        self.clip_ = clip
        self.periods_needed = self.lookback + 3

    def learn(self, tasks: Tasks, loss: Loss) -> Floats | None:
        def train_with(setting: tuple[int, float | None]) -> float:
            self.lookback_, self.clip_ = setting
            self.curve_ = list(self.train(tasks, loss, self.epochs))
            return tasks.losses(tasks.weights(self.logits(tasks)), loss).sum()

        if not self.tune:
            train_with((self.lookback, self.clip))
            return None
        lookbacks = np.geomspace(1, self.lookback, 4).round().astype(int).tolist()
        best = min(product(lookbacks, _CLIPS), key=train_with)
        train_with(best)
        return self.logits(tasks)

    def train(self, tasks: Tasks, loss: Loss, epochs: int) -> Iterator[float]:
        """Start afresh, and yield the mean loss of each pass over the tasks in time order.

        The `parameters_` are [a, κ], in z = κ(u − mean u) with u = Fa.
        """
        history = tasks.history
        self._scale = 1.0
        features = self.features(tasks)
        if self.loss == "mse":
            self._scale = _IC_SPREAD / (features[tasks.sizes > 0].std() + 1e-9)
        periods_seen = tasks.numbers - history.labelled_periods[0] + 1
        lessons = [
            (Tasks(history, tasks.numbers[[k]]), self._scale * features[k])
            for k in np.flatnonzero(periods_seen >= self.lookback_)
        ]

        noise = np.random.default_rng(self.seed).normal(0, 0.001, self.lookback_)
        self.parameters_ = np.append(1 / self.lookback_ + noise, 8.0)
        moments = np.zeros((2, len(self.parameters_)))
        step = 0
        for _ in range(epochs):
            mean_loss = 0.0
            for task, its_features in lessons:
                value, gradient = self.loss_and_gradient(task, its_features, loss)
                mean_loss += value / len(lessons)
                step += 1
                _adam(self.parameters_, moments, gradient, step, self.rate)
            yield mean_loss

    def loss_and_gradient(self, task: Tasks, features: Floats, loss: Loss) -> tuple[float, Floats]:
        """One task's term of equation 1, and its gradient by [a, κ]."""
        a = self.parameters_[:-1]
        kappa = self.parameters_[-1]
        logits, slope = self._squash(kappa * (features @ a))
        losses, by_logit = task.losses_and_gradient(logits[None], loss)
        by_score = (by_logit[0] * slope) @ features
        return float(losses[0]), np.concatenate([kappa * by_score, [by_score @ a]])

    def features(self, tasks: Tasks) -> Floats:
        """F, centred over the periods that hold rows, which subtracts mean u."""
        features = self._scale * tasks.similarity(self.loss, self.lookback_)
        return features - features.mean(axis=1, keepdims=True, where=tasks.sizes[:, :, None] > 0)

    def logits(self, tasks: Tasks) -> Floats:
        a = self.parameters_[:-1]
        kappa = self.parameters_[-1]
        return self._squash(kappa * (self.features(tasks) @ a))[0]

    def _squash(self, z: Floats) -> tuple[Floats, Floats]:
        """log w and its derivative by z."""
        if self.clip_ is None:
            return z, np.ones_like(z)
        bound = np.log(self.clip_)
        tanh = np.tanh(z)
        return bound * tanh, bound * (1 - tanh**2)


@compiled
def _adam(x: Floats, moments: Floats, gradient: Floats, step: int, rate: float) -> None:
    """One step of Kingma and Ba's optimiser, with its usual constants, in place."""
    mean = moments[0]
    square = moments[1]
    for i in range(len(x)):
        mean[i] += 0.1 * (gradient[i] - mean[i])
        square[i] += 0.001 * (gradient[i] ** 2 - square[i])
        unbiased_mean = mean[i] / (1 - 0.9**step)
        unbiased_square = square[i] / (1 - 0.999**step)
        x[i] -= rate * unbiased_mean / (unbiased_square**0.5 + 1e-8)
