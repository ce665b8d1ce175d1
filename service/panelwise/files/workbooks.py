"""Read Excel and OpenDocument workbooks, and SPSS files."""

import io
import math
from datetime import datetime, time

from panelwise.files import limits
from panelwise.files.archives import check_archive
from panelwise.files.grid import Grid, collect
from panelwise_design import InputError
from panelwise_design.study import level_name


def read_workbook(data: bytes) -> list[Grid]:
    """The visible sheets."""
    import python_calamine as calamine

    check_archive(data)
    grids = []
    try:
        with calamine.CalamineWorkbook.from_filelike(io.BytesIO(data)) as workbook:
            for about in workbook.sheets_metadata:
                hidden = about.visible != calamine.SheetVisibleEnum.Visible
                if hidden or about.typ != calamine.SheetTypeEnum.WorkSheet:
                    continue
                sheet = workbook.get_sheet_by_name(about.name, load_merged_cells=False)
                # A failed formula must not pass for an empty cell, which means unknown.
                cells = sheet.to_python(preserve_errors=True)
                first = (sheet.start or (0, 0))[0] + 1
                grids.append(Grid(*collect(cells, _text, first), sheet=about.name))
    except calamine.CalamineError:
        raise InputError("this workbook cannot be read. Save it again as xlsx or CSV.") from None
    return grids


def read_spss(data: bytes) -> Grid:
    """Value labels stand for their codes, and missing values are empty. Cases count from 1."""
    import pyreadstat

    try:
        about = pyreadstat.read_sav(io.BytesIO(data), metadataonly=True, output_format="dict")[1]
        width = about.number_columns or 1
        limits.check_shape(about.number_rows or 0, width, limits.SHEET_CELLS)
        most = min(limits.ROWS, limits.SHEET_CELLS // width) + 1
        columns, about = pyreadstat.read_sav(io.BytesIO(data), output_format="dict", row_limit=most)
    except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError, UnicodeError, OverflowError):
        raise InputError("this SPSS file cannot be read. Save it again, or as CSV.") from None
    labelled = []
    for name, cells in columns.items():
        limits.check_shape(len(cells), len(columns), limits.SHEET_CELLS)
        labels = about.variable_value_labels.get(name, {})
        labelled.append([name, *(labels.get(cell, cell) for cell in cells)])
    return Grid(*collect(zip(*labelled, strict=True), _text, first=0))


def _text(cell: object) -> str:
    if isinstance(cell, str):
        return cell.strip()
    if cell is None or (isinstance(cell, float) and math.isnan(cell)):
        return ""
    if isinstance(cell, datetime) and cell.time() == time():
        return str(cell.date())
    return str(cell.value) if hasattr(cell, "value") else level_name(cell)
