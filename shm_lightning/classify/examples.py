"""Records with class labels, and reading them with no site file."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

import numpy as np

from shm_lightning.arrays import Array
from shm_lightning.errors import InputError
from shm_lightning.records import units
from shm_lightning.records.clock import RATE_TOLERANCE
from shm_lightning.records.formats import read_contents
from shm_lightning.records.reading import assemble
from shm_lightning.records.selection import Selection, as_saved, usual_signals
from shm_lightning.records.table import plain

_MOST_CHANNELS = 200


@dataclass(frozen=True, eq=False)
class Example:
    """A record, or a block of one.

    Attributes:
        values: (time, channel), float32.
        label: Its class's place among the classes; -1 where that is not known.
        faults: Channels that look broken.
        remarks: What was done to the file in reading it.
    """

    name: str
    values: Array
    label: int = -1
    faults: tuple[str, ...] = ()
    remarks: tuple[str, ...] = ()

    @property
    def digest(self) -> str:
        return hashlib.sha256(np.ascontiguousarray(self.values[:4096]).data).hexdigest()


@dataclass(frozen=True)
class Channels:
    """What all of a classifier's records have in common. The first one read sets what is None.

    Attributes:
        rate: Hz.
        columns: Those to read, by name or by number from 1; None for all the signals.
        names: Of the channels, in order.
        units: Of each, or None where the first record did not say.
    """

    rate: float | None = None
    columns: Sequence[int | str] | None = None
    names: Sequence[str] | None = None
    units: Sequence[str | None] | None = None

    def read(
        self, name: str | Path, stated_rate: float | None, setting: str
    ) -> tuple[Example, Self]:
        """A record with its channels in the common order and units, and what is known after it."""
        contents = read_contents(name)
        columns, remarks = usual_signals(contents)
        if self.columns:
            columns, remarks = [contents.column(key) for key in self.columns], []
        own = [plain(column.name) for column in columns]
        names = list(self.names or own)
        if not columns or len(columns) != len(names):
            raise InputError(
                f"{name}: {len(columns)} channels, but the classifier's records have {len(names)}. "
                "Give the same sensors."
            )
        if len(columns) > _MOST_CHANNELS:
            raise InputError(
                f"{name}: {len(columns)} channels, and a classifier's limit is {_MOST_CHANNELS}. "
                "Choose some as data.columns."
            )
        if sorted(own) == sorted(set(names)):
            columns = [columns[own.index(wanted)] for wanted in names]
        common = list(self.units or [column.unit for column in columns])
        timed = any(contents.clock(column, stated_rate, setting).rate for column in columns)
        selection = Selection(as_saved(columns), remarks)
        recording = assemble(
            name, contents, selection, stated_rate if timed else self.rate, setting
        )
        rate = self.rate or recording.rate
        if abs(recording.rate / rate - 1) > RATE_TOLERANCE:
            raise InputError(
                f"{name}: sampled at {recording.rate:.6g} Hz, but the classifier's records are at "
                f"{rate:.6g} Hz. Resample it."
            )
        values = np.empty(recording.values.shape, np.float32)
        for n, (column, unit) in enumerate(zip(columns, common, strict=True)):
            factor = _conversion(column.unit, unit)
            if factor is None:
                raise InputError(
                    f"{name}, {column.label!r}: in {column.unit}, but the classifier's records are "
                    f"in {unit}. Convert it."
                )
            values[:, n] = recording.values[:, n] * factor
        example = Example(str(name), values, faults=recording.faults, remarks=recording.remarks)
        return example, replace(self, rate=rate, names=names, units=common)


def _conversion(own: str | None, common: str | None) -> float | None:
    """The factor from one unit to the other; 1 where either is not known."""
    first, second = (units.canonical(unit or "") for unit in (own, common))
    if first == second or not (units.is_unit(own or "") and units.is_unit(common or "")):
        return 1.0
    sizes = units.ACCELERATION
    return sizes[first] / sizes[second] if first in sizes and second in sizes else None
