"""The few bends and interactions that the answers so far hint at, as further uncertain effects.

A veto shows here as an interaction. Their doubt draws scenarios that confirm or refute them.
"""

from collections.abc import Callable

import numpy as np

from panelwise_analysis.adaptive.space import DesignSpace
from panelwise_analysis.bayes.approximation import Approximation, times
from panelwise_analysis.bayes.prior import Normal
from panelwise_analysis.numerics.logistic import expit
from panelwise_design.arrays import Floats, Ints

Columns = Callable[[Floats], Floats]
"""(N, R, Q) contrasts from the values of N scenarios."""

_SUSPECTS = 8
_EXPECTED = 3
"""How many such terms a study has, before any answer."""
_LATEST = 1_500
"""Only so many answers are searched, which bounds the cost."""


def with_suspects(
    space: DesignSpace, belief: Approximation, values: Floats, choice: Ints, expert: Ints
) -> tuple[Normal, Columns]:
    """The belief over K + Q effects after one Newton step, from answered scenarios."""
    basis, candidates, family = space.basis, space.terms, space.basis.family
    if not len(choice):
        return belief.panel, lambda shown: np.zeros((len(shown), len(basis.profile_contrasts), 0))
    values, choice, expert = values[-_LATEST:], choice[-_LATEST:], expert[-_LATEST:]
    rows, signs = space.answer_rows(values, choice), basis.profile_signs(choice)
    utility = times(rows, belief.panel.mean[:, None])[..., 0]
    if basis.leniency is not None:
        utility += rows[..., basis.leniency] * belief.leniency[expert, None]
    shares, functions = family.row_shares(utility), candidates.centred(values)
    slopes = np.einsum("rjn,nr->jn", signs, -shares)
    curvature = np.einsum(
        "rjn,nrj->jn", signs, family.weighted_rows(signs.transpose(2, 0, 1), shares)
    )
    pairs, sd = candidates.terms[candidates.distinct], candidates.term_sd[candidates.distinct]
    score, known = (
        candidates.sums(own, figures[None].astype(np.float32), pairs)[0]
        for own, figures in ((functions, slopes), (functions**2, curvature))
    )
    precision, prior = known + sd**-2, np.exp(candidates.term_log_prior[candidates.distinct])
    evidence = 0.5 * (score**2 / precision - np.log(precision * sd**2))
    chance = expit(evidence + np.log(_EXPECTED * prior / prior.sum()))
    best = np.argsort(-chance, kind="stable")[:_SUSPECTS]
    suspects = np.flatnonzero(candidates.distinct)[best]
    products = candidates.centred_terms(suspects)

    def columns(scenarios: Floats) -> Floats:
        return basis.profile_contrasts @ products(scenarios).T

    own = family.answer_rows(columns(values), choice).reshape(-1, len(best))
    weighted = family.weighted_rows(own.reshape(*shares.shape, -1), shares).reshape(own.shape)
    crossed = weighted.T @ rows.reshape(len(own), -1)
    # A spike and slab stands in as a normal that leaves the same share of the evidence.
    kept = chance[best] * known[best] / precision[best]
    ridge = known[best] * (1 / np.maximum(kept, 1e-6) - 1) + 1e-6
    tied = crossed @ belief.panel.covariance
    sizes, axes = np.linalg.eigh(weighted.T @ own - tied @ crossed.T + np.diag(ridge))
    # The effects' covariance allows for leniency and this information does not, so the difference
    # can fall below what the prior alone knows.
    covariance = axes / np.maximum(sizes, sd.max() ** -2) @ axes.T
    mean, between = covariance @ (-shares.ravel() @ own), -covariance @ tied
    panel = Normal(
        np.append(belief.panel.mean - mean @ tied, mean),
        np.block([[belief.panel.covariance - tied.T @ between, between.T], [between, covariance]]),
    )
    return panel, columns
