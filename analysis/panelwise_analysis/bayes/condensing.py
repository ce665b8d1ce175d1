"""From draws that each have terms and vetoes of their own to one short list that serves all.

A term is split into what the study's own columns can express, which goes to the effects, and what
is left: a bend in one factor, and a centred product of two. The bends and products that matter most
are kept, and the others are projected on them. All averages are over equally common levels.
"""

from itertools import chain, combinations, compress
from typing import NamedTuple

import numpy as np

from panelwise_analysis.bayes.basis import EffectBasis
from panelwise_analysis.bayes.candidates import EMPTY, Candidates
from panelwise_analysis.bayes.state import Trace
from panelwise_analysis.data.cases import random_cases
from panelwise_analysis.models.level_functions import LevelFunction, Pair
from panelwise_analysis.models.structure import Products, Structure, chance_present
from panelwise_design.arrays import Floats, Ints

_MOST_TERMS, _MOST_VETOES = 40, 16
_LEAST_VARIANCE = 0.0003
"""What a term must add to the variance of a case's log-odds, over cases and draws."""
_LEAST_CHANCE, _LIKELY = 0.05, 0.4
_CASES = 100
_VETO_AS_WEIGHT = 3.0
"""A veto that is too unlikely to keep counts as a term of this weight, if all experts hold it."""


class Condensed(NamedTuple):
    effects: Floats
    """(D, K) averaged over the learned terms."""
    structure: Structure
    left_out: Floats
    """(D,) the variance in a profile's log-odds that the terms which were not kept would add."""


def condense(basis: EffectBasis, candidates: Candidates, draws: Trace) -> Condensed:
    vetoes = _likely_vetoes(draws.vetoes)
    is_kept = draws.vetoes[..., None] == vetoes
    as_weight = _VETO_AS_WEIGHT * np.where(candidates.favours[draws.vetoes], 1, -1) * draws.holders
    as_weight *= (draws.vetoes != EMPTY) & ~is_kept.any(axis=2)
    weights = np.hstack([draws.term_weights, as_weight])
    pairs = np.hstack([candidates.terms[draws.terms], candidates.vetoes[draws.vetoes]])
    aims = np.hstack([candidates.term_aim[draws.terms], candidates.veto_aim[draws.vetoes]])
    every = range(len(candidates.aims))
    terms, effects, loadings, left_out = zip(
        *(_as_few_terms(basis.per_answer, candidates, pairs, weights * (aims == a)) for a in every),
        strict=True,
    )
    conditions = [
        (candidates.functions[a], candidates.functions[b]) for a, b in candidates.vetoes[vetoes]
    ]
    aims = np.append(np.repeat(every, list(map(len, terms))), candidates.veto_aim[vetoes])
    products = Products(basis.study, [*chain(*terms)], conditions, candidates.favours[vetoes], aims)
    holders = holders_of(draws.vetoes, draws.holders)
    return Condensed(
        draws.effects + sum(map(basis.aimed, effects, every)),
        Structure(products, np.hstack(loadings), holders, draws.lapse),
        # A term on one of S answers is in 2 of every S contrasts between them.
        np.sum(left_out, axis=0) * min(1, 2 / len(every)),
    )


def holders_of(slots: Ints, shares: Floats) -> Floats:
    """(D, G) of the vetoes that are kept, from the draws' (D, ·) vetoes and shares of holders."""
    is_kept = slots[..., None] == _likely_vetoes(slots)
    holders: Floats = 1 - np.prod(1 - is_kept * shares[..., None], axis=1)
    return holders


def _as_few_terms(
    basis: EffectBasis, candidates: Candidates, pairs: Ints, weights: Floats
) -> tuple[list[Pair], Floats, Floats, Floats]:
    """(D, ·, 2) products with (D, ·) weights, as Q terms.

    With what they add to the (D, K) effects, their (D, Q) weights, and the (D,) variance left out.
    """
    draw, slot = np.nonzero(weights)
    size = len(candidates.functions)
    used, which = np.unique(pairs[draw, slot] @ (size, 1), return_inverse=True)
    weight, count = weights[draw, slot], len(weights)
    parts = _Parts(basis, candidates, np.column_stack(np.divmod(used, size)))
    terms, loadings, rest = parts.main_terms(np.bincount(which, weight**2, len(used)) / count)

    def summed(by_candidate: Floats) -> Floats:
        total = np.zeros((count, by_candidate.shape[1]))
        np.add.at(total, draw, weight[:, None] * by_candidate[which])
        return total

    left_out = np.bincount(draw, weight**2 * rest[which], count).astype(float)
    return terms, summed(parts.effects), summed(loadings), left_out


def pooling_rare(basis: EffectBasis, found: Condensed) -> Condensed:
    """With the doubt about each unlikely term or veto spread over all cases. Its mean stays.

    Otherwise a case's interval would hang on whether one pattern has 2% or 4% of the draws.
    """
    structure = found.structure
    weights, holders = (towards_mean(own, own) for own in (structure.weights, structure.holders))
    variances = np.square(weights).mean(axis=0) * term_variances(structure)
    worth, own = variances >= _LEAST_VARIANCE, structure.products
    aims = np.append(own.term_aims[worth], own.veto_aims)
    products = Products(own.study, list(compress(own.terms, worth)), own.vetoes, own.favours, aims)
    pooled = Structure(products, weights[:, worth], holders, structure.lapse)
    before, after = (_usual_variance(basis, found.effects, own) for own in (structure, pooled))
    return Condensed(found.effects, pooled, found.left_out + max(before - after, 0))


def term_variances(structure: Structure) -> Floats:
    """(Q,) over the cases, at a weight of 1."""
    return np.array([a.table.var() * np.mean(b.table**2) for a, b in structure.products.terms])


def towards_mean(draws: Floats, like: Floats) -> Floats:
    """(D, ·) draws, brought nearer to their mean where those that they are `like` are often 0."""
    mean = draws.mean(axis=0)
    nearer: Floats = mean + np.minimum(chance_present(like) / _LIKELY, 1) * (draws - mean)
    return nearer


def _usual_variance(basis: EffectBasis, effects: Floats, structure: Structure) -> float:
    """Of a profile's log-odds: that of a normal with the same mean absolute deviation."""
    cases, learned = random_cases(basis.study, _CASES), structure.as_weights()
    profiles = learned.products(cases)[0][:, basis.study.kind.profiled]
    columns = basis.profile_contrasts @ profiles[:, : basis.profile_contrasts.shape[1]]
    log_odds = basis.rows(cases) @ effects.T + columns @ learned.weights.T
    contrasted = np.square(basis.profile_contrasts).sum(axis=1).mean()
    if basis.coding.sets > 1:
        others = [a - b for a, b in combinations(log_odds.swapaxes(0, 1), 2)]
        log_odds, contrasted = np.hstack([log_odds, np.stack(others, axis=1)]), 1
    gaps = np.abs(log_odds - log_odds.mean(axis=-1, keepdims=True)).mean(axis=-1)
    return float(np.pi / 2 * np.mean(gaps**2) / contrasted)


def _likely_vetoes(slots: Ints) -> Ints:
    vetoes, counts = np.unique(slots[slots != EMPTY], return_counts=True)
    order = np.argsort(-counts, kind="stable")[:_MOST_VETOES]
    likely: Ints = vetoes[order[counts[order] >= _LEAST_CHANCE * len(slots)]]
    return likely


class _Parts:
    """Of U products: a·b = ā·b̄ + b̄·(a − ā) + ā·(b − b̄) + (a − ā)(b − b̄)."""

    def __init__(self, basis: EffectBasis, candidates: Candidates, pairs: Ints):
        self._candidates, self._pairs, functions = candidates, pairs, candidates.functions
        blocks = {block.name: block for block in basis.blocks if block.factor}
        in_effects = np.zeros((len(functions), basis.width))
        self._centred = [LevelFunction(f, table - table.mean()) for f, table in functions]
        self._bends = []
        for own, (f, table) in zip(in_effects, self._centred, strict=True):
            block = blocks.get(basis.study.factors[f].id)
            contrasts = block.contrasts if block else np.zeros((1, 0))
            assert contrasts is not None
            own[basis.coding.factor_columns[f]] = coefficients = table @ contrasts / len(table)
            self._bends.append(LevelFunction(f, table - contrasts @ coefficients))
        self._singles = np.zeros((len(pairs), len(functions)))
        for own, other in (pairs.T, pairs.T[::-1]):
            self._singles[np.arange(len(pairs)), own] += candidates.mean[other]
        self.effects: Floats = self._singles @ in_effects
        """(U, K)"""
        if basis.leniency is not None:
            sign = basis.study.kind.leniency_sign
            self.effects[:, basis.leniency] += sign * candidates.mean[pairs].prod(axis=1)

    def main_terms(self, squares: Floats) -> tuple[list[Pair], Floats, Floats]:
        """Q terms, each product's (U, Q) weights on them, and the (U,) variance that they miss.

        `squares` (U,) are the products' mean squared weights. This is forward selection.
        """
        (a, b), single = self._pairs.T, self._singles
        bends, centred = _covariances(self._bends), _covariances(self._centred)
        size = len(bends)
        # The M bends and then the U centred products are orthogonal to the other kind.
        gram = np.zeros((size + len(a),) * 2)
        gram[:size, :size] = bends
        gram[size:, size:] = centred[np.ix_(a, a)] * centred[np.ix_(b, b)]
        crossed = np.hstack([single @ bends, gram[size:, size:]])
        whole = np.vecdot(single @ bends, single) + gram.diagonal()[size:]
        left, variance, roots = crossed.copy(), gram.diagonal().copy(), np.zeros((0, len(gram)))
        gains = squares @ left**2
        chosen: list[int] = []
        while len(chosen) < _MOST_TERMS:
            worth = np.where(variance > 1e-4, gains / np.maximum(variance, 1e-4), 0)
            if worth[best := int(worth.argmax())] < _LEAST_VARIANCE:
                break
            root = (gram[best] - roots[:, best] @ roots) / np.sqrt(variance[best])
            near = np.flatnonzero(np.abs(root) > 1e-12)
            left[:, near] -= np.outer(left[:, best] / root[best], root[near])
            gains[near], variance = squares @ left[:, near] ** 2, variance - root**2
            roots, chosen = np.vstack([roots, root]), [*chosen, best]
        loadings: Floats = crossed[:, chosen] @ np.linalg.inv(gram[np.ix_(chosen, chosen)])
        terms = [
            (self._bends[t], self._candidates.functions[0])
            if t < size
            else (self._centred[a[t - size]], self._centred[b[t - size]])
            for t in chosen
        ]
        return terms, loadings, np.maximum(whole - np.vecdot(loadings, crossed[:, chosen]), 0)


def _covariances(functions: list[LevelFunction]) -> Floats:
    """(M, M) of centred functions."""
    factor = np.array([f for f, _ in functions])
    found = np.zeros((len(factor), len(factor)))
    for f in np.unique(factor):
        own = np.flatnonzero(factor == f)
        tables = np.array([functions[m].table for m in own])
        found[np.ix_(own, own)] = tables @ tables.T / tables.shape[1]
    return found
