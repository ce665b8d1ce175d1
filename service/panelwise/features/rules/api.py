from collections.abc import Awaitable, Callable
from functools import partial
from pathlib import PurePosixPath
from typing import Annotated, Any

from fastapi import APIRouter, Depends, Query, Request, Response

from panelwise.core.database.connection import Database
from panelwise.core.database.paging import Page
from panelwise.core.jobs.service import JobView
from panelwise.core.schemas import validated
from panelwise.features.rules import case_tables, schemas, service
from panelwise.features.rules.service import Source
from panelwise.features.studies.access import MayAnalyse, MayAssess, MayManage
from panelwise.files.outcomes import CaseTable, read_case_table
from panelwise.presentation.rules.files import document_of, write_rule
from panelwise.presentation.rules.records import Decision, decide_cases
from panelwise.presentation.rules.views import card_html
from panelwise.web.access import AnyCaller, Starter, TableOwner
from panelwise.web.batches import ManyCases, OneCase, batch_reply, takes_cases
from panelwise.web.context import Db, Paged
from panelwise.web.job_replies import Accept, Wait, awaited
from panelwise.web.problems import ERASES
from panelwise.web.transfers import File, Upload, download, gives, takes_file
from panelwise.web.turns import IN_TURN
from panelwise_analysis.rules.frequencies import Frequencies, natural_frequencies
from panelwise_analysis.rules.rule import Rule

Guard = Callable[..., Awaitable[Source]]
Columns = Annotated[list[str] | None, Query()]


async def study_to_analyse(study: MayAnalyse) -> Source:
    return Source(study.caller, study=study.id)


async def study_to_use(study: MayAssess) -> Source:
    return Source(study.caller, study=study.id)


async def _study_to_publish(study: MayManage) -> Source:
    return Source(study.caller, study=study.id)


async def table_to_manage(table: str, caller: TableOwner) -> Source:
    return Source(caller, table=table)


OfStudy = Annotated[Source, Depends(_study_to_publish)]
OfTable = Annotated[Source, Depends(table_to_manage)]


def _rule_routes(prefix: str, to_manage: Guard, to_use: Guard) -> APIRouter:
    """A study and a table of cases have the same routes."""
    routes = APIRouter(prefix=prefix)
    managed, used = Depends(to_manage), Depends(to_use)

    def load(db: Database, source: Source, rule: str) -> Rule:
        with db.read() as session:
            return service.load_rule(session, source, rule)

    @routes.post("/rules", status_code=202)
    def create_rule(
        accept: Accept, db: Db, body: schemas.NewRule | None = None, source: Source = managed
    ) -> JobView:
        with db.write(source.caller.name) as session:
            rule = service.request_rule(session, source, body or schemas.NewRule())
            return accept(service.rule_view(session, rule))

    @routes.get("/rules")
    def list_rules(db: Db, window: Paged, source: Source = used) -> Page[JobView]:
        """A clinician gets the published rules of the study's published model."""
        with db.read() as session:
            return service.list_rules(session, source, window)

    @routes.get("/rules/{rule}", response_model=schemas.RuleView, response_model_exclude_unset=True)
    async def get_rule(rule: str, db: Db, wait: Wait = 0, source: Source = used) -> Any:
        find = partial(service.get_rule, source=source, rule_id=rule)
        return await awaited(db, find, wait, service.rule_document)

    @routes.get("/rules/{rule}/file", response_class=Response, responses=gives("json"))
    def rule_file(rule: str, db: Db, source: Source = used) -> Response:
        """`rule.json`, which `panelwise assess` takes."""
        return download(write_rule(load(db, source, rule)), "rule.json")

    @routes.get("/rules/{rule}/card", response_class=Response, responses=gives("html"))
    def pocket_card(rule: str, db: Db, source: Source = used) -> Response:
        with db.read() as session:
            stored = service.get_rule(session, source, rule)
            found, stamp = service.present_rule(session, stored), service.stamp_of(session, stored)
        return download(card_html(found, stamp), "pocket-card.html")

    @routes.post("/rules/{rule}/decisions")
    def decide(rule: str, body: OneCase, db: Db, source: Source = used) -> Decision:
        """The case is neither stored nor logged."""
        return decide_cases(load(db, source, rule), [body.case], single=True)[0]

    @routes.post(
        "/rules/{rule}/decisions/batch", response_model=schemas.Decisions, **takes_cases(ManyCases)
    )
    async def decide_batch(rule: str, request: Request, db: Db, source: Source = used) -> Response:
        def work(body: ManyCases) -> dict[str, object]:
            return {"decisions": decide_cases(load(db, source, rule), body.cases)}

        return await batch_reply(request, ManyCases, work)

    @routes.delete("/rules/{rule}", status_code=204, responses=ERASES)
    def delete_rule(rule: str, db: Db, source: Source = managed) -> None:
        with db.erase(source.caller.name) as session:
            service.delete_rule(session, source, rule)

    @routes.post("/trees/edit", dependencies=[IN_TURN])
    def edit_tree(body: schemas.TreeEdit, db: Db, source: Source = managed) -> dict[str, Any]:
        """Change one node of a tree, and give the result as a `rule.json`. Nothing is stored."""
        with db.read() as session:
            return document_of(
                service.workbench(session, source, body.model, body.answer).edited(body)
            )

    @routes.post("/trees", status_code=201)
    def keep_tree(body: schemas.HandTree, db: Db, source: Source = managed) -> JobView:
        """Keep a tree that was built by hand, as a rule."""
        with db.read() as session:
            bench = service.workbench(session, source, body.model, body.answer)
        with db.write(source.caller.name) as session:
            return service.rule_view(session, service.keep_tree(session, source, bench, body))

    return routes


router = APIRouter(tags=["Rules"])
router.include_router(_rule_routes("/studies/{study}", study_to_analyse, study_to_use))
router.include_router(_rule_routes("/case-tables/{table}", table_to_manage, table_to_manage))


@router.post("/studies/{study}/rules/{rule}/publish")
def publish_rule(rule: str, db: Db, source: OfStudy) -> JobView:
    """Clinicians can use this rule, for as long as its model is the published one."""
    with db.write(source.caller.name) as session:
        return service.rule_view(session, service.publish_rule(session, source, rule))


@router.delete("/studies/{study}/rules/{rule}/publish", status_code=204)
def withdraw_rule(rule: str, db: Db, source: OfStudy) -> None:
    """Make the rule a draft again, which clinicians do not see."""
    with db.write(source.caller.name) as session:
        service.withdraw_rule(session, source, rule)


def read_upload(file: File, **query: object) -> tuple[schemas.NewCaseTable, CaseTable]:
    fields: dict[str, Any] = {"title": PurePosixPath(file.name).stem[:200] or None} | file.fields
    for name in fields.keys() & {"ignore", "categorical", "keep"}:
        fields[name] = [line for line in fields[name].splitlines() if line.strip()]
    new = validated(schemas.NewCaseTable, fields | {k: v for k, v in query.items() if v})
    return new, read_case_table(file.table(), **new.model_dump(exclude={"title"}))


@router.post("/case-tables", status_code=201, **takes_file())
def add_case_table(
    db: Db,
    caller: Starter,
    file: Upload,
    outcome: str | None = None,
    positive: str | None = None,
    title: str | None = None,
    ignore: Columns = None,
    categorical: Columns = None,
    keep: Columns = None,
) -> schemas.CaseTableView:
    """Columns that seem to identify cases are not stored, unless `keep` names them.

    The settings may also be fields of the form, where a list has one name on each line.
    """
    columns = {"ignore": ignore, "categorical": categorical, "keep": keep}
    new, table = read_upload(file, outcome=outcome, positive=positive, title=title, **columns)
    with db.write(caller.name) as session:
        return case_tables.view_of(case_tables.add_table(session, new, table, caller))


@router.get("/case-tables")
def list_case_tables(db: Db, window: Paged, caller: Starter) -> Page[schemas.CaseTableView]:
    with db.read() as session:
        return case_tables.list_tables(session, caller, window)


@router.get("/case-tables/{table}")
def get_case_table(table: str, db: Db, caller: TableOwner) -> schemas.CaseTableView:
    with db.read() as session:
        return case_tables.view_of(case_tables.get_table(session, table))


@router.delete("/case-tables/{table}", status_code=204, responses=ERASES)
def erase_case_table(table: str, db: Db, caller: TableOwner) -> None:
    """Erase the cases, with their rules and comparisons."""
    with db.erase(caller.name) as session:
        case_tables.erase_table(session, table)


@router.post("/case-tables/{table}/comparisons", status_code=202)
def create_rule_comparison(
    accept: Accept, db: Db, source: OfTable, body: schemas.NewComparison | None = None
) -> JobView:
    """Rules beside naive Bayes, logistic regression and CART, over many splits."""
    with db.write(source.caller.name) as session:
        return accept(service.request_comparison(session, source, body or schemas.NewComparison()))


@router.get("/case-tables/{table}/comparisons")
def list_rule_comparisons(db: Db, window: Paged, source: OfTable) -> Page[JobView]:
    with db.read() as session:
        return service.list_comparisons(session, source, window)


@router.get(
    "/case-tables/{table}/comparisons/{comparison}",
    response_model=schemas.MethodComparisonView,
    response_model_exclude_unset=True,
)
async def get_rule_comparison(comparison: str, db: Db, source: OfTable, wait: Wait = 0) -> Any:
    return await awaited(db, lambda s: service.get_comparison(s, source, comparison), wait)


@router.get("/frequencies")
def get_frequencies(
    base_rate: float, sensitivity: float, specificity: float, caller: AnyCaller
) -> Frequencies:
    """Three shares from 0 to 1, as counts of people."""
    return natural_frequencies(base_rate, sensitivity, specificity)
