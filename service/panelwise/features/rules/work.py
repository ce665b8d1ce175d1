"""The jobs that make and compare rules."""

from panelwise.core.database.connection import Database
from panelwise.core.jobs.kinds import Outcome, Task
from panelwise.core.jobs.service import not_found
from panelwise.core.tables.products import RuleRow
from panelwise.features.rules.case_tables import get_table, load_table
from panelwise.features.rules.schemas import RuleComparisonInputs, RuleInputs
from panelwise.features.rules.service import mimicked_model, rule_outcome
from panelwise.files.outcomes import CaseTable
from panelwise_analysis.rules import comparison
from panelwise_analysis.rules.mimicking import rule_from_model


def _table(database: Database, table_id: str) -> tuple[CaseTable, str]:
    with database.read() as session:
        row = get_table(session, table_id)
        return load_table(row), row.title


def make_rule(task: Task[RuleInputs]) -> Outcome:
    options = task.inputs.options
    if task.job.case_table_id:
        table, title = _table(task.database, task.job.case_table_id)
        return rule_outcome(table.rule(options, title, task.progress))
    with task.database.read() as session:
        if (rule := session.get(RuleRow, task.job.id)) is None:
            raise not_found(RuleRow.kind, task.job.id)
        model = mimicked_model(session, rule)
    return rule_outcome(rule_from_model(model, options, progress=task.progress))


def compare(task: Task[RuleComparisonInputs]) -> Outcome:
    table, _ = _table(task.database, task.job.case_table_id or "")
    found = comparison.compare(table.cases, task.inputs.options, task.progress)
    return Outcome(found, {"splits": task.inputs.options.splits})
