from datetime import datetime
from typing import Annotated

from fastapi import Query
from pydantic import Field

from panelwise.core.schemas import Body, View, example
from panelwise.core.tables.studies import State
from panelwise.presentation.constraints import ConstraintView
from panelwise_design import Problem, Study
from panelwise_design.parts import Name

Asking = Annotated[Name, Query(description="The id of a further question. Default: the main one.")]


class StudySummary(View):
    id: str
    title: str
    state: State
    design: str | None = Field(description="The design that the present round was opened with.")
    model: str | None = Field(description="The published model.")
    created_at: datetime


class StudyView(StudySummary):
    study: Study
    revision: str = Field(description="Changes whenever the study's definition does.")
    frozen: bool = Field(description="Whether only its wording can change in this round.")
    round: int = Field(description="The present one, from 1.")
    feedback: bool = Field(description="Whether that is a feedback round.")
    show_own_weights: bool
    enrolment_link: str | None
    enrolment_attributes: list[str]


class Copy(Body):
    model_config = example(id="nec-2")

    id: Name | None = Field(default=None, description="Default: the study's own, numbered.")
    title: Name | None = None


class Opening(Body):
    model_config = example(design="DESIGN_ID")

    design: Name | None = Field(default=None, description="Not needed to reopen a survey.")


class FieldSettings(Body):
    model_config = example(enrolment=True)

    show_own_weights: bool | None = Field(
        default=None, description="Once the survey is closed, experts see their own weights."
    )
    enrolment_attributes: list[Name] | None = Field(
        default=None, max_length=10, description="What experts who enrol themselves are asked."
    )
    enrolment: bool | None = Field(
        default=None, description="Whether there is an open link. Off and on again replaces it."
    )


class StudyCheck(View):
    problems: list[Problem] = Field(description="If there are any, the other fields are null.")
    html: dict[str, str] = Field(
        default={}, description="The introduction and the consent as shown, whatever the problems."
    )
    weights: int | None = None
    fewest_scenarios: int | None = None
    scenario: list[list[int]] | None = Field(
        default=None, description="One that the study allows: each option's level positions."
    )
    constraints: list[ConstraintView] | None = None
    knockouts: list[ConstraintView] | None = None


class OtherModel(Body):
    study: Name
    model: Name | None = Field(default=None, description="Default: its published model.")
