"""Clustered scores with Bell and McCaffrey's correction (CR2), and Satterthwaite's freedom.

A fit follows each cluster a little, so its residuals are too small. CR2 undoes that. All of it is
done on whitened parameters, in which the total information is the identity.
"""

from dataclasses import dataclass

import numpy as np

from panelwise_analysis.data.choices import Choices, rows_by, sum_by
from panelwise_analysis.estimators.likelihood import Likelihood
from panelwise_analysis.estimators.logit import Softmax
from panelwise_analysis.models.families import family_of
from panelwise_analysis.numerics.optimiser import inverse_root
from panelwise_design.arrays import Floats

# A cluster with this leverage in some direction is the only source of information there.
_ALONE = 1 - 1e-6
_SMALLEST_VARIANCE = 1e-6
_MOST_ROWS_TO_DECOMPOSE = 100


@dataclass(frozen=True)
class Sandwich:
    meat: Floats
    """(P, P) the sum over clusters of the squares of their corrected scores."""
    df: Floats
    """(P,)"""
    alone: Floats
    """(P,) the part of each classical variance that rests on a single cluster."""


def softmax_sandwich(
    choices: Choices, cells: Choices | Likelihood, at: Softmax, *, firth: bool = False
) -> Sandwich:
    """For any model in which answers are independent given the parameters.

    `cells` say where `at` has each answer.
    """
    kind = choices.coding.kind
    if not kind.graded and family_of(choices.coding.study).log_odds_rows(choices.x) is not None:
        return _binary_sandwich(choices, at, firth)
    scores = at.scores[cells.scenario, cells.choice]
    if firth:
        scores += at.firth_scores[cells.scenario]
    seen = (cells.scenario[rows] for rows in rows_by(choices.cluster))
    information = np.array([at.information_in(scenarios) for scenarios in seen])
    if kind.graded:
        # What was imagined belongs to no cluster, and is shared out evenly.
        information += (at.information - information.sum(axis=0)) / len(information)
    return score_sandwich(sum_by(choices.cluster, scores), information)


def score_sandwich(scores: Floats, information: Floats) -> Sandwich:
    """From each cluster's (G, P) score and its (G, P, P) share of the information."""
    root = inverse_root(information.sum(axis=0))
    leverage, axes = np.linalg.eigh(root.T @ information @ root)
    leverage = np.maximum(leverage, 0)
    alone = axes.swapaxes(1, 2)[leverage > _ALONE].T
    stretch = np.where(leverage > _ALONE, 1.0, 1 - leverage) ** -0.5

    def with_eigenvalues(sizes: Floats) -> Floats:
        matrices: Floats = (axes * sizes[:, None, :]) @ axes.swapaxes(1, 2)
        return matrices

    corrected = (with_eigenvalues(stretch) @ (scores @ root)[..., None])[..., 0]
    own, cross = with_eigenvalues(leverage * stretch**2), with_eigenvalues(leverage * stretch)
    return _assemble(root, corrected, own, cross, alone)


def _binary_sandwich(choices: Choices, at: Softmax, firth: bool) -> Sandwich:
    """As R's clubSandwich has it for a `glm`: the correction acts on the residuals."""
    root = inverse_root(at.information)
    x = at.jacobian[:, 1] @ root
    yes, variance = at.probabilities[:, 1], at.probabilities.prod(axis=1)
    if firth:
        yes = yes - variance * np.square(x).sum(axis=1) * (0.5 - yes)
    residuals = choices.choice - yes[choices.scenario]
    # Experts who answered the same scenarios share their correction.
    known: dict[bytes, tuple[Floats, Floats, Floats]] = {}
    scores, own, cross, alone = [], [], [], []
    for rows in rows_by(choices.cluster):
        rows = rows[np.argsort(choices.scenario[rows])]
        seen = choices.scenario[rows]
        if (key := seen.tobytes()) not in known:
            z, unshared = _corrected_rows(x[seen], variance[seen])
            weighted = variance[seen, None] * z
            known[key] = z, z.T @ weighted, x[seen].T @ weighted
            alone.append(unshared)
        scores.append(residuals[rows] @ known[key][0])
        own.append(known[key][1])
        cross.append(known[key][2])
    return _assemble(root, np.array(scores), np.array(own), np.array(cross), np.hstack(alone))


def _corrected_rows(x: Floats, variance: Floats) -> tuple[Floats, Floats]:
    """V½ (V (I − H) V)^-½ V½ X for one cluster, and the directions that it alone informs."""
    hat_root = np.sqrt(variance)[:, None] * x
    alone = np.zeros((x.shape[1], 0))
    if np.vdot(hat_root, hat_root) > _ALONE:
        leverage, axes = np.linalg.eigh(hat_root.T @ hat_root)
        alone = axes[:, leverage > _ALONE]
        hat_root = hat_root @ axes[:, leverage <= _ALONE]
    v = np.maximum(variance, _SMALLEST_VARIANCE)[:, None]
    apply = _inverse_root_by_eigenvalues
    if len(x) > _MOST_ROWS_TO_DECOMPOSE:
        apply = _inverse_root_by_integral
    return np.sqrt(v) * apply(v, v * hat_root, np.sqrt(v) * x), alone


def _inverse_root_by_eigenvalues(v: Floats, w: Floats, right: Floats) -> Floats:
    """(diag(v)² − w w')^-½ right."""
    sizes, axes = np.linalg.eigh(np.diagflat(v * v) - w @ w.T)
    product: Floats = axes @ (axes.T @ right / np.sqrt(np.maximum(sizes, 1e-16))[:, None])
    return product


def _inverse_root_by_integral(v: Floats, w: Floats, right: Floats) -> Floats:
    """The same in time linear in the rows, from B^-½ = 2/π ∫ (B + t²)⁻¹ dt.

    Woodbury's identity gives each inverse. The trapezoid rule in log t errs by about 1e-6.
    """
    step, product = 0.65, right / v
    for t in np.exp(np.arange(np.log(v.min()) - 13, np.log(v.max()) + 5, step)):
        scaled = w / (v * v + t * t)
        core = np.linalg.solve(np.eye(w.shape[1]) - w.T @ scaled, scaled.T @ right)
        product += scaled @ (2 / np.pi * step * t * core)
    return product


def _assemble(root: Floats, scores: Floats, own: Floats, cross: Floats, alone: Floats) -> Sandwich:
    """Satterthwaite's freedom is (tr P)² / ‖P‖², where P is the covariance between the clusters'
    corrected scores: `own` on the diagonal, less the products of `cross`."""
    diagonal = np.einsum("gak,ka->kg", own @ root.T, root)
    df = []
    for variances, contrast in zip(diagonal, root, strict=True):
        shared = cross @ contrast
        lengths = np.square(shared).sum(axis=1)
        gram = shared @ shared.T if len(shared) < len(root) else shared.T @ shared
        norm = variances @ variances - 2 * variances @ lengths + np.vdot(gram, gram)
        df.append((variances - lengths).sum() ** 2 / norm if norm > 0 else 1.0)
    unwhitened = np.linalg.solve(root.T, scores.T)
    return Sandwich(
        unwhitened @ unwhitened.T,
        np.clip(df, 1, len(scores) - 1),
        np.square(root @ alone).sum(axis=1) / np.square(root).sum(axis=1),
    )
