"""An archive's rows become a study. They are checked on a shelf, where nobody sees them."""

from functools import partial
from itertools import repeat

from sqlalchemy import exc
from sqlalchemy.orm import Session

from panelwise.core.access.audit import audit
from panelwise.core.access.permissions import Caller
from panelwise.core.access.tokens import new_token
from panelwise.core.database.connection import UNAVAILABLE, Database
from panelwise.core.database.shelves import Shelf, clear_abandoned, move
from panelwise.core.errors import ConflictError
from panelwise.core.tables.products import Product
from panelwise.core.tables.studies import StudyRow
from panelwise.features.sharing.rows import Rows, study_tables
from panelwise.features.sharing.soundness import check_sound, damaged
from panelwise.features.studies.service import free_id, started_by

_FIRST = ("study_versions", "jobs", "designs")
"""A round refers to its design, which must be there when the round's part commits."""


def add_archive(database: Database, caller: Caller, rows: Rows) -> StudyRow:
    """The study gets another id if its own is taken. A refusal leaves nothing."""
    # An earlier try that was cut off would hold the same ids.
    clear_abandoned(database)
    (study,), shelf = _made_ours(rows)["studies"], Shelf(database)
    tables = {name: table for name, table in study_tables().items() if name != "studies"}
    for name in dict.fromkeys((*_FIRST, *tables)):
        owner = {"study_id": shelf.id} if "study_id" in tables[name].c else {}
        shelf.put(tables[name], map(dict.__or__, rows[name], repeat(owner)))
    transaction = partial(database.write, caller.name)

    def hand_over(session: Session) -> StudyRow:
        id = free_id(session, study["id"])
        session.add(
            row := StudyRow(**study | {"id": id, "document": study["document"] | {"id": id}})
        )
        session.flush()
        for table, own, summary in summaries:
            session.get_one(table, own).summary = summary
        session.flush()
        move(session, shelf.id, id, (table for table in tables.values() if "study_id" in table.c))
        shelf.remove(session)
        audit(session, "brought the study in from an archive", id)
        return started_by(session, row, caller)

    with shelf.in_use():
        try:
            shelf.fill(transaction, lambda _: None)
        except exc.IntegrityError:
            raise ConflictError(
                "This archive's study is here already, or the archive holds something twice. "
                "To replace the study, delete it first."
            ) from None
        except UNAVAILABLE:
            raise
        except exc.StatementError:
            raise damaged("it holds a value that cannot be stored") from None
        with database.snapshot() as session, session.no_autoflush:
            check_sound(session, StudyRow(**study | {"id": shelf.id}))
            # The check works out anew what lists show of each design, model and rule.
            summaries = [
                (type(p), p.id, p.summary) for p in session.dirty if isinstance(p, Product)
            ]
        return shelf.fill(transaction, hand_over)


def _made_ours(rows: Rows) -> Rows:
    (study,) = rows["studies"]
    study["document"] |= {"id": study["id"]}
    study["record_decisions"] = False
    study["enrolment_token"] = None if study["enrolment_token"] is None else new_token("pwj")
    # A copy of a study must not start writing to its experts by itself.
    for schedule in rows["mail_settings"]:
        schedule["reminders"] = 0
    for expert in rows["experts"]:
        expert["token"] = None if expert["token"] is None else new_token("pwe")
    for showing in rows["showings"]:
        showing["shelf"] = ""
    rows["models"].sort(key=lambda model: model["base_id"] is not None)
    return rows
