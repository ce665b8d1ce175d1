"""With every default accepted, the model and its report are right. The experts are simulated."""

import json

import numpy as np
import pytest
from scipy.special import xlogy

from panelwise.presentation.assessments.cases import CaseReader, case_of
from panelwise_analysis.data.cases import random_cases
from panelwise_analysis.simulation import simulate_panel
from panelwise_design import parse_study
from tests.browser.checks import cookies_of, press
from tests.installation import Server
from tests.web.reading import table_rows

EXPERTS = 30
FACTORS = [
    {"id": "age", "label": "Age", "levels": ["Young", "Middle", "Old"]},
    {"id": "fever", "label": "Fever", "levels": ["Absent", "Present"]},
    {"id": "support", "label": "Support", "levels": ["Poor", "Fair", "Good"]},
    {"id": "pain", "label": "Pain", "levels": ["Mild", "Moderate", "Severe"]},
    {"id": "breath", "label": "Breathing", "levels": ["Easy", "Laboured"]},
    {"id": "travel", "label": "Travel", "levels": ["Near", "Far"]},
]
WEIGHTS = np.array([-3.0, 1.0, 2.2, 1.6, -0.9, -1.8, 0.8, 1.7, 2.4, 0.5])


def answer(api, panel, expert, rng):
    reader = CaseReader(panel.coding.study)

    def decide(scenario):
        return ("no", "yes")[panel.choose(expert, reader.one(scenario["factors"]), rng)[0]]

    api.answer_all(decide)


def figures(cell):
    return [float(part.replace("−", "-")) for part in cell.split(" to ")]


@pytest.fixture
def as_installed(browser, tmp_path):
    """A server whose chains are as long as a user's."""
    with Server(f"sqlite:///{tmp_path / 'panelwise.sqlite3'}", tmp_path / "log") as server:
        yield server


def test_every_default_gives_a_right_model_and_a_right_report(new_page, as_installed, document):
    page, admin = new_page(as_installed.url), as_installed.api()
    page.context.add_cookies(cookies_of(as_installed, admin, "admin"))
    document = document | {"factors": FACTORS}
    study, base = parse_study(document), f"/studies/{document['id']}"
    # The panel is the start of the population, and experts differ much in their leniency.
    population = simulate_panel(study, WEIGHTS, 2000, leniency_sd=1.2)

    page.goto("/new-study")
    page.get_by_label("Study file").set_input_files(
        {
            "name": "study.json",
            "mimeType": "application/json",
            "buffer": json.dumps(document).encode(),
        }
    )
    press(page, "Use this file")
    press(page, "Save and go on")
    # The page draws a seed at random. With a given one, every run is the same.
    page.get_by_text("More settings", exact=True).click()
    page.get_by_label("Seed").fill("0")
    press(page, "Make the design")
    press(page, "Open the survey", confirm=True)
    page.get_by_role("button", name="Add expert").wait_for()
    rng = np.random.default_rng(0)
    for e in range(EXPERTS):
        token = admin.invite(document["id"], f"simulated-{e}")["token"]
        answer(admin.using(token), population, e, rng)
    page.reload()
    press(page, "Close the survey", confirm=True)
    page.get_by_role("link", name="Go to the results").first.click()
    press(page, "Fit the model")
    press(page, "Publish", confirm=True)
    page.get_by_text("Assessments use this model.").wait_for()

    values = random_cases(study, 200)
    truth = population.share(values)
    cases = {"cases": [case_of(study, one) for one in values]}
    records = admin.post(f"{base}/assessments/batch", cases)["assessments"]
    share, low, high = (
        np.array([r[key] for r in records]) for key in ("probability", "low", "high")
    )
    assert np.abs(share - truth).mean() < 0.065
    # One panel's cases err together, so its coverage scatters. A pooled logit covers about half.
    assert np.mean((low <= truth) & (truth <= high)) >= 0.8
    assert np.mean(high - low) < 0.3

    report = admin.send("GET", f"{base}/models/{admin.get(base)['model']}/report").text
    rows = [row for row in table_rows(report, "Weights of a typical expert")[1:] if row[3]]
    estimate, lowest, highest = np.array([figures(row[2]) + figures(row[4]) for row in rows]).T
    typical = population.weights.mean(axis=0)
    assert estimate @ typical / (typical @ typical) == pytest.approx(1, abs=0.25)
    assert np.count_nonzero((lowest <= typical) & (typical <= highest)) >= len(typical) - 1
    assert "Weights of the population" not in report
    statistics = {row[0]: row[1] for row in table_rows(report, "Fit statistics")}
    rho2 = 1 + np.mean(xlogy(truth, truth) + xlogy(1 - truth, 1 - truth)) / np.log(2)
    assert float(statistics["McFadden's ρ² on random scenarios"]) == pytest.approx(rho2, abs=0.06)
    assert float(statistics["Calibration slope"]) == pytest.approx(1, abs=0.25)
