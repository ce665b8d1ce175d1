"""A Gibbs draw of how often experts slip, and of who answers at random throughout."""

import numpy as np

from panelwise_analysis.bayes.moves.tuning import Tuning
from panelwise_analysis.bayes.state import State, Target
from panelwise_analysis.numerics.categorical import categorical
from panelwise_analysis.numerics.mixtures import log_mixture
from panelwise_design.softmax import softmax


def step(
    target: Target, tuning: Tuning, state: State, rng: np.random.Generator
) -> tuple[State, float]:
    constants, choices = target.prior.constants, len(target.basis.study.choices)
    (slip_prior, slips), (share_prior, shares) = (
        np.array(grid).T for grid in (constants.slips, constants.careless)
    )
    better = choices * target.likelihood.chances(target.utility(state))[:, None] - 1
    # (C, slips, E) each expert's log-likelihood when attentive, less that when careless.
    attentive = target.by_expert(np.log1p(better * (1 - slips[:, None]).astype(np.float32)))
    logs = log_mixture(1 - shares, attentive).sum(axis=3) + np.log(
        np.outer(slip_prior, share_prior)
    )
    slip, share = np.divmod(categorical(softmax(logs.reshape(len(logs), -1)), rng), len(shares))
    log_odds = np.log(shares / (1 - shares))[share, None] - attentive[np.arange(len(slip)), slip]
    careless = rng.logistic(size=log_odds.shape) < log_odds
    return state._replace(slip=slip, careless_share=share, careless=careless), 1.0
