"""Score a model on experts whom it has not seen."""

from dataclasses import dataclass

import numpy as np

from panelwise_analysis.data.choices import Choices
from panelwise_analysis.estimators.estimate import Refit
from panelwise_analysis.estimators.logit import is_surely_finite, maximise_logit
from panelwise_analysis.models.model import CalibrationBin, Estimator, HeldOut
from panelwise_design.arrays import Floats, Progress, no_progress

FOLDS = 5
_BINS = 10


@dataclass(frozen=True)
class CrossValidation:
    """Every answer, predicted by a fit without its cluster."""

    choices: Choices
    folds: int
    probabilities: Floats
    """(N, J)"""
    log_likelihood: float

    @property
    def losses(self) -> Floats:
        """(N,)"""
        return -log_chances(self.probabilities, self.choices)

    def summary(self, estimator: Estimator, *, approximate: bool = False) -> HeldOut:
        choices = self.choices
        return HeldOut(
            estimator=estimator,
            approximate=approximate,
            folds=self.folds,
            log_loss=self.losses.mean(),
            log_loss_se=clustered_mean_se(self.losses, choices),
            sequence_log_loss=-self.log_likelihood / len(choices.choice),
            null_log_loss=np.log(choices.x.shape[1]),
            hit_rate=hit_rate(self.probabilities, choices),
            calibration_slope=self._calibration_slope(),
            calibration=self._calibration(),
        )

    @property
    def _chosen(self) -> Floats:
        return np.eye(self.probabilities.shape[1])[self.choices.choice]

    def _calibration_slope(self) -> float | None:
        x = np.log(np.maximum(self.probabilities, 1e-12))[..., None]
        if not self.choices.coding.study.pick_one:
            x = np.concatenate([x, np.broadcast_to([[0.0], [1.0]], x.shape)], axis=2)
        optimum = maximise_logit(x, self._chosen, np.eye(x.shape[2])[0])
        finite = optimum.converged and is_surely_finite(x, self._chosen, optimum.theta)
        return float(optimum.theta[0]) if finite else None

    def _calibration(self) -> list[CalibrationBin]:
        """Of yes, or of every option, in tenths of the predicted probability."""
        first = 0 if self.choices.coding.study.pick_one else 1
        predicted, observed = self.probabilities[:, first:].ravel(), self._chosen[:, first:].ravel()
        bins = np.minimum((predicted * _BINS).astype(int), _BINS - 1)
        return [
            CalibrationBin(
                n=int(rows.sum()), predicted=predicted[rows].mean(), observed=observed[rows].mean()
            )
            for rows in np.unique(bins)[:, None] == bins
        ]


def cross_validate(
    choices: Choices, refit: Refit, seed: int, progress: Progress = no_progress
) -> CrossValidation:
    """The folds depend on the seed and the clusters alone, so models can be compared in pairs."""
    count = choices.clusters.count
    folds = min(FOLDS, count)
    fold = (np.random.default_rng(seed).permutation(count) % folds)[choices.clusters.of_expert]
    probabilities = np.empty((len(choices.choice), choices.x.shape[1]))
    together = []
    for k in range(folds):
        prediction = refit(fold != k)
        probabilities[fold[choices.expert] == k] = prediction.probabilities
        if prediction.log_likelihood is not None:
            together.append(prediction.log_likelihood)
        progress((k + 1) / folds)
    total = sum(together) if together else log_chances(probabilities, choices).sum()
    return CrossValidation(choices, folds, probabilities, float(total))


def log_chances(probabilities: Floats, choices: Choices) -> Floats:
    """(N,) the log of the (N, J) probability of what was answered."""
    chances = probabilities[np.arange(len(probabilities)), choices.choice]
    return np.log(np.maximum(chances, np.finfo(float).tiny))


def hit_rate(probabilities: Floats, choices: Choices) -> float:
    """How often the likeliest choice was made. Tied choices share the hit."""
    best = probabilities >= probabilities.max(axis=1, keepdims=True) - 1e-12
    return float(np.mean(best[np.arange(len(best)), choices.choice] / best.sum(axis=1)))


def clustered_mean_se(figures: Floats, choices: Choices) -> float:
    """The standard error of the mean of a figure for each answer, counting clusters."""
    sums = np.bincount(choices.cluster, figures - figures.mean())
    return float(np.sqrt(sums @ sums * len(sums) / (len(sums) - 1)) / len(figures))
