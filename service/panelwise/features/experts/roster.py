"""The table of experts: taking one in, and giving one out for a mail merge."""

from collections import defaultdict
from collections.abc import Iterable

from sqlalchemy import select
from sqlalchemy.orm import Session

from panelwise.core.access.audit import audit
from panelwise.core.database.shelves import Shelf
from panelwise.core.schemas import validated
from panelwise.core.tables.experts import Expert
from panelwise.core.tables.studies import StudyRow
from panelwise.features.experts.attributes import by_key, email_of, same_place, settle, spell_alike
from panelwise.features.experts.centres import hold_to, within
from panelwise.features.experts.schemas import ExpertView, Imported, NewExpert
from panelwise.features.experts.service import check_room, with_link
from panelwise.features.experts.shelving import shelve_experts
from panelwise.features.studies.preparing import Finish
from panelwise.files.experts import ExpertRow
from panelwise_design.folding import fold

_OWN_COLUMNS = ("id", "name", "partner", "link", "answered", "total")


def import_experts(
    session: Session,
    study: StudyRow,
    shelf: Shelf,
    rows: Iterable[ExpertRow],
    centre: str | None = None,
) -> Finish[Imported]:
    """A row about someone who is present corrects their details, and keeps their link."""
    present = session.scalars(select(Expert).where(within(session, study.id, centre))).all()
    by_id, by_name = {expert.id: expert for expert in present}, defaultdict(list)
    for expert in present:
        by_name[fold(expert.name)].append(expert)
    by_email = {_email(expert.attributes): expert.name for expert in present}
    new, found, notes = [], set(), []
    for row in rows:
        given = validated(NewExpert, _details(row), row.name)
        namesakes = [e for e in by_name[fold(row.name)] if e not in found]
        same = by_id.get(row.attributes.get("id", "")) or _same_person(given, namesakes)
        if same is None:
            new.append(with_link(given))
            check_room(len(new))
            if (email := _email(given.attributes)) and email in by_email:
                # It may be a corrected name, or a ward's shared address.
                notes.append(f"Added {row.name}, who has the same email as {by_email[email]}.")
            continue
        found.add(same)
        was, now = by_key(same.attributes), by_key(given.attributes)
        if changed := [key for key in now if fold(was.get(key, now[key])) != fold(now[key])]:
            notes.append(f"Corrected the {' and '.join(changed)} of {row.name}.")
        same.name, same.partner = given.name, given.partner or same.partner
        same.attributes = same.attributes | given.attributes
        settle(same, given.attributes)
    hold_to(session, study.id, [*found, *new], centre)
    spell_alike(session, study.id, [*found, *new])
    take_experts = shelve_experts(session, study, shelf, new, found)

    def finish(session: Session, study: StudyRow) -> Imported:
        take_experts(session, study)
        audit(session, f"imported {len(new)} experts", study.id)
        return Imported(added=len(new), already_present=len(found), notes=notes)

    return finish


def _details(row: ExpertRow) -> dict[str, object]:
    """Our own download has columns that are no attributes."""
    if not {"id", "answered"} <= set(row.attributes):
        return {"name": row.name, "attributes": row.attributes}
    others = {name: cell for name, cell in row.attributes.items() if name not in _OWN_COLUMNS}
    return {
        "name": row.name,
        "partner": row.attributes.get("partner", ""),
        "attributes": {name.removesuffix(" (attribute)"): cell for name, cell in others.items()},
    }


def _email(attributes: dict[str, str]) -> str:
    return fold(email_of(attributes))


def _same_person(given: NewExpert, namesakes: list[Expert]) -> Expert | None:
    """The one with this email, or else one who is not known to work elsewhere."""
    if email := _email(given.attributes):
        for expert in namesakes:
            if _email(expert.attributes) == email:
                return expert
    places = [(same_place(e.attributes, given.attributes), e) for e in namesakes]
    return next((e for wanted in (True, None) for same, e in places if same is wanted), None)


def link_rows(experts: list[ExpertView]) -> tuple[list[str], list[list[object]]]:
    names = list(dict.fromkeys(name for expert in experts for name in expert.attributes))
    header = [f"{name} (attribute)" if name.lower() in _OWN_COLUMNS else name for name in names]
    return [*_OWN_COLUMNS, *header], [
        [getattr(expert, key) for key in _OWN_COLUMNS] + [expert.attributes.get(n) for n in names]
        for expert in experts
    ]
