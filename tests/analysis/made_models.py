"""Models put together from arrays, so that their true predictions are known."""

import numpy as np

from panelwise_analysis.fitting.imported import import_model
from panelwise_analysis.models.model import Covariance, Draws, ExpertClass
from panelwise_design import Weights
from tests.support import load_study, load_weights


def nec(**changes):
    study = load_study("nec", **changes)
    return study, load_weights("nec-weights", load_study("nec")).estimate


def plain(study, weights):
    return import_model(study, Weights(np.asarray(weights, dtype=float)))


def with_covariance(study, weights, matrix, df=None):
    covariance = Covariance(matrix=np.asarray(matrix).tolist(), df=df)
    return plain(study, weights).model_copy(update={"estimator": "ml", "covariance": covariance})


def with_draws(study, weights, variances, *, draws=200, error=0.05, estimator="bayes"):
    """Experts differ independently on each term by `variances`; each weight is off by `error`."""
    rng = np.random.default_rng(1)
    random = np.flatnonzero(variances)
    mean = weights + error * rng.standard_normal((draws, 1, len(weights)))
    spread = np.asarray(variances)[random] * rng.uniform(0.8, 1.2, (draws, 1, 1))
    point = ExpertClass(share=1, mean=list(weights), spread=np.asarray(variances)[random].tolist())
    return plain(study, weights).model_copy(
        update={
            "model": "logit" if estimator == "bayes" else "mixed",
            "estimator": estimator,
            "classes": [point],
            "spread_entries": [(k, k) for k in random.tolist()],
            "draws": Draws(share=[[1.0]] * draws, mean=mean.tolist(), spread=spread.tolist()),
        }
    )


def with_classes(study, shares, weights):
    classes = [ExpertClass(share=s, mean=list(w)) for s, w in zip(shares, weights, strict=True)]
    return plain(study, weights[0]).model_copy(update={"model": "latent", "classes": classes})
