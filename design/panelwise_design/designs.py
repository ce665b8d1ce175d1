"""Make a fixed design, or mend one."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
from threadpoolctl import threadpool_limits

from panelwise_design import feasibility
from panelwise_design.arrays import Bools, Floats, Ints, Progress, no_progress
from panelwise_design.blocks import even_out
from panelwise_design.coding import Coding, count_terms
from panelwise_design.errors import InputError, first_few
from panelwise_design.identification import check_identified, confounded
from panelwise_design.information import Basis
from panelwise_design.labels import named
from panelwise_design.limits import TERMS
from panelwise_design.orthogonal import orthogonal_designs
from panelwise_design.priors import check_informative, checked_prior
from panelwise_design.profiles import ProfileSpace
from panelwise_design.scenarios import ScenarioSpace
from panelwise_design.search.goal import Goal
from panelwise_design.search.rounds import improve
from panelwise_design.study import Study
from panelwise_design.varied import CANDIDATES, Dealt, deal
from panelwise_design.weights import Weights

Method = Literal["efficient", "orthogonal"]

_LEAST_SHARE = 0.25
"""Every level is shown at least this much of its even share, so that a curve can be tested."""
_LEAST_EVEN_SHARE = 0.75
"""The same, in a design that assumes no shape for any factor."""
_VARIED_EFFORT = 0.3
"""Hundreds of random scenarios are nearly efficient as they are, so a short search will do."""
_SPARE_SCENARIOS = 300


@dataclass(frozen=True)
class Design:
    """The scenarios of all blocks. Each expert answers one block."""

    levels: Ints
    """(N, F), or (N, J, F) in a pick-one study."""
    block: Ints
    """(N,) from 0."""

    def first_rows(self) -> Ints:
        """(N,) the first row that shows the same as each: its own, unless it is a repeat."""
        flat = self.levels.reshape(len(self.block), -1)
        _, first, which = np.unique(flat, axis=0, return_index=True, return_inverse=True)
        return first[which]

    def in_core(self) -> Bools:
        """(N,) whether every block has the row's scenario."""
        first = self.first_rows()
        pairs = np.unique(np.stack([first, self.block]), axis=1)
        return np.asarray(np.bincount(pairs[0])[first] == len(np.unique(self.block)))

    @property
    def core(self) -> int:
        """How many scenarios the blocks share; 0 where there is one block."""
        return int(self.in_core()[self.block == 0].sum()) if self.block.any() else 0


def make_design(
    study: Study,
    scenarios: int,
    *,
    blocks: int = 1,
    core: int | None = None,
    method: Method = "efficient",
    prior: Weights | None = None,
    seed: int = 0,
    progress: Progress = no_progress,
) -> Design:
    """`blocks` blocks of `scenarios` scenarios that can estimate the study's model.

    Without a `core` they are all different. With one, the blocks share that many, each has a few
    easy ones, and the rest are all different where the study has enough. See `default_blocks`.

    `efficient` makes the D-error under `prior` small; with none, `default_prior` is used.
    `orthogonal` gives an orthogonal array if one fits, and else the nearest that is found.
    """
    if method not in ("efficient", "orthogonal"):
        raise InputError(f"'{method}' is not known. Use efficient or orthogonal.", "method")
    if method == "orthogonal" and core is not None:
        raise InputError("a core would spoil an orthogonal design. Leave it out.", "core")
    coding, rng, total = Coding(study), _generator(seed), scenarios * blocks
    prior = checked_prior(coding, prior)
    feasibility.check_size(coding, scenarios, blocks, core or 0)
    core = None if blocks == 1 else core
    basis, space = Basis(coding), ScenarioSpace(coding, prior)
    # The matrices are small, so threads only get in each other's way, and can change the rounding.
    with threadpool_limits(1, "blas"):
        wanted = total + len(coding.terms) + (_SPARE_SCENARIOS if core is None else CANDIDATES)
        pool = space.pool(wanted, rng)
        feasibility.check_space(coding, space, pool, complete=len(pool) < wanted)
        feasibility.check_enough(len(pool), scenarios, blocks if core is None else 1)
        check_informative(basis.kind.shares(_utilities(basis, pool, prior))[..., 0])
        if core is not None:
            dealt = deal(pool, _shares(basis, pool, prior), scenarios, blocks, core)
            levels = _varied(basis, space, prior, dealt, pool, rng, progress)
            block, free = dealt.block, dealt.free
        else:
            start, free = space.spread_out(pool[:total], rng), np.arange(total)
            block = free % blocks
            if method == "orthogonal":
                levels = _orthogonal(basis, space, start, block, rng, progress)
            else:
                goal = Goal(basis, space, prior, _floors(space, total, _LEAST_SHARE), block)
                levels = improve(goal, start, rng, progress=progress)
        feasibility.check_result(coding, space, levels, pool)
        if len(free):
            block[free] = even_out(_traits(basis, space, levels[free], prior), block[free], rng)
    progress(1.0)
    order = np.lexsort((rng.random(total), block))
    return Design(study.scenarios(levels[order]), block[order])


def replace_scenario(
    study: Study,
    design: Design,
    index: int,
    *,
    prior: Weights | None = None,
    seed: int = 0,
    avoid: Iterable[Ints] = (),
) -> Design:
    """The design with the scenario at `index` replaced in every block, by none of `avoid`.

    The best replacement would be a near twin, and as implausible as what was struck out. So it
    differs from all that were struck out on a third of the factors, where the study has room.
    """
    coding, rng = Coding(study), _generator(seed)
    prior, levels = checked_prior(coding, prior), scenario_levels(study, design)
    if not 0 <= index < len(levels):
        raise InputError(f"the design has {len(levels)} scenarios. Name one of them.", "scenario")
    struck = np.array([levels[index], *(np.reshape(old, levels.shape[1:]) for old in avoid)])
    basis, known = Basis(coding), np.concatenate([levels, struck])
    first = design.first_rows()
    rows = np.flatnonzero((first == first[index]) & (design.block != design.block[index]))
    rows = np.append(index, rows)
    refusal = InputError(
        "every scenario that the study allows is in the design or was struck out. "
        "Make a design with fewer scenarios.",
        "scenario",
    )
    for gap in sorted({len(study.factors) // 3, 0}, reverse=True):
        space = ScenarioSpace(coding, prior, struck.reshape(-1, len(study.factors)), gap)
        pool = space.pool(len(known) + 1, rng)
        found = levels.copy()
        if len(unused := _other_than(space, pool, known)):
            found[index], floors = unused[0], _floors(space, len(levels), _LEAST_SHARE)
            goal = Goal(basis, space, prior, floors, design.block)
            with threadpool_limits(1, "blas"):
                found[rows] = improve(goal, found, rng, free=rows[:1], avoid=struck)[index]
        elif gap or not _borrow(space, found, design, rows, _other_than(space, pool, struck)):
            continue
        remedy = "No other scenario can take this one's place. Make a design with more scenarios."
        try:
            check_identified(coding, space.rows(found), remedy)
            for name in sorted(set(space.unshown(found)) - set(space.unshown(levels))):
                raise InputError(
                    f"{named(coding, [name])} would never be shown. {remedy}", "scenario"
                )
        except InputError as error:
            refusal = error
        else:
            return Design(study.scenarios(found), design.block)
    raise refusal


def _other_than(space: ScenarioSpace, pool: Ints, known: Ints) -> Ints:
    return pool[~space.repeats(np.concatenate([known, pool]))[len(known) :]]


def _borrow(space: ScenarioSpace, levels: Ints, design: Design, rows: Ints, pool: Ints) -> bool:
    """Fill `rows` from other blocks, in a small study whose blocks share scenarios as it is.

    Each takes the first of `pool` that its block lacks, so a core keeps its size.
    """
    if not space.repeats(levels).any():
        return False
    for row in rows:
        if not len(lacking := _other_than(space, pool, levels[design.block == design.block[row]])):
            return False
        levels[row] = lacking[0]
    return True


def scenario_levels(study: Study, design: Design) -> Ints:
    """(N, J, F) levels of a design that is checked to be of this study."""
    levels = np.asarray(design.levels)
    fits = levels.shape[1:] == study.scenario_shape and np.shape(design.block) == levels.shape[:1]
    if not (fits and len(levels)):
        raise InputError(
            "give scenarios with a block, and this study's factors and options.", "design"
        )
    counts = [len(factor.levels) for factor in study.factors]
    for *_, f in np.argwhere((levels < 0) | (levels >= counts) | (levels % 1 != 0)):
        raise InputError(
            f"{study.factors[f].cited} has levels 0 to {counts[f] - 1} only.", "design"
        )
    return study.profiles(levels.astype(np.int64))


def forbidden_scenarios(study: Study, levels: Ints) -> list[int]:
    """The positions of those scenarios of a design that the study forbids or settles."""
    space, values = ProfileSpace(study), study.values(levels)
    forbidden = space.forbidden(values).reshape(len(levels), -1).any(axis=1)
    return np.flatnonzero(forbidden | space.protocol.settles(values)).tolist()


def check_allowed(study: Study, levels: Ints, numbers: Sequence[int] = ()) -> None:
    """Refuse to put before experts a design from elsewhere that breaks the study's rules."""
    if found := [numbers[n] if numbers else n + 1 for n in forbidden_scenarios(study, levels)]:
        bars, barred = (
            ("forbids or settles", "it") if study.knockouts else ("forbids", "what is forbidden")
        )
        raise InputError(
            f"the study {bars} scenario {first_few(found, 20)}, so experts cannot be given this "
            f"design. Replace {barred}, or change the rule.",
            "design",
        )


def _generator(seed: int) -> np.random.Generator:
    if seed < 0:
        raise InputError(f"{seed} is negative. Give 0 or more.", "seed")
    return np.random.default_rng(seed)


def _floors(space: ScenarioSpace, scenarios: int, share: float) -> Ints:
    counts, asked = space.profiles.level_counts[:, None], space.asked.sum(axis=1, keepdims=True)
    floors = np.maximum(1, share * scenarios * space.options // asked).astype(np.int64)
    return np.where(np.arange(counts.max()) < counts, floors * space.asked, -1)


def _orthogonal(
    basis: Basis,
    space: ScenarioSpace,
    start: Ints,
    block: Ints,
    rng: np.random.Generator,
    progress: Progress,
) -> Ints:
    total = len(start)
    for levels in orthogonal_designs(space.coding.asked, total, space.options, rng):
        fit_to_show = space.admissible(levels).all() and not space.repeats(levels).any()
        if fit_to_show and not confounded(space.rows(levels)):
            return levels
    # Orthogonal arrays are the D-optimal designs when each level has its own weight and all
    # weights are zero, so the search for those comes nearest to one.
    floors = _floors(space, total, _LEAST_EVEN_SHARE)
    for model in _bases(basis, total):
        zero = Weights(model.kind.neutral(len(model.coding.terms)))
        start = improve(Goal(model, space, zero, floors, block), start, rng, progress=progress)
        progress = no_progress  # A second attempt is rare, and progress must not go back.
        if not confounded(space.rows(start)):
            break
    return start


def _varied(
    basis: Basis,
    space: ScenarioSpace,
    prior: Weights,
    dealt: Dealt,
    pool: Ints,
    rng: np.random.Generator,
    progress: Progress,
) -> Ints:
    """Efficient for a weight at each level, whose information is the table of pairs of levels."""
    levels, free = dealt.levels.copy(), dealt.free
    if not len(free):
        return levels
    spread = space.spread_out(levels[free], rng)
    if set(map(space.key, spread)).isdisjoint(map(space.key, np.delete(levels, free, axis=0))):
        levels[free] = spread
    floors, as_one = _floors(space, len(levels), _LEAST_EVEN_SHARE), np.zeros_like(dealt.block)
    for model in _bases(basis, len(free)):
        goal = Goal(model, space, _restated(prior, basis, model, pool), floors, as_one)
        levels = improve(goal, levels, rng, free=free, share=_VARIED_EFFORT, progress=progress)
        progress = no_progress
        if not confounded(space.rows(levels)):
            break
    return levels


def _bases(basis: Basis, scenarios: int) -> list[Basis]:
    """The model with a weight for each level, if so many scenarios allow it; then the study's."""
    study = basis.coding.study
    factors = tuple(factor.model_copy(update={"coding": "levels"}) for factor in study.factors)
    free_levels = study.model_copy(update={"factors": factors})
    if count_terms(free_levels) > TERMS or feasibility.fewest_for_weights(free_levels) > scenarios:
        return [basis]
    return [Basis(Coding(free_levels)), basis]


def _restated(prior: Weights, basis: Basis, other: Basis, pool: Ints) -> Weights:
    """The weights of `other` that expect the same answers to the scenarios of `pool`."""
    own, others = (
        b.contrasts(pool).reshape(-1, len(b.transform)) @ b.transform for b in (basis, other)
    )
    mapping = np.linalg.lstsq(others, own)[0]
    se = None if prior.se is None else np.linalg.norm(mapping * prior.se, axis=1)
    return Weights(mapping @ prior.estimate, se)


def _utilities(basis: Basis, levels: Ints, prior: Weights) -> Floats:
    return (basis.contrasts(levels) @ basis.weights(prior.estimate))[..., None]


def _shares(basis: Basis, levels: Ints, prior: Weights) -> Floats:
    """(N, sides) the answers expected."""
    return basis.kind.sides(_utilities(basis, levels, prior))[..., 0]


def _traits(basis: Basis, space: ScenarioSpace, levels: Ints, prior: Weights) -> Floats:
    """(N, ·) what blocks should have alike: each level's count, and the answers expected."""
    counts = space.profiles.level_counts
    traits = [np.eye(n)[levels[..., f]].sum(axis=1) for f, n in enumerate(counts)]
    return np.concatenate([*traits, _shares(basis, levels, prior)], axis=1)
