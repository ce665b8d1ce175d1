"""The largest files that are accepted. docs/operate/limits.md lists them for users."""

from panelwise_design import InputError

MB = 1_000_000

FILE_BYTES = 100 * MB
UNPACKED_BYTES = 250 * MB
ROWS = 1_000_000
ROUNDS = 50
DECISIONS = 5_000
"""Real ones, in a table for the server."""
COLUMNS = 16_384
CELLS = 20_000_000
SHEET_CELLS = 5_000_000
"""Lower than `CELLS`, since a workbook's reader holds every cell of the area that is used."""
STUDY_BYTES = 1 * MB
STUDY_DEPTH = 20
STUDY_VALUES = 50_000


def check_size(size: int, most: int = 0) -> None:
    most = most or FILE_BYTES
    if size > most:
        raise InputError(
            f"the file is larger than {most // MB} MB. Check that it is the right one, or split it."
        )


def check_shape(rows: int, columns: int, cells: int = 0) -> None:
    check_count(rows, ROWS, "rows")
    check_count(columns, COLUMNS, "columns")
    check_count(rows * columns, cells or CELLS)


def check_count(count: int, most: int, what: str = "cells") -> None:
    if count > most:
        raise InputError(
            f"the table has more than {most:,} {what}. "
            "Split it, or delete what lies outside the table."
        )
