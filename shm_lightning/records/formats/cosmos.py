"""COSMOS strong-motion files, volumes 0 to 2. Each block states its own length and format."""

import math
import re
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from pathlib import Path

from shm_lightning.errors import InputError
from shm_lightning.records.files import read_text
from shm_lightning.records.formats.agency import (
    DECIMAL,
    channel_table,
    check_agreement,
    fields,
    find,
    oriented,
    require,
)
from shm_lightning.records.table import Column, Header, Table, rate_of

TITLE = r".*\(format v\d+\.\d+ with\s+(\d+) text lines\)"
_QUANTITIES = {1: "acceleration", 2: "velocity", 3: "displacement", 4: "displacement"}
_UNITS = {2: "g", 4: "cm/s2", 5: "cm/s", 6: "cm", 7: "in/s2", 10: "gal", 11: "mg", 50: "counts"}
_VERTICAL = {400: "up", 401: "down", 402: "vertical"}
# The format's own numbers for its integers, and for its reals, from 1.
_VOLUME, _QUANTITY, _UNIT, _STATION, _DATE, _AZIMUTH = 1, 2, 3, 8, (40, 42, 43, 44, 45), 54
_MICROVOLTS_A_COUNT, _SECOND, _RAW_STEP, _VOLTS_A_G, _GAIN = 22, 30, 34, 42, 47
_STEP_MS, _LENGTH, _PEAK = 62, 63, 64

Values = dict[int, float]


def read(path: Path, part: str | None) -> list[Table]:
    lines = read_text(path).replace("\x1a", "").split("\n")
    titles = [n for n, line in enumerate(lines) if "(" in line and re.match(TITLE, line, re.I)]
    return [_channel(path, lines, first) for first in titles]


def _channel(path: Path, lines: list[str], first: int) -> Table:
    at = first + int(require(path, TITLE, lines[first], "its length"))
    text = "\n".join(lines[first:at])
    unknown = float(find(rf"unspecified:\s*({DECIMAL})", text) or -999)
    integers, at = _values(path, lines, at, unknown)
    reals, at = _values(path, lines, at, unknown)
    if integers.get(_VOLUME, 0) > 2:
        raise InputError(f"{path}: COSMOS response spectra. Give the accelerations, V1 or V2.")
    comments = int(require(path, r"(\d+) comment", _line(path, lines, at), "its comments' count"))
    text += "\n".join(lines[at : (at := at + 1 + comments)])
    mark = _line(path, lines, at)
    cells = fields(path, lines, at + 1, int(mark.split()[0]), _width(path, mark))

    code = int(require(path, r"units\s*=.*?\(\s*(\d+)\)", mark, "the unit"))
    check_agreement(path, "the unit's code", code, integers.get(_UNIT))
    unit = _UNITS.get(code) or find(r"units\s*=(.*?)\(", mark)
    name, header = _identity(path, text, integers)
    column = Column.of(path, name, cells, unit, header)
    step = reals[_STEP_MS] / 1000 if _STEP_MS in reals else reals.get(_RAW_STEP)
    if not step or (_STEP_MS not in reals and header.volume == 2):
        raise InputError(f"{path}: a COSMOS file with no even time step, which is not read.")
    length = reals.get(_LENGTH)
    if length and abs(length - len(cells) * step) > max(1, 0.01 * length):
        check_agreement(path, "the length in s", len(cells) * step, length)
    table = channel_table(column, rate_of(step), _start(integers, reals), reals.get(_PEAK))
    factors = [reals.get(key, 0) for key in (_MICROVOLTS_A_COUNT, _VOLTS_A_G)]
    if unit != "counts" or header.quantity != "acceleration" or not all(factors):
        return table
    g_a_count = 1e-6 * factors[0] / (factors[1] * (reals.get(_GAIN) or 1))
    return replace(
        table, columns=[Column.of(path, name, column.numbers() * g_a_count, "g", header)]
    )


def _line(path: Path, lines: list[str], at: int) -> str:
    if at >= len(lines) or not lines[at].strip():
        raise InputError(f"{path}: cut off within a COSMOS header. Get the whole file.")
    return lines[at]


def _width(path: Path, line: str) -> int:
    return int(require(path, r"format\s*=\s*\(\d*[a-z]+(\d+)", line, "a block's format"))


def _values(path: Path, lines: list[str], at: int, unknown: float) -> tuple[Values, int]:
    """A block's known values by number, and the line after it."""
    mark = _line(path, lines, at)
    cells = fields(path, lines, at + 1, int(mark.split()[0]), _width(path, mark)).astype(float)
    known = {n: v for n, v in enumerate(cells, start=1) if v != unknown and math.isfinite(v)}
    return known, int(cells.index[-1])


def _identity(path: Path, text: str, integers: Values) -> tuple[str, Header]:
    line = find(r"^(sta cha.*)", text) or ""
    header = Header(
        quantity=_QUANTITIES.get(int(integers.get(_QUANTITY, 1)), "another quantity"),
        location=find(r"location:(.*)", line),
        station=f"{integers[_STATION]:.0f}" if _STATION in integers else "",
        volume=int(integers.get(_VOLUME, 0)),
    )
    code = int(integers.get(_AZIMUTH, -1))
    direction = _VERTICAL.get(code, str(code)) if code >= 0 else find(r"\d:(.*?)(?:\(|loc)", line)
    number = find(r"^sta cha\D*?(\d+):", line)
    name = find(r"<SCNL>\s*(\S+)", text) or (f"ch{int(number)}" if number else path.stem)
    # Converters from SEED leave a vertical channel's azimuth at 0, as SEED has it.
    if re.match(r"[^.]*\.\w\wZ\.", name) and code not in _VERTICAL:
        direction = "vertical"
    return name, oriented(header, direction)


def _start(integers: Values, reals: Values) -> datetime | None:
    try:
        year, month, day, hour, minute = (int(integers[key]) for key in _DATE)
        return datetime(year, month, day, hour, minute, tzinfo=UTC) + timedelta(0, reals[_SECOND])
    except (KeyError, ValueError):
        return None
