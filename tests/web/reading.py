"""Read a page, an HTML report or a Word file as a person would."""

import io
import re

import docx
from lxml import html

MARKUP = '<script>alert(1)</script> & "$x_$" {{ 7*7 }} %s </text>'
"""Text that a user may write, and that HTML, SVG, Jinja, `%` and matplotlib would each act on."""


def tree(markup):
    return html.fromstring(markup if isinstance(markup, str) else markup.decode())


def text_of(element):
    return " ".join(" ".join(element.itertext()).split())


def page_text(markup):
    return text_of(tree(markup).find(".//main"))


def table_rows(markup, title):
    """The rows of the table with this label, the header first."""
    rows = tree(markup).xpath("//div[@aria-label=$title]//tr", title=title)
    return [[text_of(cell) for cell in row] for row in rows]


def word_text(data):
    document = docx.Document(io.BytesIO(data))
    paragraphs = document.element.body.iter("{*}p")
    return " ".join(
        " ".join("".join(t.text or "" for t in p.iter("{*}t")) for p in paragraphs).split()
    )


def check_inert(markup):
    """Nothing that the content security policy would have to stop."""
    page = tree(markup)
    assert not page.xpath("//script[not(@src)] | //body//style | //*[@style]")
    assert not page.xpath("//@*[starts-with(name(), 'on')]")


def with_markup(document):
    """The study with `MARKUP` in every text that people write."""
    first, second, *others = document["factors"]
    texts = dict.fromkeys(("title", "question", "introduction", "context", "consent"), MARKUP)
    factors = [
        first | {"label": MARKUP, "unit": "<b>", "help": MARKUP},
        second | {"levels": ["<i>", MARKUP]},
        *others,
    ]
    return document | texts | {"positive": f"+{MARKUP}", "negative": "<u>", "factors": factors}


def program_words(text):
    """Flags, ids, calls and pydantic's phrases. What is in quotes is the user's own."""
    ours = re.sub(r"(?<!\w)'.*?'(?!\w)", "", text)
    return re.findall(
        r"(?<![\w-])--[a-z]\S*|\b[a-z]+_[a-z_]+\b|`|\b(?:GET|PUT|POST) /"
        r"|\w+ should (?:be a|have at|match)|Field required|Value error|Unprocessable",
        ours,
    )
