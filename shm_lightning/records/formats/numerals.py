"""Numbers as people write them: with a decimal point or comma, and marks between thousands."""

import re
from collections.abc import Iterable
from dataclasses import replace

import numpy as np
import pandas as pd

from shm_lightning.errors import InputError
from shm_lightning.records.table import Column

_SPACES = "[ '’\N{NO-BREAK SPACE}\N{NARROW NO-BREAK SPACE}]"
_LEADING = r"[-+]?[1-9]\d{0,2}"
_SPACED = rf"{_LEADING}(?:{_SPACES}\d{{3}})+(?:[.,]\d*)?"
# By the decimal mark; the other one then parts the thousands.
_GROUPED = {
    ".": rf"{_LEADING}(?:,\d{{3}})+(?:\.\d*)?",
    ",": rf"{_LEADING}(?:\.\d{{3}})+(?:,\d*)?",
}
_PLAIN = r"[-+]?(?:(?:\d+(?:[.,]\d*)?|[.,]\d+)(?:[ed][-+]?\d+)?|nan|inf)"
NUMBER = re.compile("|".join([_PLAIN, _SPACED, *_GROUPED.values()]), re.IGNORECASE)
_EITHER = re.compile(rf"{_LEADING}[.,]\d{{3}}")  # 1.500 may be 1500
_LOOKED_AT = 1000  # rows
_UNGROUP = "Save the file with one decimal mark, and none between thousands."


def decimal_mark(cells: Iterable[str]) -> str:
    """The one that most numbers end with, going by those that can be read in one way only."""
    marked = [cell for cell in cells if NUMBER.fullmatch(cell) and re.search("[.,]", cell)]
    certain = [cell for cell in marked if not _EITHER.fullmatch(cell)] or marked
    commas = sum(cell.rfind(",") > cell.rfind(".") for cell in certain)
    return "," if 2 * commas > len(certain) else "."


def with_numbers(column: Column, decimal: str | None = None) -> Column:
    """With the cells that are left as text read as numbers, where they are.

    `decimal` is the file's mark; without it, the column's own cells tell.
    """
    head = map(str, column.cells.iloc[:_LOOKED_AT])
    if column.cells.dtype.kind == "O" and any(NUMBER.fullmatch(cell.strip()) for cell in head):
        cells = column.cells.astype(object)
        texts = cells[[isinstance(c, str) and bool(NUMBER.fullmatch(c.strip())) for c in cells]]
        if len(texts):
            texts = texts.astype(str).str.strip()
            decimal = decimal or decimal_mark(texts.iloc[:_LOOKED_AT])
            if len(texts) == len(cells) and texts.str.fullmatch(_EITHER).all():
                _refuse_another_mark(column, texts.iloc[0], decimal)
            cells[texts.index] = _values(texts, decimal)
            column = replace(column, cells=cells.infer_objects())
    if column.cells.dtype.kind == "f":
        _refuse_folded_thousands(column)
    return column


def _values(texts: pd.Series, decimal: str) -> pd.Series:
    other = "," if decimal == "." else "."
    with_other = texts[texts.str.contains(other, regex=False)]
    # One column may have a decimal mark of its own, as 0.5 would show.
    if with_other.str.fullmatch(_GROUPED[decimal]).all():
        texts = texts.str.replace(other, "")
    texts = texts.str.replace(_SPACES, "", regex=True).str.replace(",", ".")
    return texts.str.replace("[dD]", "e", regex=True).map(_float)


def _float(text: str) -> float | str:
    return float(text) if text.count(".") < 2 else text


def _refuse_another_mark(column: Column, text: str, decimal: str) -> None:
    """For a column in which every number has a mark before its last three digits."""
    if decimal not in text:
        raise InputError(
            f"{column.place(0)}: {text} may be {re.sub('[.,]', '', text)}, as the other columns "
            f"have {decimal!r} before their decimals. {_UNGROUP}"
        )


def _refuse_folded_thousands(column: Column) -> None:
    """Whole numbers in the hundreds beside 1.160 and the like, and no fraction below 1."""
    values = column.cells.to_numpy()
    if np.mean(values[:_LOOKED_AT] % 1 == 0) < 0.02:
        return
    size = np.abs(values)
    rows = np.flatnonzero(size % 1 > 0)
    if not len(rows) or size[rows].min() < 1 or (np.round(size[rows], 3) != size[rows]).any():
        return
    if np.count_nonzero(size > max(size[rows].max(), 100)) >= 3:
        value = values[rows[0]]
        raise InputError(
            f"{column.place(rows[0])}: {value:.3f} stands among whole numbers, so it may be "
            f"{1000 * value:.0f}. {_UNGROUP}"
        )
