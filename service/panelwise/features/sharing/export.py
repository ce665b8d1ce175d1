"""The export for sharing: what is needed to redo the analysis, and nothing that names anyone."""

import numpy as np
from sqlalchemy import select
from sqlalchemy.orm import Session

from panelwise.core.tables.experts import Showing
from panelwise.core.tables.products import ModelRow
from panelwise.core.tables.studies import StudyRow
from panelwise.features.designs.service import load_design
from panelwise.features.experts.answers import COUNTED, answers_with, further_answers
from panelwise.features.experts.download import fielded_design, scenario_numbers
from panelwise.features.models.publishing import with_further
from panelwise.features.studies.versions import present_legend
from panelwise.files.answers import answer_rows
from panelwise.files.designs import design_rows
from panelwise.files.models import write_model
from panelwise.files.studies import write_study
from panelwise.files.writing import write_table
from panelwise_analysis.data.answers import Answers
from panelwise_design.arrays import Ints

_README = """\
{title}

study.yaml    The question, the factors and their levels.
design.csv    The scenarios, if the survey had a fixed design. After several rounds, the last one's.
answers.csv   The answers, if there are any, without those of pilot and excluded experts.
models/       The fitted and imported models. published.json is the one in use.

Experts are numbered anew and their answers are sorted by scenario, so neither order means
anything. Names, attributes, comments and times are left out. So are real decisions, and models
that learnt from them. A model may rest on fewer or other answers than answers.csv holds, and one
that was clustered by an attribute cannot be fitted again from these files.
Answers that are marked as given after feedback replace that expert's earlier ones in a fit, and
are not independent between experts.
{simulated}
With Panelwise:

    panelwise fit study.yaml answers.csv -o model.json
    panelwise report model.json -o report.html
"""


def shared_files(session: Session, row: StudyRow) -> dict[str, bytes | str]:
    study, stored = row.study, answers_with(session, row, COUNTED, Showing.id)
    answers = anonymous(stored.answers)
    simulated = "\nAnswers in this study are simulated.\n" if answers.simulated else ""
    files: dict[str, bytes | str] = {
        "README.txt": _README.format(title=study.title, simulated=simulated),
        "study.yaml": write_study(study),
    }
    fielded = fielded_design(session, row)
    if fielded and (design := load_design(session, row.id, fielded).fixed):
        files["design.csv"] = write_table(*design_rows(study, design), "design.csv")
    if len(answers):
        rows = np.concatenate(_by_content(stored.answers))
        showings = np.array(stored.more[0])[rows]
        further = further_answers(session, row, present_legend(session, row), showings.tolist())
        numbers = scenario_numbers(session, row, answers)
        rounds: dict[str, list[object]] = {
            "round": stored.round[rows].tolist(),
            "feedback": ["yes" if mark else "no" for mark in stored.feedback[rows]],
        }
        extra = rounds if stored.round.max() > 1 else None
        table = answer_rows(study, answers, scenarios=numbers, extra=extra, further=further)
        files["answers.csv"] = write_table(*table, "answers.csv")
    made = select(ModelRow).where(ModelRow.study_id == row.id, ModelRow.result.is_not(None))
    # Set beside the model that it started from, an updated one would give its decisions away.
    shared = made.where(ModelRow.base_id.is_(None)).order_by(ModelRow.created_at)
    for n, model in enumerate(session.scalars(shared), 1):
        name = "published" if model.id == row.model_id else f"model-{n}"
        files[f"models/{name}.json"] = write_model(with_further(session, row, model.id))
    return files


def _by_content(answers: Answers) -> list[Ints]:
    """Each expert's rows, in an order that follows from their content alone.

    An expert's order of the scenarios that all share can be worked out from their number, so that
    goes too. Adaptive scenarios stay in order, since each was chosen from the answers before it.
    """
    shared = np.bincount(answers.scenario)[answers.scenario] > answers.experts / 2
    place = np.where(answers.adaptive & ~shared, np.arange(1, len(answers) + 1), 0)
    given = answers.given
    order = np.lexsort((given, answers.scenario, place, answers.expert))
    by_expert = np.split(order, np.flatnonzero(np.diff(answers.expert[order])) + 1)
    by_expert.sort(key=lambda own: (answers.scenario[own].tolist(), given[own].tolist()))
    return by_expert


def anonymous(answers: Answers) -> Answers:
    """The same answers, in an order and under names that say nothing."""
    rows = np.concatenate(by_expert := _by_content(answers))
    return Answers(
        values=answers.values[rows],
        choice=answers.choice[rows],
        number=None if answers.number is None else answers.number[rows],
        expert=np.repeat(np.arange(len(by_expert)), [len(own) for own in by_expert]),
        expert_ids=tuple(f"expert-{e + 1}" for e in range(answers.experts)),
        simulated=answers.simulated,
        adaptive=answers.adaptive,
    )
