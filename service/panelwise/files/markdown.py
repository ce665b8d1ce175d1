"""The Markdown of a study's consent, introduction and help.

It is a small part of CommonMark: links, emphasis, lists and headings. Clinical shorthand such as
`> 1500 g`, `<5`, `4*10^9/L` and `+ positive` means nothing to it, and every line break stays.
"""

import re
from collections.abc import Iterator
from functools import cache, lru_cache

import nh3
from markdown_it import MarkdownIt, rules_block, rules_inline
from markdown_it.rules_block import StateBlock
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token
from markupsafe import Markup

_SCHEMES = ("http", "https", "mailto", "tel")
_CLEANER = nh3.Cleaner(
    tags={"a", "br", "em", "h2", "h3", "li", "ol", "p", "strong", "ul"},
    attributes={"a": {"href"}, "li": {"value"}},
    url_schemes=set(_SCHEMES),
    # In a new tab, so that the survey or the case stays where it is.
    set_tag_attribute_values={"a": {"target": "_blank"}},
)


@lru_cache(maxsize=512)
def as_html(text: str, heading: str = "h3") -> Markup:
    """Sanitised. Every heading gets the tag `heading`."""
    parser, tokens = _parsed(text)
    for token in tokens:
        if token.type.startswith("heading"):
            token.tag = heading
        elif token.type == "list_item_open" and token.info:
            # A browser would renumber 1, 3, 5.
            token.attrSet("value", token.info)
    return Markup(_CLEANER.clean(parser.renderer.render(tokens, parser.options, {})).strip())


def as_text(text: str) -> str:
    """For where there is no HTML. A link's address follows its words, in brackets."""
    written, start = "", ""
    for token in _parsed(text)[1]:
        if token.type == "list_item_open":
            start += f"{token.info}{token.markup} "
        elif token.type == "inline":
            written += start + "".join(_words(token.children or []))
            start = "\n"
        elif token.level == 0 and token.nesting < 0:
            start = "\n\n"
    return written


def _words(tokens: list[Token]) -> Iterator[str]:
    address = ""
    for token in tokens:
        if token.type == "link_open":
            address = "" if token.info == "auto" else f" ({token.attrs['href']})"
        elif token.type == "link_close":
            yield address
        else:
            yield "\n" if token.type.endswith("break") else token.content


def _parsed(text: str) -> tuple[MarkdownIt, list[Token]]:
    # Where a line starts with a plus, the minus at the start of another is no bullet either.
    parser = _parser(lists=not re.search(r"^\s*\+\s", text, re.MULTILINE))
    return parser, parser.parse(text)


class _Parser(MarkdownIt):
    def validateLink(self, url: str) -> bool:
        return url.lower().partition(":")[0] in _SCHEMES and ":" in url

    def normalizeLinkText(self, link: str) -> str:
        return link


@cache
def _parser(lists: bool) -> MarkdownIt:
    parser = _Parser("zero", {"breaks": True, "linkify": True})
    parser.enable(["emphasis", "escape", "heading", "link", "linkify", "newline"])
    parser.enable(["list"] if lists else [])
    parser.linkify.set({"fuzzy_link": False})  # type: ignore[union-attr]
    parser.block.ruler.at("heading", _heading, {"alt": ["paragraph"]})
    parser.inline.ruler.at("emphasis", _emphasis)
    parser.inline.ruler.at("escape", _escape)
    return parser


def _heading(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """`# of organs` is a number of organs."""
    line = state.src[state.bMarks[start] : state.eMarks[start]].strip()
    words = line.lstrip("# ")
    is_sign = not words or (line.startswith("# ") and words[0].islower())
    return not is_sign and rules_block.heading(state, start, end, silent)


def _emphasis(state: StateInline, silent: bool) -> bool:
    """Only around whole words, so that `2*3*4` and `__/__/__` keep their signs."""
    before, known = state.src[state.pos - 1 : state.pos], len(state.delimiters)
    if not rules_inline.emphasis.tokenize(state, silent):
        return False
    after = state.src[state.pos : state.pos + 1]
    for delimiter in state.delimiters[known:]:
        delimiter.open &= not before.isalnum() and after not in "/-.:^"
        delimiter.close &= not after.isalnum()
    return True


def _escape(state: StateInline, silent: bool) -> bool:
    """A backslash goes only before a sign that means something here."""
    meant = state.src[state.pos + 1 : state.pos + 2] in tuple("*_[]#-")
    return meant and rules_inline.escape(state, silent)
