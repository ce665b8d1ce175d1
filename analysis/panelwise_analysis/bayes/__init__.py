"""The `bayes` estimator: a logit in which experts differ, with priors learned from the answers."""

from panelwise_analysis.bayes.estimate import fit_bayes

__all__ = ["fit_bayes"]
