"""The two replies that every job's routes give."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated

import anyio
from fastapi import Depends, Query, Request, Response
from sqlalchemy.orm import Session

from panelwise.core.database.connection import Database
from panelwise.core.database.types import Document
from panelwise.core.jobs.service import UNFINISHED, JobView, Stored, job_document
from panelwise.core.tables.jobs import Job
from panelwise.core.tables.products import Product

Wait = Annotated[float, Query(ge=0, le=600, description="Seconds to wait for `done` or `failed`.")]


@dataclass(frozen=True)
class Acceptor:
    """Gives the 202 reply. The job's address is the request's own, or `under`, plus its id."""

    request: Request
    response: Response

    def __call__(self, job: Product | Job | JobView, under: str = "") -> JobView:
        root = self.request.scope.get("root_path", "")
        path = f"{root}/api/v1{under}" if under else self.request.url.path
        self.response.headers["Location"] = f"{path}/{job.id}"
        return JobView.model_validate(job)


Accept = Annotated[Acceptor, Depends()]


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
