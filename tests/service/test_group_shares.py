import numpy as np

from tests.centres import SOUTH, centre_table
from tests.installation import bearer
from tests.service import records
from tests.service.test_cds_hooks import ISSUER, JWK, SERVICE, token

S = "/studies/nec"
STUDY = records.STUDY | {"also": [{"id": "call", "question": "Would you call the family?"}]}
WEIGHTS = np.array([-2, 0.002, 0.5, 0, 0.4])
CASE = {"weight": 1000, "age": "7–21 days", "sex": "Girl", "scan": "Bad"}


def test_a_plain_fit_gives_each_centre_its_share_at_every_door(api, client, signed_in):
    api.post("/studies", STUDY)
    api.post(f"{S}/answers", content=centre_table(STUDY, WEIGHTS))
    model = api.job(f"{S}/models", {})
    assert [(own["name"], own["experts"]) for own in model["groups"]] == [("North", 7), (SOUTH, 6)]
    api.post(f"{S}/publish", {"model": model["id"]})

    def assessed(by=api, **more):
        return by.post(f"{S}/assessments", {"case": CASE} | more)

    everyone, north, south = assessed(), assessed(group="north"), assessed(group=SOUTH)
    assert south["probability"] < everyone["probability"] < north["probability"]
    assert north["everyone"] == {key: everyone[key] for key in ("probability", "low", "high")}
    assert north["also"][0]["probability"] < north["also"][0]["everyone"]["probability"]
    batch = api.post(f"{S}/assessments/batch", {"cases": [CASE], "group": "North"})
    assert batch["assessments"][0] | {"model": model["id"]} == north
    small = assessed(group="Hamlet")
    assert (small["group"], small["probability"]) == (None, everyone["probability"])
    assert "none for “Hamlet”" in small["notes"][0]

    key = api.post("/keys", {"scope": "assess", "group": "North"})["key"]
    clinician = signed_in("member", "ward")
    api.post(f"{S}/members", {"user": "ward", "role": "clinician", "group": SOUTH})
    assert (assessed(api.using(key)), assessed(clinician)) == (north, south)
    assert (assessed(clinician, group="North"), assessed(clinician, group=None)) == (
        north,
        everyone,
    )
    page = clinician.client.get(f"{S}/assess").text
    assert "selected>Sint &lt;Zuid&gt; 5%" in page
    assert "Hamlet" not in page

    api.post("/issuers", {"iss": ISSUER, "jwks": {"keys": [JWK]}, "group": SOUTH})
    assert api.post("/issuers", {"iss": ISSUER, "jwks": {"keys": [JWK]}})["group"] == SOUTH
    for credential, name in ((key, "North"), (token(), SOUTH)):
        (card,) = client.post(SERVICE, json=records.call(), headers=bearer(credential)).json()[
            "cards"
        ]
        assert f"like those of “{name}” would choose “Surgery”. Whole panel: " in card["summary"]
        assert f"@group={name[:4]}" in card["links"][0]["url"]

    def outdated():
        return "count now. Since" in admin.get(f"{S}/results").text

    admin = signed_in().client
    assert not outdated()
    expert = api.get(f"{S}/experts")["items"][0]
    api.patch(f"{S}/experts/{expert['id']}", {"attributes": {"Hospital": SOUTH}})
    assert outdated()
    file = api.send("GET", f"{S}/models/{model['id']}/file").content
    api.post(f"{S}/publish", {"model": api.post(f"{S}/models/import", content=file)["id"]})
    client.app.state.database.recent.clear()
    imported = assessed(group="North")
    assert imported["probability"] == north["probability"]
    assert "was imported" in imported["statement"]


def test_a_default_group_is_passed_over_where_the_model_has_no_groups(api):
    records.publish(api)
    ward = api.using(api.post("/keys", {"scope": "assess", "group": "North"})["key"])
    assert "group" not in ward.post(f"{S}/assessments", {"case": CASE})
    asked = ward.post(f"{S}/assessments", {"case": CASE, "group": "North"})
    assert "or for any other group" in asked["statement"]
