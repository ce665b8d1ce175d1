"""Read Excel and OpenDocument workbooks, and the files of SPSS and Stata."""

import io
import math
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime, time

import numpy as np

from panelwise.files import limits
from panelwise.files.archives import Merge, check_archive
from panelwise.files.grid import Grid, Labelled, collect
from panelwise_design import InputError
from panelwise_design.parts import level_name


def read_workbook(data: bytes) -> list[Grid]:
    """The visible sheets."""
    import python_calamine as calamine

    in_ods = check_archive(data)
    grids = []
    try:
        with calamine.CalamineWorkbook.from_filelike(io.BytesIO(data)) as workbook:
            for about in workbook.sheets_metadata:
                hidden = about.visible != calamine.SheetVisibleEnum.Visible
                if hidden or about.typ != calamine.SheetTypeEnum.WorkSheet:
                    continue
                sheet = workbook.get_sheet_by_name(about.name, load_merged_cells=in_ods is None)
                # A failed formula must not pass for an empty cell, which means unknown.
                cells = sheet.to_python(preserve_errors=True)
                top, left = sheet.start or (0, 0)
                grid = Grid(*collect(cells, _text, top + 1), sheet=about.name)
                merges = sheet.merged_cell_ranges if in_ods is None else in_ods.get(about.name)
                grids.append(_merged(grid, merges, left) if merges and grid.rows else grid)
    except calamine.CalamineError:
        raise InputError("this workbook cannot be read. Save it again as xlsx or CSV.") from None
    return grids


def _merged(grid: Grid, merges: Sequence[Merge], left: int) -> Grid:
    """A merged cell's value on each of its rows. A row with nothing of its own stays away."""
    rows, spans, covered = [list(row) for row in grid.rows], defaultdict(list), 0
    for (top, first), (bottom, last) in merges:
        own = range(bisect_left(grid.numbers, top + 1), bisect_right(grid.numbers, bottom + 1))
        span = range(first - left, min(last - left + 1, len(rows[0])))
        limits.check_count(covered := covered + len(own) * len(span), limits.SHEET_CELLS)
        if not own or not span or span.start < 0:
            continue
        value = rows[own.start][span.start] if grid.numbers[own.start] == top + 1 else ""
        for r in own:
            rows[r][span.start] = value
            if len(span) > 1:
                spans[grid.numbers[r]].append(span)
    return Grid(list(map(tuple, rows)), grid.numbers, grid.sheet, spans=dict(spans))


def is_stata(data: bytes) -> bool:
    """Before Stata 13 a file starts with its version, its byte order, and 1."""
    old = len(data) > 2 and 104 <= data[0] <= 115 and data[1] in (1, 2) and data[2] == 1
    return old or data.startswith(b"<stata_dta>")


def read_labelled(data: bytes) -> Grid:
    """SPSS or Stata. Labels stand for their codes, and missing values are empty.

    Cases count from 1.
    """
    import pyreadstat

    kind, read = ("Stata", pyreadstat.read_dta) if is_stata(data) else ("SPSS", pyreadstat.read_sav)
    try:
        about = read(io.BytesIO(data), metadataonly=True, output_format="dict")[1]
        width = about.number_columns or 1
        limits.check_shape(about.number_rows or 0, width, limits.SHEET_CELLS)
        most = min(limits.ROWS, limits.SHEET_CELLS // width) + 1
        columns, about = read(io.BytesIO(data), output_format="dict", row_limit=most)
    except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError, UnicodeError, OverflowError):
        raise InputError(f"this {kind} file cannot be read. Save it again, or as CSV.") from None
    labelled = []
    for name, cells in columns.items():
        limits.check_shape(len(cells), len(columns), limits.SHEET_CELLS)
        if about.readstat_variable_types.get(name) == "float":
            # Stata's default has seven digits, in which 0.1 is 0.10000000149.
            cells = [float(str(np.float32(c))) if isinstance(c, float) else c for c in cells]
        labels = {
            code: Labelled.of(label.strip(), _text(code))
            for code, label in about.variable_value_labels.get(name, {}).items()
            if label.strip()
        }
        labelled.append([name, *(labels.get(cell, cell) for cell in cells)])
    return Grid(*collect(zip(*labelled, strict=True), _text, first=0))


def _text(cell: object) -> str:
    if isinstance(cell, str):
        return cell if isinstance(cell, Labelled) else cell.strip()
    if cell is None or (isinstance(cell, float) and math.isnan(cell)):
        return ""
    if isinstance(cell, datetime) and cell.time() == time():
        return str(cell.date())
    return str(cell.value) if hasattr(cell, "value") else level_name(cell)
