"""A whole study as one file, for another installation.

It is a zip of `archive.json` and, for each table, `NAME.jsonl` with a row on each line.
"""

import io
import re
import zipfile
from collections.abc import Iterator
from importlib.metadata import version
from typing import Any, cast

import orjson
from sqlalchemy import Boolean, Column, LargeBinary, Table, Text, func, select
from sqlalchemy.orm import Session

from panelwise.core.database.schema import revisions
from panelwise.core.database.types import Document, Moment
from panelwise.core.schemas import validated
from panelwise.core.tables.studies import StudyRow
from panelwise.features.sharing.rows import (
    JOBS_THAT_STAY,
    Rows,
    row_form,
    study_tables,
    ties,
    travels,
)
from panelwise.features.sharing.soundness import damaged
from panelwise.features.sharing.upgrading import upgraded
from panelwise.features.sharing.zipped import check_unpacked_size, unzipped, zipped
from panelwise.files import limits
from panelwise_design import InputError

FORMAT = 1
_MANIFEST = "archive.json"
_LINE_BYTES = 50 * limits.MB
_NUL = re.compile(rb"(?<!\\)(\\\\)*\\u0000")


def write_archive(session: Session, row: StudyRow) -> bytes:
    versions = {"format": FORMAT, "tables": revisions()[-1], "panelwise": version("panelwise")}
    manifest = versions | {"study": row.id}
    files = {_MANIFEST: orjson.dumps(manifest)}
    _check_fits(session, row)
    for name, table in study_tables().items():
        form = row_form(table)
        found = session.execute(select(table).where(travels(table, row.id))).mappings()
        rows = (form.model_construct(**_without_secrets(dict(own))) for own in found)
        files[f"{name}.jsonl"] = "".join(f"{own.model_dump_json()}\n" for own in rows).encode()
    # An archive that cannot be brought in must not pass for a backup.
    check_unpacked_size(sum(map(len, files.values())))
    return zipped(files)


def _check_fits(session: Session, row: StudyRow) -> None:
    """Before any row is read. The size is a little too low, so nothing that fits is refused."""
    size = 0
    for table in study_tables().values():
        texts = (c for c in table.c if isinstance(c.type, Text | LargeBinary))
        kept = [c for c in texts if c.name != "shelf" and not c.name.endswith("token")]
        lengths = (func.coalesce(func.sum(func.length(column)), 0) for column in kept)
        found = select(func.count(), *lengths).select_from(table).where(travels(table, row.id))
        count, *totals = session.execute(found).one()
        if count > limits.ROWS:
            raise InputError(
                f"an archive holds at most {limits.ROWS:,} {table.name.replace('_', ' ')}, and "
                "this study has more. Move it with a backup."
            )
        size += sum(totals) + count * sum(map(_least_bytes, table.c))
        check_unpacked_size(size)


def _least_bytes(column: Column[Any]) -> int:
    """Of its name and punctuation in a line, and of a value that is no text."""
    value = {Moment: 4 if column.nullable else 22, Boolean: 4, Text: 2}.get(type(column.type), 1)
    return len(column.name) + 4 + value


def _without_secrets(row: Document) -> Document:
    """A token stays behind. An empty one says that there was a link, and another is due."""
    return row | {name: row[name] and "" for name in row if name.endswith(("token", "shelf"))}


def read_archive(data: bytes) -> Rows:
    """The rows as today's tables hold them, of the right types, referring only to each other."""
    with unzipped(data) as archive:
        if (revision := _revision(archive)) == revisions()[-1]:
            rows = _read_tables(archive, study_tables())
        else:
            rows = upgraded(revision, lambda tables: _read_tables(archive, tables))
            for table in study_tables().values():
                _check_ties(table, rows)
    # A worker would run an unfinished job, on inputs that nobody here has checked.
    if any(job["status"] != "done" or job["kind"] in JOBS_THAT_STAY for job in rows["jobs"]):
        raise damaged("it holds a job that cannot be moved")
    if any(letter["status"] == "waiting" for letter in rows["letters"]):
        raise damaged("it holds a letter that has yet to be sent")
    return rows


def _read_tables(archive: zipfile.ZipFile, tables: dict[str, Table]) -> Rows:
    if set(archive.namelist()) != {_MANIFEST, *(f"{name}.jsonl" for name in tables)}:
        raise damaged("its files are not those of a study")
    rows = {name: list(_read_rows(archive, table)) for name, table in tables.items()}
    if len(rows["studies"]) != 1:
        raise damaged("it must hold one study")
    for table in tables.values():
        _check_ties(table, rows)
    return rows


def _revision(archive: zipfile.ZipFile) -> str:
    with archive.open(_MANIFEST) as member:
        manifest = orjson.loads(member.read(10_000))
    known = isinstance(manifest, dict) and manifest.get("format") == FORMAT
    if known and manifest.get("tables") in revisions():
        return str(manifest["tables"])
    raise InputError(
        "This archive is from another version of Panelwise, which is newer than this one. "
        "Upgrade this installation."
    )


def _read_rows(archive: zipfile.ZipFile, table: Table) -> Iterator[Document]:
    form = row_form(table)
    # Unpacking a little at a time starves the other threads of the interpreter.
    packed = cast(zipfile.ZipExtFile, archive.open(f"{table.name}.jsonl"))
    with io.BufferedReader(packed, limits.MB) as member:
        for n, line in enumerate(iter(lambda: member.readline(_LINE_BYTES), b""), 1):
            where = f"{table.name}.jsonl, line {n}"
            if n > limits.ROWS or not line.endswith(b"\n") or _NUL.search(line):
                raise damaged(f"{where} is too long or cannot be read")
            yield vars(validated(form, orjson.loads(line), where))


def _check_ties(table: Table, rows: Rows) -> None:
    """Else an archive could add to a study that is here already."""
    for key in table.foreign_keys:
        known = {None, *(own[key.column.name] for own in rows.get(key.column.table.name, ()))}
        if any(own[key.parent.name] not in known for own in rows[table.name]):
            raise damaged(f"{table.name}.jsonl refers to something outside the archive")
    keys = list(ties(table))
    if keys and not all(any(own[key.parent.name] for key in keys) for own in rows[table.name]):
        raise damaged(f"{table.name}.jsonl holds a row that is not the study's")
