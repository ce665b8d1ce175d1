"""What a page is told when it is refused."""

import re

from panelwise.core.tables.studies import StudyRow
from panelwise_design.doors import for_page
from panelwise_design.shape_errors import SENTENCES
from tests.fuzzing import documented_example
from tests.installation import SMALL, bearer
from tests.web.reading import page_text, program_words, tree

BAD = (" ", "x" * 20_001, "\x07", -1, 10**12, 0.5, [None], None)
TIED = SMALL | {
    "forbid": ["fever == Yes and support == Full"],
    "interactions": [["fever", "support"]],
}


def test_the_reference_describes_each_part_of_an_address_once(shared_app):
    for path, operations in shared_app.openapi()["paths"].items():
        for operation in operations.values():
            named = [one["name"] for one in operation.get("parameters", ()) if one["in"] == "path"]
            assert sorted(named) == sorted(re.findall(r"\{(\w+)\}", path)), path


def test_every_route_refuses_bad_values_in_plain_words(api, signed_in, shared_app):
    """Every form posts to one of these routes."""
    api.open_study()
    token = api.post("/studies/ward/experts", {"name": "A"})["link"].partition("#")[2]
    enrolment = api.patch("/studies/ward/settings", {"enrolment": True})["enrolment_link"]
    tokens = {"survey": token, "enrolment": enrolment.partition("#")[2]}
    admin, document, told = signed_in().client, shared_app.openapi(), {}
    for path, operations in document["paths"].items():
        for method, operation in operations.items():
            body = operation.get("requestBody", {}).get("content", {}).get("application/json")
            if not body or not path.startswith("/api/"):
                continue
            address = re.sub(r"\{\w+\}", "1", path.replace("{study}", "ward"))
            key = tokens.get(path.split("/")[3])
            for bad in BAD:
                sent = dict.fromkeys(documented_example(document, body), bad)
                reply = admin.request(method, address, json=sent, headers=key and bearer(key))
                for error in reply.json()["errors"] if reply.status_code == 422 else ():
                    told.setdefault(for_page(error["message"]), set()).add(path)
    assert len(set().union(*told.values())) > 35
    assert {text: paths for text, paths in told.items() if program_words(text)} == {}
    # Each kind of error that a route can meet has a sentence of its own.
    assert SENTENCES[-1] not in told


def test_a_malformed_value_is_refused_in_the_language_of_the_page(api):
    for language, message in {"en": "this is required", "nl": "dit is verplicht"}.items():
        headers = {"Accept-Language": language}
        reply = api.post("/users", {"role": "admin"}, headers=headers, expect=422)
        (error,) = reply["errors"]
        assert error["field"] == "username"
        assert error["message"].startswith(message)


def test_an_error_page_has_no_reason_phrase(api, signed_in):
    api.post("/studies", SMALL)
    admin = signed_in().client
    assert page_text(admin.get("/nowhere").text).startswith("There is no such page Nothing is at")
    text = page_text(admin.get("/studies/ward/design?experts=0").text)
    assert text.startswith("This page cannot be shown The address holds a value that cannot be")
    assert "Give 1 or more." in text


def test_rules_that_leave_no_design_are_refused_wherever_a_study_is_saved(api):
    assert api.post("/studies", TIED, expect=422)["errors"][0]["field"] == "interactions[0]"
    assert api.post("/studies/check", TIED)["problems"][0]["field"] == "interactions[0]"
    design = api.post("/studies", SMALL) and api.job("/studies/ward/designs", {"scenarios": 8})
    api.put("/studies/ward", TIED, expect=422)
    api.post("/studies/ward/open", {"design": design["id"]})
    api.post("/studies/ward/rounds", {"study": TIED}, expect=422)


def test_a_study_stored_with_such_rules_opens_and_says_why_it_has_no_design(
    api, signed_in, database
):
    with database.write() as session:
        session.add(StudyRow(id="ward", document=TIED))
    admin = signed_in().client
    assert admin.get("/studies/ward/define").status_code == 200
    api.put("/studies/ward", TIED | {"title": "Reworded"})
    page = admin.get("/studies/ward/design").text
    assert "never show 'Fever: Yes' with 'Support at home: Full'. Remove it" in page_text(page)
    assert not tree(page).xpath("//form[@id='new-design']")


def test_the_form_offers_no_more_scenarios_than_the_study_has(api, signed_in):
    api.post("/studies", SMALL | {"forbid": ["fever == Yes and support == Full"]})
    (field,) = tree(signed_in().client.get("/studies/ward/design").text).xpath(
        "//input[@name='scenarios']"
    )
    assert field.get("data-max") == str(3 * 2 * 3 - 3)
