"""The answers table."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np

from panelwise.files import beside_answers as beside
from panelwise.files.attributes import groups_of, with_centres
from panelwise.files.factors import factor_columns, study_table
from panelwise.files.faults import Faults
from panelwise.files.kinds import layout_of
from panelwise.files.kinds.layout import Codes
from panelwise.files.labels import label_key, number_labels, read_labels, read_marks
from panelwise.files.repeats import CENTRES, by_centre, check_repeats, repeat_numbers
from panelwise.files.rounds import Rounds, in_use, read_numbers, rounds_of
from panelwise.files.tables import Table, name_key
from panelwise_analysis.data.answers import Answers
from panelwise_analysis.models.notes import Note
from panelwise_design import InputError, Study
from panelwise_design.arrays import Bools, Floats, Ints
from panelwise_design.cells import shown
from panelwise_design.errors import choices_hint
from panelwise_design.folding import fold
from panelwise_design.protocol import Protocol
from panelwise_design.reasons import Reason
from panelwise_design.study import MAIN_QUESTION

UNNAMED_EXPERT = "unnamed"
"""Without an `expert` column all answers count as one expert's, if there are few enough."""
_ANSWERS_OF_ONE = 100
_REPEATS_OF_ONE = 20


@dataclass(frozen=True)
class AnswerTable:
    """Answers, and where each one stands in the table that it came from.

    Rows that are `unanswered` are among them, with 0 for an answer. `counted` leaves those out.
    """

    answers: Answers
    table: Table
    rows: Ints
    """(N,) a position in the table's columns: of an answer on several rows, its first option's."""
    factors: Sequence[int] = ()
    """The columns that hold the study's factors and questions."""
    marks: Mapping[str, Bools] = field(default_factory=dict)
    """(N,) for `pilot` and for `excluded`: whether the table says so of each answer."""
    notes: tuple[str, ...] = ()
    """What the reader decided, for the user to check."""
    rounds: Rounds | None = None
    """None if the table does not say."""
    further: beside.Further = field(default_factory=dict)
    unanswered: Bools | None = None
    reasons: Ints | None = None
    """(N,) why it could not be judged, as a position in `REASONS`, or −1."""

    def asking(self, study: Study) -> "AnswerTable":
        """For one of the `further` questions, whose own study this is."""
        if study.question_id not in self.further:
            raise InputError("the table has no such column.", study.question_id)
        unanswered = np.isnan(given := self.further[study.question_id])
        given = np.nan_to_num(given)
        choice, number = study.kind.choices_of(given), study.kind.numbers_of(given)
        answers = replace(self.answers, choice=choice, number=number)
        return replace(self, answers=answers, further={}, unanswered=unanswered)

    def counted(self, pilot: bool = False) -> tuple[Answers, list[str]]:
        """The answers without the marked and the replaced ones, and all to tell the user."""
        notes, kept = list(self.notes), np.ones(len(self.answers), dtype=bool)
        for name, marked in self.marks.items():
            if marked.any() and not (pilot and name == "pilot"):
                notes.append(f"Left out: {marked.sum()} answer(s) marked '{name}'.")
                kept &= ~marked
        if len(kept) and not kept.any():
            raise InputError("all answers are marked 'pilot' or 'excluded'. Clear some marks.")
        if self.unanswered is not None and (count := (kept & self.unanswered).sum()):
            notes.append(f"Left out: {count} scenario(s) that were skipped or could not be judged.")
            if not (kept := kept & ~self.unanswered).any():
                raise InputError("no row that counts has an answer to this question.")
        answers = self.answers if kept.all() else self.answers.subset(kept)
        if self.rounds is None:
            return answers, notes
        standing = answers.standing(self.rounds.number[kept], self.rounds.feedback[kept])
        if replaced := len(answers) - len(standing):
            notes.append(f"Replaced by their answer in a feedback round: {replaced} answer(s).")
        return standing, notes

    def cells(self, name: str) -> list[str] | None:
        """(N,) another column, such as `comment`, if the table has it."""
        column = _own_column(self.table, name, self.factors)
        return None if column is None else [self.table.columns[column][r] for r in self.rows]


def read_answers(study: Study, table: Table, **how: Any) -> Answers:
    """Those that count. `how` are the options of `read_answer_table`."""
    return read_answer_table(study, table, **how).counted()[0]


def read_answer_table(
    study: Study,
    table: Table,
    *,
    group: str | None = None,
    yes: str | None = None,
    no: str | None = None,
    codes: str | None = None,
    pooled: bool = False,
    tell_settled: bool = True,
    rounds: Sequence[int] = (),
) -> AnswerTable:
    """`group` names the column of each expert's centre. `yes`, `no` and `codes` are as in `Codes`.

    `pooled` is for a fit whose weights are the same whoever gave which answer.
    With `rounds`, only the rows of those are read.
    """
    layout = layout_of(study)
    needed = (*layout.option_columns, layout.answer_column)
    table = study_table(study, table, "expert", "scenario", *needed)
    factors = factor_columns(study, table, *needed)
    per_answer = len(study.choices) if layout.option_columns else 1
    numbers = read_numbers(table, _own_column(table, "round", factors), per_answer)
    kept, left_out = in_use(table, _own_column(table, "outdated", factors), numbers, rounds)
    if not kept.all():
        table, numbers = table.only(kept), None if numbers is None else numbers[kept]
        factors = factor_columns(study, table, *needed)
    faults, by_round = Faults(), [] if numbers is None else [numbers]
    scenario = _numbered(table, table.find("scenario"))
    named, column = Codes(yes, no, codes), factors[-1]
    reasons = beside.read_reasons(table, _own_column(table, "cannot_judge", factors), faults)
    beside.check_unanswered(table, column, unjudged := reasons >= 0, faults)
    further = beside.read_further(study, table, unjudged, named, faults)
    factors = [*factors, *further]
    # A further question may be skipped.
    optional = unjudged if study.question_id == MAIN_QUESTION else beside.empty_cells(table, column)
    expert, ids, notes = _experts(table, factors, group, scenario, faults)
    values, sets, given = layout.read_answers(
        table,
        lambda: [expert, read_labels(table, table.find("scenario"), faults)[0], *by_round],
        named,
        beside.excusing(faults, table, column, optional),
    )
    rows = sets[:, 0]
    unanswered = np.isnan(given) | unjudged[rows]
    given = np.where(unanswered, 0.0, given)
    seconds = _seconds(table, _own_column(table, "seconds", factors), faults)
    simulated, pilot, excluded = (
        read_marks(table, _own_column(table, name, factors), faults)
        for name in ("simulated", "pilot", "excluded")
    )
    feedback = _own_column(table, "feedback", factors) if by_round else None
    after_feedback = None if feedback is None else read_marks(table, feedback, faults)[rows]
    groups = None if group is None else read_groups(study, table, group, expert, faults)
    faults.check()
    answers = Answers(
        values=values,
        choice=study.kind.choices_of(given),
        number=study.kind.numbers_of(given),
        expert=expert[rows],
        expert_ids=tuple(name or UNNAMED_EXPERT for name in ids) if len(table) else (),
        seconds=None if seconds is None else seconds[rows],
        groups=groups,
        simulated=bool(simulated.any()),
        adaptive=_is_adaptive(table, _own_column(table, "design", factors), expert),
    )
    if group is None and len(answers):
        answers = with_centres(study, answers, partial(_by_expert, table, factors, expert))
    if any(ids):
        asked = answers.scenario if scenario is None else scenario[rows]
        for times in (_numbered(table, _own_column(table, "repeat", factors)), numbers):
            if times is not None:
                asked = np.unique(asked * (times.max() + 1) + times[rows], return_inverse=True)[1]
        notes += check_repeats(table, sets, answers, asked, numbered=scenario is not None)
    elif not pooled:
        _check_one_expert(answers)
    if tell_settled and (settled := int(Protocol(study).settles(values[~unanswered]).sum())):
        notes.append(Note.of("settled_answers", count=settled).text)
    marks = {"pilot": pilot[rows], "excluded": excluded[rows]}
    given_in = None if numbers is None else rounds_of(answers, numbers[rows], after_feedback)
    notes, also = [*left_out, *notes], dict(further.values())
    return AnswerTable(
        answers,
        table,
        rows,
        factors,
        marks,
        tuple(notes),
        given_in,
        also,
        unanswered,
        reasons[rows],
    )


def _check_one_expert(answers: Answers) -> None:
    """A panel that is taken for one expert gets shares that lie too near the middle."""
    repeats = len(answers) - len(np.unique(answers.scenario))
    if len(answers) > _ANSWERS_OF_ONE or repeats > _REPEATS_OF_ONE:
        raise InputError(
            f"this column is missing, and these {len(answers)} answers look like those of several "
            "experts. Add it, with who gave each answer. If one expert gave them all, write one "
            "name in every row. If each gave one answer, number them 1, 2, 3, …",
            "expert",
        )


def _numbered(table: Table, column: int | None) -> Ints | None:
    return None if column is None else number_labels(table.columns[column])[0]


def _experts(
    table: Table, factors: Sequence[int], group: str | None, scenario: Ints | None, faults: Faults
) -> tuple[Ints, tuple[str, ...], list[str]]:
    """Each row's expert, their names, and a note if centres had to tell them apart."""
    expert, ids = read_labels(table, table.find("expert"), faults)
    for name in (*filter(None, [group]), *CENTRES) if any(ids) else ():
        column = _own_column(table, name, factors)
        if column is not None and (
            apart := by_centre(expert, ids, table.columns[column], scenario)
        ):
            note = (
                f"The same names occur in more than one {shown(table.header[column])}. They count "
                f"as different experts, such as {shown(apart[1][0])}."
            )
            return *apart, [note]
    return expert, ids, []


def own_name(study: Study, name: str) -> str:
    """What one of our columns is called: `survey_design`, where `design` is a factor."""
    taken = map(name_key, (*study.factor_ids, *study.question_ids))
    return f"survey_{name}" if name_key(name) in taken else name


def _by_expert(table: Table, factors: Sequence[int], expert: Ints, name: str) -> list[str]:
    """(E,) what a column says of each expert. Nothing, if their rows contradict each other."""
    if (column := _own_column(table, name, factors)) is None:
        return []
    cell, names = number_labels(table.columns[column])
    said: list[set[str]] = [set() for _ in range(expert.max() + 1)]
    for e, own in set(zip(expert.tolist(), cell.tolist(), strict=True)):
        said[e] |= {names[own]} - {""}
    return [own.pop() if len(own) == 1 else "" for own in said]


def _own_column(table: Table, name: str, factors: Sequence[int]) -> int | None:
    found = (table.find(own) for own in (name, f"survey_{name}"))
    return next((column for column in found if column not in (None, *factors)), None)


def _is_adaptive(table: Table, column: int | None, expert: Ints) -> bool:
    """A column with other words is ours only if it says `adaptive` on all rows of some expert."""
    if column is None:
        return False
    words = {cell: fold(cell) for cell in set(table.columns[column])}
    marked = np.array([words[cell] == "adaptive" for cell in table.columns[column]], dtype=bool)
    if set(words.values()) <= {"adaptive", "fixed", ""}:
        return bool(marked.any())
    return not np.isin(expert[marked], expert[~marked]).all()


def _seconds(table: Table, column: int | None, faults: Faults) -> Floats | None:
    if column is None:
        return None
    seconds = table.numbers(column, faults)
    for row in table.numbered(seconds < 0):
        faults.add(row, "seconds", "a time cannot be negative. Leave it empty.")
    return seconds


def read_groups(
    study: Study, table: Table, name: str, expert: Ints, faults: Faults
) -> tuple[str, ...]:
    """(E,) each expert's group, which must be the same on all of their rows. A number is banded."""
    group, names = read_labels(table, table.require(name), faults)
    own = group[np.unique(expert, return_index=True)[1]]
    for r in np.flatnonzero(group != own[expert]).tolist():
        message = f"this expert is in '{names[own[expert[r]]]}' on an earlier row. Use one group."
        faults.add(table.row_numbers[r], name, message)
    return groups_of(study, name, [names[g] for g in own])


def without_experts(answers: Answers, names: Sequence[str]) -> Answers:
    """A misspelt name is refused: that expert would otherwise stay in unnoticed."""
    known = {label_key(name): e for e, name in enumerate(answers.expert_ids)}
    for name in names:
        if label_key(name) not in known:
            hint = choices_hint(name, answers.expert_ids)
            raise InputError(f"{shown(name)} gave no answers. {hint}", "exclude")
    left_out = [known[label_key(name)] for name in names]
    return answers.subset(~np.isin(answers.expert, left_out)) if names else answers


def answer_rows(
    study: Study,
    answers: Answers,
    *,
    scenarios: Sequence[object] | None = None,
    extra: Mapping[str, Sequence[object]] | None = None,
    further: beside.Further | None = None,
    cannot_judge: Sequence[Reason | None] = (),
) -> tuple[list[str], list[tuple[object, ...]]]:
    """The header and rows of the answers table. The keywords have one cell an answer."""
    if scenarios is None:
        first = np.unique(answers.scenario, return_index=True)[1]
        scenarios = (first.argsort().argsort()[answers.scenario] + 1).tolist()
    before = {"expert": [answers.expert_ids[e] for e in answers.expert], "scenario": scenarios}
    after: dict[str, Sequence[object]] = {"cannot_judge": cannot_judge} if any(cannot_judge) else {}
    if repeats := repeat_numbers(answers, scenarios):
        after["repeat"] = repeats
    if answers.seconds is not None:
        after["seconds"] = answers.seconds.tolist()
    if answers.groups is not None:
        after["group"] = [answers.groups[e] for e in answers.expert]
    if answers.simulated:
        after["simulated"] = ["yes"] * len(answers)
    if answers.adaptive:
        after["design"] = ["adaptive"] * len(answers)
    after = {own_name(study, name): cells for name, cells in (after | dict(extra or {})).items()}
    after = beside.further_columns(study, further or {}) | after
    layout = layout_of(study)
    own = layout.answer_columns(answers.values, answers.given)
    width = len(own[study.factors[0].id]) // max(len(answers), 1)

    def on_each_row(columns: Mapping[str, Sequence[object]]) -> dict[str, Sequence[object]]:
        return {name: [c for c in cells for _ in range(width)] for name, cells in columns.items()}

    if any(cannot_judge):
        unjudged = np.repeat([bool(reason) for reason in cannot_judge], width).tolist()
        own[layout.answer_column] = beside.without(own[layout.answer_column], unjudged)
    columns = on_each_row(before) | own | on_each_row(after)
    # Row by row, other threads get their turns.
    return list(columns), [(*cells,) for cells in zip(*columns.values(), strict=True)]
