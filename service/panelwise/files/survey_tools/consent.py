"""Find who in a survey tool's export did not consent."""

import re

import numpy as np

from panelwise.files.faults import Faults
from panelwise.files.labels import YesNo, label_key, read_marks
from panelwise.files.markdown import as_html
from panelwise.files.tables import Table, name_key
from panelwise_design import InputError, Study
from panelwise_design.arrays import Bools, Ints
from panelwise_design.cells import shown

ELSEWHERE = "elsewhere"
"""In place of a column's name: everyone in the export consented, and that is recorded elsewhere."""

_WORD = re.compile("consent|toestemming")
_NOT_THE_ANSWER = re.compile(r".* (complete|timestamp|date|datum|time|version|name|signature)")
_NAME = r"(?:informed )?(?:consent|toestemming)(?: given)?"
# The first box of a question, as REDCap, Qualtrics and LimeSurvey name it.
_BOX = r" ?(?:1|yes|\[sq0*1\]|[(\[](?:choice=)?(?:yes|ja|i agree|i consent|ik ga akkoord)[)\]])"


def without_consent(
    study: Study,
    table: Table,
    who: Ints,
    named: str | None,
    codes: tuple[str | None, str | None],
    faults: Faults,
) -> Bools:
    """(N,) the rows of those who were asked for consent, and on no row gave it.

    `named` is the column, where the user names it. `codes` are those for yes and no.
    """
    if named:
        column = table.find(named) if named == ELSEWHERE else table.require(named)
    else:
        column = _column(study, table)
    if column is None:
        return np.zeros(len(table), dtype=bool)
    # A tick is 1 or 0, whichever codes the scenarios' answers have.
    is_box = "___" in table.header[column] or (
        "0" in map(label_key, set(table.columns[column])) and "0" not in codes
    )
    given = read_marks(table, column, faults, None if is_box else YesNo(None, *codes))
    return ~np.isin(who, who[given])


def _column(study: Study, table: Table) -> int | None:
    # With labels, the column has the text for a name: as typed, or as shown and without its tags.
    texts = (study.consent, as_html(study.consent).striptags()) if study.consent else ()
    asked = tuple(filter(None, map(name_key, texts)))
    name = f"(?:{'|'.join([_NAME, *map(re.escape, asked)])})"
    keys = {
        column: key
        for column, key in enumerate(map(name_key, table.header))
        if key.startswith(asked)
        # With labels, a scenario's column has its whole text for a name.
        or (_WORD.search(key[:40]) and not key.startswith("scenario"))
        if key in asked or not _NOT_THE_ANSWER.fullmatch(key)
    }
    if plain := [table.header[c] for c, key in keys.items() if re.fullmatch(name, key)]:
        if len(set(plain)) == 1:
            return table.find(plain[0])
    elif len(keys) == 1 and re.fullmatch(name + _BOX, next(iter(keys.values()))):
        return next(iter(keys))
    if not keys and not study.consent:
        return None
    listed = ", ".join(shown(table.header[column]) for column in list(keys)[:5])
    raise InputError(
        (f"it is unclear whether yes in {listed} means consent. " if keys else "")
        + ("" if keys else "the study asks for consent, and no column holds it. ")
        + "Name the column in which yes means consent, as with `consent=Q1`. If everyone in "
        f"this file consented in another way, give `consent={ELSEWHERE}`.",
        "consent",
    )
