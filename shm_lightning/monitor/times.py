"""Dates and times: in file names, in a table's column, and at the healthy period's end."""

import re
from collections.abc import Sequence
from contextlib import suppress
from datetime import UTC, date, datetime, time, timedelta, tzinfo

import numpy as np

from shm_lightning.arrays import Array
from shm_lightning.errors import InputError

_IN_NAME = re.compile(
    r"(?<!\d)((?:19|20)\d\d)[-_.]?(\d\d)[-_.]?(\d\d)"
    r"(?:[-_. T]{0,2}(\d\d)(?:[-_.:h]?(\d\d)(?:[-_.:m]?(\d\d))?"
    r"(?:\.\d+|\d{3}|\d{6})?(Z|_?UTC|\+\d\d:?\d\d|(?<=T\d{6})-\d{4}|(?<=:\d\d)-\d\d:\d\d)?)?)?(?!\d)"
)
_UNIX_TIME = re.compile(r"(?!(19|20)\d{8}(\d\d)?$)(\d{9,10}|\d{12,13})(\.\d*)?")
_WRITTEN = re.compile(
    r"(\d{1,4}|[a-z]{3,9})([-./ ])(\d\d?|[a-z]{3,9}),?[-./ ](\d{1,4})"
    r"(?:[ ,T_]+(\d\d?)[:.](\d\d)(?:[:.](\d\d)([.,]\d+)?)? ?([ap]m)? ?(z|utc|[-+][\d:]+)?)?",
    re.IGNORECASE,
)
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


def time_in_name(name: str) -> datetime | None:
    """Year first, as in `2026-03-01_12-00-00.npy` or `deck_20260301T1200Z.csv`."""
    for found in _IN_NAME.finditer(name):
        *clock, zone = (part or "00" for part in found.groups())
        zone = {"00": "", "UTC": "Z", "_UTC": "Z"}.get(zone, zone)
        with suppress(ValueError):
            return datetime.fromisoformat("{}-{}-{}T{}:{}:{}".format(*clock) + zone)
    return None


def looks_like_time(text: str) -> bool:
    return any(_time(text, day_first) for day_first in (True, False))


def parse_times(texts: Sequence[str], source: str) -> list[datetime | None]:
    """Written dates or Unix time, with one order of day and month. None where a text is no time."""
    readings = [[_time(text, day_first) for text in texts] for day_first in (True, False)]
    readings.sort(key=lambda times: times.count(None))
    if readings[0] == readings[1] or readings[0].count(None) < readings[1].count(None):
        return readings[0]
    # With several rows a day, the right order is the one in which the days follow one another.
    dates = [{time.date() for time in times if time} for times in readings]
    spans = [(max(some) - min(some)).days for some in dates]
    if 3 * min(spans) < max(spans) and 2 * len(dates[0]) <= len(texts):
        return readings[spans.index(min(spans))]
    raise InputError(
        f"{source}: in dates such as {texts[0]!r}, the day or the month may come first. Write "
        "them as 2026-03-01 12:00."
    )


def _time(text: str, day_first: bool) -> datetime | None:
    if _UNIX_TIME.fullmatch(text):
        number = float(text)
        return _EPOCH + timedelta(seconds=number / 1e3 if number > 1e11 else number)
    if text.isdecimal():
        return time_in_name(text)
    with suppress(ValueError):
        return datetime.fromisoformat(text)
    with suppress(ValueError):
        return (found := _WRITTEN.fullmatch(text)) and _written_time(found, day_first)
    return None


def _written_time(found: re.Match[str], day_first: bool) -> datetime:
    first, mark, second, third, hour, minute, seconds, fraction, half, zone = found.groups("")
    if len(first) == 4 and first.isdecimal():
        year, month, day = first, second, third
    elif second.isalpha() or (first.isdecimal() and (day_first or mark == ".")):
        day, month, year = first, second, third  # no country puts the month first with points
    else:
        month, day, year = first, second, third
    if month.isalpha():
        month = str(_MONTHS.index(month[:3].lower()) + 1)
    if len(year) == 2:
        year = ("19" if year >= "70" else "20") + year
    if half:
        hour = str(int(hour) % 12 + 12 * (half.lower() == "pm"))
    zone = "Z" if zone.isalpha() else zone
    midnight = hour == "24"  # some loggers end their day so
    clock = f"{'' if midnight else hour:0>2}:{minute:0>2}:{seconds:0>2}{fraction}{zone}"
    return datetime.fromisoformat(f"{year}-{month:0>2}-{day:0>2}T{clock}") + timedelta(midnight)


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
