"""Each kind of job, and the function that does it."""

from collections.abc import Callable
from dataclasses import dataclass, field
from pkgutil import resolve_name
from typing import cast

from panelwise.core.database.connection import Database
from panelwise.core.database.types import Document
from panelwise_design.arrays import Progress


@dataclass(frozen=True)
class Task:
    database: Database
    job_id: str
    study_id: str | None
    inputs: Document
    progress: Progress


@dataclass(frozen=True)
class Outcome:
    result: Document
    summary: Document = field(default_factory=dict)
    about_experts: Document | None = None


# By name, so that only a worker imports what the work needs. A job may be run again after a
# crash, so its function reads and computes, and leaves the writing to the runner.
_WORK = {
    "design": "panelwise.features.designs.work:make",
    "model": "panelwise.features.models.work:fit_model",
    "model comparison": "panelwise.features.models.work:compare",
    "candidate": "panelwise.features.decisions.candidate:make_candidate",
    "rule": "panelwise.features.rules.work:make_rule",
    "rule comparison": "panelwise.features.rules.work:compare",
    "suggestions": "panelwise.features.models.work:suggest",
}


def work_for(kind: str) -> Callable[[Task], Outcome]:
    return cast(Callable[[Task], Outcome], resolve_name(_WORK[kind]))
