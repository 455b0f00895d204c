"""Tables with a time column first. Unlike a record, one may have gaps anywhere, and any order."""

import csv
import re
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from zipfile import BadZipFile

import numpy as np
import pandas as pd
from python_calamine import CalamineError

from shm_lightning.arrays import Array
from shm_lightning.errors import InputError
from shm_lightning.monitor.series import Skipped
from shm_lightning.monitor.times import from_day_numbers, looks_like_time, parse_times
from shm_lightning.records.files import read_head, read_text, split_name
from shm_lightning.records.formats.numerals import with_numbers
from shm_lightning.records.table import Column

MAX_COLUMNS = 64
_WORKBOOKS = (".xlsx", ".xlsm", ".xls")
_BLANK = r"(?i)|-+|nan|na|n/a|#n/a|null|none"
_NO_READING = (-99.9, -999, -999.9, -999.99, -9999, 9999, -99999, 99999)  # as loggers write it
_CLOCK = re.compile(r"\d\d?:\d\d\S*")


@dataclass(frozen=True, eq=False)
class TimeTable:
    """A table's rows, in the file's order. `values` is (row, column), NaN where blank."""

    times: list[datetime]
    names: list[str]
    values: Array
    skipped: list[Skipped]


def read_time_table(name: str | Path) -> TimeTable:
    """Delimited text, or a workbook's first sheet, or `BOOK#SHEET`."""
    path, sheet, _ = split_name(name)
    rows = _sheet_rows(path, sheet) if path.suffix.lower() in _WORKBOOKS else _text_rows(path)
    rows = {line: row for line, row in rows.items() if any(row) and not row[0].startswith("#")}
    rows = _with_time_first(rows)
    first = next((n for n, row in rows.items() if looks_like_time(row[0]) and len(row) > 1), None)
    if first is None:
        raise InputError(
            f"{path}: found no rows of a date and time followed by numbers. Put the time in the "
            "first column, as 2026-03-01 12:00."
        )
    above = [row for line, row in rows.items() if line < first]
    body = {line: row for line, row in rows.items() if line >= first and len(row) > 1}
    width = max(map(len, body.values()))
    cells = pd.DataFrame([row + [""] * (width - len(row)) for row in body.values()], list(body))
    cells = cells.drop_duplicates()  # exports that overlap repeat their rows
    stamps, cells = cells[0], cells.iloc[:, 1:]
    if _CLOCK.fullmatch(str(cells.iloc[0, 0])):  # the date and the time of day stand apart
        stamps, cells = stamps.str.removesuffix(" 00:00:00") + " " + cells[1], cells.iloc[:, 1:]
    times = parse_times(Column.of(path, "the time", stamps.rename_axis("line")))
    timed = np.array([time is not None for time in times])
    skipped = [
        Skipped(f"{path.name}, line {line}", f"{text!r} is not a date and time.")
        for line, text in stamps[~timed].items()
    ]
    skipped += [
        Skipped(f"{path.name}, line {line}", "It has only one cell.")
        for line in rows
        if line > first and line not in body
    ]

    cells = cells[timed]
    numbers = cells.apply(_numbers, args=(path,))
    counts_rows = (numbers.diff() == 1).mean() > 0.9
    numbers = numbers.loc[:, numbers.notna().any() & ~counts_rows]
    if numbers.empty:
        raise InputError(f"{path}: no row has both a time and a number. Check the first rows.")
    if numbers.shape[1] > MAX_COLUMNS:
        raise InputError(f"{path}: more than {MAX_COLUMNS} columns. Keep those that you need.")
    names = _names(above, [int(n) for n in numbers.columns])
    for title, (n, column) in zip(names, numbers.items(), strict=True):
        lost = cells[n][column.isna()]
        skipped += [
            Skipped(f"{path.name}, line {line}, {title}", f"{text!r} is not a number.")
            for line, text in lost[~_is_blank(lost)].items()
        ]
    values = numbers.to_numpy(float, copy=True)
    values[~np.isfinite(values) | np.isin(values, _NO_READING)] = np.nan
    return TimeTable([time for time in times if time is not None], names, values, skipped)


def _with_time_first(rows: dict[int, list[str]]) -> dict[int, list[str]]:
    """Where it stands in another column, or is a spreadsheet's count of days."""
    last = list(rows.values())[-20:]
    if any(looks_like_time(row[0]) for row in last):
        return rows
    timed = (n for row in last for n, cell in enumerate(row) if looks_like_time(cell))
    if n := min(timed, default=0):
        return {line: [*row[n:], *row[:n]] for line, row in rows.items()}
    firsts = from_day_numbers([row[0] for row in rows.values()])
    return {line: [time, *row[1:]] for (line, row), time in zip(rows.items(), firsts, strict=True)}


def _is_blank(texts: pd.Series) -> pd.Series:
    return texts.str.fullmatch(_BLANK) | texts.isin([str(mark) for mark in _NO_READING])


def _numbers(texts: pd.Series, path: Path) -> pd.Series:
    plain = texts.str.replace("\N{MINUS SIGN}", "-").rename_axis("line")
    if plain.str.contains("[, ']").any():  # which is slow, and most tables do not need it
        name = f"column {int(str(texts.name)) + 1}"
        plain = with_numbers(Column.of(path, name, plain.mask(_is_blank(plain)))).cells
    return pd.to_numeric(plain, errors="coerce")


def _names(above: list[list[str]], columns: list[int]) -> list[str]:
    """From the row above the data that tells most columns apart: not a title, nor the units."""
    headings = [[row[n] if n < len(row) else "" for n in columns] for row in above]
    names = max(headings, key=lambda row: len(set(row) - {""}), default=[""] * len(columns))
    return [
        name if name and names.count(name) == 1 else f"{name} column {n + 1}".strip()
        for name, n in zip(names, columns, strict=True)
    ]


def _text_rows(path: Path) -> dict[int, list[str]]:
    lines = read_text(path).splitlines()
    body = [line for line in lines[:1000] if re.match(r"\W*\d", line)] or lines[-20:]
    separator = next((s for s in "\t;|," if 2 * sum(s in line for line in body) > len(body)), " ")
    if separator == " ":
        lines = [" ".join(line.split()) for line in lines]
    try:
        # Line by line, so that a stray quote cannot swallow the rows after it.
        rows = [
            next(csv.reader([line], delimiter=separator)) if '"' in line else line.split(separator)
            for line in lines
        ]
    except csv.Error as error:
        raise InputError(f"{path}: {error}. Save one row a line, as CSV.") from error
    if separator == " ":  # a heading has one word for the date and the time of day
        width = max(map(len, rows), default=0)
        rows = [r if not r[0][:1].isalpha() or len(r) == width else [r[0], *r] for r in rows]
    return {line: [cell.strip() for cell in row] for line, row in enumerate(rows, start=1)}


def _sheet_rows(path: Path, sheet: str | None) -> dict[int, list[str]]:
    read_head(path)  # for its message
    try:
        cells = pd.read_excel(path, sheet or 0, header=None, dtype=str, engine="calamine")
    except (CalamineError, BadZipFile, ValueError) as error:
        raise InputError(f"{path}: {error}. Save it again, or as CSV.") from error
    rows = cells.dropna(axis=1, how="all").fillna("").to_numpy().tolist()
    return {line: [cell.strip() for cell in row] for line, row in enumerate(rows, start=1)}
