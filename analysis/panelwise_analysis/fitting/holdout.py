"""Score a model on experts whom it has not seen."""

from dataclasses import dataclass

import numpy as np

from panelwise_analysis.data.choices import Choices, rows_by
from panelwise_analysis.estimators.estimate import Refit
from panelwise_analysis.fitting.claims import check_claims
from panelwise_analysis.fitting.scores import Outcomes, calibration_bins, calibration_slope, hits
from panelwise_analysis.models.families import family_of
from panelwise_analysis.models.model import CalibrationBin, Estimator, HeldOut
from panelwise_analysis.models.population import Population
from panelwise_design.arrays import Floats, Ints, Progress, no_progress
from panelwise_design.softmax import softmax

FOLDS = 5
_SIMULATED_EXPERTS = 512


@dataclass(frozen=True)
class CrossValidation:
    """Every answer, predicted by a fit without its cluster."""

    choices: Choices
    fold: Ints
    """(N,)"""
    probabilities: Floats
    """(N, J)"""
    log_likelihood: float

    @property
    def losses(self) -> Floats:
        """(N,)"""
        return -log_chances(self.probabilities, self.choices)

    def summary(self, estimator: Estimator) -> HeldOut:
        choices, shares = self.choices, self.probabilities
        family = family_of(choices.coding.study)
        outcomes = Outcomes(np.eye(shares.shape[1])[choices.choice], choices.cluster)
        slope = calibration_slope(family, shares, outcomes)
        return HeldOut(
            estimator=estimator,
            folds=self.fold.max() + 1,
            log_loss=self.losses.mean(),
            log_loss_se=clustered_mean_se(self.losses, choices),
            sequence_log_loss=-self.log_likelihood / len(choices.choice),
            null_log_loss=np.log(choices.x.shape[1]),
            hit_rate=hit_rate(self.probabilities, choices),
            calibration_slope=slope.value if slope else None,
            calibration=[
                CalibrationBin(n=row.n, predicted=row.predicted, observed=row.observed.value)
                for row in calibration_bins(family, shares, outcomes)
            ],
            check=check_claims(choices, shares, outcomes, self.fold),
        )


def given_earlier_answers(
    population: Population, values: Floats, choice: Ints, expert: Ints
) -> Floats:
    """(N, choices) the chances of each answer, given the same expert's answers before it.

    An adaptive scenario gives away how its expert answered so far, so this is the prediction
    that its answer can be held to. Simulated experts are weighed by how well they match.
    """
    simulated, share = population.individuals(_SIMULATED_EXPERTS)
    chances = np.empty((len(choice), len(population.coding.study.choices)))
    for rows in rows_by(np.unique(expert, return_inverse=True)[1]):
        each = simulated.probabilities(values[rows])
        logs = np.log(np.maximum(each[np.arange(len(rows)), choice[rows]], 1e-300))
        match = softmax(np.log(share) + logs.cumsum(axis=0) - logs)
        chances[rows] = np.matvec(each, match)
    return chances


def cross_validate(
    choices: Choices, refit: Refit, seed: int, progress: Progress = no_progress
) -> CrossValidation:
    """The folds depend on the seed and the clusters alone, so models can be compared in pairs."""
    count = choices.clusters.count
    folds = min(FOLDS, count)
    fold = (np.random.default_rng(seed).permutation(count) % folds)[choices.clusters.of_expert]
    probabilities = np.empty((len(choices.choice), choices.x.shape[1]))
    together = []
    for k, fitted in enumerate(refit(fold != np.arange(folds)[:, None], progress)):
        rows = fold[choices.expert] == k
        seen, row = np.unique(choices.scenario[rows], return_inverse=True)
        if choices.adaptive:
            answered = choices.values[seen][row], choices.choice[rows], choices.expert[rows]
            probabilities[rows] = given_earlier_answers(fitted.population, *answered)
        else:
            probabilities[rows] = fitted.population.predict(choices.values[seen])[row]
        if fitted.log_likelihood is not None:
            together.append(fitted.log_likelihood)
    total = sum(together) if together else log_chances(probabilities, choices).sum()
    return CrossValidation(choices, fold[choices.expert], probabilities, float(total))


def log_chances(probabilities: Floats, choices: Choices) -> Floats:
    """(N,) the log of the (N, J) probability of what was answered."""
    chances = probabilities[np.arange(len(probabilities)), choices.choice]
    return np.log(np.maximum(chances, np.finfo(float).tiny))


def hit_rate(probabilities: Floats, choices: Choices) -> float:
    """How often the likeliest choice was made. Tied choices share the hit."""
    return float(hits(probabilities)[np.arange(len(probabilities)), choices.choice].mean())


def clustered_mean_se(figures: Floats, choices: Choices) -> float:
    """The standard error of the mean of a figure for each answer, counting clusters."""
    sums = np.bincount(choices.cluster, figures - figures.mean())
    return float(np.sqrt(sums @ sums * len(sums) / (len(sums) - 1)) / len(figures))
