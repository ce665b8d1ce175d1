"""The priors in words, and what a reader must know about a posterior."""

from collections.abc import Iterator

import numpy as np

from panelwise_analysis.bayes.prior import Prior
from panelwise_analysis.data.answers import Answers
from panelwise_analysis.data.choices import FEWEST_CLUSTERS
from panelwise_analysis.data.grouping import Grouping
from panelwise_analysis.models.model import Model
from panelwise_analysis.models.notes import Note
from panelwise_analysis.models.population import Population

_LIKELY_BACKWARDS = 0.8
_SURE_STEP = 0.975


def describe_priors(
    beliefs: Prior, grouping: Grouping | None, other: Model | None
) -> Iterator[str]:
    basis, study, prior = beliefs.basis, beliefs.basis.study, beliefs.constants
    low, high = prior.total_size * np.exp(1.96 * prior.total_size_log_sd * np.array([-1, 1]))
    yield (
        "A factor's size, the standard deviation of its contribution in log-odds, is log-normal, "
        "with some chance of being next to nothing. The typical size and how far sizes vary are "
        "learned from the answers. Beforehand all factors together have a size of about "
        f"{prior.total_size:g} (95%: {low:.1f} to {high:.1f})."
    )
    if basis.coding.sets > 1:
        yield (
            "All answers are treated alike, whichever comes first. So the priors take from a "
            "declared direction only that the levels have an order, and not which answers they "
            "favour. A factor has one size for all answers. Its weights are drawn towards zero, "
            "and towards the way in which the other factors set the answers apart, which is "
            "estimated from the answers first."
        )
    elif any(factor.direction != "unknown" for factor in study.factors):
        trust = sum(chance * shares[0] for chance, shares in prior.declared)
        yield (
            f"A declared direction holds with probability {trust:.0%}. The steps between "
            "neighbouring levels are then normal around a common step, with a standard deviation "
            f"of {prior.step_variation:g} times that step. The answers can overrule a direction."
        )
    if basis.coding.sets == 1 and any(factor.direction == "unknown" for factor in study.factors):
        yield (
            "A factor without a direction is as likely to rise as to fall over its levels, or "
            "else its levels differ in no order. Its weights are drawn towards zero."
        )
    if study.interactions:
        yield (
            f"An interaction has no direction, and is about {prior.interaction_size:.0%} of a "
            "factor's size."
        )
    if basis.coding.constants.stop:
        yield (
            f"A constant, for the average case, is normal with mean 0 and standard deviation "
            f"{prior.constant_sd:g}. Experts differ on it, with a standard deviation that is "
            f"half-normal with scale {prior.constant_spread:g}."
        )
    if basis.cuts:
        yield (
            "The gaps between the cuts, or a number's steepness, are log-normal, so every expert's "
            f"cuts are in order. Their mean logarithm has a standard deviation of "
            f"{prior.cut_sds[0]:g}, and each gap's own {prior.cut_sds[1]:g}. Experts differ on "
            f"both, with half-normal scales of {prior.cut_spreads[0]:g} and "
            f"{prior.cut_spreads[1]:g}."
        )
    yield (
        "Experts differ on every factor, normally. The standard deviation is the factor's size "
        f"plus {prior.spread_floor:g}, times the absolute sum of a part that all factors share "
        f"(normal, {prior.shared_spread:g}) and one of its own (normal, {prior.own_spread:g})."
    )
    terms, vetoes = (len(counts) - 1 for counts in (prior.term_counts, prior.veto_counts))
    yield (
        f"The model may add up to {terms} terms of its own: a step in one factor, a product of two "
        f"factors' trends, or two conditions that hold together. It may add up to {vetoes} vetoes: "
        "one or two conditions that settle the answer for the experts who hold them. Having none "
        "is likeliest beforehand, and every figure is averaged over which there are."
    )
    slips, careless = (
        np.average(np.array(g)[:, 1], weights=np.array(g)[:, 0])
        for g in (prior.slips, prior.careless)
    )
    yield (
        f"Some answers are given at random. Beforehand that is expected of {slips:.0%} of an "
        f"attentive expert's answers, and of all answers by {careless:.0%} of the experts."
    )
    if grouping:
        whose = (
            "all such groups" if grouping.sampled else "these groups, in the panel's proportions"
        )
        yield (
            "Groups differ from each other as experts within a group do, with prior scales "
            f"{prior.group_scales[0][1]:g} to {prior.group_scales[-1][1]:g} times as large, as the "
            "answers show. A veto's share of holders differs by group "
            f"with probability {prior.veto_by_group[0]:.0%}. Shares are of experts in {whose}."
        )
    if other is not None:
        close, loose = prior.borrowed_differences
        yield (
            f"A factor shared with the study '{other.study.title}' may be close to its weights "
            f"there (differing by about {close:.0%} of its size), loosely like them "
            f"({loose:.0%}) or unrelated. The answers decide which, factor by factor. "
            "Constants and interactions are not carried over."
        )


def direction_notes(versions: Population) -> Iterator[Note]:
    """Where the draws go against a declared direction, overall or in one step.

    A veto or an interaction can turn a factor's average effect round. So it must go the other way
    with the vetoes and without them, and at every level of the factors that it interacts with.
    """
    raised = versions.coding.kind.raised
    with_vetoes, versions = versions.vetoes_as_weights().between(raised), versions.between(raised)
    for f, factor in enumerate(versions.coding.factors):
        if factor.direction == "unknown" or len(factor.levels) == 1:
            continue
        main, crossed = with_vetoes.effects(f)
        given = [main + table[:, 0].swapaxes(1, 2) for table in crossed.values()]
        views = np.concatenate([versions.effects(f).main, main, *given], axis=1)
        views *= 1 if factor.direction == "raises" else -1
        overall = (views @ np.arange(len(factor.levels)) < 0).all(axis=1).mean()
        steps = (np.diff(views) < 0).all(axis=1).mean(axis=0)
        declared = {"factor": factor.name, "direction": factor.direction}
        if overall >= _LIKELY_BACKWARDS:
            yield Note.of("direction_reversed", **declared, percent=_percent(overall))
        elif steps.max() >= _SURE_STEP:
            first, second = factor.level_names[steps.argmax() :][:2]
            yield Note.of(
                "direction_broken",
                **declared,
                first=first,
                second=second,
                percent=_percent(steps.max()),
            )


def panel_notes(
    answers: Answers, grouping: Grouping | None, other: Model | None, unlike: list[str]
) -> Iterator[Note]:
    if answers.experts < FEWEST_CLUSTERS:
        yield Note.of("few_experts.bayes")
    elif answers.groups is not None and not (grouping and grouping.sampled):
        yield Note.of("few_groups")
    if grouping and grouping.withheld:
        yield Note.of("group_withheld", group=grouping.withheld)
    if other is not None and other.simulated:
        yield Note.of("simulated_prior")
    if other is not None and unlike:
        yield Note.of("unlike_prior", factors=tuple(unlike), study=other.study.title)


def _percent(share: float) -> int:
    """Rounded down, and never certain."""
    return min(int(100 * share), 99)
