"""A design as its row holds it."""

from functools import cached_property
from typing import Any

import numpy as np
from pydantic import BaseModel

from panelwise.core.database.types import Document
from panelwise.core.jobs.kinds import Inputs, KeptModel, Outcome
from panelwise.core.tables.products import DesignRow
from panelwise.core.tables.studies import StudyVersion, stored_study
from panelwise.features.designs.schemas import DesignSettings
from panelwise_analysis.adaptive import AdaptiveDesign
from panelwise_design import Study, Weights
from panelwise_design.designs import Design
from panelwise_design.evaluation import DesignReport, evaluate_design

UNLISTED = ("adaptive", "feedback")
"""The methods by which each expert gets scenarios of their own."""


class Scenarios(BaseModel):
    levels: list[Any]
    block: list[int]

    @property
    def design(self) -> Design:
        return Design(np.array(self.levels, np.int64), np.array(self.block, np.int64))


class FixedResult(Scenarios):
    report: DesignReport


class FeedbackDesign(BaseModel):
    """A `Contested`. It does not say who answered what."""

    values: list[Any]
    shares: list[list[float]]
    experts: list[int]


class Replacing(Scenarios):
    scenario: int
    """The one to replace, from 1."""
    seed: int


class DesignInputs(Inputs):
    """Beside the study, settings and prior, which the design's own row holds."""

    kind = "design"

    start_from: KeptModel | None = None
    replacing: Replacing | None = None


def new_design(
    version: StudyVersion, settings: DesignSettings, prior: Weights | None = None, **summary: object
) -> DesignRow:
    asked = settings.model_dump(include=set(DesignSettings.model_fields))
    return DesignRow(
        study_id=version.study_id,
        version=version,
        settings=asked,
        prior=prior and {k: None if v is None else v.tolist() for k, v in vars(prior).items()},
        summary=asked | summary,
    )


def design_outcome(study: Study, design: Design, prior: Weights | None) -> Outcome:
    report = evaluate_design(study, design, prior)
    result = FixedResult(levels=design.levels.tolist(), block=design.block.tolist(), report=report)
    return Outcome(result, summary={"d_error": report.d_error})


def length_of(summary: Document) -> int:
    """How many answers an expert is asked for, at most."""
    return int(summary["scenarios"] + summary["repeats"])


class StoredDesign:
    """It can be used after the session that read its row has ended."""

    def __init__(self, row: DesignRow):
        self.study = stored_study(row.version.document)
        self.settings = DesignSettings.model_validate(row.settings)
        self.summary, self.struck_out = row.summary, row.struck_out
        self._prior, self._result = row.prior, row.result

    @property
    def length(self) -> int:
        return length_of(self.summary)

    @property
    def prior(self) -> Weights | None:
        if not (prior := self._prior):
            return None
        return Weights(np.array(prior["estimate"]), prior["se"] and np.array(prior["se"]))

    @cached_property
    def fixed(self) -> Design | None:
        """None for an adaptive or a feedback design, whose showings are its record."""
        if self._result is None or self.settings.method in UNLISTED:
            return None
        return Scenarios.model_validate(self._result).design

    @cached_property
    def report(self) -> DesignReport | None:
        return FixedResult.model_validate(self._result).report if self.fixed else None

    @property
    def method(self) -> str:
        """What the design is, which for want of an orthogonal array may not be what was asked."""
        asked: str = self.summary["method"]
        missed = asked == "orthogonal" and self.report and not self.report.orthogonal
        return "balanced" if missed else asked

    @cached_property
    def adaptive(self) -> AdaptiveDesign:
        return AdaptiveDesign.model_validate(self._result)

    @cached_property
    def feedback(self) -> FeedbackDesign | None:
        given = self._result and self.settings.method == "feedback"
        return FeedbackDesign.model_validate(self._result) if given else None
