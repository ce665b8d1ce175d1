"""What a kind of job takes, gives and does. The application hands the worker its kinds."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Annotated, Any, ClassVar, Generic, Literal, TypeVar

from pydantic import BaseModel, BeforeValidator, ConfigDict, PlainSerializer

from panelwise.core.access.permissions import Permission
from panelwise.core.database.connection import Database
from panelwise.core.database.types import Document
from panelwise.core.tables.jobs import Job
from panelwise.core.tables.products import Product
from panelwise_analysis.models.model import Model, parse_model
from panelwise_design import Study
from panelwise_design.arrays import Progress

Lane = Literal["quick", "long", "mail"]
"""Each has a queue of its own, so a quick job never waits for a long one, nor mail for either."""

KeptStudy = Annotated[Study, PlainSerializer(Study.document)]
KeptModel = Annotated[
    Model, BeforeValidator(lambda kept: kept if isinstance(kept, Model) else parse_model(kept))
]


class Inputs(BaseModel):
    """What a job is asked to do. A job may wait across an upgrade, so a new field has a default."""

    model_config = ConfigDict(frozen=True)

    kind: ClassVar[str]


Asked = TypeVar("Asked", bound=Inputs)


@dataclass(frozen=True)
class Task(Generic[Asked]):
    database: Database
    job: Job
    inputs: Asked
    progress: Progress


@dataclass(frozen=True)
class Outcome:
    result: BaseModel
    summary: Document = field(default_factory=dict)
    about_experts: BaseModel | None = None


@dataclass(frozen=True)
class Kind(Generic[Asked]):
    inputs: type[Asked]
    work: Callable[[Task[Asked]], Outcome]
    """It may be run again after a crash. The runner stores its outcome."""
    result_in: type[Product | Job] = Job
    lane: Lane = "quick"
    permission: Permission = "analyse"
    """That of asking for such a job, and so of cancelling it."""


Kinds = dict[str, Kind[Any]]


@dataclass(frozen=True)
class Chore:
    """What every worker does now and then, such as asking for jobs that have fallen due."""

    do: Callable[[Database], None]
    seconds: float


def by_name(*kinds: Kind[Any]) -> Kinds:
    return {kind.inputs.kind: kind for kind in kinds}
