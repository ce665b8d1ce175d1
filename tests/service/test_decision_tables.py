"""Real decisions that come as a table."""

from sqlalchemy import select

from panelwise.core.database.schema import metadata
from tests.installation import SMALL, bearer

PATH = "/studies/ward/decisions"
WEIGHTS = "term,estimate\nconstant,-3\nage,0.05\nfever=Yes,1\nsupport=Some,0\nsupport=Full,0\n"
HEADER = "Patient number,Remark,Age,fever,support,decision,saw_assessment,month\n"
MARCH = (
    "P-4711,zebra,71.5,Yes,,Admit,no,2025-03-17\n"
    "P-4712,,40,No,Full,Send home,yes,2025-03\n"
    "P-4713,,40,No,Full,Send home,no,2025-03\n"
)


def recording(api, document=SMALL, weights=WEIGHTS):
    api.post("/studies", document)
    model = api.post("/studies/ward/models/import", content=weights)
    api.post("/studies/ward/publish", {"model": model["id"]})
    api.post(f"{PATH}/import", content=HEADER + MARCH, expect=409)
    api.patch(f"{PATH}/settings", {"enabled": True})


def upload(api, rows, expect=None, header=HEADER, **params):
    return api.post(f"{PATH}/import", content=header + rows, params=params, expect=expect)


def test_a_table_is_recorded_as_single_decisions_are_and_nothing_else_of_it(api, database):
    recording(api)
    case = {"age": 71.5, "fever": "Yes", "support": None}
    single = api.post(PATH, {"case": case, "decision": "yes", "saw_assessment": False})
    reply = upload(api, MARCH, alike="others")
    assert reply["notes"] == ["These columns were not stored: Patient number and Remark."]
    first, *_, oldest = api.get(PATH)["items"]
    assert first == single
    assert oldest == single | {"id": oldest["id"], "month": "2025-03"}
    validation = api.get(f"{PATH}/validation")
    assert [month["n"] for month in validation["months"]] == [2, 1]
    with database.read() as session:
        stored = repr([session.execute(select(t)).all() for t in metadata().sorted_tables])
    assert not any(private in stored for private in ("P-471", "zebra", "03-17"))


def test_no_patient_is_doubled_or_dropped_without_being_asked(api):
    recording(api)
    upload(api, MARCH)
    longer = MARCH + "P-4714,,40,No,Full,Send home,no,2025-03\n"
    assert "3 of these 4 rows" in upload(api, longer, 409)["detail"]
    again = upload(api, longer, alike="same")
    assert (again["added"], again["already_present"]) == (1, 3)
    assert upload(api, MARCH.replace("2025-03", "2025-04"))["added"] == 3
    upload(api, "40,No,Full,no\n", 409, "age,fever,support,decision\n")
    for wrong, told in [
        (MARCH + MARCH.splitlines()[1], "repeats row 3"),
        (MARCH.replace("2025-03-17", "2099-01"), "no later than"),
        (MARCH.replace("Admit", "Perhaps"), "Perhaps"),
    ]:
        assert told in upload(api, wrong, 422, alike="others")["detail"]
    assert api.get(PATH)["total"] == 7


def test_a_date_that_ends_in_the_year_is_read_once_its_column_shows_where_the_month_is(api):
    recording(api)

    def dated(*dates, expect=None):
        rows = "".join(f"{40 + n},No,Full,no,{date}\n" for n, date in enumerate(dates))
        return upload(api, rows, expect, "age,fever,support,decision,month\n", alike="others")

    for unclear in (["2-4-2025"], ["17-3-2025", "3/18/2025"]):
        assert "the day or the month first" in dated(*unclear, expect=422)["detail"]
    assert "'2025-13' is not a month" in dated("2025-13", expect=422)["detail"]
    dated("17-01-2025", "3.2.2025 14:05", "03/2025")
    dated("4/2/2025", "5/18/2025", "2025/6/1")
    months = [record["month"] for record in api.get(PATH)["items"]]
    assert months[::-1] == [f"2025-0{month}" for month in range(1, 7)]


def test_dutch_column_names_are_read_and_a_missing_factor_is_named_by_its_label(api):
    recording(api)
    rows = "P-1,60,No,Full,nee,17-3-2025\n"
    problem = upload(api, rows, 422, "Nr,Age,fever,Thuiszorg,Beslissing,Datum\n")
    assert problem["detail"].startswith("Support at home: there is no column")
    assert "rename one of 'Nr', 'Thuiszorg'," in problem["detail"]
    upload(api, rows, header="Nr,Age,fever,Support at home,Beslissing,Datum\n")
    assert api.get(PATH)["items"][0]["month"] == "2025-03"


def test_an_unknown_factor_that_changes_nothing_is_not_worth_finding_out(api):
    recording(api)
    case = {"age": 60, "fever": "No", "support": None}
    reply = api.post("/studies/ward/assessments", {"case": case})
    assert reply["notes"][0].endswith("Knowing it all would leave it at 50%.")
    page = api.client.post(
        "/studies/ward/assess", json={"case": case}, headers=bearer(api.key)
    ).text
    assert ("If known: 50%" in page, "50% to" in page, "worth" in page) == (True, False, False)


def test_a_number_is_stored_as_it_was_decided(api):
    asked = {key: SMALL[key] for key in ("id", "title", "question", "factors")}
    asked["response"] = {"kind": "number", "low": 0, "high": 100, "unit": "%"}
    recording(api, asked, WEIGHTS + "steepness,2\n")
    upload(api, "60,No,Full,37.5\n", header="age,fever,support,decision\n")
    assert api.get(PATH)["items"][0]["decision"] == "37.5"
