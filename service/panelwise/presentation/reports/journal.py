"""The report for a journal: from a model alone, or with what the service knows of its fieldwork."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

from panelwise.presentation.assessments.records import Recorder
from panelwise.presentation.assessments.shapes import is_settled
from panelwise.presentation.charts.assessment import assessment_chart
from panelwise.presentation.kinds import display_of
from panelwise.presentation.kinds.display import Display
from panelwise.presentation.reports import goodness, scenarios, weights, words
from panelwise.presentation.reports.card import limits, real_case_check
from panelwise.presentation.reports.check import check_of
from panelwise.presentation.reports.content import (
    Block,
    Facts,
    Figure,
    Paragraph,
    Report,
    Section,
    Table,
)
from panelwise.presentation.reports.examples import example_case
from panelwise.presentation.reports.fieldwork import Fieldwork, Scenario
from panelwise.presentation.reports.methods import methods, response_sentences
from panelwise.presentation.reports.patterns import pattern_section
from panelwise.presentation.reports.rounds import round_blocks
from panelwise.presentation.reports.words import counted, interval, level_text, number, percent
from panelwise_analysis.models.model import Model


def journal_report(model: Model, fieldwork: Fieldwork | None = None) -> Report:
    study = model.study
    # The report is in English, whatever the language of the survey.
    in_english = model.model_copy(update={"study": study.model_copy(update={"language": "en"})})
    recorder = Recorder(in_english)
    case = example_case(recorder)
    invented: Scenario = case if isinstance(case, list) else [case]
    shown: list[tuple[int, Scenario]] = [(1, row.profiles) for row in model.scenarios]
    of_what = "Scenarios that at least five experts answered"
    if fieldwork and fieldwork.design and fieldwork.design.shown:
        shown, of_what = list(fieldwork.design.shown), "The scenarios of the design"
    example = scenarios.scenario_table(
        "An example of a scenario" if shown else "An invented example of a scenario",
        study,
        shown[0][1] if shown else invented,
        f"{study.question} {display_of(study).answers_offered}",
    )
    described = [Paragraph(text) for text in methods(model, fieldwork)]
    fitted: list[Block] = [Paragraph(check_of(model).text)]
    if (table := goodness.fit_table(model)).rows:
        fitted.append(table)
    sections = [
        Section("Methods", [*described, scenarios.factor_table(study), example]),
        Section("The panel", _panel(recorder.display, fieldwork) if fieldwork else []),
        Section("Rounds and amendments", round_blocks(fieldwork) if fieldwork else []),
        Section(
            "Results",
            [
                Paragraph(_findings(model)),
                weights.importance_figure(model),
                *weights.weight_tables(model),
                *weights.weight_figures(model),
            ],
        ),
        pattern_section(model),
        Section(
            "Fit", [*fitted, *goodness.share_figures(model), *goodness.linearity_tables(model)]
        ),
        Section("An example of an assessment", _assessment(recorder, case)),
        Section("Limits", [Paragraph(limits(model)), Paragraph(real_case_check(study, fieldwork))]),
        Section("Priors and convergence", goodness.bayes_blocks(model)),
        Section("The questionnaire", scenarios.questionnaire(study, shown, of_what)),
    ]
    subtitle = f"Study report. {words.model_name(model.model, model.estimator)}."
    if fieldwork:
        subtitle += f" {words.model_of_day(model, fieldwork)}."
    filled = [Section(one.title, [*_with_numbers(one.blocks)]) for one in sections if one.blocks]
    return Report(study.title, subtitle, words.cautions(model), filled, model.simulated)


def _with_numbers(blocks: Sequence[Block]) -> Iterator[Block]:
    for block in blocks:
        if isinstance(block, Figure) and block.table:
            yield from (replace(block, table=None), block.table)
        else:
            yield block


def _panel(display: Display, fieldwork: Fieldwork) -> list[Block]:
    blocks: list[Block] = []
    if response := fieldwork.response:
        facts = [("Response", " ".join(response_sentences(response)))]
        reasons = "; ".join(f"{reason} ({count})" for reason, count in response.exclusions)
        facts.append(("Exclusions", reasons or "None"))
        if (agreement := fieldwork.agreement) and agreement.alpha is not None:
            text = (
                f"On the {counted(agreement.scenarios, 'scenario')} that experts shared, two of "
                f"them {display.same_answer} "
                f"{percent(agreement.observed)} of the time. "
                f"{display.alpha} was {number(agreement.alpha)}"
            )
            if agreement.low is not None:
                text += f" (95% interval {interval(agreement.low, agreement.high)})"
            facts.append(("Agreement", f"{text}."))
        blocks.append(Facts(facts))
    if fieldwork.groups:
        rows = [(attribute, value, str(count)) for attribute, value, count in fieldwork.groups]
        note = "Groups of fewer than five are not shown, since they could identify a person."
        columns = ["Attribute", "Group", "Experts"]
        blocks.append(Table("The experts in the analysis", columns, rows, (2,), note))
    return blocks


def _findings(model: Model) -> str:
    top = weights.ranked(model)[:3]
    named = words.listed([f"{row.label} ({percent(row.value, 1)})" for row in top])
    text = f"By estimated importance, the leading {'factors were' if top[1:] else 'factor was'} "
    text += f"{named}."
    if model.fit.rho2 is not None:
        where = ", as expected on scenarios drawn at random," if model.fit.adaptive else ""
        text += f" McFadden's ρ²{where} was {number(model.fit.rho2)}."
    if (error := model.fit.expected_error) is not None:
        erring = display_of(model.study).erring
        text += f" The expected error of a new case's {erring} is {words.points(error)}."
    return text


def _assessment(recorder: Recorder, case: object) -> list[Block]:
    record, study = recorder.assess(case), recorder.study
    blocks: list[Block] = [Paragraph(f"The case is invented. {record['statement']}")]
    if is_settled(record):
        return blocks
    display, summary = recorder.display, recorder.wording.summary(record)
    picture = display.picture(record, summary)
    blocks.append(Figure(recorder.wording.heading, lambda _: picture, summary))
    if listed := display.listed(record):
        shares = [
            (name, *(percent(own[end]) for end in ("probability", "low", "high")))
            for name, own in listed
        ]
        columns = ["Answer", "Share", "95% interval from", "to"]
        blocks.append(Table("The share of each answer", columns, shares, (1, 2, 3)).filled())
    legend = f"{display.legend} {display.scale}"
    for name, share in display.explained(record):
        rows = [
            display.bar(own, factor.name, level_text(factor, own["value"]))
            for factor, own in zip(study.factors, share["factors"], strict=False)
        ]
        title = f"What each factor contributes to “{name}” ({recorder.wording.figure(share)})"
        if rows:
            cells = [(row.label, row.value, row.text) for row in rows]
            table = Table(title, ["Factor", "Level", "Contribution"], cells, (2,))
            blocks.append(Figure(title, partial(assessment_chart, rows), legend, table))
    return blocks
