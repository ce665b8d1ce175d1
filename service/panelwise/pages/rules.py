"""The pages on rules, the same for a study and for a table of cases."""

import math
from contextlib import suppress
from typing import Any

from fastapi import APIRouter, Depends, Request, Response
from sqlalchemy.orm import Session

from panelwise.core.jobs.service import latest_job
from panelwise.features.models.service import assessed_study
from panelwise.features.rules import case_tables, service
from panelwise.features.rules.api import (
    Guard,
    OfTable,
    read_upload,
    study_to_analyse,
    study_to_use,
    table_to_manage,
)
from panelwise.features.rules.schemas import HandTree, RuleComparisonInputs
from panelwise.features.rules.service import Source
from panelwise.features.rules.workbench import Workbench
from panelwise.features.studies.service import get_study
from panelwise.presentation.kinds import display_of
from panelwise.presentation.kinds.display import Threshold
from panelwise.presentation.language import translator
from panelwise.presentation.rules import charts
from panelwise.presentation.rules.summary import comparison_table
from panelwise.presentation.rules.views import rule_context
from panelwise.presentation.rules.words import Wording, method_name, origins
from panelwise.web.access import AnyCaller, Starter
from panelwise.web.context import Db
from panelwise.web.pages import html, page_router, redirect
from panelwise.web.transfers import Upload, takes_file
from panelwise_analysis.rules.by_hand import cue_as_test, places
from panelwise_analysis.rules.comparison import MethodComparison
from panelwise_analysis.rules.frequencies import natural_frequencies
from panelwise_analysis.rules.rule import Exit, Question, Rule, Score, exits
from panelwise_design import InputError
from panelwise_design.phrases import Phrase

_SIDE_BY_SIDE = 6


def _frame(session: Session, source: Source) -> dict[str, Any]:
    """What `rules/frame.html` needs."""
    common = {"base": source.address, "method_name": method_name}
    if source.table:
        table = case_tables.view_of(case_tables.get_table(session, source.table))
        return common | {
            "study": None,
            "table": table,
            "threshold": None,
            "cues": table.cues,
            "ready": True,
        }
    row = get_study(session, source.study or "")
    study, model = assessed_study(session, row), row.model_id
    own = {"study": study, "table": None, "threshold": display_of(study).threshold}
    return common | own | {"cues": study.factors, "ready": model}


def _workbench(
    session: Session, source: Source, threshold: Threshold | None, answer: str
) -> Workbench:
    """Without an `answer`: the usual one, or else the first on which the cases differ."""
    if threshold and not answer:
        for tried in (threshold.usual, *threshold.answers):
            with suppress(InputError):
                return service.workbench(session, source, answer=tried)
        answer = threshold.usual
    return service.workbench(session, source, answer=answer or None)


def _builder(bench: Workbench, tree: Question | Exit | None) -> dict[str, Any]:
    rule = bench.rule(tree).model_copy(update={"language": "en"})
    assert not isinstance(rule.body, Score)
    counts = {
        place: list(map(sum, zip(*(end.counts for end in exits(node)), strict=True)))
        for place, node in places(rule.body).items()
    }
    return {
        "draft": rule,
        "counts": counts,
        "origins": origins(rule),
        "wording": Wording(bench.cases.cues),
    }


def _frequencies(
    language: str, base_rate: float, sensitivity: float, specificity: float
) -> dict[str, Any]:
    speech = translator(language)
    found = natural_frequencies(base_rate / 100, sensitivity / 100, specificity / 100)
    return {
        "language": language,
        "found": found,
        "icons": charts.icon_array(found, speech),
        "tree": charts.double_tree(found, speech),
    }


def _rates(rule: Rule) -> dict[str, float]:
    """In percent."""
    found = rule.held_out or rule.training
    if not (found.sensitivity and found.specificity):
        raise InputError(
            Phrase("natural frequencies need two classes, with cases of both."), "rule"
        )
    return {
        "base_rate": 100 * found.sensitivity.of / found.accuracy.of,
        "sensitivity": 100 * found.sensitivity.estimate,
        "specificity": 100 * found.specificity.estimate,
    }


def _in_field(percent: float) -> str:
    """Four digits of the rate or of its complement: at 99.96%, the 0.04 makes the false alarms."""
    rarer = min(percent, 100 - percent) or 1
    return f"{round(percent, 3 - math.floor(math.log10(rarer))):.12f}".rstrip("0").rstrip(".")


def _rule_pages(prefix: str, to_manage: Guard, to_use: Guard) -> APIRouter:
    pages, managed, used = page_router(), Depends(to_manage), Depends(to_use)

    @pages.get(f"{prefix}/rules")
    def rules_page(request: Request, db: Db, source: Source = used) -> Response:
        with db.read() as session:
            frame, jobs = _frame(session, source), service.list_rules(session, source)
        language = "en" if source.may("analyse") else frame["study"].language
        frame["speech"] = translator(language)
        return html(request, "rules/list.html", language=language, jobs=jobs.items, **frame)

    def show(request: Request, db: Db, source: Source, rule_id: str, template: str) -> Response:
        with db.read() as session:
            frame, rule = _frame(session, source), service.load_rule(session, source, rule_id)
            stored = service.get_rule(session, source, rule_id)
            stamp = service.stamp_of(session, stored)
        return html(
            request,
            template,
            language=rule.language,
            id=rule_id,
            model=stored.model_id,
            published=stored.published,
            view=rule_context(rule, stamp),
            frontier=charts.frontier_chart(rule),
            frontier_wording=Wording(rule.frontier_cues, rule.language, rule.outcome),
            **frame,
        )

    @pages.get(prefix + "/rules/{rule}")
    def rule_page(rule: str, request: Request, db: Db, source: Source = used) -> Response:
        return show(request, db, source, rule, "rules/rule.html")

    @pages.get(prefix + "/rules/{rule}/card")
    def card_page(rule: str, request: Request, db: Db, source: Source = used) -> Response:
        return show(request, db, source, rule, "rules/card.html")

    @pages.get(f"{prefix}/tree")
    def tree_page(
        request: Request, db: Db, start: str = "", answer: str = "", source: Source = managed
    ) -> Response:
        with db.read() as session:
            frame, body = _frame(session, source), None
            if start:
                first = service.load_rule(session, source, start)
                body, answer = first.body, (first.options and first.options.answer) or ""
            needed = frame["threshold"] and not frame["threshold"].optional
            bench = _workbench(session, source, frame["threshold"] if needed else None, answer)
            frame["answer"] = bench.answer
            rules = service.list_rules(session, source).items
            kept = [
                (job, rule_context(service.load_rule(session, source, job.id)))
                for job in [job for job in rules if job.summary["method"] == "hand"][:_SIDE_BY_SIDE]
            ]
        if isinstance(body, Score):
            raise InputError("a score is no tree. Start from a tree, or from nothing.", "start")
        return html(request, "rules/tree.html", kept=kept, **frame, **_builder(bench, body))

    @pages.post(f"{prefix}/tree/drawn")
    def drawn_tree(body: HandTree, request: Request, db: Db, source: Source = managed) -> Response:
        with db.read() as session:
            frame = _frame(session, source)
            bench = service.workbench(session, source, answer=body.answer)
        return html(request, "rules/builder.html", **frame, **_builder(bench, body.tree))

    @pages.get(f"{prefix}/frequencies")
    def frequencies_page(
        request: Request,
        db: Db,
        rule: str = "",
        cue: str = "",
        answer: str = "",
        source: Source = used,
    ) -> Response:
        with db.read() as session:
            frame = _frame(session, source)
            cue, language = cue or frame["cues"][0].id, "en"
            if study := frame["study"]:
                language = study.language
                frame["threshold"] = display_of(study, language).threshold
            if rule:
                found = service.load_rule(session, source, rule)
                about = method_name(found.method, language)
            else:
                bench = _workbench(session, source, frame["threshold"], answer)
                frame["answer"] = bench.answer
                test = cue_as_test(cue, bench.cases)
                found = bench.rule(test)
                about = Wording(bench.cases.cues, language).question(test, unknown=False)
        rates, view = _rates(found), rule_context(found.model_copy(update={"language": language}))
        own: dict[str, Any] = {
            "about": about,
            "cue": None if rule else cue,
            "rates": {name: _in_field(rate) for name, rate in rates.items()},
            "view": view,
        }
        own |= _frequencies(language, **rates)
        return html(request, "rules/frequencies.html", **frame, **own)

    return pages


router = page_router()
router.include_router(_rule_pages("/studies/{study}", study_to_analyse, study_to_use))
router.include_router(_rule_pages("/case-tables/{table}", table_to_manage, table_to_manage))


@router.get("/frequencies/drawn")
def drawn_frequencies(
    base_rate: float,
    sensitivity: float,
    specificity: float,
    request: Request,
    caller: AnyCaller,
    language: str = "en",
) -> Response:
    counts = _frequencies(language, base_rate, sensitivity, specificity)
    return html(request, "rules/counts.html", **counts)


@router.get("/case-tables")
def tables_page(request: Request, db: Db, caller: Starter) -> Response:
    with db.read() as session:
        tables = case_tables.list_tables(session, caller).items
    return html(request, "rules/tables.html", tables=tables)


@router.post("/case-tables/columns", **takes_file())
def columns_to_confirm(request: Request, caller: Starter, file: Upload) -> Response:
    """What an upload would keep. Nothing is stored."""
    return html(request, "rules/columns.html", table=read_upload(file)[1])


@router.get("/case-tables/{table}")
def table_page(request: Request, source: OfTable) -> Response:
    return redirect(request, f"{source.address}/rules")


@router.get("/case-tables/{table}/comparison")
def comparison_page(request: Request, db: Db, source: OfTable) -> Response:
    with db.read() as session:
        frame = _frame(session, source)
        job = latest_job(session, RuleComparisonInputs, source.table or "")
        found = MethodComparison.model_validate(job.result) if job and job.result else None
    return html(
        request,
        "rules/comparison.html",
        job=job,
        found=found,
        figures=found and comparison_table(found),
        wide=found and charts.comparison_chart(found),
        narrow=found and charts.comparison_chart(found, 360),
        caption=found and charts.about_comparison(found),
        **frame,
    )
