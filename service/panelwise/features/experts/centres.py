"""The centre at which an expert works, which holds a site lead to their own experts.

Wherever `centre` is None, nobody is held to one.
"""

from collections.abc import Iterable, Mapping
from typing import Any

from sqlalchemy import ColumnElement, select
from sqlalchemy.orm import Session

from panelwise.core.errors import NotAllowedError
from panelwise.core.tables.experts import Expert
from panelwise.features.experts.attributes import attribute_names, by_key
from panelwise.files.attributes import attribute_key
from panelwise.files.labels import label_key
from panelwise.files.repeats import CENTRES


def centre_of(attributes: Mapping[str, Any]) -> str:
    """The first of the attributes that can name a centre. Empty if they have none."""
    own = by_key(attributes)
    return next((str(own[key]) for key in CENTRES if own.get(key)), "")


def works_at(attributes: Mapping[str, Any], centre: str | None) -> bool:
    return centre is None or label_key(centre_of(attributes)) == label_key(centre)


def within(session: Session, study_id: str, centre: str | None) -> ColumnElement[bool]:
    """The study's experts at this centre. Names are compared as SQL cannot, so ids are listed."""
    in_study = Expert.study_id == study_id
    if centre is None:
        return in_study
    everyone = session.execute(select(Expert.id, Expert.attributes).where(in_study))
    return Expert.id.in_([id_ for id_, attributes in everyone if works_at(attributes, centre)])


def centres(session: Session, study_id: str) -> list[str]:
    everyone = session.scalars(select(Expert.attributes).where(Expert.study_id == study_id))
    return sorted({label_key(name): name for name in map(centre_of, everyone) if name}.values())


def hold_to(session: Session, study_id: str, experts: Iterable[Expert], centre: str | None) -> None:
    """Give the centre to those who lack one, and refuse those who are said to work elsewhere."""
    if centre is None:
        return
    with session.no_autoflush:
        known = {attribute_key(name): name for name in attribute_names(session, study_id)}
    attribute = next((known[key] for key in CENTRES if key in known), CENTRES[0])
    for expert in experts:
        given = expert.attributes or {}
        if not centre_of(given):
            others = {
                k: v for k, v in given.items() if attribute_key(k) != attribute_key(attribute)
            }
            expert.attributes = others | {attribute: centre}
        elif not works_at(given, centre):
            raise NotAllowedError(
                f"You invite the experts of {centre}, and {expert.name} is at {centre_of(given)}."
            )
