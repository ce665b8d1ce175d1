"""The model card: on one page, what a clinician should know before relying on a model."""

from panelwise.presentation.assessments.protocol import ProtocolWording
from panelwise.presentation.kinds import display_of
from panelwise.presentation.reports import words
from panelwise.presentation.reports.check import check_of
from panelwise.presentation.reports.content import Block, Facts, Paragraph, Report, Section
from panelwise.presentation.reports.fieldwork import Fieldwork
from panelwise.presentation.reports.goodness import headline_statistics
from panelwise.presentation.reports.methods import response_sentences
from panelwise.presentation.reports.patterns import patterns_in_short
from panelwise.presentation.reports.weights import ranked
from panelwise.presentation.reports.words import counted, level_text, number, percent
from panelwise_analysis.models.model import Model
from panelwise_design import Factor, Study
from panelwise_design.protocol import asked_factors

_OF_THE_PANEL = (
    "The model describes what this panel would advise in hypothetical cases, including any bias "
    "that the panel has."
)
_UPDATED = (
    "The model mixes the panel's advice in hypothetical cases with what was really decided, "
    "including any bias in either."
)
_LIMITS = (
    "It is not guidance and not a prognosis.",
    "It must not replace a clinician's judgement or a guideline, decide by a fixed cut-off, or be "
    "used to judge a clinician.",
    "It knows only the factors that were studied, within their ranges. It may not hold for other "
    "patients, other hospitals or later years.",
)
_MOST_NAMED = 14
_MOST_GROUPS = 8


def model_card(model: Model, fieldwork: Fieldwork | None = None) -> Report:
    subtitle = f"{words.model_name(model.model, model.estimator)}."
    if fieldwork:
        state = "published" if fieldwork.published else "not published"
        subtitle += f" {words.model_of_day(model, fieldwork)}, {state}."
    before = " before its update" if model.real_decisions else ""
    sections = [
        Section("Who the panel was", [Paragraph(_panel(model, fieldwork))]),
        Section("What was studied", [_studied(model)]),
        Section(f"How well the model fits{before}", [_fit(model)]),
        Section("Whether it is as good as it claims", [Paragraph(check_of(model).text)]),
        Section(
            "Whether it was checked on real cases",
            [Paragraph(real_case_check(model.study, fieldwork))],
        ),
        Section("What it must not be used for", [Paragraph(limits(model))]),
    ]
    return Report(
        f"Model card: {model.study.title}",
        subtitle,
        words.cautions(model, model.study.language),
        sections,
        model.simulated,
    )


def limits(model: Model) -> str:
    return " ".join([_UPDATED if model.real_decisions else _OF_THE_PANEL, *_LIMITS])


def _panel(model: Model, fieldwork: Fieldwork | None) -> str:
    if model.fit.n is None:
        return "The weights were imported. For the panel behind them, see their source."
    who = counted(model.fit.experts, "simulated expert" if model.simulated else "expert")
    where = " elsewhere, according to the imported file" if model.imported else ""
    sentences = [f"{who} gave {counted(model.fit.n, 'answer')}{where}."]
    if fieldwork and (groups := fieldwork.groups[:_MOST_GROUPS]):
        named = "; ".join(f"{attribute} {value} ({count})" for attribute, value, count in groups)
        sentences.append(f"Among them, in groups of five or more: {named}.")
    if model.groups:
        names = "; ".join(group.name for group in model.groups[:_MOST_GROUPS])
        more = "; and others" * (len(model.groups) > _MOST_GROUPS)
        sentences.append(f"A case can be assessed for each of these groups: {names}{more}.")
    if fieldwork and fieldwork.response:
        sentences += response_sentences(fieldwork.response)
    return " ".join(sentences)


def _with_range(factor: Factor) -> str:
    if not factor.numeric or len(factor.levels) == 1:
        return factor.name
    low, high = factor.level_values.min(), factor.level_values.max()
    return f"{factor.name} ({level_text(factor, low)} to {level_text(factor, high)})"


def _studied(model: Model) -> Block:
    study = model.study
    factors = [_with_range(factor) for factor in asked_factors(study)[:_MOST_NAMED]]
    if more := len(study.factors) - len(factors):
        factors.append(f"and {more} more")
    top = [f"{row.label} ({percent(row.value)})" for row in ranked(model)[:5]]
    pairs = [
        ("Question", f"{study.question} {display_of(study).answers_offered}"),
        (counted(len(study.factors), "factor"), "; ".join(factors)),
        ("Most important", "; ".join(top)),
    ]
    if model.structure:
        pairs.append(("Patterns", patterns_in_short(model)))
    if study.forbid:
        left_out = f"Some combinations of levels ({counted(len(study.forbid), 'rule')})."
        pairs.append(("Not studied", f"{left_out} An assessment says when a case is one of them."))
    if study.knockouts:
        rules = ProtocolWording(study, "en").every_knockout()
        pairs.append(("Settled by protocol", f"{' '.join(rules)} No expert was asked such a case."))
    return Facts(pairs)


def _fit(model: Model) -> Block:
    fit = model.fit
    if fit.n is None:
        return Paragraph("This is not known here: the weights came without the answers.")
    pairs = [(name, f"{value}. {says}") for name, value, says in headline_statistics(model)[::-1]]
    if fit.expected_error is not None:
        erring = display_of(model.study).erring
        error = f"A new case's {erring} is off by about {words.points(fit.expected_error)}."
        pairs.insert(0, ("Expected error", error))
    return Facts(pairs) if pairs else Paragraph("This is not known until it is fitted again.")


def real_case_check(study: Study, fieldwork: Fieldwork | None) -> str:
    if not (real := fieldwork and fieldwork.real_cases):
        return "No check on real cases is on record."
    scores = real.scores
    how = "with or without" if real.seen_included else "without"
    text = f"It was checked on {counted(scores.n, 'real decision')}, made {how} the assessment"
    text += (
        f". The likeliest answer was the real one in {percent(scores.accuracy.value)}. The Brier "
        f"score was {number(scores.brier.value, 3)}, against {number(scores.reference_brier, 3)} "
        "for ignoring the case (lower is better)."
    )
    if scores.observed_share:
        text += (
            f" “{display_of(study).yes}” was predicted in {percent(scores.predicted_share)} and "
            "decided in "
            f"{percent(scores.observed_share.value)}."
        )
    if scores.calibration_slope:
        text += f" The calibration slope was {number(scores.calibration_slope.value)} (1 is right)."
    return text + (" Real decisions have drifted away from the model." if real.drifting else "")
