"""Any channels on one clock, each with its name, unit and place."""

from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from typing import ClassVar, Self

import numpy as np

from shm_lightning.arrays import Array
from shm_lightning.records.channels import Channel, Direction, Place, presumed
from shm_lightning.records.checks import channel_faults
from shm_lightning.records.samples import checked_rate, checked_samples
from shm_lightning.records.stretch import Stretch

__all__ = ["Channel", "Direction", "Place", "Recording"]


@dataclass(frozen=True, eq=False)
class Recording:
    """Evenly sampled channels. `Record.of` gives the building's motion in one direction.

    Attributes:
        rate: Samples a second.
        values: (time, channel), read-only, each in its channel's unit.
        channels: One a column; by default they are `column 1` and so on.
        start_time: The first sample's date and time where known, with a zone where that is.
        source: What messages and results call it.
        simulated: Whether it came from a simulator.
        faults: Channels that look broken. A result from such a record is unreliable.
        remarks: What was done to the file in reading it, for the result to say.
        start: Seconds from the first sample of the recording that this was cut from.
        checked: Whether `faults` is complete. If not, the channels are checked as a file's are.
    """

    rate: float
    values: Array
    channels: tuple[Channel, ...] = ()
    start_time: datetime | None = None
    source: str = "the record"
    simulated: bool = False
    faults: tuple[str, ...] = ()
    remarks: tuple[str, ...] = ()
    start: float = 0.0
    checked: bool = False

    precision: ClassVar[type] = np.float64

    def __post_init__(self) -> None:
        object.__setattr__(self, "rate", checked_rate(self.rate, self.source))
        names = [f"channel {channel.name!r}" for channel in self.channels] or None
        values = checked_samples(self.values, "values", names, self.source, self.precision)
        numbered = (Channel(f"column {n + 1}") for n in range(values.shape[1]))
        object.__setattr__(self, "values", values)
        object.__setattr__(self, "channels", tuple(self.channels or numbered))
        if not self.checked:
            roles = [presumed(channel) for channel in self.channels]
            found = channel_faults(list(values.T), roles, self.rate, self.source)
            object.__setattr__(self, "faults", tuple(dict.fromkeys((*self.faults, *found))))
            object.__setattr__(self, "checked", True)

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
