"""When a table's samples were taken: from its time column, its header, or as stated."""

import re
from dataclasses import dataclass

import numpy as np
import pandas as pd

from shm_lightning.arrays import Array
from shm_lightning.errors import InputError
from shm_lightning.records import units
from shm_lightning.records.table import Column, Table

_TIME_NAME = re.compile(
    r"t|secs?|seconds([ _]elapsed)?|"
    r"(elapsed|date|relative)?[ _/]?time[ _]?(stamp)?|zeit|temps|tiempo"
)
_COUNTER_NAME = re.compile(r"#|n|no\.?|index|row|samples?([ _]?(no\.?|number))?|unnamed: 0")
RATE_TOLERANCE = 0.002  # a rate off by x shifts every loss by 2x
_NO_JITTER = 0.001  # of a step
_LONGEST_STEP = 0.5  # s; a time column with no unit and longer steps may count milliseconds


@dataclass(frozen=True, eq=False)
class Clock:
    """A table's timing.

    Attributes:
        rate: Hz; None where nothing gives it.
        start: The first time stamp, s; None without a time column.
        stamps: Each sample's time from the first, s, where they jitter.
        remarks: What a result should say of that.
    """

    rate: float | None
    start: float | None = None
    stamps: Array | None = None
    remarks: tuple[str, ...] = ()

    def even(self, values: Array) -> Array:
        """A channel, (time,), at even steps."""
        if self.stamps is None:
            return values
        from scipy.interpolate import CubicSpline  # slow to import, and seldom needed

        return CubicSpline(self.stamps, values)(np.linspace(0, self.stamps[-1], len(values)))


def is_time_name(name: str) -> bool:
    return bool(_TIME_NAME.fullmatch(units.split_unit(name)[0].strip().lower()))


def time_column(table: Table) -> Column | None:
    """The column named as time, or else a first column of times."""
    for column in table.columns:
        if is_time_name(column.name):
            return column
    first = table.columns[0]
    if (first.unit and units.canonical(first.unit) in units.TIME) or _holds_stamps(first):
        return first
    # Whole steps of one are row numbers, which say nothing of the rate.
    rising = (
        first.label == "column 1" and len(table.columns) > 1 and _usual_rise(first) not in (0, 1)
    )
    return first if rising else None


def signal_columns(table: Table) -> list[Column]:
    """All but the time, row numbers, remarks and empty columns."""
    time = time_column(table)

    def counts(column: Column) -> bool:
        named = column.label == "column 1" or _COUNTER_NAME.fullmatch(column.name.lower())
        return bool(named) and _usual_rise(column) == 1

    return [c for c in table.columns if c is not time and c.holds_numbers and not counts(c)]


def read_clock(table: Table, stated: float | None, setting: str) -> Clock:
    """`stated` is the user's rate in Hz, and `setting` is where they state it."""
    if stated and table.rate and abs(table.rate / stated - 1) > RATE_TOLERANCE:
        raise _contradiction(table, "its header", table.rate, f"{setting} is {stated:g}")
    known = stated or table.rate
    if (column := time_column(table)) is None:
        return Clock(known)
    start, time = _seconds(column)
    step, jitter = _step(column, time)
    unit = 1.0
    if not (column.unit or _holds_stamps(column)):
        if known:
            unit = min(units.TIME.values(), key=lambda size: abs(np.log(size * step * known)))
        elif step > _LONGEST_STEP:
            raise InputError(
                f"{table.path}: {column.label!r} has steps of {step:g} and no unit. Head it "
                f"`time (ms)` or `time (s)`, or give {setting}."
            )
    rate = float(f"{1 / step / unit:.10g}")
    if known and abs(rate / known - 1) > RATE_TOLERANCE:
        other = f"{setting} is {stated:g}" if stated else f"its header says {known:g}"
        raise _contradiction(table, repr(column.label), rate, other)
    if not jitter:
        return Clock(known or rate, start * unit)
    remark = (
        f"The time stamps of {table.path} jitter by up to {1e3 * jitter * unit:.2g} ms, so it was "
        f"resampled at {rate:.6g} Hz."
    )
    return Clock(rate, start * unit, time * unit, (remark,))


def required_rate(table: Table, clock: Clock, setting: str) -> float:
    if clock.rate is None:
        raise InputError(f"{table.path}: no time column. Give the rate in Hz as {setting}.")
    return clock.rate


def _contradiction(table: Table, source: str, rate: float, other: str) -> InputError:
    return InputError(
        f"{table.path}: {source} gives {rate:.6g} Hz, but {other}. Correct one, or leave "
        "the setting out."
    )


def _holds_stamps(column: Column) -> bool:
    return bool(re.search(r"\d:\d\d", str(column.cells.iloc[0])))


def _usual_rise(column: Column) -> float:
    """The median step of a column that nearly always rises, and zero for any other."""
    steps = pd.to_numeric(column.cells, errors="coerce").diff().iloc[1:]
    return float(steps.median()) if (steps > 0).mean() > 0.9 else 0.0


def _seconds(column: Column) -> tuple[float, Array]:
    """The first stamp, and each one's time from it."""
    if _holds_stamps(column):
        texts = column.cells.astype(str).str.replace(r"(?<=:\d\d),", ".", regex=True)
        stamps = pd.to_datetime(texts, errors="coerce", format="mixed", utc=True)
        if stamps.isna().any():
            row = int(np.argmax(stamps.isna()))
            raise InputError(f"{column.place(row)}: not a date and time. Correct it.")
        return stamps.iloc[0].timestamp(), (stamps - stamps.iloc[0]).dt.total_seconds().to_numpy()
    unit = units.canonical(column.unit or "s")
    if unit not in units.TIME:
        raise InputError(f"{column.path}: unknown unit of time in {column.label!r}. Use s or ms.")
    values = column.numbers()
    return values[0] * units.TIME[unit], (values - values[0]) * units.TIME[unit]


def _step(column: Column, time: Array) -> tuple[float, float]:
    """The mean step of stamps that have no gap, and how far they stray from it beyond rounding."""
    steps = np.diff(time)
    if not len(steps):
        raise InputError(f"{column.path}: only one sample. Give a longer record.")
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
