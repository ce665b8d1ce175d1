"""Simulated experts who break the additive model. Each panel draws a structure of its own."""

from dataclasses import dataclass, replace
from itertools import cycle

import numpy as np

from panelwise_analysis.simulation import SimulatedPanel, simulate_panel
from panelwise_design import Coding, Study
from panelwise_design.coding import level_table
from panelwise_design.softmax import softmax

STRUCTURES = ("add up", "vetoes", "interactions", "trees", "schools", "careless", "cliffs", "mix")
_CERTAIN = 30.0
"""Log-odds that leave no doubt."""
_CLEAR = 3.5
"""Of a tree with graded answers, which gives a high or a low grade and not always an end."""
_VETO_SLIPS, _TREE_SLIPS, _CARELESS = 0.02, 0.07, 0.15


@dataclass(frozen=True)
class RulePanel(SimulatedPanel):
    """Experts who add up their weights, and then their `parts`."""

    parts: tuple = ()
    """Each gives (N, J, E) log-odds from (N, J, F) levels and the experts' numbers."""
    lapse: np.ndarray | None = None
    """(E,) how often an expert answers at random."""

    def chances(self, values, experts):
        """(N, choices, E)"""
        study = self.coding.study
        levels = study.levels(values).reshape(len(values), -1, len(study.factors))
        utility = self.coding.rows(values) @ self.weights[experts].T
        for part in self.parts:
            utility[:, study.kind.profiled] += part(levels, experts)
        lapse = self.lapse[experts]
        return (1 - lapse) * softmax(utility, axis=1) + lapse / utility.shape[1]

    def share(self, values):
        everyone = self.chances(values, np.arange(len(self.weights)))
        return self.coding.kind.published(everyone.mean(axis=2)[:, self.coding.kind.reported])

    def give(self, expert, values, rng):
        experts, own = np.unique(np.broadcast_to(expert, len(values)), return_inverse=True)
        shares = self.chances(values, experts)[np.arange(len(values)), :, own]
        return (shares[:, :-1].cumsum(axis=1) < rng.random((len(values), 1))).sum(axis=1)


@dataclass(frozen=True)
class _Drawing:
    """`rng` draws the structure, and `each` the experts: a panel and its population share `rng`."""

    study: Study
    effects: list
    """Each factor's centred log-odds at its levels."""
    rng: np.random.Generator
    each: np.random.Generator
    experts: int
    by_answer: list | None = None
    """In a choice: the `effects` on each answer against the mean of all."""
    aim: np.ndarray | float = 1.0
    """(choices, 1) the answer that a part adds to."""

    def each_answer(self):
        if self.by_answer is None:
            return [self]
        aims = np.eye(len(self.by_answer))[..., None]
        return [replace(self, effects=e, aim=a) for e, a in zip(self.by_answer, aims, strict=True)]

    def some_answer(self):
        each = self.each_answer()
        return each[self.rng.integers(len(each))] if each[1:] else self

    def factors(self, count, by_size=1.0):
        size = np.array([own.std() for own in self.effects]) ** by_size + 0.05
        return self.rng.choice(len(size), min(count, len(size)), False, size / size.sum())

    def rank(self, f):
        """(L,) each level's place, from the one that speaks most against yes."""
        return np.argsort(np.argsort(self.effects[f], kind="stable"))

    def region(self, sign, least, most, counts=(1, 2)):
        """A test of (N, J, F) levels that holds for a part of the cases between these two."""
        for attempt in range(400):
            conditions = []
            for f in self.factors(self.rng.choice(counts), 0.5):
                rank = self.rank(f)
                # Mostly the levels that point the same way as the rule.
                rank = rank if (sign < 0) == (self.rng.random() < 0.8) else rank.max() - rank
                conditions.append((f, rank < self.rng.integers(1, len(rank))))
            if (
                least
                <= np.prod([met.mean() for _, met in conditions])
                <= most * (1 + attempt // 200)
            ):
                break
        return lambda levels: np.all([met[levels[..., f]] for f, met in conditions], axis=0)


def _vetoes(d, panel):
    def one(d):
        sign = (
            -1 if d.rng.random() < (0.5 if d.by_answer else 0.75) or d.study.kind.options > 1 else 1
        )
        applies, held = d.region(sign, 0.03, 0.15), d.each.random(d.experts) < d.rng.uniform(0.5, 1)
        # Where two rules disagree, the refusal wins.
        size = held * _CERTAIN * (1 if sign > 0 else -4)
        return lambda levels, experts: applies(levels)[..., None] * size[experts] * d.aim

    parts = [one(d.some_answer()) for _ in range(d.rng.integers(1, 4))]
    lapse = np.maximum(panel.lapse, _VETO_SLIPS)
    return replace(panel, parts=(*panel.parts, *parts), lapse=lapse)


def _interactions(d, panel):
    def one(d):
        sign, own = d.rng.choice([-1, 1]), np.exp(0.25 * d.each.normal(size=d.experts))
        if d.rng.random() < 0.5:
            applies, size = d.region(sign, 0.1, 0.35, (2,)), sign * d.rng.uniform(2.5, 4) * d.aim
            return lambda levels, experts: applies(levels)[..., None] * size * own[experts]
        pair, size = d.factors(2, 0.5), sign * d.rng.uniform(0.6, 1.1) * d.aim
        trends = [(f, (d.rank(f) - d.rank(f).mean()) / d.rank(f).std()) for f in pair]
        return lambda levels, experts: (
            np.prod([trend[levels[..., f]] for f, trend in trends], axis=0)[..., None]
            * (size * own[experts])
        )

    parts = [one(d.some_answer()) for _ in range(d.rng.integers(2, 4))]
    return replace(panel, parts=(*panel.parts, *parts))


def _trees(d, panel, share=1.0):
    """In a choice the exits that say yes give one answer, and the others take the rest in turn."""
    d = d.some_answer()
    cues = d.factors(d.rng.integers(3, 5))
    exits, ranks = d.rng.random(len(cues)) < 0.5, [d.rank(f) for f in cues]
    thresholds = [
        np.clip(
            d.rng.integers(1, len(rank)) + d.each.choice([-1, 0, 1], d.experts, p=[0.2, 0.6, 0.2]),
            1,
            len(rank) - 1,
        )
        for rank in ranks
    ]
    uses = d.each.random(d.experts) < share
    others = [own.aim for own in d.each_answer() if np.any(own.aim != d.aim)] or [-1.0]

    def tree(levels, experts):
        good = [
            rank[levels[..., f], None] >= own[experts]
            for f, rank, own in zip(cues, ranks, thresholds, strict=True)
        ]
        noes = cycle(others)
        found = np.where(good[-1], d.aim, next(noes))
        for cue, leaves_on_yes in zip(good[-2::-1], exits, strict=False):
            found = (
                np.where(cue, d.aim, found) if leaves_on_yes else np.where(cue, found, next(noes))
            )
        return (_CLEAR if d.study.kind.graded else _CERTAIN) * found * uses[experts]

    return replace(
        panel,
        weights=np.where(uses[:, None], _cuts_alone(d.study.kind, panel.weights), panel.weights),
        parts=(*panel.parts, tree),
        lapse=np.maximum(panel.lapse, 2 * _TREE_SLIPS * uses),
    )


def _cuts_alone(kind, weights):
    """Weights under which no factor matters, and neither side is preferred."""
    alone, cuts = np.zeros_like(weights), weights[:, : len(kind.constants)]
    if kind.graded:
        alone[:, : cuts.shape[1]] = cuts - np.outer(
            cuts @ kind.constant_rows[kind.middle], kind.level
        )
    return alone


def _added(d, panel, f, table, by_expert):
    def part(levels, experts):
        return table[levels[..., f], None] * by_expert[experts] * d.aim

    return replace(panel, parts=(*panel.parts, part))


def _schools(d, panel):
    """A minority weighs some factors far more and others far less, and is stricter or milder."""
    minority = 1.0 * (d.each.random(d.experts) < d.rng.uniform(0.3, 0.5))
    for f in range(len(d.effects)):
        change = d.rng.choice([-1.0, -0.7, 0.0, 1.5])
        for own in d.each_answer():
            panel = _added(own, panel, f, own.effects[f] * change, minority)
    return _added(
        d.some_answer(), panel, 0, np.full(len(d.effects[0]), d.rng.choice([-1.0, 1.0])), minority
    )


def _careless(d, panel):
    return replace(panel, lapse=np.maximum(panel.lapse, d.each.random(d.experts) < _CARELESS))


def _cliffs(d, panel):
    """Most of a factor's range lies in one step, mostly that to its worst level."""
    for f, own in enumerate(d.effects):
        if len(own) > 2 and d.rng.random() < 0.6:
            step = 1 if d.rng.random() < 0.7 else d.rng.integers(1, len(own))
            past = d.rank(f) >= step
            for answer in d.each_answer():
                its = answer.effects[f]
                cliff = np.ptp(its) * np.sign(its @ own) * past
                table = cliff - cliff.mean() - 0.8 * its
                panel = _added(answer, panel, f, table, np.ones(d.experts))
    return panel


def _mix(d, panel):
    some_trees = lambda d, panel: _trees(d, panel, share=0.3)  # noqa: E731
    parts = (_vetoes, _interactions, _schools, _careless, _cliffs, some_trees)
    for p in np.sort(d.rng.choice(len(parts), d.rng.integers(2, 4), replace=False)):
        panel = parts[p](d, panel)
    return panel


_DRAW = dict(
    zip(
        STRUCTURES,
        (
            lambda _, panel: panel,
            _vetoes,
            _interactions,
            _trees,
            _schools,
            _careless,
            _cliffs,
            _mix,
        ),
        strict=True,
    )
)


def draw_experts(study, weights, structure, seed, experts, stream=0):
    """Experts around `weights`. One `seed` is one structure, whatever the `stream` of experts."""
    coding = Coding(study)
    sets = coding.by_set(weights)
    if coding.sets > 1:
        sets = np.vstack([0 * sets[0], sets]) - sets.sum(axis=0) / len(study.choices)
    by_answer = [
        [
            (table := level_table(factor) @ each[own]) - table.mean()
            for factor, own in zip(study.factors, coding.per_answer.factor_columns, strict=True)
        ]
        for each in sets
    ]
    rng, each = np.random.default_rng([seed, 3]), np.random.default_rng([seed, 4, stream])
    adding = simulate_panel(
        study, weights, experts, constant=rng.uniform(-0.5, 0.5), seed=int(each.integers(2**31))
    )
    panel = RulePanel(coding, adding.weights, lapse=np.zeros(experts))
    drawing = _Drawing(
        study, by_answer[0], rng, each, experts, by_answer if sets[1:].size else None
    )
    return _DRAW[structure](drawing, panel)
