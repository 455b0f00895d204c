"""The sampling rate, from a table's time column or as stated."""

import re

import numpy as np
import pandas as pd

from shm_lightning.arrays import Array
from shm_lightning.errors import InputError
from shm_lightning.records import units
from shm_lightning.records.table import Column, Table

_TIME_NAME = re.compile(r"t|secs?|seconds|(elapsed|date)?[ _]?time[ _]?(stamp)?|zeit|temps|tiempo")
_RATE_TOLERANCE = 0.002  # a rate off by x shifts every loss by 2x
_LARGEST_JITTER = 0.1  # of a step


def time_column(table: Table) -> Column | None:
    """The column named as time or, in a file with no headings, a first column that counts up."""
    for column in table.columns:
        if _TIME_NAME.fullmatch(column.name.lower()):
            return column
    first = table.columns[0]
    if first.unit and units.canonical(first.unit) in units.TIME:
        return first
    if first.label == "column 1" and len(table.columns) > 1:
        steps = pd.to_numeric(first.cells, errors="coerce").diff()
        # Whole steps of one are row numbers, which say nothing of the rate.
        if (steps > 0).mean() > 0.9 and steps.median() != 1:
            return first
    return None


def sampling_rate(table: Table, stated: float | None, setting: str) -> float:
    """The rate in Hz. `stated` is the user's figure, and `setting` is where they state it."""
    column = time_column(table)
    if column is None:
        if stated is None:
            raise InputError(f"{table.path}: no time column. Give the rate in Hz as {setting}.")
        return stated
    rate = 1 / _even_step(column, _seconds(column))
    if stated is None:
        return rate
    # A time column with no unit may count milliseconds, and the stated rate settles it.
    scales = (1.0,) if column.unit else (1.0, 1e3)
    if all(abs(rate * scale / stated - 1) > _RATE_TOLERANCE for scale in scales):
        raise InputError(
            f"{table.path}: {column.label!r} gives {rate:.6g} Hz, but {setting} is {stated:g}. "
            "Correct one, or leave the setting out."
        )
    return stated


def _seconds(column: Column) -> Array:
    if re.search(r"\d:\d\d", str(column.cells.iloc[0])):
        stamps = pd.to_datetime(column.cells, errors="coerce", format="mixed", utc=True)
        if stamps.isna().any():
            row = int(np.argmax(stamps.isna()))
            raise InputError(f"{column.place(row)}: not a date and time. Correct it.")
        return (stamps - stamps.iloc[0]).dt.total_seconds().to_numpy()
    unit = units.canonical(column.unit or "s")
    if unit not in units.TIME:
        raise InputError(f"{column.path}: unknown unit of time in {column.label!r}. Use s or ms.")
    values = column.numbers()
    return (values - values[0]) * units.TIME[unit]


def _even_step(column: Column, time: Array) -> float:
    """The time step, after checking that the stamps have no gap and keep to it."""
    steps = np.diff(time)
    if not len(steps):
        raise InputError(f"{column.path}: only one sample. Give a longer record.")
    if len(rows := np.flatnonzero(steps <= 0)):
        raise InputError(
            f"{column.place(rows[0] + 1)}: time stands still or runs backwards. Remove repeated "
            "rows, sort by time, or save the time with more decimals."
        )
    usual = np.median(steps)
    if len(rows := np.flatnonzero(steps > 1.75 * usual)):
        raise InputError(
            f"{column.place(rows[0] + 1)}: a gap of {steps[rows[0]]:.6g} s where the step is "
            f"{usual:.6g} s. Keep only an unbroken stretch."
        )
    count = np.arange(len(time))
    step, start = np.polyfit(count, time, 1)
    strays = np.abs(time - start - step * count)
    if strays.max() > max(_LARGEST_JITTER * step, min(0.6 * _last_digit(time), step / 2)):
        raise InputError(
            f"{column.place(int(strays.argmax()))}: the time steps are uneven, by up to "
            f"{strays.max():.3g} s. Resample the record at one rate."
        )
    return float(f"{step:.10g}")


def _last_digit(time: Array) -> float:
    """The place to which the stamps were rounded when saved, s."""
    places = (10.0**-digits for digits in range(7))
    return next((p for p in places if np.abs(time / p - np.round(time / p)).max() < 1e-2), 0.0)
