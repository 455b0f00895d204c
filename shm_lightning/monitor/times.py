"""Dates and times: in file names, in a table's column, and at the healthy period's end."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, date, datetime, time, timedelta, tzinfo

import numpy as np
import pandas as pd

from shm_lightning.arrays import Array
from shm_lightning.errors import InputError
from shm_lightning.records.dates import read_dates
from shm_lightning.records.table import Column

_IN_NAME = re.compile(
    r"(?<!\d)((?:19|20)\d\d)[-_.]?(\d\d)[-_.]?(\d\d)"
    r"(?:[-_. T]{0,2}(\d\d)(?:[-_.:h]?(\d\d)(?:[-_.:m]?(\d\d))?"
    r"(?:\.\d+|\d{3}|\d{6})?(Z|_?UTC|\+\d\d:?\d\d|(?<=T\d{6})-\d{4}|(?<=:\d\d)-\d\d:\d\d)?)?)?(?!\d)"
)
_UNIX_TIME = re.compile(r"(?!(19|20)\d{8}(\d\d)?$)(\d{9,10}|\d{12,13})(\.\d*)?")
_DATE = re.compile(
    r"\d{1,4}[-./ 年](\d\d?|[a-z]{3,9})[-./ 月]\d|[a-z]{3,9},? (\w+ )?\d\d?,? \d{4}", re.I
)
_SHORT_HOUR = re.compile(r"(?<=\d )(?=\d:)")
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_DAY_NUMBERS = (25569, 719529)  # of that day, in Excel and in MATLAB


def time_in_name(name: str) -> datetime | None:
    """Year first, as in `2026-03-01_12-00-00.npy` or `deck_20260301T1200Z.csv`."""
    for found in _IN_NAME.finditer(name):
        *clock, zone = (part or "00" for part in found.groups())
        zone = {"00": "", "UTC": "Z", "_UTC": "Z"}.get(zone, zone)
        with suppress(ValueError):
            return datetime.fromisoformat("{}-{}-{}T{}:{}:{}".format(*clock) + zone)
    return None


def looks_like_time(text: str) -> bool:
    return bool(_standard_time(text) or _DATE.match(text))


def parse_times(column: Column) -> list[datetime | None]:
    """ISO 8601 with its own zones, Unix time, or any other one format. None for what is no time."""
    times = [_standard_time(text) for text in column.cells.tolist()]
    if 10 * times.count(None) <= len(times):
        return times
    dated = column.cells[[looks_like_time(text) for text in column.cells.tolist()]]
    read = read_dates(replace(column, cells=dated)).dt.floor("us").reindex(column.cells.index)
    return [None if pd.isna(stamp) else stamp.to_pydatetime() for stamp in read]


def _standard_time(text: str) -> datetime | None:
    if _UNIX_TIME.fullmatch(text):
        number = float(text)
        return _EPOCH + timedelta(seconds=number / 1e3 if number > 1e11 else number)
    if text.isdecimal():
        return time_in_name(text)
    try:
        return datetime.fromisoformat(_SHORT_HOUR.sub("0", text))
    except ValueError:
        return None


def from_day_numbers(texts: list[str]) -> list[str]:
    """In ISO 8601, if all the numbers among them are Excel's or MATLAB's dates."""
    numbers = pd.to_numeric(pd.Series(texts, dtype=str).str.replace(",", "."), errors="coerce")
    for epoch in _DAY_NUMBERS:
        if (days := numbers - epoch).dropna().between(0, 130 * 365).all():
            stamps = pd.to_datetime((86400 * days).round(), unit="s")
            return [s if pd.isna(t) else t.isoformat() for s, t in zip(texts, stamps, strict=True)]
    return texts


def end_of_healthy(until: str | date) -> datetime:
    """The last moment of the healthy period. A date includes its day."""
    text = until.strip() if isinstance(until, str) else until.isoformat()
    with suppress(ValueError):
        return datetime.combine(date.fromisoformat(text), time.max)
    try:
        return datetime.fromisoformat(text)
    except ValueError as error:
        raise InputError(
            f"--healthy-until is {text!r}. Write a date as 2026-03-31, or 2026-03-31T18:00."
        ) from error


def first_zone(*columns: Sequence[datetime]) -> tzinfo:
    """The zone that times with none are taken to be in."""
    return next((t.tzinfo for column in columns for t in column if t.tzinfo), UTC)


def in_days(times: Sequence[datetime], zone: tzinfo) -> Array:
    """Since 1970, with `zone` for those that have none."""
    naive_epoch = _EPOCH.astimezone(zone).replace(tzinfo=None)
    since = [(t - (_EPOCH if t.tzinfo else naive_epoch)).total_seconds() for t in times]
    return np.array(since) / 86400


def not_after(times: Sequence[datetime], end: datetime) -> Array:
    """By the clock on the wall, unless both have a zone."""
    wall = end.replace(tzinfo=None)
    return np.array(
        [t <= end if t.tzinfo and end.tzinfo else t.replace(tzinfo=None) <= wall for t in times],
        bool,
    )
