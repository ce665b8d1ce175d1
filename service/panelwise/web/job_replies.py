"""The two replies that every job's routes give."""

import time
from collections.abc import Callable
from typing import Annotated

import anyio
from fastapi import Query, Request, Response
from sqlalchemy.orm import Session

from panelwise.core.database.connection import Database
from panelwise.core.database.types import Document
from panelwise.core.jobs.service import UNFINISHED, JobView, Stored, job_document
from panelwise.core.tables.jobs import Job
from panelwise.core.tables.products import Product

Wait = Annotated[float, Query(ge=0, le=600, description="Seconds to wait for `done` or `failed`.")]


def accepted(
    request: Request, response: Response, job: Product | Job | JobView, under: str = ""
) -> JobView:
    """The 202 reply. The job's address is the request's own, or `under`, plus its id."""
    path = f"{request.scope.get('root_path', '')}/api/v1{under}" if under else request.url.path
    response.headers["Location"] = f"{path}/{job.id}"
    return JobView.model_validate(job)


async def awaited(
    database: Database,
    find: Callable[[Session], Stored],
    wait: float,
    view: Callable[[Stored], Document] = job_document,
) -> Document:
    """The job once it has ended or the wait is over. No thread is held in between."""
    deadline = time.monotonic() + wait

    def look() -> Document | None:
        with database.read() as session:
            job = find(session)
            return None if job.status in UNFINISHED and time.monotonic() < deadline else view(job)

    while (document := await anyio.to_thread.run_sync(look)) is None:
        await anyio.sleep(0.05)
    return document
