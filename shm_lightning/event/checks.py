"""Sensors that would give a wrong drift, found by how a building must move.

Every channel follows the shaking. Well below the first mode the building moves as one body, so
all channels along a direction agree. In the first mode each floor sways further than the one below.
"""

from dataclasses import dataclass, field, replace
from itertools import pairwise

import numpy as np

from shm_lightning.arrays import Array
from shm_lightning.event.levels import Level, Sensor, floors_and_ground, levels
from shm_lightning.event.resonance import (
    NEXT_MODE,
    first_resonance,
    strongest_resonance,
    sway_frequency,
)
from shm_lightning.event.signals import arias_rows, band_pass, envelope, noise_floor
from shm_lightning.records.checks import channel_faults, concerns
from shm_lightning.records.recording import Direction, Recording

_STEADY, _SHAKEN = 1.6, 5.0  # a channel's loudest stretch over its quietest
_STRETCHES = 12
_SPIKE, _SPIKE_REACH = 8, 30  # times the sharpest bend within so many samples
_SLOW_BAND = (0.2, 0.5)  # of the first mode's frequency
_CLEAR = 30  # times the power of the noise
_IN_STEP = 0.5  # the least correlation in the slow band
_MOST_GAIN = 3.0
_LEAST_RISE = 0.9  # of the floor below, in the first mode
_FALLEN_SILENT = 0.1  # of the least that another channel moves
_WHAT_TO_CHECK = "Check for a wrong direction, unit or clock."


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

    def leave_out(self, sensor: Sensor, fault: str) -> None:
        self.sensors.remove(sensor)
        self._say([sensor], f"{fault} It is left out.")

    def doubt(self, sensors: list[Sensor], fault: str) -> None:
        self.sensors = [replace(s, doubtful=True) if s in sensors else s for s in self.sensors]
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
        name = _named([sensor])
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


def compare(screening: Screening, direction: Direction) -> float | None:
    """Check a direction's sensors against each other, and return roughly its first frequency."""
    along = screening.along(direction)
    hz = _rough_frequency(screening.rate, along)
    if len(along) < 2:
        return hz
    if _is_upside_down(screening, along, hz):
        return None
    count = len(screening.faults)
    sway_hz = hz or sway_frequency(screening.rate, along[-1].values - along[0].values)
    _check_slow_motion(screening, direction, sway_hz)
    _check_silence(screening, direction, sway_hz)
    if len(screening.faults) > count:
        hz = _rough_frequency(screening.rate, screening.along(direction)) or hz
    if hz:
        _check_order(screening, levels(screening.sensors, direction), hz)
    return hz


def _rough_frequency(rate: float, along: list[Sensor]) -> float | None:
    """From single sensors, since a reversed one would cancel in a floor's mean."""
    if not along or not along[-1].place.floor:
        return None
    bottom, top = along[0], along[-1]
    if bottom.place.floor == 0:
        highest = [sensor for sensor in reversed(along) if sensor.place.floor][:2]
        found = (first_resonance(rate, sensor.values, bottom.values) for sensor in highest)
        return next(filter(None, found), None)
    # The ground's own slow peaks move all floors alike, and so cancel in a difference.
    motion = top.values - (bottom.values if bottom.place.floor < top.place.floor else 0)
    hz = first_resonance(rate, motion, None)
    return hz if hz and hz < NEXT_MODE * sway_frequency(rate, motion) else None


def _is_upside_down(screening: Screening, along: list[Sensor], hz: float | None) -> bool:
    bottom, top = along[0], along[-1]
    if bottom.place.floor or not top.place.floor:
        return False
    swapped = strongest_resonance(screening.rate, bottom.values, top.values)
    if swapped is None or (hz and swapped > hz / 1.5):
        return False
    screening.doubt(
        [bottom, top],
        f"{_named([bottom, top])} look misplaced: the one given as the ground resonates, at "
        f"{swapped:.2g} Hz. Check their floors.",
    )
    return True


def _check_slow_motion(screening: Screening, direction: Direction, hz: float) -> None:
    sensors, rate = screening.along(direction), screening.rate
    low, high = np.multiply(_SLOW_BAND, hz)
    values = np.column_stack([sensor.values for sensor in sensors])
    slow = band_pass(rate, values, low, high)
    strong = arias_rows(np.median(np.abs(slow / slow.std(0)), axis=1), 0.05, 0.9)
    size = slow[strong].std(0)
    noise = np.array([noise_floor(v) for v in values.T]) * (high - low) / (rate / 2)
    quiet = envelope(slow, 2 * rate / low).min(0)
    clear = np.flatnonzero((size**2 > _CLEAR * noise) & (size > 3 * quiet))
    if len(clear) < 2:
        screening.notes.append(
            f"Along {direction} the slow motion is too weak to check the sensors' signs and scales."
        )
        return
    sensors, size = [sensors[n] for n in clear], size[clear]
    correlation = np.corrcoef(slow[strong][:, clear].T)
    agreement = correlation[np.abs(correlation).sum(1).argmax()]
    in_step = np.abs(agreement) > _IN_STEP
    gain = size / np.median(size[in_step])
    if len(sensors) == 2:  # either may be at fault
        if not in_step.all() or size.max() > _MOST_GAIN * size.min():
            fault = "do not move together where a building moves as one body"
            screening.doubt(sensors, f"{_named(sensors)} {fault}. {_WHAT_TO_CHECK}")
        elif correlation[0, 1] < 0:
            fault = f"{_named(sensors)} move against each other, so one is reversed."
            screening.turn_round(sensors[1], f"{fault} Take {sensors[1].name!r}.")
        return
    usual_sign = np.sign(np.sign(agreement[in_step]).sum()) or 1
    for n, sensor in enumerate(sensors):
        name = _named([sensor])
        if not in_step[n]:
            screening.leave_out(sensor, f"{name} does not move with the others. {_WHAT_TO_CHECK}")
        elif not 1 / _MOST_GAIN < gain[n] < _MOST_GAIN:
            screening.leave_out(sensor, f"{name} reads {gain[n]:.2g} times the others' motion.")
        elif agreement[n] * usual_sign < 0:
            screening.turn_round(sensor, f"{name} is reversed: it moves against the others.")


def _check_silence(screening: Screening, direction: Direction, hz: float) -> None:
    """Up to the first mode, no floor stays still while all others and the ground move."""
    sensors, rate = screening.along(direction), screening.rate
    if len(sensors) < 2:
        return
    values = np.column_stack([sensor.values for sensor in sensors])
    sway = envelope(band_pass(rate, values, hz / 3, 1.3 * hz), 3 * rate / hz)
    for n, sensor in enumerate(sensors):
        others = np.delete(sway, n, axis=1).min(1)
        silent = (sway[:, n] < _FALLEN_SILENT * others) & (others > 0.3 * others.max())
        # The ground may stop, and the lowest floor be as stiff as the ground.
        has_one_below = any(other.place.floor < sensor.place.floor for other in sensors)
        if silent.any() and has_one_below:
            fault = f"falls silent {silent.argmax() / rate:.0f} s in, while the building moves."
            screening.leave_out(sensor, f"{_named([sensor])} {fault}")


def _check_order(screening: Screening, found: list[Level], hz: float) -> None:
    floors, ground = floors_and_ground(found)
    if len(floors) < 2:
        return
    relative = np.column_stack(floors) - (0 if ground is None else ground[:, None])
    sway = band_pass(screening.rate, relative, hz / 1.2, hz * 1.2)
    shape = sway.T @ sway[:, sway.std(0).argmax()]
    above = [level for level in found if level.floor]
    for (lower, below), (upper, own) in pairwise(zip(above, shape / shape.max(), strict=True)):
        # Twist moves the two sides of a plan differently.
        spots = [{sensor.place.at for sensor in level.sensors} for level in (lower, upper)]
        comparable = (lower.exact and upper.exact) or spots[0] == spots[1]
        if comparable and own < _LEAST_RISE * below - 0.02:
            sensors = lower.sensors + upper.sensors
            screening.doubt(
                sensors,
                f"{_named(sensors)} look misplaced: floor {upper.floor} sways less than floor "
                f"{lower.floor} in the first mode. Check their floors, directions and units.",
            )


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


def _named(sensors: list[Sensor]) -> str:
    *most, last = dict.fromkeys(repr(sensor.name) for sensor in sensors)
    return f"Channels {', '.join(most)} and {last}" if most else f"Channel {last}"
