"""The one application, for the server and the tests alike."""

import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from importlib import import_module
from importlib.metadata import version
from pkgutil import iter_modules

from fastapi import FastAPI
from starlette.middleware.body_limit import RequestBodyLimitMiddleware

from panelwise import pages
from panelwise.app import cancelling, health
from panelwise.app.middleware import Gate
from panelwise.app.reference import DESCRIPTION, add_reference
from panelwise.app.static import Static
from panelwise.core.database.schema import open_database
from panelwise.core.database.shelves import clearing_abandoned
from panelwise.core.settings import Settings
from panelwise.features.cds import hooks
from panelwise.features.cds.access import OpenToBrowsers
from panelwise.presentation.templating import STATIC
from panelwise.web.problems import handle_errors
from panelwise.web.repeats import Repeats
from panelwise.web.trail import Trail

BODY_BYTES = 2_000_000
"""The most that a route takes, unless it takes a file."""

# Routes are tried in order, so the busiest come first.
_API = (
    "assessments",
    "survey",
    "studies",
    "rounds",
    "designs",
    "planning",
    "experts",
    "mail",
    "models",
    "reports",
    "groups",
    "decisions",
    "sharing",
    "rules",
    "accounts",
    "exchange",
    "cds",
)


def _add_routes(app: FastAPI) -> None:
    screens = {
        own.name: import_module(f"{pages.__name__}.{own.name}")
        for own in iter_modules(pages.__path__)
    }
    app.mount("/static", Static(STATIC))
    for feature in _API:
        api = import_module(f"panelwise.features.{feature}.api")
        app.include_router(api.router, prefix="/api/v1")
        if feature == "survey":
            app.include_router(screens.pop(feature).router)
    app.include_router(cancelling.router, prefix="/api/v1")
    for module in (hooks, *screens.values(), health):
        app.include_router(module.router)


def create_app(settings: Settings) -> FastAPI:
    database = open_database(settings.database_url)

    @asynccontextmanager
    async def lifespan(app: FastAPI) -> AsyncIterator[None]:
        app.state.worker_due = time.monotonic() + health.STARTING_SECONDS
        app.state.database.resume_erasing()
        with clearing_abandoned(app.state.database):
            yield
        app.state.database.close()

    app = FastAPI(
        title="Panelwise",
        description=DESCRIPTION,
        docs_url=None,
        version=version("panelwise"),
        redoc_url=None,
        lifespan=lifespan,
        # Traces and logs of failed requests could carry a case or an answer to a collector.
        telemetry={"tracing": False, "metrics": False, "logs": False},
    )
    app.state.settings, app.state.database = settings, database
    app.add_middleware(Trail)
    # Inside the gate, which words its refusal.
    app.add_middleware(RequestBodyLimitMiddleware, max_body_size=BODY_BYTES)
    app.add_middleware(Repeats)
    app.add_middleware(OpenToBrowsers)
    app.add_middleware(Gate, settings=settings)
    handle_errors(app)
    _add_routes(app)
    add_reference(app)
    return app
