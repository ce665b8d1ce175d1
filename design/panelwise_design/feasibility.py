"""Refuse a design that cannot be made, and say what could be."""

import numpy as np

from panelwise_design import limits
from panelwise_design.arrays import Ints
from panelwise_design.coding import Coding, count_terms
from panelwise_design.errors import InputError
from panelwise_design.identification import check_identified, confounded
from panelwise_design.labels import named
from panelwise_design.priors import default_prior
from panelwise_design.scenarios import ScenarioSpace
from panelwise_design.strictness import check_rules_leave_room
from panelwise_design.study import Study
from panelwise_design.weights import Weights


def fewest_scenarios(coding: Coding) -> int:
    """The least number, over all blocks, that can estimate every weight and show every level."""
    for_levels = -(-max(len(factor.levels) for factor in coding.factors) // coding.kind.options)
    return max(fewest_for_weights(coding.study), for_levels)


def most_scenarios(
    study: Study, wanted: int = limits.SCENARIOS, prior: Weights | None = None
) -> int:
    """How many different scenarios a design can have, of so many."""
    space = ScenarioSpace(Coding(study), prior or default_prior(study))
    return len(space.pool(wanted, np.random.default_rng(0)))


def fewest_for_weights(study: Study) -> int:
    """Over all experts: with fewer different scenarios than this, no design can work."""
    return study.kind.scenarios_for(count_terms(study))


def check_size(coding: Coding, scenarios: int, blocks: int, core: int = 0) -> None:
    for field, count in (("scenarios", scenarios), ("blocks", blocks)):
        if count < 1:
            raise InputError(f"{count} is too few. Give 1 or more.", field)
    if not 0 <= core < scenarios:
        raise InputError(f"give 0 to {scenarios - 1}, so that the blocks can differ.", "core")
    total, fewest = scenarios * blocks, fewest_scenarios(coding)
    if total > limits.SCENARIOS:
        raise InputError(
            f"{total} scenarios in all is too many: the maximum is {limits.SCENARIOS}. "
            "Ask for fewer scenarios or blocks.",
            "scenarios",
        )
    if (different := total - core * (blocks - 1)) < fewest:
        for_weights = fewest == fewest_for_weights(coding.study)
        purpose = f"estimate {len(coding.terms)} weights" if for_weights else "show every level"
        longer, more = core - (core - fewest) // blocks, -((core - fewest) // (scenarios - core))
        some = "one scenario" if different == 1 else f"{different} different scenarios"
        raise InputError(
            f"{some} cannot {purpose}: the minimum is {fewest}, over all "
            f"blocks. Ask for {longer} or more per expert, or keep {scenarios} and "
            f"use {more} blocks or more.",
            "scenarios",
        )


def check_space(coding: Coding, space: ScenarioSpace, pool: Ints, complete: bool) -> None:
    """Refuse a study of which no design, of any size, would do."""
    check_rules_leave_room(coding, space.profiles)
    if not len(pool):
        raise InputError(
            f"there is no set of {space.options} different options of which none is best on every "
            "factor. Add factors or levels, or use fewer options.",
            "options",
        )
    if complete:
        check_identified(coding, space.rows(pool), _study_remedy(space))


def check_enough(available: int, scenarios: int, blocks: int) -> None:
    if available < scenarios * blocks:
        per_block = f", which is {available // blocks} in each block" if blocks > 1 else ""
        raise InputError(
            f"{scenarios * blocks} different scenarios were asked for, and the maximum for this "
            f"study is {available}{per_block}. Ask for fewer, or add factors or levels.",
            "scenarios",
        )


def check_result(coding: Coding, space: ScenarioSpace, levels: Ints, pool: Ints) -> None:
    """Refuse what the search found, unless it estimates every weight and shows every level."""
    everything = np.concatenate([levels, pool])
    if confounded(space.rows(levels)):
        check_identified(coding, space.rows(everything), _study_remedy(space))
        check_identified(coding, space.rows(levels), "Ask for more scenarios, or for more blocks.")
    for name in space.unshown(levels):
        raise InputError(
            f"no design of this size was found that shows {named(coding, [name])}. "
            "Ask for more scenarios, remove that level, or loosen a rule.",
            "scenarios",
        )


def _study_remedy(space: ScenarioSpace) -> str:
    ruled = bool(space.profiles.bars)
    causes = ["the rules tie them"] if ruled else []
    if space.options > 1:
        causes.append("only sets of different options with no obvious best are shown")
    remedy = "Loosen a rule" if ruled else "Add a factor or a level"
    return (
        f"More scenarios will not help, since {' and '.join(causes)}. "
        f"{remedy}, or remove one of these factors or interactions."
    )
