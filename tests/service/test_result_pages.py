import json

import numpy as np
import pytest
from fastapi.testclient import TestClient

from panelwise.app.application import create_app
from panelwise.core.settings import Settings
from tests.installation import SMALL, Api, bearer, new_key
from tests.web.reading import MARKUP, check_inert, page_text, tree, with_markup, word_text

TABS = ["results", *(f"results/{tab}" for tab in ("weights", "panel", "models", "report"))]


def page(api, address, status=200):
    reply = api.client.get(address, headers=bearer(api.key) if api.key else {})
    assert reply.status_code == status, reply.text[-2000:]
    return reply.text


def report_text(api, model):
    return page_text(api.send("GET", f"/studies/ward/models/{model['id']}/report").text)


def answer_as(api, name, count=99, **fields):
    expert = api.invite(name=name, **fields)
    own = api.using(expert["token"])
    for n in range(count):
        if not (scenario := own.get("/survey/next")["scenario"]):
            break
        yes = (scenario["factors"]["fever"] == "Yes") != ((n + expert["number"]) % 4 == 0)
        own.put(f"/survey/answers/{scenario['id']}", {"answer": "yes" if yes else "no"})
    return expert


def test_users_text_stays_text_on_every_page(api):
    document = with_markup(SMALL)
    design = api.open_study(document)
    api.add_answers(document)
    first = api.get("/studies/ward/experts")["items"][0]
    api.patch(f"/studies/ward/experts/{first['id']}", {"name": MARKUP})
    api.post("/studies/ward/publish", {"model": api.job("/studies/ward/models", {})["id"]})
    expert = api.using(api.invite(name=MARKUP)["token"])
    addresses = [*TABS, "card", "assess", f"designs/{design['id']}/preview"]
    pages = [page(api, f"/studies/ward/{address}") for address in addresses]
    pages.append(page(expert, "/survey/screen"))
    case = {"case": {"age": 50, "fever": MARKUP, "support": None}}
    pages.append(api.client.post("/studies/ward/assess", json=case, headers=bearer(api.key)).text)
    for markup in pages:
        check_inert(markup)
        assert not tree(markup).xpath("//b | //i | //u")
        assert MARKUP in tree(markup).text_content()


def test_clinicians_get_the_card_and_the_assessment_but_no_results(api, signed_in, database_url):
    model, clinician = api.fitted_study(), signed_in("clinician")
    for tab in TABS:
        page(clinician, f"/studies/ward/{tab}", 403)
    clinician.get(f"/studies/ward/models/{model['id']}/report", expect=403)
    card = page_text(page(clinician, "/studies/ward/card"))
    assert "8 simulated experts gave 128 answers" in card
    assert "Simulated expert 1" not in card
    assert "not guidance" in word_text(
        clinician.send("GET", "/studies/ward/card?format=docx").content
    )
    api.post("/studies", SMALL | {"id": "other"})
    api.using(new_key(database_url, "assess", "other")).get("/studies/ward/card", expect=403)
    for address in ("card", "assess", "results"):
        page(api.using(None), f"/studies/ward/{address}", 303)
    assert api.client.post("/studies/ward/assess", json={"case": {}}).status_code == 401


def test_pages_say_what_to_do_while_there_is_no_model(api):
    api.post("/studies", SMALL)
    reply = api.client.get("/studies/ward/results", headers=bearer(api.key), follow_redirects=True)
    assert "no answers to fit yet" in page_text(reply.text)
    for address in ("assess", "card"):
        assert "No model has been published" in page_text(page(api, f"/studies/ward/{address}"))
    api.get("/studies/ward/card", expect=409)


def test_an_imported_model_has_every_tab_but_claims_no_fit(api):
    api.published_nec()
    texts = [page_text(page(api, f"/studies/nec/{tab}")) for tab in TABS]
    assert "no fit statistics" in texts[0]
    assert "no panel here" in texts[2]
    assert "imported, not estimated" in texts[4]


def test_the_report_tells_the_fieldwork_and_names_no_person_or_small_group(api):
    api.open_study(scenarios=8, repeats=1, seed=3)
    for n in range(7):
        answer_as(
            api, f"expert-{n}", attributes={"Specialty": "Neonatology" if n < 5 else "Surgery"}
        )
    answer_as(api, "expert-partial", count=2)
    answer_as(api, "expert-pilot", pilot=True)
    api.invite(name="expert-silent")
    left = answer_as(api, "expert-left (Omega)")
    excluded = {"excluded": True, "exclusion_reason": "Withdrew, says omega"}
    api.patch(f"/studies/ward/experts/{left['id']}", excluded)
    model = api.job("/studies/ward/models", {})
    text = report_text(api, model)
    for fact in (
        "8 scenarios in random order, from a D-efficient design (seed 3)",
        "repeated 1 scenario",
        "Of 10 experts invited, 9 answered (response rate 90%) and 8 finished",
        "1 pilot expert were not analysed",
        "65 answers by 8 experts",
        "includes the answers of 1 expert who did not finish",
        "Withdrew, says [name] (1)",
        "Specialty Neonatology 5",
        "The scenarios of the design",
    ):
        assert fact in text
    assert [word for word in ("Surgery", "expert-", "simulated") if word in text] == []
    answer_as(api, "expert-late")
    later = " After the model was fitted, 1 more expert answered."
    assert later in (now := report_text(api, model))
    assert now.replace(later, "") == text
    assert "rests on 65 answers, and 74 count now" in page_text(page(api, "/studies/ward/results"))


def test_a_report_keeps_the_response_that_there_was_at_the_fit(api):
    api.open_study()
    for n in range(3):
        answer_as(api, f"expert-{n}")
    slow, silent = answer_as(api, "expert-slow", count=2), api.invite(name="expert-silent")
    model = api.job("/studies/ward/models", {"estimator": "firth"})
    for expert in (slow, silent):
        api.using(expert["token"]).answer_all()
    api.add_answers(experts=2)
    text = report_text(api, model)
    assert "Of 5 experts invited, 4 answered (response rate 80%) and 3 finished." in text
    assert "includes the answers of 1 expert who did not finish" in text
    assert "After the model was fitted, 3 more experts answered." in text
    assert "Exclusions None" in text
    assert "imported from a file" not in text


def test_a_model_is_out_of_date_exactly_when_its_own_request_would_get_other_answers(api):
    api.open_study()
    experts = [answer_as(api, f"expert-{n}", attributes={"centre": "ABC"[n % 3]}) for n in range(6)]

    def fitted(**more):
        return api.job("/studies/ward/models", {"estimator": "firth"} | more)["id"]

    def since(model):
        text = page_text(page(api, f"/studies/ward/results?model={model}"))
        return text.partition("Since then: ")[2].partition(". Fit again")[0]

    def change(n, **fields):
        api.patch(f"/studies/ward/experts/{experts[n]['id']}", fields)

    models = fitted(), fitted(exclude=[experts[0]["id"]]), fitted(group="centre")
    api.job("/studies/ward/suggestions", {})
    assert list(map(since, models)) == ["", "", ""]
    assert "answers are still the same" in page_text(page(api, "/studies/ward/results/models"))
    change(1, attributes={"centre": "A"})
    other = "other answers or another group for 1 expert"
    assert list(map(since, models)) == ["", "", other]

    # The number of answers stays what it was.
    change(0, excluded=True)
    answer_as(api, "expert-late")
    swapped = "new answers from 1 expert; 1 expert no longer counted"
    assert list(map(since, models[:2])) == [swapped, "new answers from 1 expert"]
    assert swapped in page_text(page(api, "/studies/ward/results/models"))

    model, me = fitted(), api.using(experts[2]["token"])
    first = me.get("/survey/answers")[0]
    me.put(
        f"/survey/answers/{first['id']}", {"answer": "no" if first["answer"] == "yes" else "yes"}
    )
    assert since(model) == other


def test_a_model_file_from_elsewhere_never_passes_for_a_fit_made_here(api):
    own = api.fitted_study()
    file = api.send("GET", f"/studies/ward/models/{own['id']}/file").content
    model = api.post("/studies/ward/models/import", content=file)

    def shown(model):
        api.post("/studies/ward/publish", {"model": model["id"]})
        addresses = ("results", "results/weights", "results/report", "card")
        pages = [page_text(page(api, f"/studies/ward/{address}")) for address in addresses]
        return [*pages, report_text(api, model)]

    assert not [text for text in shown(own) if "This model was imported" in text]
    texts = shown(model)
    assert all("This model was imported" in text for text in texts)
    assert not [text for text in texts if "We estimated" in text or "Made on" in text]
    assert "gave 128 answers elsewhere" in texts[3]
    for listed, imported in ((model, True), (own, False)):
        found = api.get(f"/studies/ward/models/{listed['id']}")
        assert (found["imported"], found["summary"]["imported"]) == (imported, imported)
    badges = tree(page(api, "/studies/ward/results/models")).xpath("//th//*[. = 'Imported']")
    assert len(badges) == 1


@pytest.mark.full_run
def test_an_adaptive_design_starts_from_another_study_and_the_report_says_so(api):
    api.post("/studies", SMALL | {"id": "first"})
    weights = b"term,estimate\nconstant,-3\nage,0.05\nfever=Yes,1\nsupport=Some,0\nsupport=Full,-1"
    source = api.post("/studies/first/models/import", content=weights)["id"]
    api.post("/studies/first/publish", {"model": source})
    api.post("/studies", SMALL | {"forbid": ["age <= 40 and fever == 'Yes'"]})
    form = tree(page(api, "/studies/ward/design/new"))
    nothing, offered = form.xpath("//select[@name='start_from']/option/@value")
    assert (nothing, json.loads(offered)) == ("", {"study": "first", "model": source})
    asked = {"scenarios": 8, "method": "adaptive", "start_from": json.loads(offered)}
    api.post("/studies/ward/open", {"design": api.job("/studies/ward/designs", asked)["id"]})
    assert "from a model of the study “first”" in page_text(page(api, "/studies/ward/design"))
    for name in ("expert-a", "expert-b", "expert-c"):
        answer_as(api, name)
    text = report_text(api, api.job("/studies/ward/models", {}))
    assert "It started from the model of an earlier study." in text
    assert "Excluded combinations: Age is at most 40 years and Fever is Yes." in text


def test_the_open_link_asks_its_usual_questions_in_the_language_of_the_study(api):
    api.open_study(SMALL | {"language": "nl"})
    api.patch("/studies/ward/settings", {"enrolment": True})
    token = api.get("/studies/ward")["enrolment_link"].partition("#")[2]
    labels = tree(page(api.using(token), "/join/screen")).xpath("//label/text()")
    assert labels == ["Uw naam", "Specialisme", "Centrum"]


def test_the_report_claims_no_design_that_the_answers_did_not_come_from(api):
    api.open_study()
    api.add_answers()
    text = report_text(api, api.job("/studies/ward/models", {}))
    assert "D-efficient" not in text
    assert "8 experts were imported" in text


def test_a_card_reports_real_cases_only_for_a_model_that_met_them(api):
    api.fitted_study()
    api.patch("/studies/ward/decisions/settings", {"enabled": True})
    for decision, saw in (("yes", False), ("no", False), ("no", True)):
        body = {"case": {"age": 80, "fever": "Yes", "support": "None"}, "decision": decision}
        api.post("/studies/ward/decisions", body | {"saw_assessment": saw})
    card = page_text(page(api, "/studies/ward/card"))
    assert "checked on 2 real decisions, made without the assessment" in card
    assert "the real one in 50%" in card
    api.post("/studies/ward/publish", {"model": api.job("/studies/ward/models", {})["id"]})
    assert "No check on real cases" in page_text(page(api, "/studies/ward/card"))


def buttons(markup, label):
    forms = tree(markup).xpath("//form[button[normalize-space() = $label]]", label=label)
    return [json.loads(form.get("data-body")) for form in forms]


def test_a_flagged_expert_can_be_left_out_of_the_same_fit(api):
    api.open_study(scenarios=16)
    api.add_answers()
    contrary = api.invite(name="expert-contrary")
    api.using(contrary["token"]).answer_all(lambda s: "yes" if s["factors"]["age"] < 60 else "no")
    api.job("/studies/ward/models", {"estimator": "firth", "codings": {"age": "levels"}})
    bodies = buttons(page(api, "/studies/ward/results/panel"), "Fit without this expert")
    body = next(body for body in bodies if body["exclude"] == [contrary["id"]])
    model = api.job("/studies/ward/models", body)
    assert (model["estimator"], model["fit"]["experts"]) == ("firth", 8)
    assert "age=60" in model["terms"]
    overview = str(page(api, f"/studies/ward/results?model={model['id']}"))
    assert "fitted without the answers of 1 expert" in overview


@pytest.mark.parametrize(
    ("path", "label", "term"),
    [("suggestions", "Fit with this", "age:fever=Yes"), ("comparisons", "Fit this", "constant")],
)
def test_what_a_search_finds_can_be_fitted_by_its_button(api, path, label, term):
    api.post("/studies", SMALL)
    truth = SMALL | {"interactions": [["age", "fever"]]}
    api.add_answers(truth, np.array([-4.2, 0.07, 8.4, -0.3, -0.6, -0.14]), experts=12, scenarios=30)
    api.job(f"/studies/ward/{path}", {})
    body = buttons(page(api, "/studies/ward/results/models"), label)[0]
    assert term in api.job("/studies/ward/models", body)["terms"]


def test_behind_a_proxy_every_address_starts_with_the_prefix(api, database_url):
    api.fitted_study()
    app = create_app(Settings(database_url=database_url, public_url="http://testserver/panel"))
    with TestClient(app) as client:
        behind = Api(client, api.key)
        pages = [f"/studies/ward/{address}" for address in (*TABS, "card", "assess")]
        for address in (*pages, "/survey", "/join"):
            links = tree(page(behind, f"/panel{address}")).xpath("//@href | //@src")
            assert [link for link in links if not link.startswith(("/panel/", "#"))] == []


def test_the_report_tells_an_adaptive_design_as_one(api):
    api.open_study(method="adaptive", scenarios=8, common=2)
    for n in range(3):
        answer_as(api, f"expert-{n}")
    text = report_text(api, api.job("/studies/ward/models", {}))
    assert "The design was adaptive" in text
    assert "all experts had 2 in common" in text
    assert "D-error" not in text
