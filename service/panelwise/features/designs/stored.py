"""A design as its job holds it."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from panelwise.core.database.types import Document
from panelwise.core.jobs.kinds import Outcome
from panelwise.core.tables.studies import stored_study
from panelwise.features.designs.schemas import DesignSettings
from panelwise_analysis.adaptive import AdaptiveDesign
from panelwise_design import Study, Weights
from panelwise_design.designs import Design
from panelwise_design.evaluation import evaluate_design


def design_inputs(study: Study, settings: DesignSettings, prior: Weights | None) -> Document:
    return {
        "study": study.document(),
        "settings": settings.model_dump(include=set(DesignSettings.model_fields)),
        "prior": prior and {k: None if v is None else v.tolist() for k, v in vars(prior).items()},
    }


def design_outcome(study: Study, design: Design, prior: Weights | None) -> Outcome:
    report = evaluate_design(study, design, prior)
    result = {
        "levels": design.levels.tolist(),
        "block": design.block.tolist(),
        "report": report.model_dump(mode="json"),
    }
    return Outcome(result, summary={"d_error": report.d_error})


def fixed_design(result: Document) -> Design:
    return Design(np.array(result["levels"], np.int64), np.array(result["block"], np.int64))


@dataclass(frozen=True)
class StoredDesign:
    inputs: Document
    result: Document | None = None

    @cached_property
    def study(self) -> Study:
        return stored_study(self.inputs["study"])

    @cached_property
    def settings(self) -> DesignSettings:
        return DesignSettings.model_validate(self.inputs["settings"])

    @property
    def prior(self) -> Weights | None:
        if not (prior := self.inputs["prior"]):
            return None
        return Weights(np.array(prior["estimate"]), prior["se"] and np.array(prior["se"]))

    @cached_property
    def fixed(self) -> Design | None:
        """None for an adaptive design, whose showings are its record."""
        if self.result is None or self.settings.method == "adaptive":
            return None
        return fixed_design(self.result)

    @cached_property
    def adaptive(self) -> AdaptiveDesign:
        return AdaptiveDesign.model_validate(self.result)
