"""Files that come in and go out."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Annotated, Any, Literal

from fastapi import Depends, Query, Request, Response
from starlette.datastructures import UploadFile

from panelwise.core.schemas import B, validated
from panelwise.files.limits import FILE_BYTES
from panelwise.files.tables import Table, read_table
from panelwise.files.writing import write_table
from panelwise.web.turns import IN_TURN
from panelwise_design import InputError

MEDIA_TYPES = {
    "csv": "text/csv; charset=utf-8",
    "docx": "application/vnd.openxmlformats-officedocument.wordprocessingml.document",
    "html": "text/html; charset=utf-8",
    "json": "application/json",
    "png": "image/png",
    "txt": "text/plain; charset=utf-8",
    "xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
    "yaml": "application/yaml",
    "zip": "application/zip",
}
_BINARY = {"type": "string", "format": "binary"}


def takes_file(as_json: dict[str, Any] | None = None, also: Sequence[str] = ()) -> dict[str, Any]:
    """The options of a route that takes an `Upload`: `@router.post(path, **takes_file())`."""
    content = {"application/json": as_json} if as_json else {}
    content["application/octet-stream"] = {"schema": _BINARY}
    files = dict.fromkeys(("file", *also), _BINARY)
    form = {"type": "object", "properties": files, "required": ["file"]}
    content["multipart/form-data"] = {"schema": form}
    body = {"requestBody": {"required": True, "content": content}}
    return {"openapi_extra": body, "max_body_size": FILE_BYTES}


def gives(*endings: str) -> dict[int | str, dict[str, Any]]:
    """The `responses` of a route that gives a `download`."""
    return {200: {"content": {MEDIA_TYPES[ending].split(";")[0]: {} for ending in endings}}}


@dataclass(frozen=True)
class File:
    data: bytes
    name: str = ""
    fields: dict[str, str] = field(default_factory=dict)
    """The form's other fields that are filled in."""
    others: dict[str, "File"] = field(default_factory=dict)
    """The form's other files that were chosen."""

    def table(self) -> Table:
        return read_table(self.data, self.name)

    def options(self, query: B) -> B:
        """Those of the query, which the form's fields override."""
        return validated(type(query), query.model_dump() | self.fields)


async def _upload(request: Request) -> File:
    if not request.headers.get("content-type", "").startswith("multipart/form-data"):
        return File(await request.body())
    async with request.form(max_files=2, max_fields=100) as form:
        file = form.get("file")
        if not isinstance(file, UploadFile) or not file.filename:
            raise InputError("Choose a file.", "file")
        if len(form.getlist("file")) > 1:
            raise InputError("Choose one file.", "file")
        fields = {name: text for name, text in form.items() if isinstance(text, str) and text}
        if any("\x00" in text for text in (file.filename, *fields.values())):
            raise InputError("A field cannot hold a NUL character.", "file")
        others = {
            name: File(await other.read(), other.filename)
            for name, other in form.items()
            if name != "file" and isinstance(other, UploadFile) and other.filename
        }
        return File(await file.read(), file.filename, fields, others)


async def _upload_in_turn(
    file: Annotated[File, Depends(_upload)], _: Annotated[None, IN_TURN]
) -> File:
    """The turn starts once the file is in, so that a slow sender holds up nobody."""
    return file


async def _table_format(
    request: Request, format: Annotated[Literal["json", "csv", "xlsx"] | None, Query()] = None
) -> str:
    accepted = request.headers.get("accept", "")
    asked = (end for end in ("csv", "xlsx") if MEDIA_TYPES[end].split(";")[0] in accepted)
    return format or next(asked, "json")


Upload = Annotated[File, Depends(_upload_in_turn)]
"""The request's body, or the `file` of a form. Name it after the caller, who is checked first."""
TableFormat = Annotated[str, Depends(_table_format)]
"""`json`, `csv` or `xlsx`, by `?format=` or else the Accept header."""


def download(content: bytes | str, name: str) -> Response:
    """`name` is made of ids and our own words, never of users' text."""
    headers = {"Content-Disposition": f'attachment; filename="{name}"'}
    return Response(content, headers=headers, media_type=MEDIA_TYPES[name.rpartition(".")[2]])


def download_table(header: Sequence[str], rows: Iterable[Sequence[object]], name: str) -> Response:
    return download(write_table(header, rows, name), name)
