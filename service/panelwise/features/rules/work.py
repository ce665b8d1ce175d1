"""The jobs that make and compare rules."""

from panelwise.core.jobs.kinds import Outcome, Task
from panelwise.features.models.service import load_model
from panelwise.features.rules.case_tables import get_table, load_table
from panelwise.features.rules.service import rule_outcome
from panelwise.features.studies.service import get_study
from panelwise.files.outcomes import CaseTable
from panelwise_analysis.rules import comparison
from panelwise_analysis.rules.mimicking import rule_from_model
from panelwise_analysis.rules.options import RuleOptions


def _table(task: Task) -> tuple[CaseTable, str]:
    with task.database.read() as session:
        row = get_table(session, task.inputs["table"])
        return load_table(row), row.title


def make_rule(task: Task) -> Outcome:
    options = RuleOptions.model_validate(task.inputs["options"])
    if task.study_id is None:
        table, title = _table(task)
        return rule_outcome(table.rule(options, title, task.progress))
    with task.database.read() as session:
        model = load_model(session, get_study(session, task.study_id), task.inputs["model"])
    return rule_outcome(rule_from_model(model, options, progress=task.progress))


def compare(task: Task) -> Outcome:
    options = comparison.ComparisonOptions.model_validate(task.inputs["options"])
    found = comparison.compare(_table(task)[0].cases, options, task.progress)
    return Outcome(found.model_dump(mode="json"), {"splits": options.splits})
