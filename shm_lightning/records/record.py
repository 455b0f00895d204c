"""The record that every method takes: a building's motion in one direction."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from shm_lightning.arrays import Array
from shm_lightning.errors import InputError
from shm_lightning.records.checks import channel_faults, concerns
from shm_lightning.records.diaphragm import centre_weights
from shm_lightning.records.recording import Channel, Direction, Place, Recording
from shm_lightning.records.samples import checked_rate, checked_samples, real_array
from shm_lightning.records.stretch import Stretch

_LOADS = ("ground", "force", "ground_across")


@dataclass(frozen=True, eq=False)
class Record:
    """Evenly sampled motion of a frame and what drove it, in SI units.

    Attributes:
        rate: Samples a second.
        acceleration: Absolute floor accelerations, (time, sensor), m/s².
        floors: The floor of each sensor; 1 is the lowest. They are sorted, with their columns.
        ground: Ground acceleration, (time,), m/s², where it was measured.
        force: Forces on every floor, (time, floor), N, where they were measured.
        start: Time of the first sample, s.
        source: What messages and results call the record.
        simulated: Whether the record came from a simulator.
        faults: Channels that look broken. A result from such a record is unreliable.
        remarks: What was done to the file in reading it, for the result to say.
        ground_across: The ground's acceleration at right angles, like `ground`. It moves a building
            that twists, and only the search for modes uses it.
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
    ground_across: Array | None = None

    def __post_init__(self) -> None:
        floors = _checked_floors(self.floors, self.source)
        names = [f"the acceleration of floor {floor}" for floor in floors]
        acceleration = checked_samples(self.acceleration, "acceleration", names, self.source)
        if floors != sorted(floors):
            acceleration = real_array(acceleration[:, np.argsort(floors)], "", self.source)
        object.__setattr__(self, "rate", checked_rate(self.rate, self.source))
        object.__setattr__(self, "floors", tuple(sorted(floors)))
        object.__setattr__(self, "acceleration", acceleration)
        for field in _LOADS:
            if (load := getattr(self, field)) is not None:
                object.__setattr__(self, field, self._checked_load(load, field))

    def _checked_load(self, values: Any, field: str) -> Array:
        load = real_array(values, field, self.source)
        is_ground = field != "force"
        if load.ndim != (1 if is_ground else 2) or len(load) != self.samples:
            raise InputError(
                f"{self.source}: {field} has shape {load.shape}. Give it the acceleration's "
                f"samples, as ({self.samples},{'' if is_ground else ' floors'})."
            )
        if is_ground:
            checked_samples(load[:, None], field, ["the ground's acceleration"], self.source)
            return load
        names = [f"the force on floor {n + 1}" for n in range(load.shape[1])]
        return checked_samples(load, field, names, self.source)

    @classmethod
    def of(
        cls, recording: Recording, direction: Direction = "x", storeys: int | None = None
    ) -> Self:
        """Each floor's translation at the plan's centre, from a recording with places.

        `storeys` is the width of `force`; by default, the highest floor with a channel.
        """
        places = {n: c.place for n, c in enumerate(recording.channels) if c.place is not None}
        forces = [n for n in places if recording.channels[n].quantity == "force"]
        sensors = {n: place for n, place in places.items() if n not in forces}
        levels = sorted({p.floor for p in sensors.values() if p.direction == direction})
        floors = [floor for floor in levels if floor]
        if not floors:
            raise InputError(
                f"{recording.source}: no channel above the ground has the direction {direction}. "
                "Name one in the site file's sensors.floors or sensors.channels."
            )
        weights = np.zeros((len(recording.channels), levels[-1] + 1))
        remarks = list(recording.remarks)
        for floor in levels:
            members = [n for n, place in sensors.items() if place.floor == floor]
            shares, centred = centre_weights([sensors[n] for n in members], direction)
            weights[members, floor] = shares
            if not centred:
                remarks.append(
                    f"Floor {floor}'s motion along {direction} in {recording.source} is measured "
                    "off the plan's centre, so it includes any twist."
                )
        acceleration = _combined(recording.values, weights[:, floors])
        forces = [n for n in forces if places[n].direction == direction]
        force = None
        if forces:
            force = np.zeros((recording.samples, storeys or max(p.floor for p in places.values())))
            for n in forces:
                force[:, places[n].floor - 1] += recording.values[:, n]
        unused = [
            name for n, name in enumerate(recording.names) if not (n in forces or weights[n].any())
        ]
        return cls(
            rate=recording.rate,
            acceleration=acceleration,
            floors=tuple(floors),
            ground=recording.values @ weights[:, 0] if 0 in levels else None,
            force=force,
            start=recording.start,
            source=recording.source,
            simulated=recording.simulated,
            faults=tuple(fault for fault in recording.faults if not concerns(fault, unused)),
            remarks=tuple(remarks),
        )

    def between(self, start: float | None = None, end: float | None = None) -> Self:
        """From `start` up to `end`, in seconds from the first sample; either may be left out."""
        stretch = Stretch(start, end)
        rows = stretch.rows(self.rate, self.samples, self.source)
        cut: dict[str, Any] = {name: values[rows] for name, values in self.signals.items()}
        first = self.start + rows.start / self.rate
        return replace(self, start=first, source=f"{self.source}{stretch}", **cut)

    def find_faults(self) -> tuple[str, ...]:
        """Name the dead, clipped, copied or frozen signals, as is done for a file's channels."""
        channels = [Channel(f"floor {floor}", place=Place(floor)) for floor in self.floors]
        signals = list(self.acceleration.T)
        if self.ground is not None:
            channels.append(Channel("ground", place=Place(0)))
            signals.append(self.ground)
        if self.force is not None:
            # Floors that no force acts on have columns of zeros; one must have a force.
            loaded = np.flatnonzero(self.force.any(axis=0)).tolist() or [0]
            for n in loaded:
                channels.append(Channel(f"force on floor {n + 1}", quantity="force"))
                signals.append(self.force[:, n])
        return channel_faults(signals, channels, self.rate, self.source)

    @property
    def signals(self) -> dict[str, Array]:
        """The time series that the record has, by attribute name."""
        series = {name: getattr(self, name) for name in ("acceleration", *_LOADS)}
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


def _combined(values: Array, weights: Array) -> Array:
    """`values @ weights`, read-only, and with no copy where that only picks adjacent columns."""
    first, count = int(weights[:, 0].argmax()), weights.shape[1]
    if np.array_equal(weights, np.eye(len(weights), count, -first)):
        return values[:, first : first + count]
    combined = np.matmul(values, weights, out=np.empty((len(values), count), order="F"))
    combined.flags.writeable = False
    return combined


def _checked_floors(given: Any, source: str) -> list[int]:
    floors = np.asarray(given)
    if floors.ndim != 1 or floors.dtype.kind not in "iuf" or (floors % 1).any():
        raise InputError(f"{source}: floors is {given!r}. Give each column's floor, as (1, 2, 3).")
    listed = [int(floor) for floor in floors]
    for floor in listed:
        if floor < 1:
            raise InputError(
                f"{source}: floors names floor {floor}. Count floors from 1, and give the ground's "
                "acceleration as `ground`."
            )
        if listed.count(floor) > 1:
            raise InputError(f"{source}: floors names floor {floor} twice. Average its columns.")
    return listed
