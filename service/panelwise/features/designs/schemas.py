from typing import Any, Literal, Self

from pydantic import Field, model_validator

from panelwise.core.jobs.service import JobView
from panelwise.core.schemas import Body, Seed, example
from panelwise.features.studies.schemas import OtherModel
from panelwise_design import limits
from panelwise_design.evaluation import DesignReport
from panelwise_design.parts import Name


class TermWeight(Body):
    term: Name
    estimate: float
    se: float | None = None


class DesignSettings(Body):
    scenarios: int = Field(ge=1, le=limits.SCENARIOS, description="For each expert.")
    method: Literal["efficient", "orthogonal", "adaptive", "feedback"] = Field(
        default="efficient", description="In a feedback round it is `feedback`, whatever is given."
    )
    blocks: int = Field(default=1, ge=1, le=limits.BLOCKS)
    repeats: int = Field(
        default=0, ge=0, le=20, description="Scenarios shown again at the end, as a check."
    )
    common: int | None = Field(
        default=None, ge=0, description="How many of the scenarios all experts get."
    )
    seed: Seed = 0

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.method == "adaptive" and self.blocks not in (None, 1):
            raise ValueError("an adaptive design has no blocks. Leave `blocks` out.")
        if self.method == "orthogonal" and self.common is not None:
            raise ValueError("an orthogonal design has no common scenarios. Leave `common` out.")
        if self.method == "efficient" and self.blocks and self.common is not None:
            if self.blocks == 1:
                raise ValueError("in one block all scenarios are common. Leave `common` out.")
            if self.common == self.scenarios:
                raise ValueError("blocks cannot differ if all is common. Lower `common`.")
        if self.repeats > self.scenarios:
            raise ValueError("`repeats` cannot be more than `scenarios`.")
        if (self.common or 0) > self.scenarios:
            raise ValueError("`common` cannot be more than `scenarios`.")
        return self


class NewDesign(DesignSettings):
    model_config = example(scenarios=12, method="efficient", seed=1)

    blocks: int | None = Field(  # type: ignore[assignment]
        default=None,
        ge=1,
        le=limits.BLOCKS,
        description="Sets of scenarios; an expert gets one. Left out, an efficient design has up "
        "to 20 or so around a common core. With 1, everyone gets the same scenarios. Blocks that "
        "you ask for share no scenario, unless you give `common` too.",
    )
    prior: list[TermWeight] | None = Field(
        default=None,
        max_length=limits.TERMS + limits.FACTORS,
        description="Default: what earlier rounds taught, or a modest one from the directions.",
    )
    start_from: OtherModel | None = Field(
        default=None, description="Adaptive: another study's model, to ask where that is unsure."
    )


class Replacement(Body):
    model_config = example(scenario=1)

    scenario: int = Field(ge=1, le=limits.SCENARIOS, description="Its number in the design.")
    seed: Seed = 0


class DesignView(JobView):
    settings: DesignSettings
    scenarios: list[dict[str, Any]] | None = Field(
        default=None, description="The design table. Null while it runs, and if it is adaptive."
    )
    report: DesignReport | None = None
