"""What may be told of experts to those who may not know who they are."""

import re
from collections.abc import Callable, Iterable, Sequence

from sqlalchemy import select
from sqlalchemy.orm import Session

from panelwise.core.errors import NotAllowedError
from panelwise.core.tables.experts import Expert
from panelwise.core.tables.studies import StudyRow
from panelwise.features.experts.attributes import IMPERSONAL, attribute_names, groupings
from panelwise.features.experts.schemas import ExpertView
from panelwise.files.attributes import attribute_key

_ADDRESS = re.compile(r"[^\s@]+@[^\s@]+\.\w+|https?://\S+")
_CONTACT = re.compile(
    r"(first|last|sur|full|family|given|user|contact|voor|achter)?[ _-]?(name|naam)|link|partner"
    r"|.*(mail|phone|telefoon|mobile|address|adres).*"
)


def is_personal(attribute: str, value: str) -> bool:
    """A name or a way to reach someone. Sharing a ward's mailbox makes no group."""
    return bool(_ADDRESS.search(value) or _CONTACT.fullmatch(attribute_key(attribute)))


def open_attributes(session: Session, row: StudyRow) -> list[str]:
    """Those that an analyst may have: centre, specialty, and any in which nobody stands alone.

    A number counts by its band.
    """
    everyone = select(Expert.attributes).where(Expert.study_id == row.id).order_by(Expert.number)
    return [
        name
        for name, sizes in groupings(row.study, session.scalars(everyone).all()).items()
        if not any(is_personal(name, group) for group in sizes)
        and (attribute_key(name) in IMPERSONAL or 1 not in sizes.values())
    ]


def without_addresses(text: str) -> str:
    return _ADDRESS.sub("[address]", text)


def check_open(session: Session, row: StudyRow, attributes: Iterable[str]) -> None:
    closed = set(map(attribute_key, attribute_names(session, row.id)))
    closed -= set(map(attribute_key, open_attributes(session, row)))
    for name in attributes:
        if attribute_key(name) in closed:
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
        text = without_addresses(text)
        others = [name for name in anyone if name in text]
        words = [f"(?i:{re.escape(name)})" for name in _names(about)]
        words += map(re.escape, sorted(others, key=len, reverse=True))
        return re.sub(rf"(?<!\w)(?:{'|'.join(words)})(?!\w)", "[name]", text)

    return remove


def _names(expert: ExpertView) -> list[str]:
    """Whole, and each capitalised part."""
    names = [name for name in (expert.name, expert.partner) if name]
    return names + [w for name in names for w in re.findall(r"\w{2,}", name) if w[0].isupper()]
