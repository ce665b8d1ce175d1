import pytest
from bs4 import BeautifulSoup

from panelwise.files.markdown import as_html, as_text


def page(text):
    return BeautifulSoup(as_html(text), "html.parser")


@pytest.mark.parametrize(
    "text",
    [
        "> 1500 g is high\n<5 is low & <b>bold</b> is a tag, &amp; an entity",
        "Platelets under 150*10^9/L and leucocytes under 4*10^9/L, or 2*3*4",
        "+ positive\n- negative",
        "# of organs that fail",
        "Date: __/__/____ Name: ________ in_the_notes",
        "Grades\n------\n[1]: mild `x` ~~y~~ | a | b |",
        r"See \\ward\share\notes, or ![scan](scan.png), or [2](b), e.g.study.no",
    ],
)
def test_a_plain_text_reads_as_it_was_typed_line_for_line(text):
    assert {tag.name for tag in page(text).find_all()} <= {"p", "br"}
    assert page(text).get_text() == as_text(text) == text
    assert len(page(text).find_all("br")) == text.count("\n")


def test_a_list_keeps_the_numbers_that_were_typed():
    text = "Grades:\n\n1. Mild\n3. Severe\n\nOr:\n\n- none"
    assert [item.get("value") for item in page(text).find_all("li")] == ["1", "3", None]
    assert as_text(text) == text


def test_links_open_beside_the_survey_and_keep_their_address_in_plain_text():
    text = "## Data\nRead **the [leaflet](https://example.org/a?b=1&c)**, or ask pi@example.org."
    leaflet, mail = page(text).find_all("a")
    assert (leaflet["href"], mail["href"]) == (
        "https://example.org/a?b=1&c",
        "mailto:pi@example.org",
    )
    assert (leaflet["target"], leaflet["rel"]) == ("_blank", ["noopener", "noreferrer"])
    assert (leaflet.parent.name, page(text).h3.text) == ("strong", "Data")
    assert as_text(text) == (
        "Data\n\nRead the leaflet (https://example.org/a?b=1&c), or ask pi@example.org."
    )
    assert page("See https://example.org/a_b_c.").a["href"] == "https://example.org/a_b_c"


@pytest.mark.parametrize(
    "text",
    ["[a](javascript:alert(1))", "[a](data:text/html,x)", "[a](/logout)", "<img src=x onerror=y>"],
)
def test_only_a_web_mail_or_telephone_address_becomes_a_link(text):
    assert [tag.name for tag in page(text).find_all()] == ["p"]
    assert page(text).get_text() == text
