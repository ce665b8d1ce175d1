"""A design as a REDCap data dictionary."""

import re
from collections.abc import Sequence

from panelwise.files.writing import write_table
from panelwise.presentation.language import translator
from panelwise.presentation.survey_tools.questionnaire import (
    Question,
    consent_question,
    escape,
    introduction,
    scenario_questions,
)
from panelwise_design import Study
from panelwise_design.designs import Design

_COLUMNS = {
    "name": "Variable / Field Name",
    "form": "Form Name",
    "section": "Section Header",
    "type": "Field Type",
    "label": "Field Label",
    "choices": "Choices, Calculations, OR Slider Labels",
    "note": "Field Note",
    "validation": "Text Validation Type OR Show Slider Number",
    "min": "Text Validation Min",
    "max": "Text Validation Max",
    "identifier": "Identifier?",
    "logic": "Branching Logic (Show field only if...)",
    "required": "Required Field?",
    "alignment": "Custom Alignment",
    "number": "Question Number (surveys only)",
    "matrix": "Matrix Group Name",
    "ranking": "Matrix Ranking?",
    "annotation": "Field Annotation",
}


def redcap_dictionary(study: Study, design: Design, numbers: Sequence[int]) -> bytes:
    """One form. Each scenario is a section, and so can be a page. `block` picks a block's."""
    _ = translator(study.language).gettext
    fields: list[dict[str, object]] = [
        {"name": "record_id", "type": "text", "label": _("Record ID")},
        {"name": "introduction", "type": "descriptive", "label": introduction(study)},
    ]
    conditions = []
    if consent := consent_question(study):
        fields.append(_field(consent))
        conditions.append("[consent] = '1'")
    blocked = design.block.any()
    if blocked:
        blocks = tuple((b + 1, str(b + 1)) for b in range(design.block.max() + 1))
        fields.append(_field(Question("block", escape(_("Block")), blocks)))
    for n, levels, block in zip(numbers, design.levels, design.block, strict=True):
        logic = [*conditions, *([f"[block] = '{block + 1}'"] if blocked else [])]
        main, *further = (
            _field(own) | {"logic": " and ".join(logic)}
            for own in scenario_questions(study, n, levels)
        )
        fields += [
            main | {"section": f"Scenario {n}"},
            *(own | {"required": ""} for own in further),
        ]
    form = re.sub(r"[^a-z0-9]+", "_", f"panel_{study.id}".lower())[:50].rstrip("_")
    rows = [[(field | {"form": form}).get(key, "") for key in _COLUMNS] for field in fields]
    return write_table(list(_COLUMNS.values()), rows, ".csv")


def _field(question: Question) -> dict[str, object]:
    field = {"name": question.name, "label": question.text, "required": "y", "alignment": "LV"}
    if limits := question.limits:
        ends = {"min": limits.low, "max": limits.high}
        return {**field, "type": "text", "validation": "number", **ends}
    choices = " | ".join(f"{code}, {text}" for code, text in question.choices)
    return {**field, "type": "radio", "choices": choices}
