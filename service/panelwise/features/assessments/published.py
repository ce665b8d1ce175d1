"""The published model of a study, ready to assess with."""

import threading
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache

import orjson

from panelwise.core.database.connection import Database
from panelwise.features.models.publishing import published_further, with_further
from panelwise.features.studies.service import get_study, published_id
from panelwise.files.attributes import group_order
from panelwise.presentation.assessments.records import Recorder
from panelwise_analysis.models.model import Model
from panelwise_design.folding import fold

_PREPARING = threading.Lock()


@dataclass(frozen=True)
class Published:
    id: str
    model: Model
    recorder: Recorder
    further_ids: Mapping[str, str]
    """Of the further questions' models, by question."""

    def asking(self, question: str | None) -> "Published":
        """For this question alone. With none, for all."""
        if question is None:
            return self
        model = self.model.asking(question)
        recorder = self.recorder.further.get(question) or self._alone
        return Published(self.further_ids.get(question, self.id), model, recorder, {})

    @cached_property
    def groups(self) -> list[str]:
        """Those that have figures of their own for any question."""
        names = {group.name for own in (self.model, *self.model.also) for group in own.groups}
        return sorted(names, key=group_order)

    def by_default(self, group: str | None) -> str | None:
        """A caller's own group counts only where the model has groups at all."""
        if not group or not self.groups:
            return None
        return next((name for name in self.groups if fold(name) == fold(group)), group)

    def for_group(self, group: str | None) -> "Published":
        return replace(self, recorder=self.recorder.for_group(group)) if group else self

    @cached_property
    def _alone(self) -> Recorder:
        return Recorder(self.model.asking(self.model.study.question_id))


def load_published(database: Database, study_id: str) -> Published:
    with database.read() as session:
        row = get_study(session, study_id)
        further = tuple((q, own.id) for q, own in published_further(session, row).items())
    # Or else every request that arrives just after a publish prepares the model for itself.
    with _PREPARING:
        return _prepared(database, study_id, published_id(row), further, orjson.dumps(row.document))


async def published(database: Database, study_id: str) -> Published:
    """As `load_published`, and at most a second old."""
    return await database.recent.get(
        ("published", study_id), lambda: load_published(database, study_id)
    )


@lru_cache(maxsize=32)
def _prepared(
    database: Database,
    study_id: str,
    model_id: str,
    further: tuple[tuple[str, str], ...],
    wording: bytes,
) -> Published:
    """A model never changes, but the wording in which it is shown can."""
    with database.read() as session:
        model = with_further(session, get_study(session, study_id), model_id)
    return Published(model_id, model, Recorder(model), dict(further))
