"""A design made elsewhere, beside the one that our search finds for the same job."""

from pydantic import Field

from panelwise_design.arrays import Progress, no_progress
from panelwise_design.designs import Design, make_design
from panelwise_design.errors import InputError
from panelwise_design.evaluation import DesignReport, evaluate_design
from panelwise_design.parts import Frozen
from panelwise_design.study import Study
from panelwise_design.weights import Weights


class Efficiency(Frozen):
    efficiency: float | None = Field(
        description="Our D-error over the given design's, for as many answers. At 0.8 the given "
        "design needs 1 / 0.8 times the answers for the same precision."
    )
    given: DesignReport
    ours: DesignReport | None
    refusal: str | None = Field(default=None, description="Why there is no design of ours.")

    @classmethod
    def of(cls, given: DesignReport, ours: DesignReport) -> "Efficiency":
        # A D-error is inversely proportional to the answers of one expert.
        ours_per_answer, given_per_answer = (
            report.d_error * report.scenarios / report.blocks for report in (ours, given)
        )
        return cls(efficiency=ours_per_answer / given_per_answer, given=given, ours=ours)


def size_of(design: Design) -> tuple[int, int]:
    """The scenarios for each expert, rounded up, and the blocks."""
    blocks = int(design.block.max()) + 1
    return -(-len(design.block) // blocks), blocks


def beside_ours(
    study: Study,
    design: Design,
    prior: Weights | None = None,
    *,
    seed: int = 0,
    progress: Progress = no_progress,
) -> Efficiency:
    given = evaluate_design(study, design, prior)
    scenarios, blocks = size_of(design)
    try:
        ours = make_design(
            study, scenarios, blocks=blocks, prior=prior, seed=seed, progress=progress
        )
    except InputError as error:
        # A design from elsewhere may repeat scenarios, and so be longer than any of ours.
        return Efficiency(efficiency=None, given=given, ours=None, refusal=str(error))
    return Efficiency.of(given, evaluate_design(study, ours, prior))
