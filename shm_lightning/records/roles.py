"""Which of a table's columns are its time, which count its rows, and which are signals."""

import re
from dataclasses import replace

import numpy as np

from shm_lightning.arrays import Array
from shm_lightning.errors import InputError
from shm_lightning.records import units
from shm_lightning.records.dates import holds_stamps
from shm_lightning.records.table import Column, Table

_TIME_NAME = re.compile(
    r"secs?|seconds([ _]elapsed)?|(elapsed|date|relative)?[ _/]?time[ _]?(stamp)?|zeit|temps|tiempo"
)
# These are the time only if they rise: T may be the transverse channel, or a temperature.
_PERHAPS_TIME = re.compile(r"t[ _.]?\d*|ts|.*(time|epoch|millis|micros|zeit|时间|時間|время).*")
_SPECTRAL_AXIS = re.compile(r"freq(uency|uenz)?\.?|hz|periods?", re.IGNORECASE)
_LOOKED_AT = 2000  # rows


def is_time(column: Column) -> bool:
    name = column.name.strip().lower()
    if _TIME_NAME.fullmatch(name) or holds_stamps(column):
        return True
    in_time_units = units.canonical(column.unit or "") in units.TIME
    return bool(in_time_units or _PERHAPS_TIME.fullmatch(name)) and _never_falls(column)


def is_counter(column: Column) -> bool:
    steps = _steps(column)
    return len(steps) > 1 and (steps == 1).mean() > 0.9 and not is_time(column)


def time_column(table: Table) -> Column | None:
    """The column that times the samples. A date and a time of day beside it are joined."""
    times = _time_columns(table)
    stamps = [column for column in times if holds_stamps(column)]
    days = [column for column in stamps if ":" not in str(column.cells.iloc[0])]
    hours = [column for column in stamps if re.match(r"\d+:", str(column.cells.iloc[0]))]
    if days and hours:
        joined = days[0].cells.astype(str) + " " + hours[0].cells.astype(str)
        times = [replace(hours[0], cells=joined), *(c for c in times if c not in stamps)]
    # The finest: a date, or whole seconds, may stand beside a count of milliseconds.
    return min(times, key=_repeats, default=None)


def refuse_spectrum(table: Table) -> None:
    """A table whose first column is a rising frequency or period."""
    first = table.columns[0]
    is_axis = first.quantity == "frequency" or _SPECTRAL_AXIS.fullmatch(first.name.strip())
    if is_axis and len(table.columns) > 1 and _never_falls(first):
        raise InputError(
            f"{table.path}: no time history; its rows run along {first.label!r}. Export the "
            "signals against time."
        )


def signal_columns(table: Table) -> list[Column]:
    """All but the time, row numbers, remarks and empty columns."""
    times = _time_columns(table)
    return [c for c in table.columns if c not in times and c.holds_numbers and not is_counter(c)]


def split_by_clock(table: Table) -> list[Table]:
    """In `t1, A1, t2, A2`, each time column serves the signals after it, to its own end."""
    times, signals = _time_columns(table), signal_columns(table)
    groups: list[list[Column]] = [[]]
    for n, column in enumerate(table.columns):
        closes = any(c in times for c in groups[-1]) and groups[-1][-1] in signals
        if column in times and closes and any(c in signals for c in table.columns[n:]):
            groups.append([])
        groups[-1].append(column)
    if len(groups) == 1:
        return [table]
    tables = []
    for group in groups:
        filled = np.any([column.cells.notna() for column in group], axis=0)
        end = len(filled) - int(filled[::-1].argmax())
        columns = [replace(column, cells=column.cells.iloc[:end]) for column in group]
        tables.append(replace(table, columns=columns))
    return tables


def _time_columns(table: Table) -> list[Column]:
    times = [column for column in table.columns if is_time(column)]
    first = table.columns[0]
    if times or len(table.columns) == 1:
        return times
    if units.canonical(first.unit or "") in units.TIME or first.name == "t":
        return [first]
    # Whole steps of one are row numbers, which say nothing of the rate.
    steps = _steps(first)
    rises = first.label == "column 1" and (steps > 0).sum() > 0.9 * len(steps)
    return [first] if rises and not is_counter(first) else []


def _steps(column: Column) -> Array:
    return np.diff(column.head[np.isfinite(column.head)])


def _never_falls(column: Column) -> bool:
    """But for a slip or two, which the clock will name."""
    steps = _steps(column)
    return bool((steps > 0).sum() > 10 * (steps < 0).sum())


def _repeats(column: Column) -> bool:
    head = column.cells.iloc[:_LOOKED_AT]
    return head.nunique() < 0.9 * len(head)
