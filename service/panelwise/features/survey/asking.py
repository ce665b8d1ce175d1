"""How one question is put to an expert."""

from pydantic import Field

from panelwise.core.schemas import View
from panelwise.presentation.kinds import display_of
from panelwise_design import Study


class OfferedAnswer(View):
    answer: str = Field(description="What to send.")
    label: str
    key: str | None = Field(description="Its key on the keyboard.")


class NumberAsked(View):
    low: float
    high: float
    unit: str
    words: str = Field(description="The limits, in the study's language.")


class Asked(View):
    question: str
    answers: list[OfferedAnswer] = Field(
        description="In the order in which to show them. Empty where a number is typed."
    )
    in_order: bool = Field(description="Whether `answers` run from low to high.")
    ends: tuple[str, str] | None = Field(description="Words for the first and the last of them.")
    number: NumberAsked | None


def asked(study: Study) -> Asked:
    """For a further question, give `study.asking(id)`."""
    display = display_of(study, study.language)
    limits = display.limits
    return Asked(
        question=study.question,
        answers=[OfferedAnswer.model_validate(one._asdict()) for one in display.offered],
        in_order=display.in_order,
        ends=display.ends,
        number=limits and NumberAsked(**limits._asdict(), words=display.answers_offered),
    )
