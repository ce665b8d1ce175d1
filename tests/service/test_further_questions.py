import re

import pytest

from panelwise.app.work import KINDS
from panelwise.core.database.types import now
from panelwise.core.jobs.runner import run_job
from panelwise.features.cds.schemas import HookRequest
from panelwise.features.cds.service import cards_for
from tests.installation import CASE
from tests.questions import ASKS_MORE, CALLS, answers_table
from tests.service import records
from tests.service.archives import members

S = "/studies/ward"


def test_answers_to_further_questions_are_stored_and_travel_in_their_own_columns(api):
    api.open_study(ASKS_MORE, scenarios=5)
    expert = api.using(api.invite()["token"])
    assert [own["id"] for own in expert.get("/survey")["study"]["also"]] == ["call", "chance"]
    first = f"/survey/answers/{expert.get('/survey/next')['scenario']['id']}"
    expert.put(first, {"question": "chance", "answer": 37.5}, expect=409)
    expert.answer_all()
    expert.put(first, {"question": "chance", "answer": 137}, expect=422)
    expert.put(first, {"question": "chance", "answer": 37.5})
    assert expert.get("/survey/answers")[0]["also"] == {"chance": "37.5"}
    earlier = api.send("GET", f"{S}/answers?format=csv").content
    expert.put(first, {"question": "call", "answer": "no"})
    later = api.send("GET", f"{S}/answers?format=csv").content

    api.post("/studies", ASKS_MORE | {"id": "copy"})
    api.post("/studies/copy/answers", content=earlier)
    assert "1 answer(s) to further" in api.post("/studies/copy/answers", content=later)["notes"][0]
    rows = api.get("/studies/copy/answers")["items"]
    assert [(row["call"], row["chance"]) for row in rows] == [("no", 37.5), *[(None, None)] * 4]
    other = api.post("/studies/copy/answers", content=later.replace(b",37.5,", b",3,"), expect=422)
    assert other["errors"][0]["field"] == "row 2, chance"
    assert b",no,37.5" in members(api.send("GET", f"{S}/export").content)["answers.csv"]


def test_each_question_has_its_model_and_they_are_published_together(api, signed_in):
    api.post("/studies", ASKS_MORE)
    api.post(f"{S}/answers", content=answers_table())
    main = api.job(f"{S}/models", {"estimator": "ml"})
    ((question, call),) = main["summary"]["also"].items()
    assert (question, main["fit"]["n"], api.get(f"{S}/models/{call}")["fit"]["n"]) == (
        "call",
        96,
        76,
    )
    assert [own["id"] for own in api.get(f"{S}/models")["items"]] == [main["id"]]
    api.post(f"{S}/publish", {"model": call}, expect=409)
    api.post(f"{S}/publish", {"model": main["id"]})

    def assessed(**more):
        api.client.app.state.database.recent.clear()
        return api.post(f"{S}/assessments", {"case": CASE | {"age": None}} | more)

    whole, alone = assessed(), assessed(question="call")
    (further,) = whole["also"]
    assert (alone.pop("model"), {"question": "call", **alone}) == (call, further)
    assert further["probability"] == pytest.approx(1 - whole["probability"], abs=0.1)
    api.post(f"{S}/assessments", {"case": CASE, "question": "chance"}, expect=422)
    pages = signed_in().client
    assert CALLS["question"] in pages.post(f"{S}/assess", json={"case": CASE}).text
    for tab in ("", "/panel", "/models", "/report"):
        page = pages.get(f"{S}/results{tab}?question=call").text
        assert f'?model={call}" aria-current' in page
        assert "count now. Since" not in page
    assert "no answers to fit yet" in pages.get(f"{S}/results/models?question=chance").text
    for path in (f"/models/{call}/report", "/card?question=call"):
        assert CALLS["question"] in api.send("GET", S + path).text
    assert "card?format=docx&amp;question=call" in pages.get(f"{S}/card?question=call").text

    archive, file = (
        api.send("GET", S + path).content for path in ("/archive", f"/models/{main['id']}/file")
    )
    api.delete(f"{S}/publish?question=call")
    assert "also" not in assessed()
    imported = api.post(f"{S}/models/import", content=file)
    api.post(f"{S}/publish", {"model": imported["id"]})
    assert assessed()["also"][0]["probability"] == further["probability"]
    api.delete(f"{S}?confirm=ward")
    api.post("/archives", content=archive)
    assert assessed() == whole


def test_groups_are_compared_on_a_further_question_in_its_own_words(api, signed_in):
    api.post("/studies", ASKS_MORE)
    header, *rows = answers_table(experts=10, scenarios=8).splitlines()
    placed = [row + b",Ward %c" % b"AB"[n // 40] for n, row in enumerate(rows)]
    api.post(f"{S}/answers", content=b"\n".join([header + b",centre", *placed]))
    page = signed_in().client.get(f"{S}/groups?question=call").text
    assert ("“Call” over all cases" in page, "Admit”" in page) == (True, False)


def test_a_dutch_studys_model_card_is_dutch(api, signed_in):
    api.post("/studies", ASKS_MORE | {"language": "nl"})
    api.post(f"{S}/answers", content=answers_table())
    main = api.job(f"{S}/models", {"estimator": "ml", "question": "answer"})
    api.post(f"{S}/publish", {"model": main["id"]})
    page = signed_in("clinician").client.get(f"{S}/card").text
    text = re.sub(r"<[^>]*>", " ", page.partition("<main")[2].partition("</main>")[0])
    assert "Het model berust op 96 antwoorden van 6 gesimuleerde experts." in text
    assert not re.findall(r"(?i)\b(?:the|it|and|to|answers?|\d+\.\d+)\b", text)


def test_the_models_of_one_fit_are_done_together(api, database):
    api.post("/studies", ASKS_MORE)
    api.post(f"{S}/answers", content=answers_table())
    main = api.post(f"{S}/models", {"estimator": "ml"})["id"]
    run_job(database, KINDS, main)
    assert api.get(f"{S}/models/{main}")["status"] == "running"
    api.post(f"{S}/publish", {"model": main}, expect=409)


def test_a_knockout_answers_only_the_main_question_and_the_card_shows_the_others(api, database):
    settled = [{"when": "weight < 600 and sex == Girl", "answer": "no"}]
    records.publish(api, records.STUDY | {"also": [CALLS], "knockouts": settled})
    call = api.post("/studies/nec/models/import?question=call", content=records.WEIGHTS)
    api.post("/studies/nec/publish", {"model": call["id"]})
    case = {"weight": 550, "age": None, "sex": "Girl", "scan": None}
    assert "also" not in api.post("/studies/nec/assessments", {"case": case})
    alone = api.post("/studies/nec/assessments", {"case": case, "question": "call"})
    assert (alone["protocol"]["answer"], alone["probability"]) == (None, None)
    assert "this was not asked" in alone["statement"]
    assert "the protocol settles the case." in alone["statement"]
    assert "“no”" not in alone["statement"]
    request = HookRequest.model_validate(records.call())
    (card,) = cards_for(database, "nec", request, "", now())
    assert re.search(
        r"\*\*Would you call the family\?\*\* \d+% of experts would choose “Call”", card.detail
    )
