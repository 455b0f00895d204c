"""What a file holds and what is wrong with it, with no site file."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from shm_lightning.arrays import Array
from shm_lightning.errors import InputError
from shm_lightning.records.checks import channel_faults
from shm_lightning.records.clock import Clock, read_clock, signal_columns
from shm_lightning.records.formats import read_table
from shm_lightning.records.selection import as_saved, presumed
from shm_lightning.records.table import Column


class Channel(NamedTuple):
    """A signal's column, its number in the file, and its values at even steps if it can be read."""

    column: Column
    number: int
    values: Array | None

    @property
    def unit(self) -> str | None:
        return self.column.unit

    @property
    def name(self) -> str:
        return self.column.title

    @property
    def peak(self) -> float | None:
        """In the file's unit."""
        return None if self.values is None else float(np.abs(self.column.numbers()).max())


@dataclass(frozen=True, eq=False)
class Inspection:
    """What `shm inspect` reports.

    Attributes:
        errors: What stops the file from being used as it is.
        warnings: Broken channels, and what reading does to the file.
    """

    source: str
    samples: int
    rate: float | None
    channels: list[Channel]
    errors: list[str]
    warnings: list[str]

    @property
    def duration(self) -> float | None:
        return self.rate and self.samples / self.rate

    def to_json(self) -> dict[str, Any]:
        return {
            "schema": 1,
            "samples": self.samples,
            "rate": self.rate,
            "duration": self.duration,
            "channels": [
                {"name": c.name, "unit": c.unit, "peak": c.peak, "column": c.number}
                for c in self.channels
            ],
            "problems": self.errors + self.warnings,
        }


def inspect_file(name: str | Path, rate: float | None = None) -> Inspection:
    table, errors, channels, clock = read_table(name), [], [], Clock(None)
    try:
        clock = read_clock(table, rate, "--rate")
    except InputError as error:
        errors.append(str(error))
    for column in signal_columns(table):
        values = None
        try:
            values = clock.even(column.numbers())
        except InputError as error:
            errors.append(str(error))
        channels.append(Channel(column, table.columns.index(column) + 1, values))
    if not channels:
        errors.append(f"{name}: no channel beside the time. Save the signals too.")
    readable = [channel.column for channel in channels if channel.values is not None]
    roles = [presumed(selected.channel) for selected in as_saved(readable)]
    faults = channel_faults([c.numbers() for c in readable], roles, clock.rate, str(name))
    warnings = [*faults, *clock.remarks]
    return Inspection(str(name), table.samples, clock.rate, channels, errors, warnings)
