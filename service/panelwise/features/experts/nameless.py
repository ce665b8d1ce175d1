"""What may be told of experts to those who may not know who they are."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence

from sqlalchemy import select
from sqlalchemy.orm import Session

from panelwise.core.errors import NotAllowedError
from panelwise.core.tables.experts import Expert
from panelwise.core.tables.studies import StudyRow
from panelwise.features.experts.attributes import IMPERSONAL, attribute_key, attribute_names
from panelwise.features.experts.schemas import ExpertView
from panelwise.files.labels import label_key

_ADDRESS = re.compile(r"[^\s@]+@[^\s@]+\.\w+|https?://\S+")
_CONTACT = re.compile(r"name|naam|mail|phone|telefoon|mobile|addres|adres|link|partner")


def is_personal(attribute: str, value: str) -> bool:
    """A name or a way to reach someone. Sharing a ward's mailbox makes no group."""
    return bool(_ADDRESS.search(value)) or (
        bool(_CONTACT.search(key := attribute_key(attribute)))
        and not any(place in key for place in IMPERSONAL)
    )


def open_attributes(session: Session, row: StudyRow) -> list[str]:
    """Those that an analyst may have: centre, specialty, and any in which nobody stands alone."""
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    personal = set()
    for own in session.scalars(select(Expert.attributes).where(Expert.study_id == row.id)):
        for name, value in own.items():
            if value:
                counts[name][label_key(value)] += 1
            if is_personal(name, value):
                personal.add(name)
    return [
        name
        for name in attribute_names(session, row.id)
        if name not in personal
        and (attribute_key(name) in IMPERSONAL or 1 not in counts[name].values())
    ]


def check_open(session: Session, row: StudyRow, attributes: Iterable[str]) -> None:
    closed = set(attribute_names(session, row.id)) - set(open_attributes(session, row))
    for name in attributes:
        if attribute_key(name) in map(attribute_key, closed):
            raise NotAllowedError(
                f"'{name}' could tell who an expert is, so only a lead may have it.", "attribute"
            )


def name_remover(everyone: Sequence[ExpertView]) -> Callable[[str, ExpertView], str]:
    """Takes addresses and names out of a lead's words about an expert.

    The name of that expert goes in any case. A part of another's goes only with its capital,
    since a large panel has a Long and a Short.
    """
    anyone = {word for expert in everyone for word in _names(expert)}

    def remove(text: str, about: ExpertView) -> str:
        text = _ADDRESS.sub("[address]", text)
        others = [name for name in anyone if name in text]
        words = [f"(?i:{re.escape(name)})" for name in _names(about)]
        words += map(re.escape, sorted(others, key=len, reverse=True))
        return re.sub(rf"(?<!\w)(?:{'|'.join(words)})(?!\w)", "[name]", text)

    return remove


def _names(expert: ExpertView) -> list[str]:
    """Whole, and each capitalised part."""
    names = [name for name in (expert.name, expert.partner) if name]
    return names + [w for name in names for w in re.findall(r"\w{2,}", name) if w[0].isupper()]
