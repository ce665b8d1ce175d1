"""The list of studies, starting one, and its editor."""

from typing import Any

from babel import Locale
from fastapi import Request, Response

from panelwise.features.studies import drafting, service
from panelwise.features.studies.access import MayAssess, MayManage
from panelwise.presentation.constraints import (
    comparison_words,
    describe_constraints,
    describe_knockouts,
)
from panelwise.presentation.language import LANGUAGES, translator
from panelwise.web.access import AnyCaller, Starter
from panelwise.web.context import BaseUrl, Db
from panelwise.web.language import own_language
from panelwise.web.pages import html, page_router, redirect

router = page_router()


@router.get("/")
def home(request: Request) -> Response:
    return redirect(request, "/studies")


@router.get("/studies")
def studies_page(request: Request, db: Db, caller: AnyCaller) -> Response:
    with db.read() as session:
        studies = service.list_studies(session, caller).items
    return html(
        request, "studies/list.html", language=own_language(request, caller), studies=studies
    )


@router.get("/studies/{study}")
def next_step(study: MayAssess, request: Request) -> Response:
    with study.read() as (session, row):
        if study.may("manage"):
            step = service.next_step(session, row)
        else:
            step = (
                "results" if study.may("analyse") else "field" if study.may("invite") else "assess"
            )
    return redirect(request, f"/studies/{row.id}/{step}")


@router.get("/new-study")
def start_page(request: Request, db: Db, caller: Starter) -> Response:
    with db.read() as session:
        titles = service.study_titles(session, caller)
    examples = drafting.starting_examples()
    return html(request, "studies/start.html", studies=titles, examples=examples)


@router.get("/new-study/define")
def blank_editor(request: Request, caller: Starter) -> Response:
    blank = {"consent": drafting.starting_consent("en"), "factors": [{"levels": ["", ""]}]}
    return _editor(
        request, None, document=blank, constraints=[], revision=None, frozen=False, amends=False
    )


@router.get("/studies/{study}/define")
def editor(study: MayManage, request: Request, base_url: BaseUrl, amend: bool = False) -> Response:
    """Between rounds, and with `amend` in one, saving drafts the next round."""
    view = study.view(base_url)
    amending = amend if view.frozen else view.round > 1
    return _editor(
        request,
        view,
        document=view.study.document(),
        constraints=[rule.model_dump() for rule in describe_constraints(view.study)],
        knockouts=[
            rule.model_dump() | {"answer": view.study.choice_named(own.answer)}
            for rule, own in zip(describe_knockouts(view.study), view.study.knockouts, strict=True)
        ],
        revision=view.revision,
        created=view.created_at.isoformat(),
        frozen=view.frozen and not amending,
        amends=amending and view.round + view.frozen,
        feedback=view.feedback and not view.frozen,
    )


def _editor(request: Request, study: object, **given: Any) -> Response:
    given["author"] = request.state.caller.user_id
    given["comparisons"] = list(comparison_words(translator()).items())
    given["consents"] = {code: drafting.starting_consent(code) for code in LANGUAGES}
    given["nine_ends"] = {code: drafting.nine_ends(code) for code in LANGUAGES}
    given["buttons"] = {code: drafting.button_words(code) for code in LANGUAGES}
    languages = [(code, Locale(code).english_name) for code in LANGUAGES]
    return html(request, "studies/define.html", study=study, given=given, languages=languages)
