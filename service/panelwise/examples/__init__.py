"""The studies that come with Panelwise."""

from pathlib import Path

from panelwise.files.studies import read_study
from panelwise_design import Study

FOLDER = Path(__file__).parent


def example_studies() -> dict[str, Study]:
    studies = (read_study(path.read_bytes()) for path in sorted(FOLDER.glob("*.yaml")))
    return {study.id: study for study in studies}
