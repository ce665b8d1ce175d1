"""The OpenAPI document, and the page that renders it without a CDN."""

from importlib.resources import files
from typing import Any

from fastapi import FastAPI, Request
from fastapi.responses import HTMLResponse
from fastapi.staticfiles import StaticFiles

from panelwise.web.pages import html
from panelwise.web.problems import PROBLEM, ProblemDetails
from panelwise.web.repeats import describe_header

DESCRIPTION = (
    "Send an API key as `Authorization: Bearer KEY`; under `/survey` the key is the expert's "
    "token. Errors are RFC 9457 problem details, whose `errors` name the fields. Designs and fits "
    "reply 202: follow `Location` with `?wait=30`."
)
_REFUSALS = {
    "4XX": {"description": "Refused. `detail` says why.", "content": PROBLEM},
    "503": {"description": "The database is away. Try again.", "content": PROBLEM},
}


def add_reference(app: FastAPI) -> None:
    framework_document = app.openapi

    def document() -> dict[str, Any]:
        return app.openapi_schema or _with_problems(framework_document())

    app.openapi = document  # type: ignore[method-assign]
    app.get("/docs", include_in_schema=False)(_page)
    app.mount("/swagger", StaticFiles(directory=str(files("fastapi_offline") / "static")))


def _page(request: Request) -> HTMLResponse:
    return html(request, "reference.html")


def _with_problems(document: dict[str, Any]) -> dict[str, Any]:
    """Every refusal is a problem, and none has the framework's own form."""
    schemas = document["components"]["schemas"]
    for unused in ("HTTPValidationError", "ValidationError"):
        schemas.pop(unused, None)
    problem = ProblemDetails.model_json_schema(ref_template="#/components/schemas/{model}")
    schemas |= problem.pop("$defs") | {"ProblemDetails": problem}
    for path, operations in document["paths"].items():
        if "post" in operations:
            describe_header(operations["post"])
        for operation in operations.values():
            _describe_study(path, operation)
            operation["responses"].pop("422", None)
            operation["responses"] |= _REFUSALS
    return document


def _describe_study(path: str, operation: dict[str, Any]) -> None:
    """The guards read `{study}` themselves, so the framework does not know of it."""
    others = [one for one in operation.get("parameters", ()) if one["name"] != "study"]
    if "{study}" in path:
        schema = {"type": "string", "title": "Study"}
        study = {"name": "study", "in": "path", "required": True, "schema": schema}
        operation["parameters"] = [study, *others]
