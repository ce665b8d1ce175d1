from pydantic import Field

from panelwise.core.jobs.service import JobView
from panelwise.core.schemas import View
from panelwise.features.experts.schemas import Imported, TableOptions
from panelwise_design import Study
from panelwise_design.parts import Name, Text


class ExportOptions(TableOptions):
    """How to read a survey tool's export."""

    yes: Name | None = Field(default=None, description="The export's code for yes, such as 1.")
    no: Name | None = Field(default=None, description="The export's code for no, such as 2.")
    columns: Text | None = Field(
        default=None, description="If not `scenario_1`, …: `Q{}`, `Q3:Q37` or `Q3,Q5,Q6`."
    )
    expert: Name | None = Field(default=None, description="The column that tells experts apart.")
    consent: Text | None = Field(
        default=None, description="The column of consent, or `elsewhere` if all gave it otherwise."
    )


class ImportedExport(Imported):
    notes: list[str] = Field(description="What was left out, and why.")


class ImportedDesign(JobView):
    ours: JobView = Field(description="Our search for a design of the same size.")


class StudyDraft(View):
    study: Study
    notes: list[str] = Field(description="What was guessed or left out.")
    yaml: str
