"""The tools that a design can be written for."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from panelwise.presentation.survey_tools.qualtrics import qualtrics_survey
from panelwise.presentation.survey_tools.redcap import redcap_dictionary
from panelwise_design import Study
from panelwise_design.designs import Design


@dataclass(frozen=True)
class SurveyTool:
    write: Callable[[Study, Design, Sequence[int]], bytes]
    ending: str
    blocks: str
    """What is left to do in the tool for a design with blocks."""


TOOLS = {
    "redcap": SurveyTool(
        redcap_dictionary,
        ".csv",
        "Give each expert one block, by ending their survey link in &block=1, &block=2 and so on.",
    ),
    "qualtrics": SurveyTool(
        qualtrics_survey,
        ".txt",
        "In the survey flow, put the blocks under a randomizer that evenly presents one of them.",
    ),
}
