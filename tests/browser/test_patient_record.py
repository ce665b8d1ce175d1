import json
import re

from playwright.sync_api import expect

from tests.browser.checks import check_accessible
from tests.installation import bearer
from tests.service import records as r
from tests.service.test_cds_hooks import JWK


def test_an_admin_links_the_record_and_the_card_opens_the_filled_in_page(
    admin, admin_page, document
):
    study, page = document["id"], admin_page
    factors = [{key: v for key, v in f.items() if key != "feed"} for f in r.STUDY["factors"]]
    r.publish(admin, r.STUDY | {"id": study, "patients": None, "factors": factors})
    page.goto(f"/studies/{study}/record")
    page.get_by_label("Oldest").fill("90 days")
    page.get_by_label("Weight", exact=True).select_option("observation")
    weight = page.locator("[data-feed]").first
    weight.get_by_label("Observation codes").fill("loinc|29463-7")
    weight.get_by_label("Unit").fill("g")
    page.get_by_label("sex", exact=True).select_option("sex")
    page.get_by_label("Boy: codes").fill("male")
    page.get_by_label("Girl: codes").fill("female")
    page.get_by_role("button", name="Save").click()
    expect(weight.get_by_text("say how old a value may be")).to_be_visible()
    weight.get_by_label("No older than").fill("2 days")
    page.get_by_label("Issuer").fill(f"urn:example:{study}")
    page.get_by_label("Public keys").fill(json.dumps({"keys": [JWK]}))
    page.get_by_role("button", name="Allow").click()
    allowed = page.get_by_role("row").filter(has_text=f"urn:example:{study}")
    allowed.get_by_role("button", name="Remove").click()
    page.get_by_role("dialog").get_by_role("button", name="Remove").click()
    expect(allowed).to_have_count(0)
    page.get_by_label("Issuer").fill("half typed")
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_text("This study is a service")).to_be_visible()
    expect(page.get_by_label("Issuer")).to_have_value("half typed")
    page.reload()
    expect(page.get_by_label("Girl: codes")).to_have_value("female")
    check_accessible(page)

    def follow(**changes):
        address, key = f"/cds-services/{study}", bearer(admin.key)
        (card,) = admin.client.post(address, json=r.call(**changes), headers=key).json()["cards"]
        page.goto(card["links"][0]["url"])
        return card

    card = follow()
    expect(page.locator("[name=weight]")).to_have_value("1250")
    expect(page.get_by_text(f"in this case is {card['summary'].split()[0]}").first).to_be_visible()

    assert follow(factor_weight=r.weight(430))["summary"].startswith("No share")
    expect(page.locator("[name=weight]")).to_have_accessible_error_message(re.compile("430"))
    expect(page.locator(".share-value")).to_have_count(0)
