"""What the experts were asked: the paper's Table 1 and Figure 1, and the questionnaire."""

from collections.abc import Sequence

from panelwise.files.markdown import as_text
from panelwise.presentation.assessments.protocol import ProtocolWording
from panelwise.presentation.constraints import describe_constraints
from panelwise.presentation.kinds import display_of
from panelwise.presentation.reports.content import MISSING, Block, Facts, Paragraph, Table
from panelwise.presentation.reports.fieldwork import Scenario
from panelwise.presentation.reports.words import CODINGS, level_text, percent
from panelwise.presentation.scenarios import prose, sections
from panelwise_analysis.panel.report import SplitScenario
from panelwise_design import Factor, Study

_MOST_SPLITTING = 4
_MOST_PRINTED = 100


def factor_table(study: Study) -> Table:
    rows = [
        (
            factor.name,
            "; ".join(_levels(factor)),
            CODINGS[factor.coding].capitalize(),
            factor.direction.capitalize(),
        )
        for factor in study.factors
    ]
    note = "The direction, declared beforehand, says what later levels do to the chance of "
    note += f"{display_of(study).favoured}."
    if study.forbid:
        rules = (rule.words for rule in describe_constraints(study))
        note += f" Excluded combinations: {'; '.join(rules)}."
    if study.knockouts:
        rules_in_words = " ".join(ProtocolWording(study, "en").every_knockout())
        note += f" Settled by protocol, and not asked: {rules_in_words}"
    if any(factor.uneven for factor in study.factors):
        note += " In brackets is how common each level is on the ward."
    return Table("Factors and levels", ["Factor", "Levels", "Coding", "Direction"], rows, note=note)


def _levels(factor: Factor) -> list[str]:
    shares = factor.commonness / factor.commonness.sum()
    return [
        level_text(factor, level) + (f" ({percent(share)})" if factor.uneven else "")
        for level, share in zip(factor.levels, shares, strict=True)
    ]


def scenario_table(title: str, study: Study, scenario: Scenario, note: str = "") -> Table:
    heads = display_of(study).option_labels or ["Level"]
    if study.vignette:
        names = display_of(study).option_labels or ["Patient"]
        told = [(name, prose(study, one)) for name, one in zip(names, scenario, strict=True)]
        return Table(title, ["Scenario", "As the experts read it"], told, note=note)
    return _side_by_side(title, study, heads, scenario, note)


def _side_by_side(
    title: str, study: Study, heads: list[str], profiles: Scenario, note: str
) -> Table:
    rows = [
        [factor.name, *(level_text(factor, profile[factor.id]) for profile in profiles)]
        for factor in study.factors
    ]
    if any(factor.section for factor in study.factors):
        headed = {own[0].id: heading or MISSING for heading, own in sections(study.factors)}
        rows = [[headed.get(id, ""), *row] for id, row in zip(study.factor_ids, rows, strict=True)]
        return Table(title, ["Section", "Factor", *heads], rows, note=note)
    return Table(title, ["Factor", *heads], rows, note=note)


def questionnaire(study: Study, shown: Sequence[tuple[int, Scenario]], of_what: str) -> list[Block]:
    texts = [
        ("Introduction", as_text(study.introduction)),
        ("Consent", as_text(study.consent)),
        ("Above each scenario", study.context),
        ("Each scenario read", prose(study, {f.id: f"[{f.name}]" for f in study.factors})),
        ("Question", study.question),
        ("Answers", display_of(study).answers_offered),
    ]
    for further in map(study.asking, study.question_ids[1:]):
        texts.append(
            ("Further question", f"{further.question} {display_of(further).answers_offered}")
        )
    blocks: list[Block] = [Facts([pair for pair in texts if pair[1]])]
    if defined := [(f.name, as_text(f.help)) for f in study.factors if f.help]:
        blocks.append(Table("Definitions shown to the experts", ["Factor", "Definition"], defined))
    if not shown:
        return [*blocks, Paragraph("The study has no fixed list of scenarios on record here.")]
    count = len({block for block, _ in shown})
    abridged, rows = count > 1 and len(shown) > _MOST_PRINTED, []
    for n, (block, scenario) in enumerate(shown, 1):
        if block == 1 or not abridged:
            rows += _scenario_rows(study, scenario, f"{n} (block {block})" if count > 1 else str(n))
    note = f"This is the first of {count} blocks. The design table holds them all." * abridged
    return [*blocks, Table(of_what, ["Scenario", "Levels"], rows, note=note)]


def _scenario_rows(study: Study, scenario: Scenario, label: str) -> list[tuple[str, str]]:
    """Each profile as a line of text, the first with the label."""
    rows: list[tuple[str, str]] = []
    for name, profile in zip(display_of(study).option_labels or [""], scenario, strict=True):
        text = "; ".join(f"{f.name}: {level_text(f, profile[f.id])}" for f in study.factors)
        rows.append(("" if rows else label, f"{name}. {text}" if name else text))
    return rows


def splitting_table(study: Study, splitting: Sequence[SplitScenario]) -> Table:
    shown, title = splitting[:_MOST_SPLITTING], "Scenarios that split the panel"
    note = "At most 70% were of one mind here. These are good cases to discuss as a team."
    heads = []
    for row in shown:
        shares = display_of(study).told(row.observed)
        told = ", ".join(f"{name} {percent(share)}" for name, share in shares)
        heads.append(f"{told} ({row.experts} experts)")
    if not study.option_names:
        return _side_by_side(title, study, heads, [row.profiles[0] for row in shown], note)
    rows = []
    for head, row in zip(heads, shown, strict=True):
        rows += _scenario_rows(study, row.profiles, head)
    return Table(title, ["Answers", "Scenario"], rows, note=note)
