"""The little of SQLite's file format that erasing needs: https://sqlite.org/fileformat2.html."""

import os
import struct
from collections.abc import Iterable
from functools import cache
from io import FileIO
from pathlib import Path

_FILE_HEADER, _LOG_HEADER, _FRAME_HEADER = 100, 32, 24
_PAGE_HEADER = {2: 12, 5: 12, 10: 8, 13: 8}
"""Its length, by the first byte of a page of a table or an index."""
_MOST_PAGES = 2**25
"""Any other page starts with a page's number, whose first byte is below 2 up to here: 137 GB."""
_RUN = 256


def zero_unused(database: Path, pages: Iterable[int] | None = None) -> None:
    """In these pages or all: the bytes between the list of a page's rows and the rows themselves.

    The caller sees to it that nothing else writes the file meanwhile.
    """
    status = database.stat()
    file = _never_closed(database, status.st_dev, status.st_ino)
    file.seek(0)
    header = file.read(_FILE_HEADER)
    size = int.from_bytes(header[16:18])
    size = 65536 if size == 1 else size
    count = status.st_size // size
    # With auto_vacuum, there are pages of another kind that may start with the same bytes.
    # Reserved bytes may hold a checksum of the page. Panelwise makes neither kind of database.
    if count >= _MOST_PAGES or any(header[52:56]) or header[20]:
        raise OSError("a database of this size or kind cannot be overwritten safely")
    runs = ((n, _RUN) for n in range(0, count, _RUN))
    for first, length in runs if pages is None else ((page - 1, 1) for page in pages):
        file.seek(first * size)
        content = file.read(length * size)
        for at in range(0, len(content) - size + 1, size):
            start, end = _unused(content[at : at + size], is_first=first == at == 0)
            if content.count(0, at + start, at + end) < end - start:
                file.seek(first * size + at + start)
                file.write(bytes(end - start))
    os.fsync(file.fileno())


def _unused(page: bytes, is_first: bool) -> tuple[int, int]:
    at = _FILE_HEADER if is_first else 0
    kind, _, rows, end = struct.unpack_from(">BHHH", page, at)
    if kind not in _PAGE_HEADER:
        return 0, 0
    start, end = at + _PAGE_HEADER[kind] + 2 * rows, end or 65536
    return (start, end) if start <= end <= len(page) else (0, 0)


@cache
def _never_closed(database: Path, *identity: int) -> FileIO:
    """Closing any handle on a file would give up the locks that SQLite holds on it."""
    return FileIO(database, "r+")


def logged_pages(log: Path) -> set[int]:
    """The numbers of the pages in a write-ahead log."""
    pages = set()
    with log.open("rb") as file:
        size = int.from_bytes(file.read(_LOG_HEADER)[8:12])
        while len(frame := file.read(_FRAME_HEADER + size)) > _FRAME_HEADER:
            pages.add(int.from_bytes(frame[:4]))
    return pages - {0}
