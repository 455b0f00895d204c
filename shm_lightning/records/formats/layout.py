"""Where the samples start in rows of cells, and what the rows above call them."""

import re
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from shm_lightning.records.table import Column, Table
from shm_lightning.records.units import is_unit

HEAD_ROWS = 1000  # that the layout is taken from
COMMENT_MARKS = ("#", "%")
NUMBER = re.compile(r"[-+]?(\d+([.,]\d*)?|[.,]\d+)(e[-+]?\d+)?|[-+]?(nan|inf)", re.IGNORECASE)
_RATE = re.compile(
    r"\W*(sampl\w*[ _](rate|freq\w*)|rate|fs)\W+(\d+([.,]\d\d?)?|\d+\.\d{4,})\W*hz\W*", re.I
)


class Layout(NamedTuple):
    """What a file's first rows tell.

    Attributes:
        first: The first sample's row.
        filled: How many cells that row has.
        labels: The headings; empty where there are none.
        units: The row of units under them; likewise.
        rate: Hz, where a title line gives it.
    """

    first: int
    filled: int
    labels: list[str]
    units: list[str]
    rate: float | None

    @property
    def width(self) -> int:
        return max(len(self.labels), self.filled)

    def table(self, path: Path, cells: pd.DataFrame) -> Table:
        columns = []
        for n in range(self.width):
            label = self.labels[n] if n < len(self.labels) and self.labels[n] else f"column {n + 1}"
            unit = self.units[n].strip("()[]") if n < len(self.units) else None
            columns.append(Column.of(path, label, cells[n], unit))
        return Table(path, columns, self.rate)


def trimmed(cells: list[str]) -> list[str]:
    """Without stray spaces, and without empty cells at the end."""
    cells = [cell.strip().replace("\N{MINUS SIGN}", "-") for cell in cells]
    while cells and not cells[-1]:
        cells.pop()
    return cells


def is_comment(text: str) -> bool:
    """A spreadsheet's #N/A or #DIV/0! is a lost value, and no comment."""
    return text.lstrip().startswith(COMMENT_MARKS) and not re.match(r"\s*#(N/A|[A-Z/0]+[!?])", text)


def find_layout(rows: list[list[str]]) -> Layout | None:
    """None where no row is one of numbers."""
    body = [row for row in rows if any(map(NUMBER.fullmatch, row)) and not is_comment(row[0])][-20:]
    numeric = [
        n
        for n in range(max(map(len, body), default=0))
        if 2 * sum(n < len(row) and bool(NUMBER.fullmatch(row[n])) for row in body) > len(body)
    ]
    first = next((n for n in range(len(rows)) if _starts_samples(rows, n, numeric)), None)
    if first is None:
        return None
    filled = max(len(rows[first]), numeric[-1] + 1)
    stated = next(filter(None, (_RATE.fullmatch(" ".join(row)) for row in rows[:first])), None)
    rate = float(stated[3].replace(",", ".")) if stated else None
    above = [row for row in rows[:first] if not _RATE.fullmatch(" ".join(row))]
    return Layout(first, filled, *_headings(above, filled), rate)


def _starts_samples(rows: list[list[str]], n: int, numeric: list[int]) -> bool:
    """A first sample with a lost or mistyped value is still one, so that it is refused as such."""
    row = rows[n]
    if not _is_mostly_numbers(row, numeric):
        return False
    if 0 not in numeric or not row[0][:1].isalpha() or NUMBER.fullmatch(row[0]):
        return True
    # A word and then numbers may also be a title, as `Gain, 2.5, 2.5`, or name numbered channels.
    between = (
        n > 0 and len(rows[n - 1]) >= len(row) and _is_mostly_numbers([*rows, []][n + 1], numeric)
    )
    return between and not all(cell.isdecimal() for cell in row[1:])


def _is_mostly_numbers(row: list[str], numeric: list[int]) -> bool:
    numbers = [row[n] for n in numeric if n < len(row) and NUMBER.fullmatch(row[n])]
    return 2 * len(numbers) > len(numeric) and not is_comment(row[0]) and not _counts(numbers)


def _counts(cells: list[str]) -> bool:
    """Whether a row only numbers the columns."""
    return len(cells) > 1 and any(
        cells == [str(n + start) for n in range(len(cells))] for start in (0, 1)
    )


def _headings(rows: list[list[str]], width: int) -> tuple[list[str], list[str]]:
    units: list[str] = []
    for row in filter(None, reversed(rows)):
        row = [row[0].lstrip("".join(COMMENT_MARKS)).strip(), *row[1:]]
        stated = [cell if cell.strip("-–()[]") else "" for cell in row]
        filled = [cell for cell in stated if cell]
        if not units and (not filled or 2 * sum(map(is_unit, filled)) > len(filled)):
            units = stated if len(row) > 1 or filled else []
        elif len(row) >= width:
            return ([] if _counts(row) else row), units
    return [], units
