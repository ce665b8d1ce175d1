"""The rules of a study or of a table of cases."""

from dataclasses import dataclass
from functools import partial

import numpy as np
from sqlalchemy import ColumnElement, select
from sqlalchemy.orm import Session

from panelwise.core.access.audit import audit
from panelwise.core.access.permissions import Caller, Permission
from panelwise.core.database.paging import EVERYTHING, Page, Window
from panelwise.core.database.types import Document
from panelwise.core.errors import ConflictError
from panelwise.core.jobs.kinds import Outcome
from panelwise.core.jobs.service import (
    JobView,
    add,
    get_job,
    newest_first,
    not_found,
    result_of,
    submit,
)
from panelwise.core.tables.jobs import Job
from panelwise.core.tables.products import RuleRow
from panelwise.features.models.adaptive import overlooked_adaptivity
from panelwise.features.models.service import get_model, load_model
from panelwise.features.rules.case_tables import get_table, load_table, view_of
from panelwise.features.rules.schemas import (
    HandTree,
    NewComparison,
    NewRule,
    RuleComparisonInputs,
    RuleInputs,
)
from panelwise.features.rules.workbench import Workbench
from panelwise.features.studies.service import get_study, published_id
from panelwise.features.studies.versions import last_wording
from panelwise.presentation.rules.files import document_of
from panelwise.presentation.rules.stamps import Stamp
from panelwise_analysis.fitting.outdated import BIASED
from panelwise_analysis.models.model import Model
from panelwise_analysis.rules.comparison import classifiers
from panelwise_analysis.rules.documents import parse_rule
from panelwise_analysis.rules.methods import check_options
from panelwise_analysis.rules.mimicking import in_words_of, panel_cases
from panelwise_analysis.rules.options import RuleOptions
from panelwise_analysis.rules.rule import Rule, exits
from panelwise_design import InputError
from panelwise_design.phrases import Phrase

_HAND_CASES = 1_000


@dataclass(frozen=True)
class Source:
    """What rules belong to, a study or a table, and who asks."""

    caller: Caller
    study: str | None = None
    table: str | None = None

    def may(self, permission: Permission) -> bool:
        return self.caller.may(permission, self.study, self.table)

    @property
    def address(self) -> str:
        return f"/studies/{self.study}" if self.study else f"/case-tables/{self.table}"


def _visible(session: Session, source: Source) -> list[ColumnElement[bool]]:
    """Clinicians get the published rules of the published model, and no others."""
    if source.table:
        return [RuleRow.case_table_id == get_table(session, source.table).id]
    row = get_study(session, source.study or "")
    if source.may("analyse"):
        return [RuleRow.study_id == row.id]
    return [
        RuleRow.study_id == row.id,
        RuleRow.published.is_(True),
        RuleRow.model_id == row.model_id,
    ]


def present_rule(session: Session, stored: RuleRow) -> Rule:
    """A study's rule is in the study's present wording, as its model is."""
    rule = parse_rule(result_of(stored))
    if not stored.model_id:
        return rule
    row = get_study(session, stored.study_id or "")
    model = get_model(session, row.id, stored.model_id)
    # Rules of the first release do not say where their model came from.
    origin: Document = {"imported": rule.imported or model.fit is None}
    if model.base_id and not rule.real_decisions:
        learnt = mimicked_model(session, stored).real_decisions
        origin["real_decisions"] = learnt.count if learnt else 0
    if model.summary["estimator"] != "bayes" and overlooked_adaptivity(session, model):
        origin["notes"] = (BIASED, *(note for note in rule.notes if note != BIASED))
    study = last_wording(session, row, model.version.legend.study)
    return in_words_of(rule.model_copy(update=origin), study)


def stamp_of(session: Session, stored: RuleRow) -> Stamp:
    if stored.case_table_id:
        return Stamp(stored.id, stored.created_at, get_table(session, stored.case_table_id).title)
    row = get_study(session, stored.study_id or "")
    in_use = stored.published and stored.model_id == row.model_id
    return Stamp(stored.id, stored.created_at, row.study.title, draft=not in_use)


def rule_view(session: Session, stored: RuleRow) -> JobView:
    summary = stored.summary
    if stored.status == "done":
        summary = rule_outcome(present_rule(session, stored)).summary
    own: Document = {"table": stored.case_table_id}
    if stored.model_id:
        own = {"model": stored.model_id, "published": stored.published}
    return JobView.model_validate(stored).model_copy(update={"summary": summary | own})


def rule_document(stored: RuleRow) -> Document:
    """Its state, with the fields of `rule.json` once it is made."""
    session = Session.object_session(stored)
    assert session is not None
    made = document_of(present_rule(session, stored)) if stored.result else {}
    return made | rule_view(session, stored).model_dump(mode="json")


def list_rules(session: Session, source: Source, window: Window = EVERYTHING) -> Page[JobView]:
    own, view = _visible(session, source), partial(rule_view, session)
    return newest_first(session, RuleRow, window, *own, view=view)


def get_rule(session: Session, source: Source, rule_id: str) -> RuleRow:
    rule = session.scalar(select(RuleRow).where(RuleRow.id == rule_id, *_visible(session, source)))
    if rule is None:
        raise not_found(RuleRow.kind, rule_id)
    return rule


def load_rule(session: Session, source: Source, rule_id: str) -> Rule:
    return present_rule(session, get_rule(session, source, rule_id))


def list_comparisons(session: Session, source: Source, window: Window) -> Page[JobView]:
    own = Job.case_table_id == get_table(session, source.table or "").id
    return newest_first(session, Job, window, own, Job.kind == RuleComparisonInputs.kind)


def get_comparison(session: Session, source: Source, job_id: str) -> Job:
    return get_job(session, RuleComparisonInputs, get_table(session, source.table or "").id, job_id)


def rule_outcome(rule: Rule) -> Outcome:
    found = rule.held_out or rule.training
    summary = rule.model_dump(
        include={"method", "title", "simulated", "imported", "real_decisions", "held_out_by"}
    )
    summary |= found.model_dump(include={"balanced_accuracy", "cues_used"})
    for name in ("accuracy", "sensitivity", "specificity"):
        summary[name] = (rate := getattr(found, name)) and rate.estimate
    return Outcome(
        rule, summary | {"cues": [cue.name for cue in rule.cues], "classes": list(rule.classes)}
    )


def _new_rule(
    session: Session, source: Source, model_id: str | None, lock: bool = False
) -> RuleRow:
    """Not yet stored. The lock keeps it from being added while its table is erased."""
    if source.table:
        if model_id:
            raise InputError("a table of cases has no models. Leave this out.", "model")
        return RuleRow(case_table_id=get_table(session, source.table, lock).id)
    row = get_study(session, source.study or "")
    if model_id and get_model(session, row.id, model_id).question:
        raise InputError("a study's bedside rules follow its main question.", "model")
    return RuleRow(study_id=row.id, model_id=model_id or published_id(row))


def mimicked_model(session: Session, rule: RuleRow) -> Model:
    return load_model(session, get_study(session, rule.study_id or ""), rule.model_id or "")


def request_rule(session: Session, source: Source, new: NewRule) -> RuleRow:
    rule = _new_rule(session, source, new.model, lock=True)
    options = RuleOptions.model_validate(new.model_dump(exclude={"model"}))
    if source.table:
        table = view_of(get_table(session, source.table))
        if len(table.classes) > 2 and "method" not in new.model_fields_set:
            options = options.model_copy(update={"method": "tree"})
        check_options(options, tuple(cue.id for cue in table.cues), len(table.classes))
    else:
        check_options(options, mimicked_model(session, rule).study.factor_ids, 2)
    rule.summary = {"method": options.method}
    submit(session, RuleInputs(options=options), rule)
    audit(session, f"asked for rule {rule.id}", source.study)
    return rule


def request_comparison(session: Session, source: Source, new: NewComparison) -> Job:
    table = get_table(session, source.table or "", lock=True)
    classifiers(new, len(view_of(table).classes))
    job = Job(case_table_id=table.id, summary={"table": table.id})
    submit(session, RuleComparisonInputs(options=new), job)
    audit(session, f"asked for {job.kind} {job.id}")
    return job


def publish_rule(session: Session, source: Source, rule_id: str) -> RuleRow:
    """Rules are made to be tried and compared, so each is a draft until an admin chooses it."""
    stored, row = get_rule(session, source, rule_id), get_study(session, source.study or "")
    rule = parse_rule(result_of(stored))
    if stored.model_id != row.model_id:
        message = Phrase("This rule mimics a model that is not the published one. Make a new rule.")
        raise ConflictError(message, "rule")
    if len({end.decision for end in exits(rule.body)}) < 2:
        raise ConflictError(
            Phrase("This rule decides the same for every case. Finish it first."), "rule"
        )
    stored.published = True
    audit(session, f"published rule {rule_id}", source.study)
    return stored


def withdraw_rule(session: Session, source: Source, rule_id: str) -> None:
    get_rule(session, source, rule_id).published = False
    audit(session, f"withdrew rule {rule_id}", source.study)


def delete_rule(session: Session, source: Source, rule_id: str) -> None:
    rule = get_rule(session, source, rule_id)
    if rule.published:
        source.caller.require("manage", source.study)
    # A rule goes with its job, which a worker also locks first.
    session.delete(rule.job or rule)
    audit(session, f"deleted rule {rule_id}", source.study)


def workbench(
    session: Session, source: Source, model_id: str | None = None, answer: str | None = None
) -> Workbench:
    """All of a table's cases, whatever its `split`; or random cases that a model classes."""
    rule = _new_rule(session, source, model_id)
    if source.table:
        row = get_table(session, source.table)
        table = load_table(row)
        return Workbench(table.cases, row.title, outcome=table.outcome)
    model = mimicked_model(session, rule)
    cases = panel_cases(model, 3 * _HAND_CASES, seed=0, answer=answer)
    seen = np.arange(len(cases)) < _HAND_CASES
    shown, test = cases.subset(seen), cases.subset(~seen)
    return Workbench(shown, model.study.title, test, model, rule.model_id, answer=answer)


def keep_tree(session: Session, source: Source, bench: Workbench, new: HandTree) -> RuleRow:
    rule = _new_rule(session, source, bench.model_id, lock=True)
    add(session, rule, rule_outcome(bench.rule(new.tree, new.title)))
    audit(session, f"built rule {rule.id} by hand", source.study)
    return rule
