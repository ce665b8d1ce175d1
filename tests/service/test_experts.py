import pytest

from panelwise.core.jobs.answers import kept_answers
from panelwise_design import parse_study
from tests.installation import SMALL

HEADER = "expert,age,fever,support,answer\n"


@pytest.fixture
def study(api):
    api.post("/studies", SMALL)


def stored(api):
    return api.get("/studies/ward/answers")["total"]


def test_a_table_of_experts_is_added_once_and_comes_back_with_links(api, study):
    table = b"Name;Centre\nexpert-a;North\n=expert-b;South\n"
    assert api.post("/studies/ward/experts/import", content=table)["added"] == 2
    assert api.post("/studies/ward/experts/import", content=table)["added"] == 0
    links = api.send("GET", "/studies/ward/experts", params={"format": "csv"})
    assert links.text.count("/survey#pwe_") == 2
    assert ",=expert-b" not in links.text


def test_an_overlapping_import_adds_only_what_is_new(api, study):
    rows = HEADER + "a,40,No,None,yes\na,40,No,None,no\nb,55,Yes,Full,no\n"
    assert api.post("/studies/ward/answers", content=rows)["added"] == 3
    again = api.post("/studies/ward/answers", content=rows + "A,80,No,Some,yes\n")
    assert again == {"added": 1, "already_present": 3}
    assert api.get("/studies/ward/experts")["total"] == 2


def test_an_import_with_a_bad_row_adds_nothing(api, study):
    rows = HEADER + "a,40,No,None,yes\na,40,Perhaps,None,no\n"
    assert "row 3" in api.post("/studies/ward/answers", content=rows, expect=422)["detail"]
    assert stored(api) == api.get("/studies/ward/experts")["total"] == 0


def test_an_import_that_contradicts_a_stored_answer_is_refused(api, study):
    api.post("/studies/ward/answers", content=HEADER + "a,40,No,None,yes\n")
    rows = HEADER + "b,60,No,None,yes\na,40,No,None,no\n"
    assert "row 3" in api.post("/studies/ward/answers", content=rows, expect=422)["detail"]
    assert stored(api) == 1


def test_a_studys_own_export_adds_nothing(api):
    api.open_study(repeats=1)
    api.using(api.invite()["token"]).answer_all()
    api.add_answers()
    exported = api.send("GET", "/studies/ward/answers", params={"format": "xlsx"}).content
    assert api.post("/studies/ward/answers", content=exported)["added"] == 0


def test_erasing_an_expert_removes_them_from_models_inputs_and_marks_those(api, database):
    model = api.fitted_study()
    erased = api.get("/studies/ward/experts")["items"][0]
    api.patch(f"/studies/ward/experts/{erased['id']}", {"name": "name-to-forget"})
    api.delete(f"/studies/ward/experts/{erased['id']}")
    after = api.get(f"/studies/ward/models/{model['id']}")
    assert (after["erased_experts"], after["weights"]) == (1, model["weights"])
    with database.read() as session:
        inputs = kept_answers(session, model["id"], parse_study(SMALL))
    assert (inputs.experts, len(inputs), stored(api)) == (7, 7 * 16, 7 * 16)
    assert erased["id"] not in inputs.expert_ids
    assert "name-to-forget" not in api.send("GET", "/events").text
    if database.file:
        for file in database.file.parent.glob("panelwise.sqlite3*"):
            assert b"name-to-forget" not in file.read_bytes()


def test_an_import_reads_every_form_of_a_mark_and_refuses_half_an_expert(api, study):
    rows = f"pilot,excluded,{HEADER}1,,a,40,No,None,yes\n0,ja,b,40,No,None,no\n"
    half = api.post("/studies/ward/answers", content=f"{rows}0,0,b,80,No,None,no", expect=422)
    assert "row 4, excluded" in str(half)
    api.post("/studies/ward/answers", content=rows)
    experts = api.get("/studies/ward/experts")["items"]
    assert [(e["pilot"], e["excluded"]) for e in experts] == [(True, False), (False, True)]


def test_an_import_keeps_centres_and_exclusions_and_no_other_column(api, study):
    header = "Centre,excluded,email," + HEADER
    rows = "North,no,a@example.org,a,40,No,None,yes\nSouth,yes,b@example.org,b,40,No,None,no\n"
    api.post("/studies/ward/answers", content=header + rows)
    experts = api.get("/studies/ward/experts")["items"]
    assert [(e["attributes"], e["excluded"]) for e in experts] == [
        ({"centre": "North"}, False),
        ({"centre": "South"}, True),
    ]


def import_answers(api, rows, header=HEADER, expect=200, **options):
    return api.post("/studies/ward/answers", content=header + rows, expect=expect, params=options)


def panel(api, *fields):
    return [tuple(e[f] for f in fields) for e in api.get("/studies/ward/experts")["items"]]


def as_rows(name, scenarios, answer="yes"):
    cells = (",".join(map(str, scenario["factors"].values())) for scenario in scenarios)
    return "".join(f"{name},{own},{answer}\n" for own in cells)


def test_two_centres_that_number_their_experts_alike_stay_apart(api, study):
    north, south = (
        "".join(f"{centre},{e},{age},No,None,{answer}\n" for e in (1, 2) for age in (40, 60))
        for centre, answer in (("North", "yes"), ("South", "no"))
    )
    added = [import_answers(api, rows, f"centre,{HEADER}")["added"] for rows in (north, south)]
    assert added == [4, 4]
    first = panel(api, "id")[0][0]
    api.patch(f"/studies/ward/experts/{first}", {"attributes": {"centre": "Northern"}})
    for rows in (north, south, north + south):
        assert import_answers(api, rows, f"centre,{HEADER}")["added"] == 0
    centres = [own["centre"] for (own,) in panel(api, "attributes")]
    assert centres == ["Northern", "North", "South", "South"]


def test_the_admin_is_asked_whether_a_numbered_expert_is_the_same_person(api, study):
    import_answers(api, "1,40,No,None,yes\n")
    for rows in ("1,60,No,None,no\n", "1,40,No,None,no\n"):
        refusal = import_answers(api, rows, expect=422)["detail"]
        assert "prefix" in refusal
        assert "erase" not in refusal
    import_answers(api, "1,60,No,None,no\n", prefix="South")
    import_answers(api, "1,80,No,None,no\n", same_experts=True)
    assert panel(api, "name", "answered") == [("1", 2), ("South 1", 1)]


def test_respelling_a_tables_centre_does_not_double_its_experts(api, study):
    rows = "".join(f"North,1,{age},No,None,yes\n" for age in range(40, 52))
    import_answers(api, rows, f"centre,{HEADER}")
    respelt = rows.replace("North", "Noord")
    import_answers(api, respelt, f"centre,{HEADER}", expect=422)
    import_answers(api, respelt, f"centre,{HEADER}", same_experts=True)
    assert panel(api, "attributes", "answered") == [({"centre": "Noord"}, 12)]


def test_answers_given_by_link_do_not_count_again_under_the_experts_name(api):
    api.open_study()
    seen = api.using(api.invite()["token"]).answer_all()
    assert import_answers(api, as_rows("Expert-A", seen)) == {"added": 0, "already_present": 8}
    import_answers(api, "expert-a,55,No,None,yes\n", expect=422)
    assert panel(api, "answered") == [(8,)]


def test_an_invited_expert_goes_on_by_link_after_a_few_imported_answers(api):
    design = api.open_study()["scenarios"]
    scenarios = [{"factors": {f: row[f] for f in ("age", "fever", "support")}} for row in design]
    me = api.using(api.invite()["token"])
    me.get("/survey/next")
    import_answers(api, as_rows("expert-a", scenarios[5:]))
    assert panel(api, "answered", "finished") == [(3, False)]
    assert len(me.answer_all()) == 5
    import_answers(api, "b,55,No,None,yes\n")
    rows = api.get("/studies/ward/answers")["items"]
    assert sorted(row["scenario"] for row in rows) == list(range(1, 10))
    for row in rows[:8]:
        assert design[row["scenario"] - 1]["age"] == row["age"]
        assert design[row["scenario"] - 1]["support"] == row["support"]


def test_importing_again_keeps_an_expert_included_and_a_new_mark_still_counts(api, study):
    rows, header = "yes,a,40,No,None,yes\nno,b,40,No,None,no\n", f"excluded,{HEADER}"
    import_answers(api, rows, header)
    api.patch(f"/studies/ward/experts/{panel(api, 'id')[0][0]}", {"excluded": False})
    import_answers(api, rows.replace("no,b", "yes,b"), header)
    assert panel(api, "excluded") == [(False,), (True,)]


def test_a_corrected_table_of_experts_corrects_them_and_keeps_their_links(api, study):
    def add(rows):
        return api.post("/studies/ward/experts/import", content=f"name,Email,centre\n{rows}")

    add("expert-a,a@exmple.org,North\n")
    links = panel(api, "link")
    assert "email" in add("expert-a,a@example.org,North\n")["notes"][0]
    assert add("expert-a,a@example.org,East\n")["added"] == 0
    own = api.send("GET", "/studies/ward/experts?format=csv").text
    api.post("/studies/ward/experts/import", content=own.replace("expert-a", "expert-b"))
    assert panel(api, "link") == links
    details = {"Email": "a@example.org", "centre": "East"}
    assert panel(api, "name", "attributes") == [("expert-b", details)]
    assert add("expert-b,another@example.org,South\n")["added"] == 1
    assert "same email as expert-b" in add("expert-c,A@example.org,East\n")["notes"][0]


def test_an_import_says_that_answers_without_experts_count_as_one_experts(api, study):
    reply = api.post("/studies/ward/answers", content="age,fever,support,answer\n40,No,None,yes")
    assert "count as one expert's" in reply["notes"][0]


def test_an_attribute_has_one_name_however_it_is_spelt(api, study):
    api.invite(attributes={"Centre": "North"})
    api.invite(name="b", attributes={"centre": "South"})
    changed = api.invite(name="c")["id"]
    api.patch(f"/studies/ward/experts/{changed}", {"attributes": {"CENTRE": "East"}})
    api.post("/studies/ward/experts/import", content="name,center\nd,West\n")
    import_answers(api, "North,e,40,No,None,yes\n", f"centre,{HEADER}")
    assert [list(own) for (own,) in panel(api, "attributes")] == [["Centre"]] * 5


def test_an_erased_experts_number_is_not_given_out_again(api, study):
    api.delete(f"/studies/ward/experts/{api.invite()['id']}")
    assert api.invite()["number"] == 2


def test_an_analyst_gets_centres_without_names_or_links(api):
    api.open_study()
    expert = api.invite(attributes={"Centre": "North", "email": "a@example.org"})
    api.using(expert["token"]).answer_all()
    table = api.send("GET", "/studies/ward/answers?format=csv&attribute=centre").text
    assert table.count("North") == 8
    assert not [word for word in ("expert-a", expert["token"], "@") if word in table]
    assert "Centre" in api.get("/studies/ward/answers?attribute=centr", expect=422)["detail"]
