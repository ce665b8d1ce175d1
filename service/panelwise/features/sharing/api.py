from fastapi import APIRouter, Response

from panelwise.features.sharing import archive
from panelwise.features.sharing.adding import add_archive
from panelwise.features.sharing.export import shared_files
from panelwise.features.sharing.zipped import zipped
from panelwise.features.studies.access import MayAnalyse, MayManage
from panelwise.features.studies.schemas import StudySummary
from panelwise.features.studies.service import get_study, summary_of
from panelwise.web.access import Starter
from panelwise.web.context import Db
from panelwise.web.transfers import Upload, download, gives, takes_file
from panelwise.web.turns import IN_TURN

router = APIRouter(tags=["Sharing and moving"])


@router.get(
    "/studies/{study}/export",
    dependencies=[IN_TURN],
    response_class=Response,
    responses=gives("zip"),
)
def export_for_sharing(study: MayAnalyse) -> Response:
    """The study, design, answers and models, without names, attributes, comments or times."""
    with study.db.snapshot() as session:
        files = shared_files(session, get_study(session, study.id))
    return download(zipped(files), f"{study.id}-for-sharing.zip")


@router.get(
    "/studies/{study}/archive",
    dependencies=[IN_TURN],
    response_class=Response,
    responses=gives("zip"),
)
def download_archive(study: MayManage) -> Response:
    """The whole study, names included, for another installation. Real decisions stay here."""
    with study.db.snapshot() as session:
        content = archive.write_archive(session, get_study(session, study.id))
    return download(content, f"{study.id}-archive.zip")


@router.post("/archives", status_code=201, **takes_file())
def import_archive(db: Db, caller: Starter, file: Upload) -> StudySummary:
    """Bring in a study from its archive: all or nothing. Its experts get new links."""
    rows = archive.read_archive(file.data)
    return summary_of(add_archive(db, caller, rows))
