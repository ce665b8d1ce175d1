"""What a model has learned besides its weights, with the answers behind it."""

import math

import numpy as np

from panelwise.presentation.assessments.patterns import PatternWording, may_be_leaning
from panelwise.presentation.language import N_, Translator, translator
from panelwise.presentation.reports.content import Facts, Paragraph, Section
from panelwise.presentation.reports.words import counted, number, percent
from panelwise_analysis.models.model import Model
from panelwise_analysis.models.patterns import REPORTED_FROM, Pattern
from panelwise_design import Study

_TITLE = "Patterns in the panel's judgement"
_NONE = N_("No veto, interaction or step was found that is probably real.")
_UNSEEN = "A pattern that few experts follow, or that few scenarios met, can go unseen."
_LISTED = (
    f"A pattern is listed if it is real with a probability of at least {percent(REPORTED_FROM)}. "
    "Assessments allow for these, and for the less likely ones by their probability."
)
_NOTABLE_LAPSE = 0.02
"""The share of random answers that the model must be 95% sure of."""
_ON_A_CARD = 2


def pattern_section(model: Model) -> Section:
    """Empty for a model that did not look for patterns."""
    if model.structure is None:
        return Section(_TITLE, [])
    sentences = PatternWording(model.study, model.patterns, "en").sentences
    rows = [
        (
            f"{_name(one)}, {percent(min(one.probability, 0.999))} likely",
            " ".join([sentence, _extent(one), _evidence(one, model)]),
        )
        for one, sentence in zip(model.patterns, sentences, strict=True)
    ]
    closing = Paragraph(
        " ".join([_LISTED if rows else _NONE, _UNSEEN, *_lapses(model, translator())])
    )
    return Section(_TITLE, [Facts(rows), closing] if rows else [closing])


def patterns_in_short(model: Model, t: Translator) -> str:
    """For the model card."""
    wording = PatternWording(model.study, model.patterns[:_ON_A_CARD], t.language)
    told = [
        f"{sentence} {wording.grounds(one)}".rstrip()
        for one, sentence in zip(model.patterns, wording.sentences, strict=False)
    ]
    if more := len(model.patterns) - len(told):
        text = t.ngettext(
            "The report has %(count)s more pattern.",
            "The report has %(count)s more patterns.",
            more,
        )
        told.append(t.counted(text, more))
    return " ".join([*(told or [t.gettext(_NONE)]), *_lapses(model, t)])


def already_learned(study: Study, pattern: Pattern) -> str:
    """Beside advice to add a term on the same factors."""
    sentence = PatternWording(study, [pattern], "en").sentences[0]
    return f"The default model learns this by itself, so it needs no change: {sentence}"


def _name(pattern: Pattern) -> str:
    return "Veto or strong leaning" if may_be_leaning(pattern) else pattern.kind.capitalize()


def _extent(pattern: Pattern) -> str:
    if share := pattern.holders:
        ends = f"{percent(share.low)} to {percent(min(share.high, 0.999))}"
        lead = "As a veto it" if may_be_leaning(pattern) else "It"
        return f"{lead} is held by {percent(share.estimate)} of experts (95% interval {ends})."
    assert pattern.size
    ratio, low, high = (
        number(math.exp(size), 1 if size < math.log(10) else 0)
        for size in np.minimum([pattern.size.estimate, pattern.size.low, pattern.size.high], 13)
    )
    return f"That changes the odds by a factor of {ratio} (95% interval {low} to {high})."


def _evidence(pattern: Pattern, model: Model) -> str:
    if seen := pattern.evidence:
        return (
            f"{counted(seen.answers, 'answer')} by {counted(seen.experts, 'expert')} met it, and "
            f"{seen.agreeing:,} went its way; without it the model would expect "
            f"{seen.expected:,.0f}."
        )
    if model.real_decisions:
        return "It rests in part on real decisions."
    return "Fewer than five experts met it, so their answers are not counted out."


def _lapses(model: Model, t: Translator) -> list[str]:
    assert model.structure is not None
    sure, low, high = np.quantile(model.structure.lapse, [0.05, 0.025, 0.975])
    if sure < _NOTABLE_LAPSE:
        return []
    text = t.gettext(
        "The model takes about %(share)s of the answers to be given at random (95%% interval "
        "%(low)s to %(high)s): slips, careless experts, or reasoning that it cannot follow."
    )
    figures = {"share": float(np.mean(model.structure.lapse)), "low": low, "high": high}
    return [text % {name: t.percent(share) for name, share in figures.items()}]
