"""The verdict on a model is the same at every door."""

import pytest

from panelwise.files.answers import answer_rows
from panelwise.files.writing import write_table
from tests.analysis.test_check import STUDY, panel
from tests.installation import bearer

PATH = f"/studies/{STUDY.id}"


def fitted(api, **answers):
    api.post("/studies", STUDY.document())
    table = write_table(*answer_rows(STUDY, panel(2, **answers)[0]), ".csv")
    api.post(f"{PATH}/answers", content=table)
    return api.job(f"{PATH}/models", {"estimator": "ml"})


def test_a_failed_check_is_told_before_and_after_publishing(api):
    model = fitted(api, veto=True, experts=30)
    check = model["check"]
    assert check["verdict"] == model["fit"]["held_out"]["check"]["verdict"] == "failed"
    assert "It is off where f0 is at most 0 and f1 is at least 2." in " ".join(check["reasons"])
    for address in ("results", "results/models"):
        page = api.client.get(f"{PATH}/{address}", headers=bearer(api.key)).text
        assert f'data-confirm="{check["headline"]}' in page
    assert api.post(f"{PATH}/publish", {"model": model["id"]})["check"] == check
    for address in (f"{PATH}/card", f"/api/v1{PATH}/models/{model['id']}/report?format=html"):
        assert check["headline"] in api.client.get(address, headers=bearer(api.key)).text

    file = api.send("GET", f"{PATH}/models/{model['id']}/file").content
    imported = api.post(f"{PATH}/models/import", content=file)["id"]
    again = api.post(f"{PATH}/publish", {"model": imported})["check"]
    assert (again["verdict"], "imported" in again["reasons"][0]) == ("unchecked", True)


@pytest.mark.parametrize(
    ("answers", "verdict", "reason"),
    [
        ({"experts": 1, "each": 200}, "unchecked", "it rests on 1 expert."),
        ({"shared": True}, "limited", "could not have shown a veto"),
    ],
)
def test_a_check_that_cannot_speak_says_why(api, answers, verdict, reason):
    check = fitted(api, **answers)["check"]
    assert (check["verdict"], reason in check["reasons"][0]) == (verdict, True)
