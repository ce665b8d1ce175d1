"""A study's stored answers: as arrays, and with their comments."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import chain, compress
from typing import Any

import numpy as np
from sqlalchemy import ColumnElement, Select, func, select, true
from sqlalchemy.orm import Session

from panelwise.core.database.paging import Page, Window, page
from panelwise.core.tables.experts import ARRIVED, Answer, Expert, Showing, answer_to
from panelwise.core.tables.legend import Legend, distinct_texts
from panelwise.core.tables.studies import Round, StudyRow, StudyVersion
from panelwise.features.experts.attributes import attribute_values, by_key
from panelwise.features.experts.nameless import is_personal
from panelwise.features.experts.schemas import CommentView
from panelwise.features.studies.counting import Fate, Reading
from panelwise.features.studies.versions import all_versions, present_legend
from panelwise.features.studies.wording import same_answers
from panelwise.files.attributes import groups_of, with_centres
from panelwise.files.beside_answers import Further
from panelwise.files.grid import transposed
from panelwise.files.kinds import layout_of
from panelwise_analysis.data.answers import Answers
from panelwise_analysis.data.cases import profiles_of
from panelwise_design import InputError
from panelwise_design.arrays import Bools, Ints
from panelwise_design.study import MAIN_QUESTION

COUNTED = ~Expert.pilot & ~Expert.excluded
"""The experts whose answers go into fits and adaptation."""


def shown(row: StudyRow, *columns: Any, question: str = MAIN_QUESTION) -> Select[*tuple[Any, ...]]:
    """A study's showings, expert by expert in the order of showing, with their answers if any."""
    query = (
        select(*columns).select_from(Showing).join(Expert).outerjoin(Answer, answer_to(question))
    )
    query = query.join(Round, Round.id == Showing.round_id).where(Expert.study_id == row.id)
    return query.where(ARRIVED).order_by(Expert.number, Round.number, Showing.position)


def answered(row: StudyRow, *columns: Any) -> Select[*tuple[Any, ...]]:
    return shown(row, *columns).where(Answer.value.is_not(None))


def answer_counts(session: Session, row: StudyRow, which: ColumnElement[bool]) -> dict[str, int]:
    """By the id of each expert who has any."""
    query = answered(row, Expert.id, func.count()).where(which)
    return dict(session.execute(query.order_by(None).group_by(Expert.id)).all())


def columns_of(session: Session, query: Select[*tuple[Any, ...]]) -> list[tuple[Any, ...]]:
    found = session.connection().execute(query)
    rows = chain.from_iterable(found.partitions(500))
    return [tuple(column) for column in transposed(rows, len(query.selected_columns))]


@dataclass(frozen=True)
class Stored:
    """N stored answers that count under some version, those that were replaced included."""

    answers: Answers
    round: Ints
    feedback: Bools
    more: list[tuple[Any, ...]]
    """(N,) cells for each further column that was asked for."""

    @property
    def standing(self) -> Answers:
        return self.answers.standing(self.round, self.feedback)

    def by_round(self) -> list[dict[str, int]]:
        """How many of the standing answers each round gave, and from how many experts."""
        stands = ~self.answers.replaced(self.round, self.feedback)
        own = {n: self.answers.expert[stands & (self.round == n)] for n in np.unique(self.round)}
        return [
            {"round": int(n), "answers": len(experts), "experts": len(np.unique(experts))}
            for n, experts in own.items()
        ]


def answers_with(
    session: Session,
    row: StudyRow,
    whose: ColumnElement[bool],
    *more: Any,
    legend: Legend | None = None,
    fates: Sequence[Fate] = (Fate.COUNTS,),
    unjudged: bool = False,
) -> Stored:
    """To the question that the `legend`'s study asks. By default that is the present study.

    With `unjudged`, the showings that could not be judged come too, with 0 for an answer.
    """
    legend = legend or present_legend(session, row)
    question, given = legend.study.question_id, Answer.value.is_not(None)
    value = func.coalesce(Answer.value, 0)
    own = (Expert.id, Expert.simulated, Showing.adaptive, Showing.seconds, value)
    asked = (Showing.version_id, Showing.scenario, Round.number, Round.feedback)
    query = shown(row, *asked, *own, *more, question=question).where(
        whose, given | Showing.cannot_judge.is_not(None) if unjudged else given
    )
    versions, scenarios, *columns = columns_of(session, query)
    values, fate = Reading.of(session, row, legend).read(versions, scenarios, question)
    if not (kept := np.isin(fate, fates)).all():
        values, columns = values[kept], [tuple(compress(cells, kept)) for cells in columns]
    rounds, feedback, experts, simulated, adaptive, seconds, stored, *rest = columns
    expert_ids, expert = distinct_texts(experts)
    numbers, kind = np.array(stored, dtype=float), legend.study.kind
    answers = Answers(
        values=values,
        choice=kind.choices_of(numbers),
        number=kind.numbers_of(numbers),
        expert=expert,
        expert_ids=tuple(expert_ids),
        seconds=np.array(seconds, dtype=float),
        simulated=any(simulated),
        adaptive=any(adaptive),
    )
    return Stored(answers, np.array(rounds, np.int64), np.array(feedback, bool), rest)


def chosen_answers(
    rounds: Sequence[int] | None = None, pilot: bool = False, exclude: Sequence[str] = ()
) -> ColumnElement[bool]:
    whose = (~Expert.excluded if pilot else COUNTED) & Expert.id.not_in(exclude)
    return whose & Round.number.in_(rounds) if rounds else whose


def load_answers(
    session: Session,
    row: StudyRow,
    *,
    whose: ColumnElement[bool] = COUNTED,
    legend: Legend | None = None,
) -> Answers:
    """The answers that count, by expert id."""
    return answers_with(session, row, whose, legend=legend).standing


def further_answers(
    session: Session,
    row: StudyRow,
    legend: Legend,
    showings: Sequence[str | None],
    among: ColumnElement[bool] | None = None,
) -> Further:
    """To the further questions of these showings, where they count under this version."""
    further, among = {}, true() if among is None else among
    for question in legend.study.question_ids[1:]:
        stored = answers_with(session, row, among, Showing.id, legend=legend.asking(question))
        given = dict(zip(stored.more[0], stored.answers.given.tolist(), strict=True))
        further[question] = np.array([given.get(showing, np.nan) for showing in showings])
    return further


def shown_without(session: Session, row: StudyRow, question: str) -> set[str]:
    """The ids of the showings from before this question was asked as it is now."""
    versions = all_versions(session, row)
    other = [own.id for own in versions if not same_answers(own.legend.study, row.study, question)]
    return set(session.scalars(select(Showing.id).where(Showing.version_id.in_(other), ARRIVED)))


def grouped(
    session: Session, row: StudyRow, answers: Answers, attribute: str, ungrouped: bool
) -> Answers:
    """With `ungrouped`, experts may lack the attribute, and their group is the empty name."""
    experts = _answering(session, row, answers)
    names = attribute_values(experts, attribute, "group")
    if any(is_personal(attribute, name) for name in names):
        raise InputError(f"'{attribute}' holds names or addresses. Group by another.", "group")
    lacking = [str(e.number) for e, name in zip(experts, names, strict=True) if not name]
    if lacking and not ungrouped:
        raise InputError(
            f"these experts have no {attribute}: numbers {', '.join(lacking)}. "
            "Fill it in, or exclude them.",
            "group",
        )
    return replace(answers, groups=groups_of(row.study, attribute, names))


def centred(session: Session, row: StudyRow, answers: Answers) -> Answers:
    """For a fit that names no grouping: see `with_centres`."""
    panel = [by_key(expert.attributes) for expert in _answering(session, row, answers)]

    def values(attribute: str) -> list[str]:
        given = (str(own.get(attribute) or "") for own in panel)
        return ["" if is_personal(attribute, value) else value for value in given]

    return with_centres(row.study, answers, values)


def _answering(session: Session, row: StudyRow, answers: Answers) -> list[Expert]:
    everyone = session.scalars(select(Expert).where(Expert.study_id == row.id))
    experts = {expert.id: expert for expert in everyone}
    return [experts[e] for e in answers.expert_ids]


def list_comments(session: Session, row: StudyRow, window: Window) -> Page[CommentView]:
    """Each beside its scenario as that was shown."""

    def view(
        showing: Showing, version: StudyVersion, round: int, given: float, name: str
    ) -> CommentView:
        legend = version.legend
        return CommentView(
            expert=showing.expert_id,
            name=name,
            round=round,
            study=legend.study,
            position=showing.position + 1,
            scenario=profiles_of(legend.study, legend.read([showing.scenario])[0]),
            answer=layout_of(legend.study).answer(given),
            comment=showing.comment,
        )

    query = answered(row, Showing, StudyVersion, Round.number, Answer.value, Expert.name)
    query = query.join(StudyVersion, StudyVersion.id == Showing.version_id)
    return page(session, query.where(Showing.comment != ""), window, view)
