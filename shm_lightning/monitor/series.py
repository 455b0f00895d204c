"""Modes through time, from a table or from a folder of records."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import NamedTuple

from shm_lightning.arrays import Array

FEWEST_HEALTHY = 3  # values of a mode


class Skipped(NamedTuple):
    """A file, a row or a cell that could not be used."""

    name: str
    reason: str


class SensorFault(NamedTuple):
    """What is wrong with which channels of one record."""

    channels: tuple[str, ...]
    fault: str


@dataclass(frozen=True, eq=False)
class Series:
    """One row a record, in order of time.

    Attributes:
        names: The modes'.
        frequencies: Hz, (row, mode); NaN where a mode was missed.
        errors: Their relative standard errors; zero where not known.
        records: Each row's entry of the folder; empty for a table.
        amplitude: Each record's shaking over the healthy period's usual, (row,).
        damping: The ratios, (row, mode).
        faults: By row, for those that have any.
        shapes: Of unit length, (row, mode, channel); NaN also for inputs and channels at fault.
        shape_errors: The length of their standard errors, (row, mode).
    """

    times: list[datetime]
    names: list[str]
    frequencies: Array
    errors: Array
    skipped: list[Skipped]
    records: list[str] = field(default_factory=list)
    amplitude: Array | None = None
    damping: Array | None = None
    faults: dict[int, list[SensorFault]] = field(default_factory=dict)
    shapes: Array | None = None
    shape_errors: Array | None = None
