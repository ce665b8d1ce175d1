"""Rounds: corrections, amendments, what the next design learns, and feedback."""

import io
import zipfile
from collections import Counter
from operator import itemgetter

import numpy as np
import pytest

from panelwise.features.designs.service import load_design
from panelwise.files.answers import read_answer_table, read_answers
from panelwise.files.tables import read_table
from panelwise_analysis.models.model import parse_model
from panelwise_design import parse_study
from tests.installation import CASE, SMALL, bearer, simulated_table
from tests.web.reading import page_text

STUDY = "/studies/ward"
AGE, FEVER, SUPPORT = SMALL["factors"]
PAIN = {"id": "pain", "levels": ["Mild", "Severe"]}
ML = {"estimator": "ml"}


def amended(*factors, **changes):
    return SMALL | {"factors": list(factors)} | changes


def with_support(*levels, **keys):
    return amended(AGE, FEVER, SUPPORT | {"levels": list(levels)} | keys)


def open_next(api, **design):
    made = api.job(f"{STUDY}/designs", {"scenarios": 8, "blocks": 1} | design)
    api.post(f"{STUDY}/open", {"design": made["id"]})
    return made


def rows_of(api, study=STUDY):
    return api.get(f"{study}/answers", params={"limit": 1000})["items"]


def page(api, address):
    reply = api.client.get(f"{STUDY}/{address}", headers=bearer(api.key))
    assert reply.status_code == 200, reply.text
    return page_text(reply.text)


def publish_fit(api, **options):
    model = api.job(f"{STUDY}/models", ML | options)
    api.post(f"{STUDY}/publish", {"model": model["id"]})
    return model


def share(api, **case):
    return api.post(f"{STUDY}/assessments", {"case": CASE | case})["probability"]


@pytest.fixture
def answered(api):
    """The rows of a first round that was imported."""
    api.post("/studies", SMALL)
    api.add_answers()
    return rows_of(api)


def test_a_corrected_level_keeps_its_answers_its_rules_and_its_weight(api):
    api.post("/studies", SMALL | {"forbid": ["support == Full and age == 40 and fever == No"]})
    api.add_answers(SMALL | {"forbid": ["support == Full and age == 40 and fever == No"]})
    model, before = publish_fit(api), rows_of(api)
    rule = api.job(f"{STUDY}/rules", {"method": "tree"})["id"]
    was = share(api, support="Full")
    for name in ("Ful", "All day"):
        forbid = [f"support == '{name}' and age == 40 and fever == 'No'"]
        api.put(STUDY, with_support("None", "Some", name) | {"forbid": forbid})
    assert rows_of(api) == [
        row | {"support": row["support"].replace("Full", "All day")} for row in before
    ]
    assert share(api, support="All day") == share(api, support="Full") == was
    saved = parse_model(api.get(f"{STUDY}/models/{model['id']}/file"))
    assert saved.weights[-1].term == "support=All day"
    saved_rule = api.get(f"{STUDY}/rules/{rule}/file")
    assert "Full" not in str(saved_rule["body"])
    assert ["None", "Some", "All day"] in [cue["levels"] for cue in saved_rule["cues"]]
    assert "count now" not in page(api, "results")


@pytest.mark.parametrize(
    "changed",
    [
        with_support("None", "Full", "Some"),
        with_support("Some", "Full", "Nurse"),
        with_support("None", "Little", "Some", "Full"),
        amended(AGE, FEVER | {"levels": ["yes", "no"]}, SUPPORT),
        SMALL | {"response": {"kind": "yes_no", "certainty": True}},
    ],
)
def test_what_moves_or_adds_a_level_is_no_correction(api, answered, changed):
    assert "End the round" in api.put(STUDY, changed, expect=409)["detail"]


def test_the_preview_tells_which_answers_will_count_and_stores_nothing(api, answered):
    def lost(holds):
        return sum(map(holds, answered))

    full, everything = lost(lambda row: row["support"] == "Full"), len(answered)
    old = lost(lambda row: row["age"] == 80 and row["fever"] == "Yes")
    rule, renamed = "age == 80 and fever == Yes", [["Full", "Nurse"]]
    assert 0 < full < everything
    assert old
    for study, gone, change, reason in [
        (with_support("None", "Little", "Some", "Full"), 0, "“Little” was added", ""),
        (with_support("Full", "Some", "None"), 0, "levels were put in another order", ""),
        (with_support("None", "Some", "Nurse"), full, "“Full” was removed", "a level"),
        (with_support("None", "Some", "Nurse", formerly=renamed), 0, "reworded as “Nurse”", ""),
        (amended(AGE | {"levels": [40, 80]}, FEVER, SUPPORT), 0, "years” was removed", ""),
        (amended(AGE | {"unit": "months"}, FEVER, SUPPORT), everything, "months) was", "a factor"),
        (amended(AGE, FEVER), 0, "Support at home (None, Some, Full) was removed", ""),
        (amended(AGE, FEVER, SUPPORT, PAIN), everything, "was added", "lacks a factor"),
        (SMALL | {"forbid": [rule]}, old, "The rule against", "forbids"),
        (SMALL | {"knockouts": [{"when": rule, "answer": "Admit"}]}, old, "knockout", "settles"),
        (SMALL | {"question": "Admit?", "positive": "Keep"}, 0, "were reworded", ""),
        (SMALL | {"positive": "Send home", "negative": "Admit"}, everything, "other", "other"),
    ]:
        found = api.post(f"{STUDY}/rounds/preview", {"study": study})
        (earlier,) = found["earlier"]
        assert earlier["counting"] == everything - gone, change
        assert change in " ".join(found["changes"])
        assert [reason in one["reason"] for one in earlier["lost"]] == [True] * bool(gone)
    offered = api.post(
        f"{STUDY}/rounds/preview", {"study": with_support("None", "A", "Some", "Ful")}
    )
    assert [(c["former"], c["name"]) for c in offered["corrections"]] == [
        ("Full", "Ful"),
        ("Full", "A"),
    ]
    assert (api.get(STUDY)["round"], rows_of(api)) == (1, answered)


def test_a_refused_amendment_ends_nothing_and_a_second_click_no_more(api):
    api.post("/studies", SMALL)
    api.post(f"{STUDY}/rounds", expect=409)
    open_next(api)
    refusal = api.post(f"{STUDY}/rounds", {"study": with_support("None")}, expect=422)
    assert refusal["errors"][0]["field"] == "study.factors[2].levels"
    api.post(f"{STUDY}/rounds", {"study": SMALL | {"id": "other"}}, expect=422)
    assert "at least 5" in api.post(f"{STUDY}/rounds", {"feedback": True}, expect=422)["detail"]
    assert api.get(STUDY)["state"] == "open"
    assert [api.post(f"{STUDY}/rounds")["round"] for _ in range(2)] == [2, 2]
    api.delete(STUDY, expect=409)


def test_a_level_that_comes_back_brings_its_answers_back(api, answered):
    api.post(f"{STUDY}/rounds", {"study": with_support("None", "Some")})
    api.post(f"{STUDY}/rounds", {"study": SMALL})
    assert api.job(f"{STUDY}/models", ML)["fit"]["n"] == len(answered)


def test_a_published_model_keeps_its_own_version_and_a_round_can_be_fitted_as_asked(api, answered):
    model, was = publish_fit(api), share(api, support="Full")
    api.put(STUDY, SMALL | {"positive": "Keep in"})
    api.post(
        f"{STUDY}/rounds", {"study": amended(PAIN, AGE, SUPPORT | {"levels": ["A", "B", "C"]})}
    )
    assessed = api.post(f"{STUDY}/assessments", {"case": CASE | {"support": "Full"}})
    assert assessed["probability"] == was
    assert "Keep in" in assessed["statement"]
    assert "has been amended since" in page(api, "results")
    for address in ("results/panel", "results/models", "results/report", "card", "rules", "assess"):
        page(api, address)
    assert "outdated" in api.post(f"{STUDY}/models", ML, expect=409)["detail"]
    assert api.job(f"{STUDY}/models", ML | {"rounds": [1]})["weights"] == model["weights"]
    api.post(f"{STUDY}/models", {"rounds": [3]}, expect=422)


@pytest.mark.parametrize("method", ["efficient", "adaptive"])
def test_the_next_design_starts_from_a_pilot_that_lacked_a_factor(api, database, answered, method):
    for expert in api.get(f"{STUDY}/experts")["items"]:
        api.patch(f"{STUDY}/experts/{expert['id']}", {"pilot": True})
    api.post(f"{STUDY}/models", ML, expect=409)
    fitted = api.job(f"{STUDY}/models", ML | {"pilot": True})
    assert "includes the answers of 8 pilot experts" in page(api, "results/report")
    api.post(f"{STUDY}/rounds", {"study": amended(AGE, FEVER, SUPPORT, PAIN)})
    made = open_next(api, method=method)
    with database.read() as session:
        design = load_design(session, "ward", made["id"])
    _, age, fever, *_ = design.prior.estimate
    assert 0.4 < age / fitted["weights"][1]["estimate"] < 1.4
    assert 0.4 < fever / fitted["weights"][2]["estimate"] < 1.4
    if method == "adaptive":
        assert design.adaptive.borrowed
        assert design.prior.se[-1] > 2 * design.prior.se[2], "nothing was learnt about pain"
    assert f"what {len(answered)} answers of earlier rounds taught" in page(api, "design")


def test_experts_keep_their_links_and_start_each_round_afresh(api):
    api.open_study(SMALL | {"consent": "I agree."}, blocks=2)
    first, second = (api.using(api.invite(name=name)["token"]) for name in "ab")
    for expert in (first, second):
        expert.put("/survey/consent", {"version": first.get("/survey")["study"]["consent_version"]})
    shown, left = first.answer_all(), second.get("/survey/next")["scenario"]
    study = with_support("Little", "Full", "None", "Some") | {"consent": "I agree."}
    api.post(f"{STUDY}/rounds", {"study": study})
    first.get("/survey/next", expect=409)
    open_next(api, method="adaptive", scenarios=5)
    second.put(f"/survey/answers/{left['id']}", {"answer": "yes"}, expect=404)
    assert api.get(f"{STUDY}/experts", params={"status": "awaited"})["total"] == 2
    shown += first.answer_all()
    assert [e["finished"] for e in api.get(f"{STUDY}/experts")["items"]] == [True, False]
    stored = [{id: row[id] for id in CASE} for row in rows_of(api)]
    assert (len(shown), stored) == (13, [scenario["factors"] for scenario in shown])
    flow = [(r["invited"], r["finished"], r["answers"]) for r in api.get(f"{STUDY}/rounds")]
    assert flow == [(2, 1, 8), (2, 1, 5)]


def test_feedback_shows_only_what_hides_every_answer_and_replaces_the_earlier(api):
    design = api.open_study()
    cases = [{id: row[id] for id in CASE} for row in design["scenarios"]]
    yeses = [0, 1, 2, 3, 4, 5, 6, 3]
    """Of six experts, by scenario. With 1 or 5, the odd one out would know all the others."""
    panel = [api.using(api.invite(name=f"expert-{e}")["token"]) for e in range(6)]
    for e, expert in enumerate(panel):
        expert.answer_all(lambda s, e=e: "yes" if e < yeses[cases.index(s["factors"])] else "no")
    api.post(f"{STUDY}/rounds", {"feedback": True})
    api.post(f"{STUDY}/open", {"design": design["id"]}, expect=409)
    newcomer = api.using(api.invite(name="late")["token"])
    made = open_next(api)
    assert len(api.get(f"{STUDY}/designs/{made['id']}/preview")["scenarios"]) == 4
    assert newcomer.get("/survey/next") == {"scenario": None, "answered": 0, "total": 0}
    assert api.get(f"{STUDY}/experts", params={"status": "awaited"})["total"] == 6
    for e, expert in enumerate(panel[:5]):
        seen = {cases.index(s["factors"]): s["feedback"] for s in expert.answer_all()}
        assert sorted(seen) == [2, 3, 4, 7]
        for s, told in seen.items():
            assert (told["own"], told["experts"]) == ("yes" if e < yeses[s] else "no", 6)
            assert told["panel"][0] == {"answer": "yes", "label": "Admit", "share": yeses[s] / 6}
    assert api.get(f"{STUDY}/progress")["finished"] == 5

    # Five now say yes to all four. The sixth did not answer again, and keeps their no.
    pairs = sum(y * (y - 1) + (6 - y) * (5 - y) for y in (2, 3, 4, 3)) / (4 * 30)
    assert api.get(f"{STUDY}/rounds")[1]["movement"] == pytest.approx(
        {"answers": 20, "changed": 8, "towards_panel": 1, "scenarios": 4}
        | {"split_before": 4, "split_after": 0}
        | {"agreement_before": pairs, "agreement_after": 20 / 30}
    )
    earlier = api.post(f"{STUDY}/rounds/preview", {})["earlier"]
    assert [(own["answers"], own["counting"]) for own in earlier] == [(48, 28), (20, 20)]
    model = publish_fit(api)
    assert sum(s["n"] * s["observed"][1] for s in model["scenarios"]) == pytest.approx(24 + 8)
    assert model["fit"]["n"] == 48
    assert "feedback" in [note["code"] for note in model["notes"]]
    assert "feedback" not in str(api.job(f"{STUDY}/models", ML | {"rounds": [1]})["notes"])
    report = page_text(api.send("GET", f"{STUDY}/models/{model['id']}/report?format=html").text)
    for words in ("ran in 2 rounds", "not independent", "From invited to analysed", "43% → 67%"):
        assert words in report
    assert "43% → 67%" in page(api, "results/panel")
    assert "43% → 67%" in page(api, "rounds")

    shared = zipfile.ZipFile(io.BytesIO(api.send("GET", f"{STUDY}/export").content))
    exported = read_answers(parse_study(SMALL), read_table(shared.read("answers.csv")))
    assert (len(exported), exported.feedback) == (48, True)
    assert len(read_table(shared.read("answers.csv"))) == 48 + 20
    numbered = {(row["scenario"], *itemgetter(*CASE)(row)) for row in rows_of(api)}
    assert numbered == {(n, *case.values()) for n, case in enumerate(cases, 1)}
    assert len(read_table(shared.read("design.csv"))) == len(cases)

    archive, before = api.send("GET", f"{STUDY}/archive").content, api.get(f"{STUDY}/rounds")
    api.delete(STUDY, params={"confirm": "ward"})
    api.post("/archives", content=archive)
    assert api.get(f"{STUDY}/rounds") == before
    sixth = api.using(api.get(f"{STUDY}/experts")["items"][5]["token"])
    assert Counter(s["feedback"]["own"] for s in sixth.answer_all()) == {"no": 4}


def read_back(api):
    """What the command line would fit of the download."""
    study = parse_study(api.get(STUDY)["study"])
    table = api.send("GET", f"{STUDY}/answers?format=csv").content
    return table, read_answers(study, read_table(table))


def test_the_download_has_every_answer_as_shown_and_reads_back_as_those_that_count(api, answered):
    first = api.send("GET", f"{STUDY}/answers?format=csv").content
    study = amended(AGE, SUPPORT | {"levels": ["Little", "Some", "None"]})
    api.post(f"{STUDY}/rounds", {"study": study})
    later = simulated_table(study, np.array([-3, 0.05, -0.6, 0.3]), experts=3, scenarios=5)
    api.post(f"{STUDY}/answers?prefix=B", content=later)
    rows, shown = rows_of(api), ("expert", *CASE, "answer")
    earlier = [row for row in rows if row["round"] == 1]
    assert Counter(map(itemgetter(*shown), earlier)) == Counter(map(itemgetter(*shown), answered))
    assert all((row["outdated"] == "yes") == (row["support"] == "Full") for row in rows)
    table, answers = read_back(api)
    counting = sum(row["support"] != "Full" for row in answered) + 15
    assert len(answers) == api.job(f"{STUDY}/models", ML)["fit"]["n"] == counting
    assert api.post(f"{STUDY}/answers", content=table)["added"] == 0

    api.post(f"{STUDY}/rounds", {"study": SMALL})
    unnumbered = first.replace(b",round", b",other")
    assert "of round 1" in api.post(f"{STUDY}/answers", content=unnumbered, expect=422)["detail"]


def test_a_table_with_rounds_is_imported_and_fitted_as_the_command_line_does(api):
    rows = [f"{e},{age},No,None,no,1" for e in "abcde" for age in (40, 60, 80)]
    rows += [f"{e},60,No,None,yes,2" for e in "abc"]
    table = "\n".join(["expert,age,fever,support,answer,round", *rows]).encode()
    api.post("/studies", SMALL)
    assert api.post(f"{STUDY}/answers", content=table)["added"] == 18
    found = [(r["feedback"], r["answers"]) for r in api.get(f"{STUDY}/rounds")]
    assert found == [(False, 15), (True, 3)]
    study = parse_study(SMALL)
    for answers in (read_answers(study, read_table(table)), read_back(api)[1]):
        assert (len(answers), answers.choice.sum(), answers.feedback) == (15, 3, True)
    first = read_answer_table(study, read_table(table), rounds=[1]).counted()[0]
    assert (len(first), first.choice.sum(), first.feedback) == (15, 0, False)
    refusal = api.post(f"{STUDY}/answers", content=table + b"nd", expect=422)
    assert "'2nd' is not a round" in refusal["detail"]
