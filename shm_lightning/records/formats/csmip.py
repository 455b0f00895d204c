"""California's CSMIP (CGS, once CDMG) files: uncorrected V1 and corrected V2, old and new.

A channel is a text header, blocks of integers and reals, its samples, and a line `/&`. In V2 its
velocity and displacement follow the acceleration.
"""

import re
from dataclasses import replace
from datetime import datetime, timedelta
from pathlib import Path

from shm_lightning.errors import InputError
from shm_lightning.records import units
from shm_lightning.records.dates import zone
from shm_lightning.records.files import read_text
from shm_lightning.records.formats.agency import (
    DECIMAL,
    channel_table,
    check_agreement,
    fields,
    find,
    oriented,
    paired_table,
    require,
)
from shm_lightning.records.table import Column, Header, Table, rate_of

_TITLE = re.compile(r"\s*(un)?corrected accelerogram", re.IGNORECASE)
_SAMPLES = re.compile(r"\s*(\d+)\s+(points of acc\w* data|accelerogram points)", re.IGNORECASE)
_START = re.compile(
    r"(?:start|trigger) time:\s*(\d+)[/-] ?(\d+)[/-] ?(\d+),?\s+(\d+): ?(\d+): ?([\d.]+)\s*(\w*)",
    re.IGNORECASE,
)
_V1_HEADER_LINES = 27
_FIRST_YEAR = 1940  # for years of two digits


def read(path: Path, part: str | None) -> list[Table]:
    lines = read_text(path).replace("\x1a", "").split("\n")
    tables, first = [], 0
    for end in (n for n, line in enumerate(lines) if line.startswith("/&")):
        first = next((n for n in range(first, end) if _TITLE.match(lines[n])), first)
        tables.append(_channel(path, lines, first, end))
        first = end + 1
    if any(line.strip() for line in lines[first:]):
        _channel(path, lines, first, len(lines))  # to say how many samples are missing
        raise InputError(
            f"{path}: cut off before its last channel's end, `/&`. Get the whole file."
        )
    return tables


def _channel(path: Path, lines: list[str], first: int, end: int) -> Table:
    corrected = lines[first].lstrip().lower().startswith("corrected")
    marks = [n for n in range(first, end) if _SAMPLES.match(lines[n])]
    if len(marks) > 1 or (corrected and not marks):
        raise InputError(
            f"{path}, line {first + 1}: a CSMIP channel with {len(marks)} blocks of acceleration. "
            "Get the file again, whole."
        )
    text = "\n".join(lines[first : marks[0] if marks else first + _V1_HEADER_LINES])
    name, header = _identity(path, text, corrected)
    count = find(r"no\. of points\s*=\s*(\d+)", text) or find(r"(\d+) points of instr", text)
    peak = find(("peak acceleration" if corrected else "max") + rf"\s*=\s*({DECIMAL})", text)
    unit = find(r"units of uncor\D*?\b(g/10|g|cm/sec\S*)(?![\w/])", text)
    if not marks:
        pairs = int(require(path, r"no\. of points\s*=\s*(\d+)", text, "the count of points"))
        cells = fields(path, lines, first + _V1_HEADER_LINES, 2 * pairs, width=7)
        column = Column.of(path, name, cells, _unit(path, unit), header)
        table = paired_table(column, _start(text), _in_unit(peak, column, corrected))
        return _tenths_as_g(table)

    mark = lines[marks[0]]
    check_agreement(path, "the count of points", samples := int(mark.split()[0]), count)
    width = find(r"\(\d+[fe](\d+)\.\d+\)", mark)
    cells = fields(path, lines, marks[0] + 1, samples, int(width) if width else None)
    stated_unit = find(r"(?:units:|units of|\bin(?! units))\s+([a-z][\w/]*)", mark)
    column = Column.of(path, name, cells, _unit(path, stated_unit or unit), header)
    rate = _rate(path, mark, text, samples)
    return _tenths_as_g(
        channel_table(column, rate, _start(text), _in_unit(peak, column, corrected))
    )


def _identity(path: Path, text: str, corrected: bool) -> tuple[str, Header]:
    """A channel is named by its number at the station, which may have several recorders."""
    line = require(path, r"^\s*(chan\s*\d+\s*:.*)", text, "the channel's number")
    number = find(r"sta\s+cha?n\w*:?\s*(\d+)", line) or require(path, r"(\d+)", line, "a number")
    station = find(r"station (?:no|id)\.?\s*(\w+)", text) or ""
    header = Header(
        quantity="acceleration",
        location=find(r"location:(.*)", line),
        station=station.lstrip("0"),
        volume=2 if corrected else 1,
    )
    return f"ch{int(number)}", oriented(header, find(r":(.*?)(?:\(|location|$)", line))


def _rate(path: Path, mark: str, text: str, samples: int) -> float:
    if stated := find(rf"({DECIMAL})\s*pts/sec", mark):
        rate = float(stated)
    else:
        step = require(path, rf"spaced at\s*({DECIMAL})", mark, "the time step")
        rate = rate_of(float(step))
        # Three decimals cannot hold the step of 128 or 256 Hz, which the length then gives.
        length = float(find(rf"record length\s*=\s*({DECIMAL})", text) or 0)
        if length and abs(length * rate - samples) > 0.01 * samples:
            exact = round(samples / length)
            if exact and round(1 / exact, len(step.partition(".")[2])) == float(step):
                rate = exact
    check_agreement(path, "the rate", rate, find(rf"({DECIMAL})\s*samples/sec", text))
    check_agreement(path, "the step", rate_of(rate), find(rf"intervals of\s*({DECIMAL})", text))
    return rate


def _start(text: str) -> datetime | None:
    if not (found := _START.search(text)):
        return None
    month, day, year, hour, minute = map(int, found.groups()[:5])
    if year < 100:
        year = _FIRST_YEAR + (year - _FIRST_YEAR) % 100
    try:
        date = datetime(year, month, day, hour, minute, tzinfo=zone(found[7]))
        return date + timedelta(seconds=float(found[6]))
    except ValueError:  # zeros or nines stand for a time that is not known
        return None


def _unit(path: Path, stated: str | None) -> str:
    unit = (stated or "").lower().rstrip(".")
    if unit != "g/10" and unit not in units.ACCELERATION:
        raise InputError(f"{path}: its header gives {stated or 'no unit'}, not an acceleration's.")
    return "cm/s2" if unit.startswith("cm") else unit


def _in_unit(peak: str | None, column: Column, corrected: bool) -> str | float | None:
    """The header's peak is in cm/s² in V2, and in g in V1, whatever the samples are in."""
    own, samples = ("cm/s2" if corrected else "g"), column.unit or ""
    if peak is None or own == samples:
        return peak
    if samples == "g/10":
        return f"{peak}e1"
    return float(peak) * units.ACCELERATION[own] / units.ACCELERATION[samples]


def _tenths_as_g(table: Table) -> Table:
    (column,) = table.columns
    if column.unit != "g/10":
        return table
    return replace(table, columns=[replace(column, unit="g", cells=column.cells / 10)])
