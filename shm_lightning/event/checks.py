"""Sensors that would give a wrong drift, each judged by itself: all must follow the shaking."""

from dataclasses import dataclass, field, replace

import numpy as np

from shm_lightning.arrays import Array
from shm_lightning.event.levels import Sensor
from shm_lightning.records.checks import channel_faults, concerns
from shm_lightning.records.recording import Direction, Recording

_STEADY, _SHAKEN = 1.6, 5.0  # a channel's loudest stretch over its quietest
_STRETCHES = 12
_SPIKE, _SPIKE_REACH = 8, 30  # times the sharpest bend within so many samples


@dataclass
class Screening:
    """The sensors that are fit to use, and what is wrong with any.

    A sensor that shows nothing of its floor is left out, so that a longer span takes its place.
    A reversed one is turned round. Any other fault makes it `doubtful`.
    """

    rate: float
    sensors: list[Sensor]
    faults: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def along(self, direction: Direction) -> list[Sensor]:
        """Lowest first, and on each floor the nearest to the centre last."""
        along = [sensor for sensor in self.sensors if sensor.place.direction == direction]
        return sorted(along, key=lambda sensor: (sensor.place.floor, -np.hypot(*sensor.place.at)))

    def leave_out(self, sensor: Sensor, fault: str, hint: str = "") -> None:
        self.sensors.remove(sensor)
        self._say([sensor], f"{fault} It is left out.{hint}")

    def doubt(self, sensors: list[Sensor], fault: str) -> None:
        names = {sensor.name for sensor in sensors}
        self.sensors = [replace(s, doubtful=True) if s.name in names else s for s in self.sensors]
        self._say(sensors, fault)

    def turn_round(self, sensor: Sensor, fault: str) -> None:
        self.sensors[self.sensors.index(sensor)] = replace(sensor, values=-sensor.values)
        self._say([sensor], f"{fault} It is turned round here; correct the site file's direction.")

    def _say(self, sensors: list[Sensor], fault: str) -> None:
        # Nothing but its own peak comes of a vertical channel.
        (self.notes if sensors[0].place.direction == "z" else self.faults).append(fault)


def screen(recording: Recording, source: str) -> Screening:
    """Check each placed accelerometer by itself. Messages call the record `source`."""
    placed = [
        (channel, Sensor(channel.name, channel.place, values - np.median(values)))
        for channel, values in zip(recording.channels, recording.values.T, strict=True)
        if channel.place and channel.quantity == "acceleration"
    ]
    channels, sensors = [pair[0] for pair in placed], [pair[1] for pair in placed]
    # A recording that was made from arrays, or cut, has not been checked as it now stands.
    faults = [fault.replace(recording.source, source) for fault in recording.faults]
    faults += channel_faults([s.values for s in sensors], channels, recording.rate, source)
    screening = Screening(recording.rate, list(sensors))
    contrast = [_contrast(sensor.values) for sensor in sensors]
    for sensor, own in zip(sensors, contrast, strict=True):
        name = named([sensor])
        # `compare` finds which of two opposed channels is the reversed one.
        found = [f for f in faults if concerns(f, [sensor.name]) and "moves against" not in f]
        if found and found[0].endswith("is clipped."):
            screening.doubt([sensor], found[0])
        elif found:
            screening.leave_out(sensor, found[0])
        elif own < _STEADY and max(contrast) > _SHAKEN:
            screening.leave_out(sensor, f"{name} is dead: it holds only noise.")
        elif (row := _spike(sensor.values)) is not None:
            screening.doubt([sensor], f"{name} has a spike at second {recording.time[row]:.6g}.")
    return screening


def _contrast(values: Array) -> float:
    """The loudest stretch over the quietest."""
    sizes = [stretch.std() for stretch in np.array_split(values, min(_STRETCHES, len(values)))]
    return float(max(sizes) / (min(sizes) + 1e-6 * max(sizes) + 1e-300))


def _spike(values: Array) -> int | None:
    """The row of a lone large sample. A digitiser's filter spreads every real blow over several."""
    bend = np.abs(np.diff(values, 2))
    row = int(bend.argmax())
    before, after = bend[: max(0, row - 1)][-_SPIKE_REACH:], bend[row + 2 :][:_SPIKE_REACH]
    is_lone = bend[row] > _SPIKE * np.r_[before, after, 0].max()
    return row + 1 if is_lone and bend[row] > np.abs(values).max() else None


def named(sensors: list[Sensor]) -> str:
    *most, last = dict.fromkeys(repr(sensor.name) for sensor in sensors)
    return f"Channels {', '.join(most)} and {last}" if most else f"Channel {last}"
