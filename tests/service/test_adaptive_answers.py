"""Only the default fit suits adaptive answers. The first release did not know that."""

import pytest
from sqlalchemy import update

from panelwise.core.tables.experts import Showing
from panelwise.core.tables.jobs import JobAnswers
from panelwise.core.tables.products import ModelRow
from panelwise.presentation.assessments.records import Recorder
from panelwise_analysis.models.model import parse_model
from tests.installation import CASE, SMALL, bearer
from tests.web.reading import page_text, table_rows, tree

STUDY = "/studies/ward"
BIASED = "This model is biased"


def page(api, address):
    reply = api.client.get(f"{STUDY}/{address}", headers=bearer(api.key))
    assert reply.status_code == 200
    return reply.text


def mark_adaptive(database):
    with database.write() as session:
        session.execute(update(Showing).values(adaptive=True))


def as_first_release(database, model):
    """It fitted adaptive answers as it did any others."""
    mark_adaptive(database)
    with database.write() as session:
        session.execute(update(JobAnswers).values(adaptive=True))
        row = session.get(ModelRow, model["id"])
        row.summary = {k: v for k, v in row.summary.items() if k not in ("adaptive", "rho2_random")}


@pytest.fixture
def answered(api):
    api.post("/studies", SMALL)
    api.add_answers()


def test_only_what_can_be_fitted_is_offered_and_the_rest_is_refused_at_once(
    api, database, answered
):
    def offered():
        shown = tree(page(api, "results/models"))
        settings = set(shown.xpath("//form//@name")) & {"model", "estimator", "classes", "random[]"}
        return len(settings), "Compare kinds" in shown.text_content()

    assert offered() == (4, True)
    mark_adaptive(database)
    assert offered() == (0, False)
    for path, body in [
        ("models", {"estimator": "ml"}),
        ("models", {"estimator": "firth"}),
        ("models", {"model": "mixed"}),
        ("comparisons", {}),
        ("comparisons", {"models": [{}, {"model": "latent"}]}),
    ]:
        assert "biases every fit" in api.send("POST", f"{STUDY}/{path}", body, expect=422).text
    assert api.get(f"{STUDY}/models")["total"] == 0

    fit = api.job(f"{STUDY}/models", {})["fit"]
    listed = page(api, "results/models")
    assert table_rows(listed, "Models")[1][3:5] == [f"{fit['rho2_random']:.2f} ‡", "–"]
    assert "‡ What the model expects on scenarios drawn at random" in page_text(listed)
    assert "†" not in page_text(listed)


@pytest.mark.parametrize("estimator", ["bayes", "ml"])
def test_a_first_release_model_assesses_as_before_without_its_wrong_figures(
    api, database, answered, estimator
):
    model = api.job(f"{STUDY}/models", {"estimator": estimator})
    own = f"{STUDY}/models/{model['id']}"
    rule = api.job(f"{STUDY}/rules", {"model": model["id"], "method": "zigzag"})

    def documents():
        tabs = [page(api, f"results{tab}") for tab in ("", "/weights", "/report")]
        return [page_text(text) for text in (*tabs, api.send("GET", f"{own}/report").text)]

    wrong = ["McFadden", "Calibration", "Likelihood-ratio", "Tests of the codings", "cross-valid"]
    wrong += ["Weights of the population, by"] * (estimator == "bayes")
    before = " ".join(documents())
    assert [figure for figure in wrong if figure not in before] == []
    expected = Recorder(parse_model(api.get(f"{own}/file"))).assess(CASE)

    as_first_release(database, model)
    api.post(f"{STUDY}/publish", {"model": model["id"]})
    for text in [*documents(), page_text(page(api, "card"))]:
        assert [figure for figure in wrong if figure in text] == []
        assert "Fit again for the right figures" in text
        assert (BIASED in text) == (estimator == "ml")
    assert table_rows(page(api, "results/models"), "Models")[1][3].endswith("Fit again.")
    for document in (api.get(own), api.get(f"{own}/file")):
        assert (document.get("ml"), document["fit"].get("rho2")) == (None, None)

    assessed = api.post(f"{STUDY}/assessments", {"case": CASE})
    for figure in ("probability", "low", "high"):
        assert assessed[figure] == expected[figure]
    doors = [
        assessed["statement"],
        Recorder(parse_model(api.get(f"{own}/file"))).assess(CASE)["statement"],
        api.client.post(f"{STUDY}/assess", json={"case": CASE}, headers=bearer(api.key)).text,
        api.post(f"{STUDY}/rules/{rule['id']}/decisions", {"case": CASE})["statement"],
    ]
    assert [BIASED in text for text in doors] == [estimator == "ml"] * len(doors)
