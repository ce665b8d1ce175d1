"""A design as a Qualtrics import file, in its advanced text format."""

from collections.abc import Sequence

import numpy as np

from panelwise.presentation.survey_tools.questionnaire import (
    Question,
    consent_question,
    introduction,
    scenario_questions,
)
from panelwise_design import Study
from panelwise_design.designs import Design


def qualtrics_survey(study: Study, design: Design, numbers: Sequence[int]) -> bytes:
    """A page for each scenario, and a Qualtrics block for each block of the design."""
    parts = [
        "[[AdvancedFormat]]",
        "[[Block:Introduction]]",
        f"[[Question:DB]]\n[[ID:introduction]]\n{introduction(study)}",
    ]
    if consent := consent_question(study):
        parts.append(_question(consent))
    for block in np.unique(design.block):
        questions = (
            "\n\n".join(map(_question, scenario_questions(study, numbers[n], design.levels[n])))
            for n in np.flatnonzero(design.block == block).tolist()
        )
        parts += [f"[[Block:Block {block + 1}]]", "\n\n[[PageBreak]]\n\n".join(questions)]
    return ("\n\n".join(parts) + "\n").encode("ascii")


def _question(question: Question) -> str:
    if question.limits:
        return f"[[Question:TE:SingleLine]]\n[[ID:{question.name}]]\n{question.text}"
    lines = ["[[Question:MC:SingleAnswer:Vertical]]", f"[[ID:{question.name}]]", question.text]
    lines.append("[[AdvancedChoices]]")
    for code, text in question.choices:
        lines += [f"[[Choice:{code}]]", text]
    return "\n".join(lines)
