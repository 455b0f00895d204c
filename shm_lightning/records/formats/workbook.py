"""Excel workbooks: one sheet, laid out as delimited text may be."""

from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from python_calamine import CalamineWorkbook, CellError

from shm_lightning.errors import InputError
from shm_lightning.records.formats.layout import HEAD_ROWS, find_layout, is_comment, trimmed
from shm_lightning.records.table import FEWEST_SAMPLES, Table, check_width, choose_part


def read(path: Path, part: str | None) -> list[Table]:
    with (
        path.open("rb") as file,
        CalamineWorkbook.from_filelike(file) as book,
    ):
        names = book.sheet_names
        wanted = names if part is None else [choose_part(path, "sheet", names, names, part)]
        sheets = {name: book.get_sheet_by_name(name) for name in wanted}
    layouts = {}
    for name, sheet in sheets.items():
        check_width(path, sheet.width)
        head = sheet.to_python(nrows=HEAD_ROWS, preserve_errors=True)
        layout = find_layout(
            [trimmed(list(map(_text, row))) for row in head], partial(int, sheet.height)
        )
        if layout and (len(sheets) == 1 or sheet.height - layout.first >= FEWEST_SAMPLES):
            layouts[name] = layout
    if len(sheets) == 1 and not layouts:
        raise InputError(
            f"{path}: sheet {wanted[0]!r} has no rows of numbers. Save one sample a row."
        )
    name = choose_part(path, "sheet", names, list(layouts), part)
    sheet, layout = sheets[name], layouts[name]
    cells = pd.DataFrame(sheet.to_python(preserve_errors=True)[layout.first :])
    cells.index = (cells.index + layout.first + 1 + (sheet.start or (0,))[0]).rename("row")
    for n in cells.select_dtypes(exclude="number"):
        cells[n] = cells[n].map(_value)
    comments = cells[0].map(lambda cell: isinstance(cell, str) and is_comment(cell))
    empty = cells.isna().all(axis=1)
    return [layout.table(path, cells[~empty & ~comments].infer_objects(), list(cells.index[empty]))]


def _text(cell: object) -> str:
    if isinstance(cell, CellError):
        return cell.value
    return str(cell).removesuffix(".0") if isinstance(cell, float) else str(cell)


def _value(cell: object) -> float | str:
    if isinstance(cell, int | float) and not isinstance(cell, bool):
        return cell
    return _text(cell).strip().replace("\N{MINUS SIGN}", "-") or np.nan
