"""A column of dates or times of day. All its cells are read in one format."""

import re
from dataclasses import replace
from datetime import UTC, timedelta, timezone

import numpy as np
import pandas as pd

from shm_lightning.arrays import Array
from shm_lightning.errors import InputError
from shm_lightning.records.table import Column

# Hours from UTC. Names that several regions share, such as CST and IST, are left out.
_ZONES = {"Z": 0, "UT": 0, "UTC": 0, "GMT": 0, "CET": 1, "CEST": 2, "JST": 9}
_ZONES |= {"PST": -8, "PDT": -7, "MST": -7, "MDT": -6, "EST": -5, "EDT": -4}
_STAMP = re.compile(
    r"^(?P<day>.*?)(?:(?:^|[\sT_,]+)(?P<hour>\d+):(?P<minute>\d\d?)(?::(?P<second>\d\d?))?"
    r"(?P<fraction>[.,]\d+|:\d{3})?\s*(?P<half>[AP]M)?\s*(?P<zone>[A-Z]*(?:[-+][\d:]+)?))?$"
)
_NAMED_MONTHS = [
    order.replace("%b", month).replace("%Y", year)
    for order in (
        "%d %b %Y",
        "%b %d %Y",
        "%a %d %b %Y",
        "%a %b %d %Y",
        "%A %d %b %Y",
        "%A %b %d %Y",
    )
    for month in ("%b", "%B")
    for year in ("%Y", "%y")
]
_DAY_FIRST = ["%Y %m %d", "%Y%m%d", "%Y %b %d", "%d %m %Y", "%d %m %y", *_NAMED_MONTHS]
_MONTH_FIRST = ["%m %d %Y", "%m %d %y"]
_DAY = 86_400


def zone(name: str) -> timezone | None:
    """`UTC`, `PDT` or `+01:00` as a zone; None where it is not known."""
    if offset := re.fullmatch(r"(?:UTC|GMT)?([-+])([01]?\d):?([0-5]\d)?", name):
        minutes = 60 * int(offset[2]) + int(offset[3] or 0)
        return timezone(timedelta(minutes=minutes if offset[1] == "+" else -minutes))
    hours = _ZONES.get(name.upper())
    return None if hours is None else timezone(timedelta(hours=hours))


def holds_stamps(column: Column) -> bool:
    """Whether a column starts with a date or a time of day."""
    if column.cells.dtype.kind in "fiu":
        return False
    first = str(column.cells.iloc[0])
    return bool(re.search(r"\d:\d\d|^\d{1,4}([-/.])(\d\d?|[A-Za-z]{3})\1\d{2,4}$", first))


def read_dates(column: Column) -> pd.Series:
    """A column's dates and times: in UTC where it gives zones, and otherwise with none."""
    readings = date_readings(column)
    if not readings:
        raise InputError(f"{column.place(0)}: a time with no date. Write it as 2024-04-03 14:30.")
    if len(readings) > 1:
        row = int(np.argmax(readings[0] != readings[1]))
        one, other = (f"{reading.iloc[row]:%Y-%m-%d}" for reading in readings[:2])
        raise InputError(
            f"{column.place(row)}: {column.cells.iloc[row]!r} is ambiguous: it may be {one} or "
            f"{other}, and no other row tells the day from the month. Write the dates as {one}."
        )
    return readings[0]


def date_readings(column: Column) -> list[pd.Series]:
    """Each way to read all the cells: two where day and month may swap, none with no dates."""
    if column.cells.dtype.kind == "M":
        _refuse_any(column, column.cells.isna())
        return [column.cells]
    try:
        firsts, seconds = _minutes(column)
    except ValueError:
        return _readings(column)
    lengths = np.diff(firsts, append=len(seconds))
    later = np.round(1e9 * (seconds - seconds[firsts].repeat(lengths))).astype("m8[ns]")
    readings = _readings(replace(column, cells=column.cells.iloc[firsts]))
    runs = np.arange(len(firsts)).repeat(lengths)
    return [reading.iloc[runs].set_axis(column.cells.index) + later for reading in readings]


def _minutes(column: Column) -> tuple[Array, Array]:
    """The row at which each minute starts, and every row's seconds.

    A record's stamps differ mostly in those, so only a few need parsing. ValueError where they
    do not all end in their seconds.
    """
    minutes, _, tails = np.strings.rpartition(column.cells.to_numpy().astype("S"), b":")
    firsts = np.flatnonzero(np.append(True, minutes[1:] != minutes[:-1]))
    seconds = np.strings.rstrip(tails, b"Z").astype(float)
    with_seconds = column.cells.iloc[firsts].astype(str).str.contains(r"\d:\d\d:\d\d[.\d]*Z?$")
    if not (with_seconds.all() and ((seconds >= 0) & (seconds < 61)).all()):
        raise ValueError("no seconds")
    return firsts, seconds


def _readings(column: Column) -> list[pd.Series]:
    parts = _texts(column).str.extract(_STAMP)
    _refuse_any(column, parts["day"].isna())
    if not parts["day"].iloc[0] and pd.notna(parts["hour"].iloc[0]):
        return []
    time = pd.to_timedelta(np.round(1e9 * _seconds(parts)).astype(np.int64), unit="ns")
    readings = [days + time for days in _days(column, parts["day"])]
    zones = parts["zone"].fillna("")
    known = {name: zone(name) for name in zones.unique()}
    if len(known) == 1 and not any(known.values()):
        return readings
    shifts = zones.map({name: z.utcoffset(None) for name, z in known.items() if z})
    _refuse_any(column, shifts.isna(), "has no known time zone, though the zones vary. Add it")
    return [(reading - pd.to_timedelta(shifts)).dt.tz_localize(UTC) for reading in readings]


def times_of_day(column: Column) -> Array:
    """Seconds, from `14:30:05.25` or `30:05.25`, counted on past midnight or the hour."""
    parts = _texts(column).str.extract(_STAMP)
    _refuse_any(column, parts["hour"].isna() | (parts["day"] != ""))
    period = _DAY
    if parts["second"].isna().all():
        parts, period = parts.assign(hour="0", minute=parts["hour"], second=parts["minute"]), 3600
    seconds = _seconds(parts)
    return seconds + period * np.cumsum(np.diff(seconds, prepend=seconds[0]) < -0.99 * period)


def _texts(column: Column) -> pd.Series:
    _refuse_any(column, column.cells.isna(), "is no date or time. Fill it in")
    cells = column.cells
    if cells.dtype.kind == "f" and not (cells % 1).any():  # as 20240403
        cells = cells.astype(np.int64)
    texts = cells.astype(str).str.strip().str.upper()
    # A duration's days come back as its clock is counted on past midnight.
    return texts.str.replace(r"^\d+ DAYS?,? ", "", regex=True) if "DAY" in texts.iloc[0] else texts


def _seconds(parts: pd.DataFrame) -> Array:
    hour, minute, second = (
        parts[name].astype(float).fillna(0).to_numpy() for name in ("hour", "minute", "second")
    )
    fraction = ("0." + parts["fraction"].fillna(".0").str[1:]).astype(float).to_numpy()
    hour = np.where(parts["half"].isna(), hour, hour % 12 + 12 * (parts["half"] == "PM"))
    return 3600 * hour + 60 * minute + second + fraction


def _days(column: Column, texts: pd.Series) -> list[pd.Series]:
    codes, distinct = pd.factorize(texts)
    words = distinct.str.replace(r"(?<=\d)(ST|ND|RD|TH)\b|[\W年月日]+", " ", regex=True).str.strip()
    # Where dates are written with points, the day comes first.
    forms = _DAY_FIRST + ([] if re.match(r"\d+\.", distinct[0]) else _MONTH_FIRST)
    fitting = [f for f in forms if pd.notna(pd.to_datetime(words[0], format=f, errors="coerce"))]
    tried = [pd.to_datetime(words, format=form, errors="coerce") for form in fitting]
    readings: list[pd.Series] = []
    for days in tried:
        reading = pd.Series(days[codes], texts.index)
        if reading.notna().all() and not any(map(reading.equals, readings)):
            readings.append(reading)
    if not readings:
        failed = [np.asarray(days.isna())[codes] for days in tried] or [np.ones(len(texts), bool)]
        _refuse_any(column, max(failed, key=lambda rows: int(rows.argmax())))
    return readings


def _refuse_any(column: Column, bad: pd.Series | Array, problem: str | None = None) -> None:
    if bad.any():
        row = int(np.argmax(bad))
        cell = column.cells.iloc[row]
        problem = problem or (
            f"is not a date and time{' in the format of the rows above' * (row > 0)}. Write them "
            "all as 2024-04-03 14:30:05"
        )
        raise InputError(f"{column.place(row)}: {'' if pd.isna(cell) else str(cell)!r} {problem}.")
