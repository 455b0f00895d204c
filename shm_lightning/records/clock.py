"""When a table's samples were taken: from its time column, its header, or as stated."""

from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta

import numpy as np

from shm_lightning.arrays import Array
from shm_lightning.errors import InputError
from shm_lightning.records import units
from shm_lightning.records.dates import date_readings, holds_stamps, times_of_day
from shm_lightning.records.roles import is_counter, refuse_spectrum, time_column
from shm_lightning.records.table import Column, Table, plain, rate_of

RATE_TOLERANCE = 0.002  # a rate off by x shifts every loss by 2x
_NO_JITTER = 0.001  # of a step
_LONGEST_STEP = 0.5  # s; a time column with no unit and longer steps may count milliseconds
_SHORTEST_STEP = 1e-6  # s
_DAY = 86_400.0
_SIZES = (1.0, 1e-3, 1e-6, 1e-9)
_UNIX, _UNIX_SPAN = (
    datetime(1970, 1, 1, tzinfo=UTC),
    (9e8, 3e9),
)  # s: 1998 to 2065, and LabVIEW counts beyond
_SPREADSHEET, _SPREADSHEET_SPAN = datetime(1899, 12, 30), (3e4, 7e4)  # days: 1982 to 2091


@dataclass(frozen=True, eq=False)
class Clock:
    """A table's timing. None is "not known".

    Attributes:
        rate: Hz.
        start: The first sample's time, s, from a zero that other tables may share.
        date: The first sample's date and time.
        rough_date: The same from a title, beside a time column that counts from elsewhere and
            is the better to align by.
        stamps: Each sample's time from the first, s, where they jitter.
        remarks: What a result should say of it.
    """

    samples: int
    rate: float | None = None
    start: float | None = None
    date: datetime | None = None
    rough_date: datetime | None = None
    stamps: Array | None = None
    remarks: tuple[str, ...] = ()


def read_clock(table: Table, stated: float | None, setting: str) -> Clock:
    """`stated` is the user's rate in Hz, and `setting` is where they state it."""
    tolerance = max(RATE_TOLERANCE, table.rate_error)
    if stated and table.rate and abs(table.rate / stated - 1) > tolerance:
        raise _contradiction(table, "its header", table.rate, f"{setting} is {stated:g}")
    known = stated or table.rate
    refuse_spectrum(table)
    if (column := time_column(table)) is None:
        for counter in filter(is_counter, table.columns):
            _refuse_lost_rows(counter)
        date = table.date and table.date + timedelta(seconds=table.start or 0)
        return Clock(table.samples, known, table.start, date)
    if table.samples == 1:
        raise InputError(f"{table.path}: only one sample. Give a longer record.")
    if holds_stamps(column):
        clock, time = _stamped(column)
    else:
        clock, time = _counted(column, known, setting)
    if table.date and not clock.date and clock.start is not None:
        if abs(clock.start) < 60:
            clock = replace(clock, date=table.date + timedelta(seconds=clock.start))
        else:
            clock = replace(clock, rough_date=table.date)
    step, jitter = _step(column, time)
    rate = rate_of(step)
    if known and abs(rate / known - 1) > tolerance:
        other = f"{setting} is {stated:g}" if stated else f"its header says {known:g}"
        raise _contradiction(table, repr(column.label), rate, other)
    if not jitter:
        # A header's rate may be nominal or rounded, which a long column of stamps would show.
        drifts = known and not stated and abs(rate / known - 1) * table.samples > 0.5
        return replace(clock, rate=rate if drifts else known or rate)
    remark = (
        f"The time stamps of {table.path} jitter by up to {1e3 * jitter:.2g} ms, so it was "
        f"resampled at {rate:.6g} Hz."
    )
    return replace(clock, rate=rate, stamps=time, remarks=(*clock.remarks, remark))


def _contradiction(table: Table, source: str, rate: float, other: str) -> InputError:
    return InputError(
        f"{table.path}: {source} gives {rate:.6g} Hz, but {other}. Correct one, or leave "
        "the setting out."
    )


def _refuse_lost_rows(counter: Column) -> None:
    """A counter may start again from 0 or 1, but not skip."""
    counts = counter.numbers()
    if len(rows := np.flatnonzero((np.diff(counts) != 1) & (counts[1:] > 1))):
        raise InputError(
            f"{counter.place(rows[0] + 1)}: the count goes from {counts[rows[0]]:.0f} to "
            f"{counts[rows[0] + 1]:.0f}, so rows are lost or repeated. Keep an unbroken stretch."
        )


def _stamped(column: Column) -> tuple[Clock, Array]:
    """The start of a column of dates or times of day, and each sample's seconds from it."""
    samples = len(column.cells)
    if not (readings := date_readings(column)):
        seconds = times_of_day(column)
        return Clock(samples, start=float(seconds[0])), seconds - seconds[0]
    times = [(dates - dates.iloc[0]).dt.total_seconds().to_numpy() for dates in readings]
    # Past midnight, only one order of day and month runs on without a gap.
    spans = [np.ptp(time) for time in times]
    best = int(np.argmin(spans))
    first = readings[best].iloc[0].to_pydatetime(warn=False)
    if spans.count(spans[best]) == 1:
        return Clock(samples, date=first), times[best]
    remark = (
        f"The date of {column.path} is not used, as {column.cells.iloc[0]!r} does not tell the "
        "day from the month. Write dates as 2024-04-03."
    )
    return Clock(samples, start=first.replace(tzinfo=UTC).timestamp(), remarks=(remark,)), times[0]


def _counted(column: Column, rate: float | None, setting: str) -> tuple[Clock, Array]:
    """The same for a column of numbers."""
    counts = column.numbers()
    first, elapsed = float(counts[0]), counts - counts[0]
    size = _unit(column, first, float(np.median(np.diff(elapsed[:1000]))), rate, setting)
    date = None
    if size == _DAY and _SPREADSHEET_SPAN[0] < first < _SPREADSHEET_SPAN[1]:
        date = _SPREADSHEET + timedelta(milliseconds=round(1000 * _DAY * first))
    elif _is_unix(first, size) and plain(column.name) != "sampletimefine":
        date = _UNIX + timedelta(seconds=first * size)
    return Clock(len(counts), start=first * size, date=date), elapsed * size


def _unit(column: Column, first: float, step: float, rate: float | None, setting: str) -> float:
    """The seconds in one count of a time column."""
    if units.is_unit(column.unit or "") or column.unit in ("min", "h"):
        if (size := units.TIME.get(units.canonical(column.unit or ""))) is None:
            raise InputError(
                f"{column.path}: unknown unit of time in {column.label!r}. Use s or ms."
            )
        return size
    if not step > 0:
        return 1.0  # and `_step` names the row
    if rate:
        return min((*_SIZES, _DAY), key=lambda size: abs(np.log(size * step * rate)))
    if first > _SPREADSHEET_SPAN[0] and step * _DAY < 2:
        return _DAY
    if plain(column.name) == "sampletimefine" and step > 1000:  # Xsens DOT sensors count µs
        return 1e-6
    for size in _SIZES:
        if _is_unix(first, size) and _SHORTEST_STEP < size * step <= _LONGEST_STEP:
            return size
    if not _SHORTEST_STEP <= step <= _LONGEST_STEP:
        raise InputError(
            f"{column.path}: {column.label!r} has steps of {step:g} and no unit. Head it "
            f"`time (s)`, `time (ms)`, `time (us)` or `time (ns)`, or give {setting}."
        )
    return 1.0


def _is_unix(count: float, size: float) -> bool:
    return _UNIX_SPAN[0] < count * size < _UNIX_SPAN[1]


def _step(column: Column, time: Array) -> tuple[float, float]:
    """The mean step of stamps that have no gap, and how far they stray from it beyond rounding."""
    steps = np.diff(time)
    if len(rows := np.flatnonzero(steps <= 0)):
        raise InputError(
            f"{column.place(rows[0] + 1)}: time stands still or runs backwards. Remove repeated "
            "rows, sort by time, or save the time with more decimals."
        )
    low, usual, high = np.quantile(steps[:10_000], [0.25, 0.5, 0.75])
    longest = min(2.5 * usual, max(1.75 * usual, usual + 4 * (high - low)))
    if len(rows := np.flatnonzero(steps > longest)):
        raise InputError(
            f"{column.place(rows[0] + 1)}: a gap of {steps[rows[0]]:.6g} s where the step is "
            f"{usual:.6g} s. Keep only an unbroken stretch."
        )
    count = np.arange(len(time)) - (len(time) - 1) / 2
    step = float(count @ time / (count @ count))
    stray = float(np.abs(time - time.mean() - step * count).max())
    single_precision = 1e-7 * time[-1]
    if stray <= max(_NO_JITTER * step, single_precision) or stray <= min(
        0.6 * _last_digit(time), step / 2
    ):
        return step, 0.0
    return float(time[-1] / len(steps)), stray


def _last_digit(time: Array) -> float:
    """The place to which the stamps were rounded when saved."""
    places = (10.0**-digits for digits in range(7))
    return next((p for p in places if np.abs(time / p - np.round(time / p)).max() < 1e-2), 0.0)
