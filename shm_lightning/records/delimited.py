"""Delimited text, as people save it: any usual separator, decimal commas, titles, a units row."""

import csv
import io
import re
from itertools import islice
from pathlib import Path

import pandas as pd

from shm_lightning.errors import InputError
from shm_lightning.records.files import read_text
from shm_lightning.records.table import Column, Table
from shm_lightning.records.units import is_unit, split_unit

_SEPARATORS = ("\t", ";", ",", "|", " ")
_HEAD_LINES = 1000
_NUMBER = re.compile(r"[-+]?(\d+[.,]?\d*|[.,]\d+)(e[-+]?\d+)?|[-+]?(nan|inf)", re.IGNORECASE)
_COMMENT_MARKS = "#%"


def read_delimited(path: Path) -> Table:
    """Read a table of one sample a line. The layout is taken from the file's first lines."""
    text = read_text(path)
    head = [line.rstrip("\n") for line in islice(io.StringIO(text, newline=None), _HEAD_LINES)]
    body = [line for line in head if re.search(r"\d", line) and not _is_comment(line)][-20:]
    try:
        separator = max(_SEPARATORS, key=lambda candidate: _fit(body, candidate))
        rows = [_split(line, separator) for line in head]
        body_rows = [_split(line, separator) for line in body]
    except csv.Error as error:
        raise InputError(f"{path}: {error}. Save one sample a line.") from error
    numeric = _numeric_columns(body_rows)
    first = next((n for n, row in enumerate(rows) if _is_sample(row, numeric)), None)
    if first is None:
        raise InputError(f"{path}: found no rows of numbers. Save one sample a line, as CSV.")
    numbers = [cell for row in body_rows for cell in row if _NUMBER.fullmatch(cell)]
    commas, points = (sum(mark in cell for cell in numbers) for mark in ",.")
    labels, units = _headings(head[:first], separator, len(rows[first]))
    width = max(len(labels), len(rows[first]))
    cells = _parse(path, text, first, separator, "," if commas > points else ".", width)
    columns = []
    for n in range(width):
        label = labels[n] if n < len(labels) and labels[n] else f"column {n + 1}"
        name, unit = split_unit(label)
        row_unit = units[n].strip("()[]") if n < len(units) else None
        columns.append(Column(path, label, name, unit or row_unit or None, cells[n]))
    return Table(path, tuple(columns))


def _is_comment(line: str) -> bool:
    return line.lstrip().startswith(tuple(_COMMENT_MARKS))


def _split(line: str, separator: str) -> list[str]:
    """A line's cells, less any empty ones at its end."""
    if separator == " ":
        line = " ".join(line.split())
    cells = [
        c.strip() for c in next(csv.reader([line], delimiter=separator, skipinitialspace=True))
    ]
    while cells and not cells[-1]:
        cells.pop()
    return cells


def _fit(lines: list[str], separator: str) -> int:
    """How well a separator parts lines into numbers: numeric cells less the others."""
    cells = [cell for line in lines for cell in _split(line, separator) if cell]
    return sum(1 if _NUMBER.fullmatch(cell) else -1 for cell in cells)


def _numeric_columns(rows: list[list[str]]) -> list[int]:
    return [
        n
        for n in range(max(map(len, rows), default=0))
        if 2 * sum(n < len(row) and bool(_NUMBER.fullmatch(row[n])) for row in rows) > len(rows)
    ]


def _is_sample(row: list[str], numeric: list[int]) -> bool:
    cells = [row[n] for n in numeric if n < len(row) and row[n]]
    filled = 2 * len(cells) > len(numeric)
    return filled and not _counts(cells) and all(_NUMBER.fullmatch(cell) for cell in cells)


def _counts(cells: list[str]) -> bool:
    """Whether a row only numbers the columns."""
    return len(cells) > 1 and any(
        cells == [str(n + start) for n in range(len(cells))] for start in (0, 1)
    )


def _headings(lines: list[str], separator: str, width: int) -> tuple[list[str], list[str]]:
    """The names and the units row above the samples; either may be empty."""
    units: list[str] = []
    for line in reversed(lines):
        line = line.lstrip(_COMMENT_MARKS)
        row = _split(line, separator)
        if separator == " " and len(row) > width:
            row = _split(re.sub(r"\s+(?=[(\[])", "", line), separator)  # "A1 (g)" is one heading
        filled = [cell for cell in row if cell]
        if not units and 2 * sum(map(is_unit, filled)) > len(filled):
            units = row
        elif len(row) == width or (len(row) > width and separator != " "):
            return ([] if _counts(row) else row), units
    return [], units


def _parse(
    path: Path, text: str, first: int, separator: str, decimal: str, width: int
) -> pd.DataFrame:
    """The samples, indexed by line number, without empty rows and comments."""
    lines = io.StringIO(text, newline=None).readlines()
    filler = separator + ' \t\n"'
    kept = [n for n in range(first, len(lines)) if lines[n].strip(filler)]
    kept = [n for n in kept if not _is_comment(lines[n]) or lines[n].startswith("#N/A")]
    # Each row must have the same count of cells, or a lost one would shift the rest.
    counts = pd.Series([lines[n].count(separator) for n in kept], index=kept)
    suspects = counts.index[counts != counts.mode()[0]] if separator != " " else kept
    for n in suspects:
        cells = len(_split(lines[n], separator))
        if cells > width or (cells < width and cells != len(_split(lines[first], separator))):
            raise InputError(
                f"{path}, line {n + 1}: {cells} values where the table has {width} columns. "
                "Correct the line, or remove it if it is not a sample."
            )
    try:
        table = pd.read_csv(
            io.StringIO("".join(lines[n].rstrip(filler[:-1]) + "\n" for n in kept)),
            sep=r"\s+" if separator == " " else separator,
            decimal=decimal,
            names=range(width),
            skipinitialspace=True,
            low_memory=False,
        )
        table.index = pd.Index(kept) + 1
    except ValueError as error:
        raise InputError(f"{path}: {error}. Check the file for stray quotes.") from error
    if decimal == ",":  # one bad cell leaves its whole column as text
        for n in table.select_dtypes(exclude="number"):
            table[n] = table[n].str.replace(",", ".")
    return table
