"""What a file holds and what is wrong with it, with no site file."""

from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from shm_lightning.arrays import Array
from shm_lightning.errors import InputError
from shm_lightning.records import units
from shm_lightning.records.channels import Channel, presumed
from shm_lightning.records.checks import channel_faults
from shm_lightning.records.clock import Clock
from shm_lightning.records.contents import Contents
from shm_lightning.records.files import split_name
from shm_lightning.records.formats import read_contents
from shm_lightning.records.reading import assemble
from shm_lightning.records.selection import Selection, without_site
from shm_lightning.records.table import Column, listed

_FEWEST_SAMPLES = 48  # that a spectrum is fitted to


class Signal(NamedTuple):
    """A column, its number in the file, its own clock, and its values if they can be read.

    `is_used` is whether it is read where no site file names the channels.
    """

    column: Column
    number: int
    clock: Clock
    values: Array | None
    has_own_clock: bool
    is_used: bool

    @property
    def unit(self) -> str | None:
        return self.column.unit

    @property
    def name(self) -> str:
        return self.column.title

    @property
    def needs_scale(self) -> bool:
        """Whether its unit is stated, and is none that a site file could take as it is."""
        is_usable = units.quantity(self.unit) in ("acceleration", "force")
        return units.is_unit(self.unit or "") and not is_usable

    @property
    def peak(self) -> float | None:
        """In the file's unit."""
        return None if self.values is None else float(np.abs(self.values).max())

    def to_json(self) -> dict[str, Any]:
        header = self.column.header
        basic = {"name": self.name, "unit": self.unit, "peak": self.peak, "column": self.number}
        stated = {
            "quantity": header.quantity,
            "azimuth": header.azimuth,
            "direction": header.axis,
            "location": header.location,
        }
        if self.has_own_clock:
            clock = self.clock
            stated |= {"samples": clock.samples, "rate": clock.rate, "start": _iso(clock.date)}
        return basic | {key: value for key, value in stated.items() if value is not None}


@dataclass(frozen=True, eq=False)
class Inspection:
    """What `shm inspect` reports. The samples, rate and start are those of the aligned record.

    Attributes:
        errors: What stops the file from being used as it is.
        warnings: Broken channels, and what reading does to the file.
    """

    source: str
    samples: int
    rate: float | None
    start_time: datetime | None
    channels: list[Signal]
    errors: list[str]
    warnings: list[str]

    @property
    def duration(self) -> float | None:
        return self.rate and self.samples / self.rate

    @property
    def missing(self) -> list[str]:
        """The site file's keys for what the file does not say."""
        unstated = any(s.is_used and not units.is_unit(s.unit or "") for s in self.channels)
        return ["sensors.rate"] * (self.rate is None) + ["sensors.unit"] * unstated

    def to_json(self) -> dict[str, Any]:
        return {
            "schema": 1,
            "samples": self.samples,
            "rate": self.rate,
            "duration": self.duration,
            "start": _iso(self.start_time),
            "channels": [channel.to_json() for channel in self.channels],
            "problems": self.errors + self.warnings,
            "missing": self.missing,
        }


def inspect_file(name: str | Path, rate: float | None = None) -> Inspection:
    contents = read_contents(name)
    selection = without_site(contents)
    used = [choice.column for choice in selection.channels]
    signals, errors = [], []
    for column in contents.signals:
        signal, problems = _signal(contents, column, column in used, rate)
        signals.append(signal)
        errors += problems if column in used else []
    taken = [signal for signal in signals if signal.column in used]
    errors, first = list(dict.fromkeys(errors)), taken[0].clock if taken else Clock(0)
    is_cut = split_name(name)[2] is not None
    # With no rate at all a file is not at fault, as the site file may give one.
    if is_cut or not taken or (not errors and any(signal.clock.rate for signal in taken)):
        try:
            recording = assemble(name, contents, selection, rate, "--rate")
        except InputError as error:
            errors = list(dict.fromkeys([str(error), *errors]))
        else:
            own = dict(zip(used, recording.values.T, strict=True)) if is_cut else {}
            factors = {choice.column: choice.factor for choice in selection.channels}
            for n, signal in enumerate(signals):
                if (column := signal.column) in own:
                    clock = Clock(recording.samples, recording.rate, date=recording.start_time)
                    signals[n] = signal._replace(clock=clock, values=own[column] / factors[column])
            timing = recording.samples, recording.rate, recording.start_time
            warnings = [*recording.faults, *recording.remarks]
            warnings += _hindrances(name, taken, recording.samples)
            return Inspection(str(name), *timing, signals, _unusable(name, signals), warnings)
    warnings = [*_faults(name, selection, taken), *contents.remarks(used), *selection.remarks]
    warnings += _hindrances(name, taken, first.samples)
    errors = errors or _unusable(name, signals)
    return Inspection(str(name), first.samples, first.rate, first.date, signals, errors, warnings)


def _signal(
    contents: Contents, column: Column, is_used: bool, rate: float | None
) -> tuple[Signal, list[str]]:
    clock, values, problems = Clock(len(column.cells)), None, []
    try:
        clock = contents.clock(column, rate if is_used else None, "--rate")
    except InputError as error:
        problems.append(str(error))
    try:
        values = column.numbers()
    except InputError as error:
        problems.append(str(error))
    is_apart = len(contents.tables) > 1 or column.header.station is not None
    number = contents.columns.index(column) + 1
    return Signal(column, number, clock, values, is_apart, is_used), problems


def _faults(name: str | Path, selection: Selection, signals: list[Signal]) -> tuple[str, ...]:
    """Of the channels that can be read, where they cannot be aligned."""
    roles = {choice.column: presumed(choice.channel) for choice in selection.channels}
    readable = {s.column: s.values for s in signals if s.values is not None}
    rate = signals[0].clock.rate if signals else None
    return channel_faults(list(readable.values()), [roles[c] for c in readable], rate, str(name))


def _unusable(name: str | Path, signals: list[Signal]) -> list[str]:
    """What no site file can mend."""
    responses = [s for s in signals if s.is_used and not presumed(Channel(s.name)).is_input]
    if all(s.values is not None and not np.ptp(s.values) for s in responses or signals):
        return [f"{name}: the acceleration never changes. Check the sensors and the export."]
    return []


def _hindrances(name: str | Path, signals: list[Signal], samples: int) -> list[str]:
    """Why `shm identify` would refuse a file that can be read."""
    found = []
    for unit in dict.fromkeys(signal.unit for signal in signals if signal.needs_scale):
        columns = [signal.column for signal in signals if signal.unit == unit]
        found.append(
            f"{name} has {listed(columns)} in {unit}, which is no known unit of acceleration. To "
            "find drift or damage, give the factor to one as the site file's sensors.scale."
        )
    if signals and samples < _FEWEST_SAMPLES:
        found.append(f"{name} has only {samples} samples, too few to find modes or damage in.")
    return found


def _iso(date: datetime | None) -> str | None:
    return date.isoformat() if date else None
