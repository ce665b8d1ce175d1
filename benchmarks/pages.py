"""How long the results pages and the report take, for 60 simulated experts on the NEC study."""

import statistics
import tempfile

from fastapi.testclient import TestClient
from sqlalchemy import select

from benchmarks.tables import print_table
from benchmarks.timing import timed
from panelwise.app.application import create_app
from panelwise.app.work import KINDS
from panelwise.core.jobs.runner import run_job
from panelwise.core.settings import Settings
from panelwise.core.tables.jobs import Job
from tests.installation import Api, bearer, nec_weights, new_key
from tests.support import study_document

REPEATS = 9


def main():
    with tempfile.TemporaryDirectory() as folder:
        url = f"sqlite:///{folder}/panelwise.sqlite3"
        app = create_app(Settings(database_url=url))
        with TestClient(app) as client:
            api = Api(client, new_key(url), lambda: run_queued(app.state.database))
            nec = study_document("nec")
            model = api.fitted_study(nec, weights=nec_weights(), experts=60, scenarios=35)
            report = f"/api/v1/studies/nec/models/{model['id']}/report"
            addresses = {
                "Results: overview": "/studies/nec/results",
                **{
                    f"Results: {tab}": f"/studies/nec/results/{tab}"
                    for tab in ("weights", "panel", "models", "report")
                },
                "Model card": "/studies/nec/card",
                "Assessment page": "/studies/nec/assess",
                "Report, HTML": report,
                "Report, Word": f"{report}?format=docx",
            }
            print_table(
                ["Page", "First request", "Median of later ones"],
                ([name, *first_and_later(api, address)] for name, address in addresses.items()),
            )


def run_queued(database):
    with database.read() as session:
        job = session.scalars(select(Job.id).where(Job.status == "queued")).one()
    run_job(database, KINDS, job)


def first_and_later(api, address):
    def request():
        api.client.get(address, headers=bearer(api.key)).raise_for_status()

    first, *later = timed(request, 1 + REPEATS)[1]
    return [f"{1000 * seconds:.0f} ms" for seconds in (first, statistics.median(later))]


if __name__ == "__main__":
    main()
