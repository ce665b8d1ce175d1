"""A typed number is read in one way, on every page."""

import re

from playwright.sync_api import expect

from panelwise.presentation.templating import STATIC
from panelwise_design import InputError
from panelwise_design.notation import Notation

_TYPED = [
    *("0,7", "0.7", ",5", "+5", "−5", "3.", "1e3", "1.125", "0,125", "12,50", "1 500", "1’500"),
    *("1,500", "1.500,5", "1,500.5", "1.000.000", "1,2,3", "12 34", "0x10", "1e999", "-", "5 mg"),
]


def read_by_the_server(text):
    try:
        return Notation().number(text)
    except InputError:
        return None


def test_no_page_has_the_browsers_own_number_field():
    own = re.compile(r"""<input[^>]*type=["']?number|type: ["']number|valueAsNumber""")
    sources = [*STATIC.rglob("*.js"), *(STATIC.parent / "templates").rglob("*.html")]
    assert len(sources) > 50
    assert [path.name for path in sources if own.search(path.read_text("utf-8"))] == []


def test_a_page_reads_a_number_as_the_server_does(admin_page):
    admin_page.goto("/case-tables")
    read = """async (texts) => {
        const { numberOf } = await import("/static/numbers.js");
        return JSON.parse(JSON.stringify(texts.map(numberOf)));
    }"""
    assert admin_page.evaluate(read, _TYPED) == list(map(read_by_the_server, _TYPED))
    assert admin_page.evaluate(read, ["1.500"]) == [None]


def test_a_decimal_comma_keeps_its_meaning_in_a_rule_and_in_frequencies(admin, admin_page):
    rows = "".join(f"{n / 10},{'yes' if n > 20 else 'no'}\n" for n in range(1, 41))
    table = admin.post("/case-tables?outcome=ill&positive=yes", content=f"lactate,ill\n{rows}")
    base, page = f"/case-tables/{table['id']}", admin_page
    page.goto(f"{base}/tree")
    page.get_by_label("Cue to ask here").select_option("lactate")
    page.get_by_role("button", name="Split").click()
    page.get_by_text("Change the question").click()
    page.get_by_label("Threshold").fill("")
    page.get_by_label("Threshold").press_sequentially("1,5")
    page.get_by_role("button", name="Change", exact=True).click()
    expect(page.locator("#node-")).to_contain_text("lactate ≥ 1.5?")
    page.get_by_label("Name").fill("Lactate")
    page.get_by_role("button", name="Keep this tree").click()
    page.locator(".side-by-side").get_by_role("link", name="Lactate").click()
    page.locator("#cue-1").press_sequentially("0,7")
    page.get_by_role("button", name="Apply the rule").click()
    expect(page.locator("#decision strong")).to_have_text("ill = no")

    page.goto(f"{base}/frequencies")
    page.get_by_label("Base rate (%)").fill("")
    page.get_by_label("Base rate (%)").press_sequentially("0,5")
    expect(page.locator(".reading")).to_contain_text("5 of 5 ")
    page.get_by_label("Base rate (%)").fill("101")
    expect(page.locator("#counts")).to_be_hidden()
    page.context.clear_cookies()
    page.get_by_label("Base rate (%)").fill("10")
    expect(page.locator("#rates .problem")).to_be_visible()
    expect(page.locator("#counts")).to_be_hidden()
