"""Each further kind of answer, through every step of the service."""

import io
import zipfile

import pytest

from tests.installation import CASE, bearer
from tests.kinds import DOCUMENTS, WEIGHTS, weights_table
from tests.service import records
from tests.web.reading import page_text

STUDY = "/studies/ward"
MILD = {"age": 40, "fever": "No", "support": "Full"}
# What is sent in the survey, a protocol's answer, two real decisions, and a rule's threshold.
SAID = {
    "choice": ("Ward", "Home", ("Ward", "Home"), "Intensive care"),
    "scale": ("8", "1", ("8", "2"), None),
    "certainty": ("probably yes", "Send home", ("yes", "no"), None),
    "number": ("37.5", "0", ("80", "12.5"), "50"),
}
LOGITS = {
    "choice": "a multinomial logit",
    "scale": "an ordered logit",
    "certainty": "an ordered logit",
    "number": "a cumulative logit",
}


def leading(record):
    return record.get("median", record.get("probability"))


@pytest.mark.parametrize("kind", SAID)
def test_a_kind_goes_from_the_survey_to_real_decisions(api, signed_in, kind):
    sent, _, decisions, threshold = SAID[kind]
    browser = signed_in().client

    def page(path):
        reply = browser.get(f"{STUDY}/{path}")
        assert reply.status_code == 200, page_text(reply.text)
        return page_text(reply.text)

    api.open_study(DOCUMENTS[kind], scenarios=6)
    assert "Expected precision" in page("design")
    expert = api.using(api.invite(pilot=True)["token"])
    showing = expert.get("/survey/next")["scenario"]["id"]
    expert.put(f"/survey/answers/{showing}", {"answer": "101"}, expect=422)
    expert.put(f"/survey/answers/{showing}", {"answer": sent, "comment": "Hard"})
    assert api.get(f"{STUDY}/comments")["items"][0]["answer"] == sent
    assert "Hard" in page("field/comments")

    api.add_answers(DOCUMENTS[kind], WEIGHTS[kind], experts=10, scenarios=16)
    download = api.send("GET", f"{STUDY}/answers?format=csv").content
    assert api.post(f"{STUDY}/answers", content=download)["already_present"] == 160
    for n, own in enumerate(api.get(f"{STUDY}/experts")["items"]):
        api.patch(f"{STUDY}/experts/{own['id']}", {"attributes": {"centre": "NS"[n % 2]}})
    model = api.job(f"{STUDY}/models", {"estimator": "ml"})["id"]
    api.post(f"{STUDY}/publish", {"model": model})
    for path in ("results", "results/weights", "results/models", "card"):
        assert "out of date" not in page(path)
    assert "Each expert" in page("results/panel")
    assert "Cases on which the groups part" in page("groups?group=centre")
    assert f"We estimated {LOGITS[kind]}" in api.send("GET", f"{STUDY}/models/{model}/report").text

    severe, mild = api.post(f"{STUDY}/assessments/batch", {"cases": [CASE, MILD]})["assessments"]
    assert severe["low"] < leading(severe) < severe["high"]
    assert leading(mild.get("answers", [mild])[-1]) < leading(severe.get("answers", [severe])[-1])
    assert severe["statement"] in browser.post(f"{STUDY}/assess", json={"case": CASE}).text

    rule = api.job(f"{STUDY}/rules", {"answer": threshold})["id"]
    assert "Fast-and-frugal tree" in page(f"rules/{rule}")
    assert "truly positive" in page("frequencies")
    by_hand = api.post(f"{STUDY}/trees", {"answer": threshold})["id"]
    assert "Kept trees" in page(f"tree?start={by_hand}")

    api.patch(f"{STUDY}/decisions/settings", {"enabled": True})
    for case, decision in zip((CASE, MILD), decisions, strict=True):
        body = {"case": case, "decision": decision, "saw_assessment": False}
        assert api.post(f"{STUDY}/decisions", body)["decision"] == decision
    assert "2 of 2 recorded decisions count" in page("decisions")
    api.run_jobs()
    assert "Publish the candidate" in page("decisions")

    with zipfile.ZipFile(io.BytesIO(api.send("GET", f"{STUDY}/export").content)) as shared:
        answers = [line.split(",")[5] for line in shared.read("answers.csv").decode().splitlines()]
    assert sorted(answers) == sorted(line.split(",")[5] for line in download.decode().splitlines())
    archive = api.send("GET", f"{STUDY}/archive").content
    api.delete(f"{STUDY}?confirm=ward")
    api.post("/archives", content=archive)
    assert api.post(f"{STUDY}/assessments", {"case": CASE})["statement"] == severe["statement"]


def published(api, kind, **changes):
    api.post("/studies", DOCUMENTS[kind] | changes)
    model = api.post(f"{STUDY}/models/import", content=weights_table(kind))
    api.post(f"{STUDY}/publish", {"model": model["id"]})
    return lambda case: api.post(f"{STUDY}/assessments", {"case": case})


@pytest.mark.parametrize("kind", SAID)
def test_a_protocol_gives_an_answer_of_the_kind(api, kind):
    knockout = {"when": "age < 60 and support == Full", "answer": SAID[kind][1]}
    assess = published(api, kind, knockouts=[knockout])
    assert assess(MILD)["protocol"]["answer"] == SAID[kind][1] + "%" * (kind == "number")
    assert assess(MILD | {"support": None})["protocol"]["settled"] is False


def test_a_choice_says_what_speaks_for_each_answer(api):
    found = published(api, "choice")(CASE)
    # The utilities are 0, 1.6 and 1.9.
    assert [one["probability"] for one in found["answers"]] == pytest.approx(
        [0.0791, 0.3919, 0.5290], abs=1e-4
    )
    assert (found["answer"], found["factors"]) == ("Intensive care", found["answers"][2]["factors"])
    assert [one["factors"][1]["colour"] for one in found["answers"]] == ["red", "red", "green"]
    assert "“Home” 8%, “Ward” 39%" in found["statement"]


def test_one_to_nine_gets_a_verdict_once_every_factor_is_known(api):
    assess = published(api, "scale")
    found = assess(CASE | {"age": 80})
    shares = [one["probability"] for one in found["answers"]]
    assert (found["at_least"], found["probability"]) == ("7", pytest.approx(sum(shares[6:])))
    # 5.2 lies between the cuts of 8 and 9.
    assert (found["appropriateness"]["verdict"], found["appropriateness"]["median"]) == (
        "appropriate",
        8,
    )
    assert assess(MILD)["appropriateness"]["verdict"] == "inappropriate"
    assert assess(CASE | {"fever": None})["appropriateness"] is None


def test_a_number_has_a_median_that_its_contributions_add_up_to(api):
    found = published(api, "number")({"age": 60, "fever": "No", "support": "None"})
    assert "probability" not in found
    assert found["median"] == pytest.approx(50)
    assert found["range"]["low"] == pytest.approx(100 - found["range"]["high"])
    parts = sum(one["contribution"] for one in found["factors"])
    assert found["baseline"] + parts == pytest.approx(50)
    assert "a median of 50%. The middle 80% of experts would give 17% to 83%" in found["statement"]


@pytest.mark.parametrize(
    ("response", "weights", "summary", "detail"),
    [
        (
            {"kind": "choice", "answers": ["A", "B", "C"]},
            lambda row: [row.replace(",", "@B,"), f"{row.partition(',')[0]}@C,0"],
            "of experts would choose",
            "**Most in favour of “B”**",
        ),
        (
            {"kind": "number", "low": 0, "high": 50, "unit": "days"},
            lambda row: [row, "steepness,2"] if row.startswith("constant") else [row],
            "would give a median of",
            "The middle 80% of experts",
        ),
    ],
)
def test_the_patient_records_card_speaks_of_the_kind(
    api, client, response, weights, summary, detail
):
    header, *rows = records.WEIGHTS.splitlines()
    table = "\n".join([header, *(own for row in rows for own in weights(row))])
    api.post("/studies", records.STUDY | {"response": response})
    model = api.post("/studies/nec/models/import", content=table)
    api.post("/studies/nec/publish", {"model": model["id"]})
    reply = client.post("/cds-services/nec", json=records.call(), headers=bearer(api.key))
    (card,) = reply.json()["cards"]
    assert summary in card["summary"]
    assert detail in card["detail"]
