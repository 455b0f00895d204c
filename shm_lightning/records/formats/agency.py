"""What strong-motion files share: Fortran's fixed-width fields, and headers to check them by."""

import re
from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime
from pathlib import Path

import numpy as np
import pandas as pd

from shm_lightning.arrays import Array
from shm_lightning.errors import InputError
from shm_lightning.records.table import Column, Header, Table

DECIMAL = r"[-+]?(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?"
_NUMBERS = re.compile(r"(?:[-+\s\d.*]|(?<=[\d.])[ed]|nan)+", re.IGNORECASE)
_COMPASS = {"N": 0.0, "E": 90.0, "S": 180.0, "W": 270.0}
_FILM_RATE = 200.0  # Hz, at which agencies resample what was digitised from film


def find(pattern: str, text: str) -> str | None:
    """The first group of a pattern in a header, in any letter case."""
    found = re.search(pattern, text, re.IGNORECASE | re.MULTILINE)
    return (found[1].strip() or None) if found else None


def require(path: Path, pattern: str, text: str, what: str) -> str:
    if (found := find(pattern, text)) is None:
        raise InputError(f"{path}: its header does not give {what}. Get the file again, whole.")
    return found


def fields(
    path: Path, lines: Sequence[str], first: int, count: int, width: int | None = None
) -> pd.Series:
    """`count` numbers from `lines[first]` on, indexed by line. No further numbers may follow.

    Fields run together where they are full, so they are cut by `width`. Where no header gives
    that, the first line's decimal points do.
    """
    end = next((n for n in range(first, len(lines)) if not _is_numbers(lines[n])), len(lines))
    rows = [line.rstrip() for line in lines[first:end]]
    if rows and not width:
        width = len(rows[0]) // (rows[0].count(".") or len(rows[0].split()) or 1)
    width = width or 1
    for n, row in enumerate(rows):
        if len(row) % width:
            raise InputError(
                f"{path}, line {first + n + 1}: cut short, or not in fields of {width} "
                "characters. Get the file again, unedited."
            )
    texts = np.frombuffer("".join(rows).upper().replace("D", "E").encode("ascii"), f"S{width}")
    numbers = np.repeat(np.arange(first, end) + 1, [len(row) // width for row in rows])
    try:
        cells = pd.Series(texts.astype(float), pd.Index(numbers, name="line"))
    except ValueError:  # left as text, for the message that names the line
        cells = pd.Series(texts.astype(str), pd.Index(numbers, name="line"))
    is_padded = len(cells) > count > 0 and numbers[count - 1] == numbers[-1]
    if is_padded and cells.iloc[count:].nunique() == 1 and cells.iloc[-1] in (0, -999):
        return cells.iloc[:count]
    check_count(path, count, len(cells), f", line {max(end, 1)}")
    return cells


def _is_numbers(line: str) -> bool:
    return not line or bool(_NUMBERS.fullmatch(line))


def check_count(path: Path, stated: int, found: int, place: str = "") -> None:
    if stated != found:
        raise InputError(
            f"{path}{place}: the header gives {stated} points, and {found} follow. Get the "
            "whole file."
        )


def check_agreement(path: Path, what: str, one: float, other: float | str | None) -> None:
    """Refuse a header that says two things. Text has been rounded to its last digit."""
    if other is not None and abs(one - float(other)) > _rounding(other) + 1e-6 * abs(one):
        raise InputError(
            f"{path}: its header gives {what} as both {one:g} and {float(other):g}. Get the file "
            "again, unedited."
        )


def _rounding(stated: float | str) -> float:
    if not isinstance(stated, str):
        return 0.0
    digits, _, exponent = stated.lower().partition("e")
    return 0.51 * 10.0 ** (int(exponent or 0) - len(digits.partition(".")[2]))


def peak_remarks(column: Column, stated: float | str | None) -> tuple[str, ...]:
    """Hold a channel to its header's peak, which is in the same unit.

    A small difference is remarked on, as the peak may have been taken before resampling.
    """
    if stated is None or not (peak := abs(float(stated))):
        return ()
    values = column.numbers()
    found = [float(np.abs(values - offset).max()) for offset in (0, values.mean())]
    miss = min(abs(f - peak) for f in found) - _rounding(stated)
    if miss <= 0.01 * peak:
        return ()
    message = (
        f"{column.path}, {column.label!r}: the header gives a peak of {peak:.6g} {column.unit}, "
        f"but the samples' is {found[0]:.6g}."
    )
    if miss > 0.25 * peak:
        raise InputError(f"{message} The scale or a sample is wrong; get the file again.")
    return (message,)


def channel_table(
    column: Column, rate: float, date: datetime | None, peak: float | str | None = None
) -> Table:
    """With no date, an agency's channels count from the trigger that they share."""
    table = Table(column.path, [column], rate, 0.0, date)
    return replace(table, remarks=peak_remarks(column, peak))


def paired_table(column: Column, date: datetime | None, peak: float | str | None) -> Table:
    """From fields that alternate between time and value, as a film's digitiser wrote them."""
    numbers = column.numbers()
    time, column = numbers[:-1:2], replace(column, cells=column.cells.iloc[1::2])
    steps = np.diff(time)
    # A hand that traces a steep peak may slip back a little.
    if len(time) < 2 or steps.min() < -2 / _FILM_RATE or not 0 < np.ptp(time) < len(time):
        raise InputError(f"{column.path}, {column.label!r}: its times do not rise in small steps.")
    remarks = peak_remarks(column, peak)
    if np.ptp(steps) < 1e-6:
        return Table(column.path, [column], round(1 / steps.mean(), 6), time[0], date, remarks)
    even = np.arange(np.ceil(time[0] * _FILM_RATE), time[-1] * _FILM_RATE + 1e-6) / _FILM_RATE
    values: Array = np.interp(even, np.maximum.accumulate(time), numbers[1::2])
    column = Column.of(column.path, column.label, values, column.unit, column.header)
    remark = f"{column.path} is digitised at uneven steps, and was resampled at {_FILM_RATE:g} Hz."
    return Table(column.path, [column], _FILM_RATE, even[0], date, (*remarks, remark))


def oriented(header: Header, text: str | None) -> Header:
    """With the direction that `90 Deg`, `Up`, `West` or `S16W` gives. `Tran` or `H1` gives none."""
    word = re.sub(r"DEG\w*|\s", "", (text or "").upper())
    if word in ("UP", "U", "UD", "U-D", "V", "VER", "VERT", "VERTICAL", "Z"):
        return replace(header, axis="z")
    if word in ("DOWN", "DWN", "DN"):
        return replace(header, axis="-z")
    azimuth = None
    if re.fullmatch(r"\d+(\.\d*)?", word) and float(word) <= 360:
        azimuth = float(word)
    elif re.fullmatch(r"[NESW]|NORTH|EAST|SOUTH|WEST|N-?S|E-?W", word):
        azimuth = _COMPASS[word[0]]
    elif bearing := re.fullmatch(r"([NS])(\d\d?)([EW])", word):
        clockwise = bearing[1] + bearing[3] in ("NE", "SW")
        azimuth = _COMPASS[bearing[1]] + (1 if clockwise else -1) * int(bearing[2])
    return header if azimuth is None else replace(header, azimuth=azimuth % 360)
