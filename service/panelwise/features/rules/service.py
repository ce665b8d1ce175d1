"""The rules of a study or of a table of cases. Each is a job, whose result is `rule.json`."""

from dataclasses import dataclass

import numpy as np
from sqlalchemy import ColumnElement, select
from sqlalchemy.orm import Session

from panelwise.core.access.audit import audit
from panelwise.core.access.callers import Caller
from panelwise.core.database.paging import Page, Window, page
from panelwise.core.database.types import Document
from panelwise.core.errors import ConflictError, NotFoundError
from panelwise.core.jobs.kinds import Outcome
from panelwise.core.jobs.service import JobView, finished, result_of, submit
from panelwise.core.tables.jobs import Job
from panelwise.features.models.service import load_model
from panelwise.features.rules.case_tables import get_table, load_table, made_from, view_of
from panelwise.features.rules.schemas import HandTree, NewComparison, NewRule
from panelwise.features.rules.workbench import Workbench
from panelwise.features.studies.service import get_study, published_id
from panelwise.presentation.rules.files import document_of
from panelwise_analysis.models.model import Model
from panelwise_analysis.rules.comparison import contenders
from panelwise_analysis.rules.documents import parse_rule
from panelwise_analysis.rules.methods import check_options
from panelwise_analysis.rules.mimicking import panel_cases
from panelwise_analysis.rules.options import RuleOptions
from panelwise_analysis.rules.rule import Rule, exits
from panelwise_design import InputError

RULE, COMPARISON = "rule", "rule comparison"
_HAND_CASES = 1_000


@dataclass(frozen=True)
class Source:
    """What rules belong to, a study or a table, and who asks."""

    caller: Caller
    study: str | None = None
    table: str | None = None

    @property
    def address(self) -> str:
        return f"/studies/{self.study}" if self.study else f"/case-tables/{self.table}"


def _visible(session: Session, source: Source, kind: str) -> list[ColumnElement[bool]]:
    """Clinicians get the published rules of the published model, and no others."""
    own = [Job.kind == kind, Job.study_id == source.study]
    if source.table:
        return [*own, made_from("table", get_table(session, source.table).id)]
    published = get_study(session, source.study or "").model_id
    if source.caller.is_admin:
        return own
    return [*own, Job.summary["published"].as_boolean(), made_from("model", published)]


def list_jobs(session: Session, source: Source, window: Window, kind: str = RULE) -> Page[JobView]:
    query = select(Job).where(*_visible(session, source, kind))
    return page(
        session, query.order_by(Job.created_at.desc(), Job.id), window, JobView.model_validate
    )


def get_job(session: Session, source: Source, job_id: str, kind: str = RULE) -> Job:
    job = session.scalar(select(Job).where(Job.id == job_id, *_visible(session, source, kind)))
    if job is None:
        raise NotFoundError(f"There is no {kind} '{job_id}' here.", kind)
    return job


def load_rule(session: Session, source: Source, rule_id: str) -> Rule:
    return parse_rule(result_of(get_job(session, source, rule_id)))


def rule_outcome(rule: Rule) -> Outcome:
    found = rule.held_out or rule.training
    summary = rule.model_dump(include={"method", "title", "simulated", "held_out_by"})
    summary |= found.model_dump(include={"balanced_accuracy", "cues_used"})
    for name in ("accuracy", "sensitivity", "specificity"):
        summary[name] = (rate := getattr(found, name)) and rate.estimate
    return Outcome(document_of(rule), summary | {"cues": [cue.name for cue in rule.cues]})


def _origin(session: Session, source: Source, model_id: str | None, lock: bool = False) -> Document:
    """The lock keeps a job from being added while its table is erased."""
    if source.table:
        if model_id:
            raise InputError("a table of cases has no models. Leave this out.", "model")
        return {"table": get_table(session, source.table, lock).id}
    return {"model": model_id or published_id(get_study(session, source.study or ""))}


def _model(session: Session, source: Source, origin: Document) -> Model:
    return load_model(session, get_study(session, source.study or ""), origin["model"])


def request_rule(session: Session, source: Source, new: NewRule) -> Job:
    origin = _origin(session, source, new.model, lock=True)
    options = RuleOptions.model_validate(new.model_dump(exclude={"model"}))
    if source.table:
        table = view_of(get_table(session, source.table))
        if len(table.classes) > 2 and "method" not in new.model_fields_set:
            options = options.model_copy(update={"method": "tree"})
        check_options(options, tuple(cue.id for cue in table.cues), len(table.classes))
    else:
        check_options(options, _model(session, source, origin).study.factor_ids, 2)
    inputs = origin | {"options": options.model_dump(mode="json")}
    job = submit(session, RULE, source.study, inputs, origin | {"method": options.method})
    audit(session, f"asked for rule {job.id}", source.study)
    return job


def request_comparison(session: Session, source: Source, new: NewComparison) -> Job:
    origin = _origin(session, source, None, lock=True)
    contenders(new, len(view_of(get_table(session, origin["table"])).classes))
    job = submit(
        session, COMPARISON, None, origin | {"options": new.model_dump(mode="json")}, origin
    )
    audit(session, f"asked for {COMPARISON} {job.id}")
    return job


def publish_rule(session: Session, source: Source, rule_id: str) -> Job:
    """Rules are made to be tried and compared, so each is a draft until an admin chooses it."""
    job, row = get_job(session, source, rule_id), get_study(session, source.study or "")
    rule = parse_rule(result_of(job))
    if job.summary["model"] != row.model_id:
        message = "This rule mimics a model that is not the published one. Make a new rule."
        raise ConflictError(message, RULE)
    if len({end.decision for end in exits(rule.body)}) < 2:
        raise ConflictError("This rule decides the same for every case. Finish it first.", RULE)
    job.summary = job.summary | {"published": True}
    audit(session, f"published rule {rule_id}", source.study)
    return job


def withdraw_rule(session: Session, source: Source, rule_id: str) -> None:
    job = get_job(session, source, rule_id)
    job.summary = job.summary | {"published": False}
    audit(session, f"withdrew rule {rule_id}", source.study)


def delete_rule(session: Session, source: Source, rule_id: str) -> None:
    session.delete(get_job(session, source, rule_id))
    audit(session, f"deleted rule {rule_id}", source.study)


def workbench(session: Session, source: Source, model_id: str | None = None) -> Workbench:
    """All of a table's cases, whatever its `split`; or random cases that a model classes."""
    origin = _origin(session, source, model_id)
    if source.table:
        row = get_table(session, source.table)
        table = load_table(row)
        return Workbench(table.cases, row.title, outcome=table.outcome)
    model = _model(session, source, origin)
    cases = panel_cases(model, 3 * _HAND_CASES, seed=0)
    seen = np.arange(len(cases)) < _HAND_CASES
    shown, test = cases.subset(seen), cases.subset(~seen)
    return Workbench(shown, model.study.title, test, model, origin["model"])


def keep_tree(session: Session, source: Source, bench: Workbench, new: HandTree) -> Job:
    origin = _origin(session, source, bench.model_id, lock=True)
    rule = bench.rule(new.tree, new.title)
    job = finished(submit(session, RULE, source.study, origin, origin), rule_outcome(rule))
    audit(session, f"built rule {job.id} by hand", source.study)
    return job
