"""Whatever the database knows about capitals: the tests' PostgreSQL has no locale."""

from panelwise.core.access.audit import audit
from tests.installation import SMALL

FOUND_BY = {
    "Zoë": ["zoë", "ZOË", "zoe", "ZOE\u0308"],
    "Ine\u0300s": ["INÈS"],
    "Οδυσσέας": ["ΟΔΥΣΣΕΑΣ"],
    "ЖУКОВ": ["жуков"],
    "İpek Işık": ["ipek IŞIK"],
    "Groß": ["GROSS", "groß"],
    "WEISS": ["weiß"],
    "O’Neill–Łoś": ["o'neill-łoś"],
    "김민준": ["민준"],
    "100% [a_b]^\\": ["%", "_", "[A", "]^\\"],
}


def test_experts_are_found_in_any_case_and_script(api):
    api.post("/studies", SMALL)
    for name in FOUND_BY:
        api.invite(name=name)
    api.invite(name="x", attributes={"centre": "Évry"})

    def found(search):
        listed = api.get("/studies/ward/experts", params={"search": search})
        return [expert["name"] for expert in listed["items"]]

    for name, searches in (FOUND_BY | {"x": ["éVRY x"]}).items():
        assert [found(search) for search in searches] == [[name]] * len(searches)
    assert found(".") == found("z.*") == found("(") == found("zoë évry") == found("s" * 5000) == []


def test_the_trail_is_searched_in_the_same_way(api, database):
    with database.write("zoë") as session:
        audit(session, "signed in")
    assert [e["actor"] for e in api.get("/events", params={"search": "ZOË"})["items"]] == ["zoë"]
