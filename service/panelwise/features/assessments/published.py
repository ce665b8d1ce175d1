"""The published model of a study, ready to assess with."""

import threading
from dataclasses import dataclass
from functools import lru_cache

import orjson

from panelwise.core.database.connection import Database
from panelwise.features.models.service import load_model
from panelwise.features.studies.service import get_study, published_id
from panelwise.presentation.assessments.records import Recorder
from panelwise_analysis.models.model import Model

_PREPARING = threading.Lock()


@dataclass(frozen=True)
class Published:
    id: str
    model: Model
    recorder: Recorder


def load_published(database: Database, study_id: str) -> Published:
    with database.read() as session:
        row = get_study(session, study_id)
    # Or else every request that arrives just after a publish prepares the model for itself.
    with _PREPARING:
        return _prepared(database, study_id, published_id(row), orjson.dumps(row.document))


async def published(database: Database, study_id: str) -> Published:
    """As `load_published`, and at most a second old."""
    return await database.recent.get(
        ("published", study_id), lambda: load_published(database, study_id)
    )


@lru_cache(maxsize=32)
def _prepared(database: Database, study_id: str, model_id: str, wording: bytes) -> Published:
    """A model never changes, but the wording in which it is shown can."""
    with database.read() as session:
        model = load_model(session, get_study(session, study_id), model_id)
    return Published(model_id, model, Recorder(model))
