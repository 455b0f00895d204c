"""The record that every method takes."""

from dataclasses import dataclass

import numpy as np

from shm_lightning.arrays import Array, frozen


@dataclass(frozen=True, eq=False)
class Record:
    """Evenly sampled motion of a frame and what drove it, in SI units.

    Attributes:
        rate: Samples a second.
        acceleration: Absolute floor accelerations, (time, sensor), m/s².
        floors: The floor of each sensor; 1 is the lowest.
        ground: Ground acceleration, (time,), m/s², where it was measured.
        force: Forces on every floor, (time, floor), N, where they were measured.
        start: Time of the first sample, s.
        source: What messages and results call the record.
        simulated: Whether the record came from a simulator.
        faults: Channels that look broken. A result from such a record is unreliable.
        remarks: What was done to the file in reading it, for the result to say.
    """

    rate: float
    acceleration: Array
    floors: tuple[int, ...]
    ground: Array | None = None
    force: Array | None = None
    start: float = 0.0
    source: str = "the record"
    simulated: bool = False
    faults: tuple[str, ...] = ()
    remarks: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        for name, values in self.signals.items():
            object.__setattr__(self, name, frozen(values))

    @property
    def signals(self) -> dict[str, Array]:
        """The time series that the record has, by attribute name."""
        series = {"acceleration": self.acceleration, "ground": self.ground, "force": self.force}
        return {name: values for name, values in series.items() if values is not None}

    @property
    def samples(self) -> int:
        return len(self.acceleration)

    @property
    def duration(self) -> float:
        return self.samples / self.rate

    @property
    def time(self) -> Array:
        return self.start + np.arange(self.samples) / self.rate

    @property
    def sensor_rows(self) -> list[int]:
        """Each sensor's row in the frame's matrices."""
        return [floor - 1 for floor in self.floors]

    @property
    def relative_acceleration(self) -> Array:
        """Floor accelerations less the ground's, (time, sensor), m/s²."""
        if self.ground is None:
            return self.acceleration
        return self.acceleration - self.ground[:, None]

    def with_response(self, acceleration: Array) -> "Record":
        """Other accelerations of the same floors, (time, sensor), on this record's clock."""
        return Record(self.rate, acceleration, self.floors, start=self.start)

    def load(self, mass: Array) -> Array:
        """The load on each floor in the ground's frame, f = F − m g: (time, floor), N."""
        load = np.zeros((self.samples, len(mass))) if self.force is None else self.force
        return load if self.ground is None else load - np.outer(self.ground, mass)
