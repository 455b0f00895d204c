"""A file's columns, before anything is known of what they measure."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from pathlib import Path
from typing import Self

import numpy as np
import pandas as pd

from shm_lightning.arrays import Array
from shm_lightning.errors import InputError
from shm_lightning.records.units import is_unit, quantity, split_unit

MAX_COLUMNS = 1000
FEWEST_SAMPLES = 16  # of a sheet or an array that could be the record
_LOOKED_AT = 2000  # rows, to tell what a column is
# Motion sensors save these beside their accelerations.
_NAMED_QUANTITIES = {
    "acceleration": "acc|accel\\w*",
    "rotation": "gyr|gyro\\w*|euler|quat\\w*",
    "a magnetic field": "mag|magnetometer",
    "temperature": "temp|temperature",
}


@dataclass(frozen=True)
class Header:
    """What a file says of a channel beside its name and unit. None is "not stated".

    Attributes:
        quantity: `acceleration`, `force`, `velocity` and so on.
        azimuth: Of a horizontal sensor, in degrees clockwise from north.
        axis: `z` for up and `-z` for down, or a test model's own `x`, `-y` and so on.
        location: Its place, in the file's words.
        station: Given by agencies, whose names for channels hold within a station.
        volume: How far an agency has processed it: 0 raw, 1 uncorrected, 2 corrected.
    """

    quantity: str | None = None
    azimuth: float | None = None
    axis: str | None = None
    location: str | None = None
    station: str | None = None
    volume: int = 0


@dataclass(frozen=True, eq=False)
class Column:
    """One column of a file.

    Attributes:
        label: Its heading as written, or `column N` where it has none.
        name: The heading without the unit.
        unit: The unit as written, where the file gives one.
        cells: Its values. The index is each one's line, row or sample, and is named so.
    """

    path: Path
    label: str
    name: str
    unit: str | None
    cells: pd.Series
    header: Header = Header()

    @classmethod
    def of(
        cls,
        path: Path,
        label: str,
        values: pd.Series | Array,
        unit: str | None = None,
        header: Header | None = None,
    ) -> Self:
        if not isinstance(values, pd.Series):
            samples = pd.RangeIndex(1, len(values) + 1, name="sample")
            values = pd.Series(np.asarray(values, np.float64), samples, copy=False)
        name, named_unit = split_unit(label)
        return cls(path, label, name, unit or named_unit, values, header or Header())

    @property
    def title(self) -> str:
        """The name with any remark in brackets, since that may be all that tells it apart."""
        return self.name if is_unit(self.unit or "") else self.label

    @cached_property
    def quantity(self) -> str | None:
        """What it measures, by its header, else its unit, else a word in its name."""
        named = (
            measured
            for measured, words in _NAMED_QUANTITIES.items()
            if re.search(rf"(?<![a-z])({words})[xyz]?(?![a-z])", self.name.lower())
        )
        return self.header.quantity or quantity(self.unit) or next(named, None)

    @cached_property
    def head(self) -> Array:
        """The first values, with NaN for a cell that is no number."""
        if self.cells.dtype.kind in "fiu":
            return self.cells.to_numpy()[:_LOOKED_AT].astype(np.float64)
        cells = self.cells.iloc[:_LOOKED_AT]
        if cells.dtype.kind in "Mm":
            return np.full(len(cells), np.nan)
        return pd.to_numeric(cells, errors="coerce").to_numpy(np.float64)

    @property
    def holds_numbers(self) -> bool:
        """As opposed to remarks, dates or nothing at all."""
        return not np.isnan(self.head).all()

    def place(self, row: int) -> str:
        return f"{self.path}, {self.cells.index.name} {self.cells.index[row]}, {self.label!r}"

    def numbers(self, rows: slice = slice(0, None)) -> Array:
        """The values, (time,). Anything but a finite number is an error."""
        cells = self.cells.iloc[rows]
        if cells.dtype != np.float64:
            cells = pd.to_numeric(cells, errors="coerce")
        values = cells.to_numpy(np.float64)
        if not (finite := np.isfinite(values)).all():
            cell = self.cells.iloc[row := rows.start + int(finite.argmin())]
            found = "a gap or NaN" if pd.isna(cell) else f"{str(cell)!r} is not a finite number"
            raise InputError(
                f"{self.place(row)}: {found}. Correct it, or keep only an unbroken stretch."
            )
        return values


@dataclass(frozen=True, eq=False)
class Table:
    """Columns of equal length on one clock, and what a header says of that clock.

    Attributes:
        rate: Hz.
        start: The first sample's time, s, from a zero that the record's other tables share.
        date: The date and time of that zero.
        rate_error: How far `rate` may be off, as a share, where the header has rounded it.
        remarks: What was done in reading it, or looks doubtful.
    """

    path: Path
    columns: Sequence[Column]
    rate: float | None = None
    start: float | None = None
    date: datetime | None = None
    remarks: tuple[str, ...] = ()
    rate_error: float = 0.0

    def __post_init__(self) -> None:
        check_width(self.path, len(self.columns))
        if not self.columns or not self.samples:
            raise InputError(f"{self.path}: holds no samples. Check that it was saved whole.")
        if self.rate is not None and not 0 < self.rate < np.inf:
            raise InputError(f"{self.path}: gives a rate of {self.rate:g} Hz. Correct it.")
        for column in self.columns:
            if len(column.cells) != self.samples:
                raise InputError(
                    f"{self.path}: {self.columns[0].label!r} has {self.samples} samples and "
                    f"{column.label!r} has {len(column.cells)}. Cut them to the same stretch."
                )

    @property
    def samples(self) -> int:
        return len(self.columns[0].cells)

    def column(self, key: str | int) -> Column:
        return find_column(self.path, self.columns, key)


def find_column(path: Path, columns: Sequence[Column], key: str | int) -> Column:
    """A column by its number from 1, or by name, whatever the letter case and spacing."""
    if isinstance(key, int):
        found = list(columns[key - 1 : key])
    else:
        found = (
            [c for c in columns if c.label == key]
            or [c for c in columns if plain(c.label) == plain(key)]
            or [c for c in columns if plain(c.name) == plain(key)]
            # The letter in `A1_V` may be a unit after all.
            or [c for c in columns if plain(re.sub(r"[_ ][NV]$", "", c.name)) == plain(key)]
        )
    if len(found) > 1:
        raise InputError(
            f"{path}: {len(found)} columns are named {key!r}. Give the column's number."
        )
    if not found:
        labels = ", ".join(repr(column.label) for column in columns[:50])
        raise InputError(f"{path}: no column {key!r}. Name one of {labels}.")
    return found[0]


def listed(columns: Sequence[Column]) -> str:
    """The first few, for a message."""
    more = f" and {len(columns) - 4} more" if len(columns) > 5 else ""
    return ", ".join(repr(column.title) for column in columns[: 4 if more else 5]) + more


def rate_of(step: float) -> float:
    """In Hz, from a step in s, without the division's last digits."""
    return float(f"{1 / step:.10g}") if step else 0.0


def check_width(path: Path, columns: int) -> None:
    if columns > MAX_COLUMNS:
        raise InputError(
            f"{path}: {columns:,} columns, and the limit is {MAX_COLUMNS:,}. Save one sample a "
            "line, with only the channels that you need."
        )


def choose_part(
    path: Path, kind: str, names: Sequence[str], likely: Sequence[str], part: str | None
) -> str:
    """Which sheet, variable or group is the record: the named one, or the only `likely` one."""
    matches = likely
    if part is not None:
        matches = [part] if part in names else [n for n in names if plain(n) == plain(part)]
    if len(matches) == 1:
        return matches[0]
    if part is not None:
        problem = f"no {kind} {part!r}"
    else:
        problem = (
            f"{len(likely)} {kind}s could each be the record"
            if likely
            else f"no {kind} looks like a record"
        )
    listed = ", ".join(map(repr, (likely if part is None and likely else names)[:50]))
    raise InputError(
        f"{path}: {problem}. It holds {listed or 'none'}. Name one as {path.name}#NAME."
    )


def plain(name: str) -> str:
    return "".join(unicodedata.normalize("NFC", name).replace("_", " ").split()).casefold()
