"""What is known of experts beside their names, such as their centre."""

from collections import Counter
from collections.abc import Mapping, Sequence
from functools import cache
from itertools import chain
from typing import Any

from sqlalchemy import bindparam, select
from sqlalchemy.orm import Session

from panelwise.core.tables.experts import Expert
from panelwise.files.attributes import attribute_key, groups_of, one_spelling
from panelwise.files.labels import label_key
from panelwise.files.repeats import CENTRES
from panelwise_design import InputError, Study
from panelwise_design.errors import choices_hint

IMPERSONAL = (*CENTRES, "specialty", "speciality")
"""These name nobody, and they tell apart two experts of one name."""
_ATTRIBUTES = (
    select(Expert.attributes).filter_by(study_id=bindparam("study")).order_by(Expert.number)
)


def by_key(attributes: Mapping[str, Any]) -> dict[str, Any]:
    return {attribute_key(name): value for name, value in attributes.items()}


def email_of(attributes: Mapping[str, Any]) -> str:
    return next((v for name, v in attributes.items() if v and attribute_key(name) == "email"), "")


def attribute_names(session: Session, study_id: str) -> list[str]:
    found = session.scalars(_ATTRIBUTES, {"study": study_id})
    return list(dict.fromkeys(name for own in found for name in own))


def spell_alike(session: Session, study_id: str, experts: Sequence[Expert]) -> None:
    """Give these experts' attributes the names that the study has for them already."""
    wanted = {attribute_key(name) for expert in experts for name in expert.attributes or ()}
    usual: dict[str, str] = {}
    key_of = cache(attribute_key)
    with session.connection().execute(_ATTRIBUTES, {"study": study_id}) as found:
        for name in chain.from_iterable(found.scalars()):
            usual.setdefault(key_of(name), name)
            if wanted <= usual.keys():
                break
    for expert in experts:
        given = (expert.attributes or {}).items()
        expert.attributes = {usual.setdefault(attribute_key(k), k): v for k, v in given}


def same_place(one: Mapping[str, Any], other: Mapping[str, Any]) -> bool | None:
    """False if centre or specialty differs, true if the centre is the same, and else None."""
    a, b = by_key(one), by_key(other)
    alike = {k: label_key(a[k]) == label_key(b[k]) for k in IMPERSONAL if a.get(k) and b.get(k)}
    return all(alike.values()) and (any(key in CENTRES for key in alike) or None)


def attribute_values(experts: Sequence[Expert], attribute: str, field: str) -> tuple[str, ...]:
    """Empty for an expert who lacks it. `field` is where the attribute was asked for."""
    own = ({label_key(name): value for name, value in e.attributes.items()} for e in experts)
    values = [attributes.get(label_key(attribute), "") for attributes in own]
    if experts and not any(values):
        known = sorted({name for expert in experts for name in expert.attributes})
        hint = choices_hint(attribute, known) if known else "Add it to the experts first."
        raise InputError(f"no expert has the attribute '{attribute}'. {hint}", field)
    return one_spelling(values)


def groupings(study: Study, panel: Sequence[Mapping[str, str]]) -> dict[str, Counter[str]]:
    """For each attribute that these experts have, its groups and their sizes."""
    names = {attribute_key(name): name for own in reversed(panel) for name in own}
    keyed = [by_key(own) for own in panel]
    return {
        name: Counter(filter(None, groups_of(study, name, [own.get(key, "") for own in keyed])))
        for key, name in sorted(names.items())
    }


def settle(expert: Expert, attributes: Mapping[str, str]) -> None:
    """The organiser has set these, so the expert can no longer change them."""
    given = {attribute_key(name) for name, value in attributes.items() if value}
    expert.self_described = [key for key in expert.self_described if key not in given]
