"""The USGS's SMC files: 11 lines of text, 48 integers, 50 reals, comments, and one channel."""

import re
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from pathlib import Path

from shm_lightning.records.files import read_text
from shm_lightning.records.formats.agency import (
    channel_table,
    fields,
    find,
    oriented,
    paired_table,
)
from shm_lightning.records.table import Column, Header, Table

_NO_INTEGER, _NO_REAL = -32768, 1e38
# Places among the integers, and among the reals.
_YEAR, _FROM_UP, _AZIMUTH, _COMMENTS, _COUNT, _PROBLEM = 1, 12, 13, 15, 16, 17
_STRUCTURE, _FLOOR = 18, 24
_BUILDING = 1  # among the kinds of structure
_RATE, _HIGHEST, _LOWEST = 1, 29, 31


def read(path: Path, part: str | None) -> list[Table]:
    lines = read_text(path).replace("\x1a", "").split("\n")
    integers = [int(value) for value in fields(path, lines[:17], 11, 48, width=10)]
    reals = [float(value) for value in fields(path, lines[:27], 17, 50, width=15)]
    first = 27 + max(0, integers[_COMMENTS])
    text = "\n".join(lines[:11] + lines[27:first])
    header = Header(
        quantity="acceleration",
        location=find(r"<loclbl=?>(.*?)<end>", text) or _floor(integers),
        station=find(r"station\s*=(.*?)(?:component|$)", text) or "",
        volume=int(lines[0].split()[0]),
    )
    header = oriented(header, _direction(integers) or find(r"component\s*=\s*(\S+)", text))
    # A channel's files differ in a last letter: `_u` is uncorrected, and `_a` corrected.
    name = find(r"<SCNL>\s*(\S+)", text) or re.sub(r"_[ua]$", "", path.stem)
    column = Column.of(path, name, fields(path, lines, first, integers[_COUNT]), "cm/s2", header)
    extremes = abs(reals[_HIGHEST]), abs(reals[_LOWEST])
    peak, date = max(extremes) if max(extremes) < _NO_REAL else None, _start(integers, lines[3])
    if reals[_RATE] < _NO_REAL:
        table = channel_table(column, reals[_RATE], date, peak)
    else:
        table = paired_table(column, date, peak)
    if integers[_PROBLEM] == 1:
        remark = f"The header of {path} flags a problem with the record; read its comments."
        table = replace(table, remarks=(*table.remarks, remark))
    return [table]


def _floor(integers: list[int]) -> str | None:
    is_stated = integers[_STRUCTURE] == _BUILDING and integers[_FLOOR] != _NO_INTEGER
    return f"floor {integers[_FLOOR]}" if is_stated else None


def _direction(integers: list[int]) -> str | None:
    """An inclined sensor has none of ours."""
    from_up, azimuth = integers[_FROM_UP], integers[_AZIMUTH]
    if from_up in (90, _NO_INTEGER):
        return None if azimuth == _NO_INTEGER else str(azimuth)
    return {0: "up", 180: "down"}.get(from_up, "inclined")


def _start(integers: list[int], event_line: str) -> datetime | None:
    """The format gives a day of the year, but some writers put a month and a day there.

    The earthquake's own time, in the text, tells which. A start far from it is not believed.
    """
    year, *rest = integers[_YEAR : _YEAR + 6]
    if min(year, *rest[:3]) < 0:
        return None
    day, hour, minute, second, millisecond = (max(0, value) for value in rest)
    readings = []
    with suppress(ValueError):
        elapsed = timedelta(day - 1, second, milliseconds=millisecond)
        readings.append(datetime(year, 1, 1, hour, minute, tzinfo=UTC) + elapsed)
    with suppress(ValueError):
        readings.append(datetime(year, day, hour, minute, second, millisecond, tzinfo=UTC))
    try:
        event = datetime.strptime(" ".join(event_line.split()[:4]) + "Z", "%Y %m %d %H%M%z")
    except ValueError:
        return readings[0] if readings else None
    near = [date for date in readings if abs(date - event) < timedelta(days=1)]
    return min(near, key=lambda date: abs(date - event), default=None)
