"""The scenarios that experts could not judge, and what those have in common."""

from collections import Counter
from typing import Any

import numpy as np
from pydantic import Field
from sqlalchemy import ColumnElement, func
from sqlalchemy.orm import Session

from panelwise.core.schemas import View
from panelwise.core.tables.experts import Expert, Showing
from panelwise.core.tables.studies import StudyRow
from panelwise.features.experts.answers import answers_with, shown
from panelwise.presentation.constraints import describe
from panelwise_analysis.data.cases import profiles_of
from panelwise_analysis.panel.unjudged import Combination, find_unjudged
from panelwise_design import Study
from panelwise_design.arrays import Floats
from panelwise_design.reasons import Reason

_MOST_ALTERNATIVES = 5
_MOST_LISTED = 100


class CombinationView(View):
    when: str = Field(description="In the language of `forbid`.")
    words: str
    can_forbid: bool = Field(description="A single level cannot be forbidden, only dropped.")
    shown: int
    unjudged: int
    experts: int = Field(description="How many could not judge it.")
    scenarios: int = Field(description="How many different ones could not be judged.")


class FindingView(View):
    p: float = Field(description="Allowing for all the combinations that were looked at.")
    combinations: list[CombinationView] = Field(
        description="The likeliest, then a few that explain the same about as well."
    )
    more: int = Field(description="How many others do so too.")


class UnjudgedScenario(View):
    scenario: list[dict[str, Any]] = Field(description="One profile, or one for each option.")
    shown: int
    reasons: dict[Reason, int]
    comments: list[str]


class Unjudged(View):
    """Of all experts but the excluded, and of the scenarios that the study still allows."""

    shown: int
    unjudged: int
    experts: int
    reasons: dict[Reason, int]
    findings: list[FindingView]
    scenarios: list[UnjudgedScenario] = Field(description="The hundred most often unjudged.")


def reason_counts(session: Session, row: StudyRow, which: ColumnElement[bool]) -> dict[Reason, int]:
    query = shown(row, Showing.cannot_judge, func.count()).order_by(None)
    query = query.where(which, Showing.cannot_judge.is_not(None)).group_by(Showing.cannot_judge)
    return dict(Counter(dict(session.execute(query).all())).most_common())


def unjudged_in(session: Session, row: StudyRow, nameless: bool = False) -> Unjudged:
    """Pilots count, since this is what a pilot is for. `nameless` leaves the comments out."""
    more = Showing.cannot_judge, Showing.comment
    stored = answers_with(session, row, ~Expert.excluded, *more, unjudged=True)
    study, showings, (reasons, comments) = row.study, stored.answers, stored.more
    unjudged = np.array([reason is not None for reason in reasons], dtype=bool)
    findings = [
        FindingView(
            p=found.p,
            combinations=[_view(study, own) for own in found.combinations[:_MOST_ALTERNATIVES]],
            more=len(found.combinations[_MOST_ALTERNATIVES:]),
        )
        for found in find_unjudged(study, showings.values, showings.expert, unjudged)
    ]

    def listed(scenario: int) -> UnjudgedScenario:
        rows = np.flatnonzero(showings.scenario == scenario)
        own: list[int] = rows[unjudged[rows]].tolist()
        values: Floats = showings.values[rows[0]]
        return UnjudgedScenario(
            scenario=profiles_of(study, values),
            shown=len(rows),
            reasons=Counter(reasons[n] for n in own),
            comments=[comments[n] for n in own if comments[n] and not nameless],
        )

    oftenest = Counter(showings.scenario[unjudged].tolist()).most_common(_MOST_LISTED)
    return Unjudged(
        shown=len(showings),
        unjudged=int(unjudged.sum()),
        experts=len(np.unique(showings.expert[unjudged])),
        reasons=dict(Counter(filter(None, reasons)).most_common()),
        findings=findings,
        scenarios=[listed(scenario) for scenario, _ in oftenest],
    )


def _view(study: Study, found: Combination) -> CombinationView:
    levels = ((study.factors[f].id, study.factors[f].levels[n]) for f, n in found.levels)
    when = " and ".join(f"{id} == {level!r}" for id, level in levels)
    own = {"when": when, "words": describe(when, study).words, "can_forbid": len(found.levels) > 1}
    return CombinationView.model_validate(vars(found) | own)
