"""Any channels on one clock, each with its name, unit and place."""

from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from typing import Literal, Self

import numpy as np

from shm_lightning.arrays import Array
from shm_lightning.errors import InputError
from shm_lightning.records.samples import checked_rate, checked_samples
from shm_lightning.records.stretch import Stretch

Direction = Literal["x", "y", "z"]
Quantity = Literal["acceleration", "force"]


@dataclass(frozen=True)
class Place:
    """Where a sensor is, and which way it points.

    Attributes:
        floor: 0 is the ground, and 1 the lowest floor above it.
        direction: x and y lie in plan, with y 90° anticlockwise from x; z is up.
        at: (x, y) from the plan's centre, m.
    """

    floor: int
    direction: Direction = "x"
    at: tuple[float, float] = (0.0, 0.0)

    def __post_init__(self) -> None:
        if self.floor < 0 or self.direction not in ("x", "y", "z") or len(self.at) != 2:
            raise InputError(f"{self}: give a floor from 0, a direction x, y or z, and at=(x, y).")


@dataclass(frozen=True)
class Channel:
    """One signal's identity.

    Attributes:
        unit: None where the file does not say. With a site file it is m/s2 or N.
        place: None where no site file gives it.
        quantity: What it measures.
        azimuth: Where it points, in degrees clockwise from north, if its file says.
        location: Its place, in its file's words.
    """

    name: str
    unit: str | None = None
    place: Place | None = None
    quantity: Quantity = "acceleration"
    azimuth: float | None = None
    location: str | None = None

    @property
    def is_input(self) -> bool:
        """Whether it is a force or the ground's motion, and not the building's response."""
        return self.quantity == "force" or (self.place is not None and self.place.floor == 0)


@dataclass(frozen=True, eq=False)
class Recording:
    """Evenly sampled channels. `Record.of` gives the building's motion in one direction.

    Attributes:
        rate: Samples a second.
        values: (time, channel), read-only, each in its channel's unit.
        start_time: The first sample's date and time where known, with a zone where that is.
        source: What messages and results call it.
        simulated: Whether it came from a simulator.
        faults: Channels that look broken. A result from such a record is unreliable.
        remarks: What was done to the file in reading it, for the result to say.
        start: Seconds from the first sample of the recording that this was cut from.
    """

    rate: float
    values: Array
    channels: tuple[Channel, ...]
    start_time: datetime | None = None
    source: str = "the record"
    simulated: bool = False
    faults: tuple[str, ...] = ()
    remarks: tuple[str, ...] = ()
    start: float = 0.0

    def __post_init__(self) -> None:
        object.__setattr__(self, "channels", tuple(self.channels))
        names = [f"channel {channel.name!r}" for channel in self.channels]
        object.__setattr__(self, "rate", checked_rate(self.rate, self.source))
        values = checked_samples(self.values, "values", names, self.source)
        object.__setattr__(self, "values", values)

    @property
    def names(self) -> list[str]:
        return [channel.name for channel in self.channels]

    @property
    def samples(self) -> int:
        return len(self.values)

    @property
    def duration(self) -> float:
        return self.samples / self.rate

    @property
    def time(self) -> Array:
        return self.start + np.arange(self.samples) / self.rate

    def between(self, start: float | None = None, end: float | None = None) -> Self:
        """From `start` up to `end`, in seconds from the first sample; either may be left out."""
        stretch = Stretch(start, end)
        rows = stretch.rows(self.rate, self.samples, self.source)
        skipped = rows.start / self.rate
        return replace(
            self,
            values=self.values[rows],
            start=self.start + skipped,
            start_time=self.start_time and self.start_time + timedelta(seconds=skipped),
            source=f"{self.source}{stretch}",
        )
