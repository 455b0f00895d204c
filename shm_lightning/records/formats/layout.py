"""Where the samples start in rows of cells, and what the rows above call them."""

import re
from collections.abc import Callable, Sequence
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from shm_lightning.errors import InputError
from shm_lightning.records.formats.numerals import NUMBER, with_numbers
from shm_lightning.records.formats.titles import Titles, bare_titles, read_titles
from shm_lightning.records.roles import time_column
from shm_lightning.records.table import FEWEST_SAMPLES, Column, Table, listed
from shm_lightning.records.units import is_unit

HEAD_ROWS = 1000  # that the layout is taken from
COMMENT_MARKS = ("#", "%")
_ROW_NAME = re.compile(r"(headers?|columns?|names?|channels?|labels?|fields?|units?)\s*:?", re.I)
_FOR_REMARKS = re.compile(r"comment|note|remark|mark|event|status", re.IGNORECASE)


class Layout(NamedTuple):
    """What a file's first rows tell.

    Attributes:
        first: The first sample's row.
        filled: How many cells that row has.
        labels: The headings; empty where there are none.
        units: The row of units under them; likewise.
    """

    first: int
    filled: int
    labels: list[str]
    units: list[str]
    titles: Titles

    @property
    def width(self) -> int:
        return max(len(self.labels), self.filled)

    def table(
        self, path: Path, cells: pd.DataFrame, empty: Sequence[int], decimal: str | None = None
    ) -> Table:
        """`empty` numbers the rows that were left out as empty, as `cells` numbers the others."""
        columns = []
        for n in range(self.width):
            label = self.labels[n] if n < len(self.labels) and self.labels[n] else f"column {n + 1}"
            unit = self.units[n].strip("()[]") if n < len(self.units) else None
            columns.append(with_numbers(Column.of(path, label, cells[n], unit), decimal))
        table, remarks = Table(path, columns), []
        if self._is_wrapped(table):
            raise InputError(
                f"{path}: its samples are one channel's, {self.width} to a line. Save one sample "
                "a line."
            )
        unfilled = [c for c in columns[self.filled :] if c.cells.isna().all()]
        if unfilled := [c for c in unfilled if not _FOR_REMARKS.search(c.label)]:
            remarks.append(
                f"{path} has no values under {listed(unfilled)}. Check that the other names "
                "stand over their own columns."
            )
        within = [row for row in empty if cells.index[0] < row < cells.index[-1]]
        runs = [row for row, after in pairwise(within) if after == row + 1]
        if runs and time_column(table) is None:
            remarks.append(
                f"{path} has empty {cells.index.name}s among its samples, from {runs[0]} on, and "
                "no time column to show that no stretch is lost there."
            )
        return self.titles.table(path, columns, remarks)

    def _is_wrapped(self, table: Table) -> bool:
        """By the titles' count, or as the values run on more smoothly along the lines than down."""
        if self.width == 1:
            return False
        if self.titles.samples == self.width * table.samples and not self.labels:
            return True
        values = np.column_stack([column.head for column in table.columns])
        if table.samples < FEWEST_SAMPLES or not np.isfinite(values).all():
            return False
        along = np.diff(values.ravel())[: -self.width + 1].reshape(-1, self.width)
        return bool(
            np.abs(along).mean(0).max() < 0.6 * np.abs(np.diff(values, axis=0)).mean(0).min()
        )


def trimmed(cells: list[str]) -> list[str]:
    """Without stray spaces, and without empty cells at the end."""
    cells = [cell.strip().replace("\N{MINUS SIGN}", "-") for cell in cells]
    while cells and not cells[-1]:
        cells.pop()
    return cells


def is_comment(text: str) -> bool:
    """A spreadsheet's #N/A or #DIV/0! is a lost value, and no comment."""
    return text.lstrip().startswith(COMMENT_MARKS) and not re.match(r"\s*#(N/A|[A-Z/0]+[!?])", text)


def find_layout(rows: list[list[str]], total: Callable[[], int]) -> Layout | None:
    """None where no row is one of numbers. `total` counts all the file's rows that are filled."""
    body = [row for row in rows if any(map(NUMBER.fullmatch, row)) and not is_comment(row[0])][-20:]
    numeric = [
        n
        for n in range(max(map(len, body), default=0))
        if 2 * sum(n < len(row) and bool(NUMBER.fullmatch(row[n])) for row in body) > len(body)
    ]
    is_labelled = 2 * sum(_is_word(row[0]) for row in body) > len(body)
    starts = (n for n in range(len(rows)) if _starts_samples(rows, n, numeric, is_labelled))
    first = next(starts, None)
    if first is None:
        return None
    top = next(n for n, row in enumerate(rows) if n == first or _is_numbers(row))
    bare = bare_titles(rows[top:], lambda: total() - sum(map(bool, rows[:top])))
    titles, above = read_titles(rows[: top if bare else first])
    if bare:
        titles = bare[0]._replace(unit=titles.unit, date=titles.date)
        first = next(n for n in range(top + bare[1], len(rows)) if rows[n] and n >= first)
    filled = max(len(rows[first]), numeric[-1] + 1)
    labels, units = _headings(above, filled)
    if labels and units and _ROW_NAME.fullmatch(units[0]):  # the first column names the rows
        labels[0] = units[0] = ""
    return Layout(first, filled, labels, units, titles)


def _is_numbers(row: list[str]) -> bool:
    return bool(row) and all(map(NUMBER.fullmatch, row))


def _starts_samples(rows: list[list[str]], n: int, numeric: list[int], is_labelled: bool) -> bool:
    """A first sample with a lost or mistyped value is still one, so that it is refused as such.

    `is_labelled` is whether the samples themselves start with a word.
    """
    row = rows[n]
    if not _is_mostly_numbers(row, numeric):
        return False
    if is_labelled or not _is_word(row[0]):
        return True
    # A word and then numbers may also be a title, as `Gain, 2.5, 2.5`, or name numbered channels.
    headings = [above for above in rows[max(0, n - 3) : n] if len(above) >= len(row)]
    is_title = all(cell.isdecimal() for cell in row[1:]) or not read_titles([row])[1]
    is_title |= row[0].endswith(":") or (len(headings) > 1 and row[0].replace(" ", "").isalpha())
    follows_names = n > 0 and len(rows[n - 1]) >= len(row)
    return follows_names and _is_mostly_numbers([*rows, []][n + 1], numeric) and not is_title


def _is_word(cell: str) -> bool:
    return cell.lstrip(";")[:1].isalpha() and not NUMBER.fullmatch(cell)


def _is_mostly_numbers(row: list[str], numeric: list[int]) -> bool:
    numbers = [row[n] for n in numeric if n < len(row) and NUMBER.fullmatch(row[n])]
    return 2 * len(numbers) > len(numeric) and not is_comment(row[0]) and not _counts(numbers)


def _counts(cells: list[str]) -> bool:
    """Whether a row only numbers the columns."""
    return len(cells) > 1 and any(
        cells == [str(n + start) for n in range(len(cells))] for start in (0, 1)
    )


def _headings(rows: list[list[str]], width: int) -> tuple[list[str], list[str]]:
    """The names and the units. Loggers add rows of filters, ranges and so on around those."""
    rows = [_heading_row(row, width) for row in rows if row]
    rows = [row for row in rows if any(map(_stated, row))]
    units: list[str] = []
    for n in reversed(range(len(rows))):
        named = [row for row in rows[:n] if len(row) >= width]
        is_last = not any(len(row) >= width for row in rows[n + 1 :])
        if (is_last or len(rows[n]) == width) and _holds_units(rows[n], bool(named)):
            units = [cell if _stated(cell) else "" for cell in rows[n]]
            # In one column, a title is as wide as a name.
            rows = named if named and (is_last or width > 1) else rows[n + 1 :]
            break
    wide = [row for row in reversed(rows) if len(row) >= width]
    if not wide or _counts(wide[0]):
        return [], units
    # The nearest row, unless it repeats itself and one like it above tells the columns apart.
    apart = (row for row in wide if len(row) == len(wide[0]) == len(set(row)))
    repeats = len(set(filled := list(filter(None, wide[0])))) < len(filled)
    return (next(apart, wide[0]) if repeats else wide[0]), units


def _heading_row(row: list[str], width: int) -> list[str]:
    """Without a comment's mark, or a first cell that names the row and stands over no column."""
    first = row[0].lstrip("".join(COMMENT_MARKS) + ";").strip()
    return row[1:] if len(row) > width and _ROW_NAME.fullmatch(first) else [first, *row[1:]]


def _stated(cell: str) -> bool:
    return bool(cell.strip("-–()[]"))


def _holds_units(row: list[str], follows_names: bool) -> bool:
    cells = [cell for cell in row if _stated(cell)]
    known = [cell for cell in cells if is_unit(cell)]
    # N, S and V are also directions, as which they stand once each.
    if all(re.fullmatch("[A-Z]", cell) for cell in known) and len(set(known)) == len(known):
        return follows_names and known == cells
    return 2 * len(known) > len(cells)
