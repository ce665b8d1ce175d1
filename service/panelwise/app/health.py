"""What a monitor asks."""

import threading
import time
from typing import Annotated

from fastapi import APIRouter, HTTPException, Query, Request
from sqlalchemy import select

from panelwise.core.jobs.service import WORKING
from panelwise.core.tables.studies import StudyRow
from panelwise.web.context import Db

STARTING_SECONDS = 60.0
"""How long the worker of a new server may take to start."""

router = APIRouter(tags=["Service"])
_asking = threading.Lock()


@router.get("/health")
def health(
    db: Db,
    request: Request,
    jobs: Annotated[bool, Query(description="False: ask about the database only.")] = True,
) -> dict[str, str]:
    """200 while the database answers and jobs can run, and else 503 with the cause."""
    with db.read() as session:
        session.execute(select(StudyRow.id).limit(1))
    if not jobs:
        return {"status": "ok"}
    state = request.app.state
    # One at a time, or two who ask would take each other for a worker.
    with _asking, db.lock("health"), db.lock(WORKING, wait=False) as no_worker:
        if not no_worker:
            state.worker_due = 0.0
            return {"status": "ok"}
    if time.monotonic() < state.worker_due:
        return {"status": "starting"}
    raise HTTPException(
        503, "No worker is running, so designs, fits and mail wait. The server's log says why."
    )
