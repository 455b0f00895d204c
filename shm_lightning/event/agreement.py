"""Sensors that would give a wrong drift, found by how a building's floors move together.

Well below the first mode it moves as one body, so all channels along a direction agree. In the
first mode each floor sways further than the one below. Up to that mode its deflected shape hardly
changes, even as it yields, so a floor's motion is a weighted mean of those above and below it.
"""

from itertools import combinations, pairwise
from typing import NamedTuple

import numpy as np

from shm_lightning.arrays import Array
from shm_lightning.event.checks import Screening, named
from shm_lightning.event.levels import Level, Sensor, floors_and_ground, levels, offset_of, stacks
from shm_lightning.event.resonance import (
    NEXT_MODE,
    first_resonance,
    strongest_resonance,
    sway_frequency,
)
from shm_lightning.event.signals import arias_rows, band_pass, envelope, noise_floor
from shm_lightning.records.recording import Direction

_SLOW_BAND, _SWAY_BAND = (0.2, 0.5), (0.25, 1.1)  # of the first mode's frequency
_CLEAR = 30  # times the power of the noise
_IN_STEP = 0.5  # the least correlation in the slow band
_MOST_GAIN = 3.0
_LEAST_RISE = 0.95  # of the floor below, in the first mode
_SHAPE_ERROR, _SHAPE_ERROR_AT_EDGE = 0.02, 0.06  # of the largest sway
_MOST_MISFIT = 0.25  # of a weighted mean; higher modes and yielding give up to about 0.15
_LEAST_MISFIT = 0.05  # of the floor's motion, that wrong weights must add for them to count
_MOST_APART = 0.5  # of the larger motion, between sensors with one place
_FALLEN_SILENT = 0.1  # of the least that another channel moves
_WHAT_TO_CHECK = "Check for a wrong direction, unit or clock."
_IF_RELATIVE = " If the floors' accelerations are relative to the ground, set sensors.relative."


class _Between(NamedTuple):
    """The fit of middle − lower = share · (upper − lower) + gain · lower, in the sway band.

    Attributes:
        gain: Zero where all three have the same scale.
        misfit: What is left, over the middle level's motion.
        by_gain: What `gain` explains, likewise.
    """

    trio: list[Level]
    share: float
    gain: float
    misfit: float
    by_gain: float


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
        _check_twins(screening, direction, hz)
        _check_order(screening, direction, hz)
        _check_between(screening, direction, hz)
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
    if bottom.place.floor or not top.place.floor or bottom.doubtful or top.doubtful:
        return False
    swapped = strongest_resonance(screening.rate, bottom.values, top.values)
    if swapped is None or (hz and swapped > hz / 1.5):
        return False
    screening.doubt(
        [bottom, top],
        f"{named([bottom, top])} look misplaced: the one given as the ground resonates, at "
        f"{swapped:.2g} Hz. Check their floors.",
    )
    return True


def _check_slow_motion(screening: Screening, direction: Direction, hz: float) -> None:
    sensors, rate = screening.along(direction), screening.rate
    low, high = np.multiply(_SLOW_BAND, hz)
    values = np.column_stack([sensor.values for sensor in sensors])
    slow, noise = _in_band(rate, values, low, high)
    strong = arias_rows(np.median(np.abs(slow / slow.std(0)), axis=1), 0.05, 0.9)
    size = slow[strong].std(0)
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
    hint = _IF_RELATIVE * bool(sensors[0].place.floor == 0 and size[0] > 2 * size[1:].max())
    if len(sensors) == 2:  # either may be at fault
        if not in_step.all() or size.max() > _MOST_GAIN * size.min():
            fault = "do not move together where a building moves as one body"
            screening.doubt(sensors, f"{named(sensors)} {fault}. {_WHAT_TO_CHECK}{hint}")
        elif correlation[0, 1] < 0:
            fault = f"{named(sensors)} move against each other, so one is reversed."
            screening.turn_round(sensors[1], f"{fault} Take {sensors[1].name!r}.")
        return
    usual_sign = np.sign(np.sign(agreement[in_step]).sum()) or 1
    # Yielding gives the floors a slow motion of their own, which can swamp the ground's.
    proven = _proven_ground(screening, direction, hz)
    for n, sensor in enumerate(sensors):
        name = named([sensor])
        if sensor in proven:
            continue
        if not in_step[n]:
            fault = f"{name} does not move with the others. {_WHAT_TO_CHECK}"
            screening.leave_out(sensor, fault, hint)
        elif not 1 / _MOST_GAIN < gain[n] < _MOST_GAIN:
            fault = f"{name} reads {gain[n]:.2g} times the others' motion."
            screening.leave_out(sensor, fault, hint)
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
            screening.leave_out(sensor, f"{named([sensor])} {fault}")


def _check_twins(screening: Screening, direction: Direction, hz: float) -> None:
    """Sensors that are given one place are averaged, which a misplaced one would spoil."""
    for pair in combinations(screening.along(direction), 2):
        places = {(sensor.place.floor, offset_of(sensor)) for sensor in pair}
        if len(places) > 1 or any(sensor.doubtful for sensor in pair):
            continue
        values = np.column_stack([sensor.values for sensor in pair])
        sway, noise = _in_band(screening.rate, values, hz / 1.2, hz * 1.2)
        apart = np.var(sway[:, 0] - sway[:, 1])
        if apart > max(_MOST_APART**2 * sway.var(0).max(), _CLEAR * noise.sum()):
            fault = "are given one place, but sway differently. Check their floors, and give `at`."
            screening.doubt(list(pair), f"{named(list(pair))} {fault}")


def _check_order(screening: Screening, direction: Direction, hz: float) -> None:
    """At the centre, and up each stack of sensors, since a floor's mean hides a misplaced one."""
    centre = levels(screening.sensors, direction)
    columns = [c for c in (centre, *stacks(screening.sensors, direction)) if len(c) > 1]
    if not columns:
        return
    shapes = [_first_shape(screening.rate, column, hz) for column in columns]
    largest = max(shape.max() for shape in shapes)
    for column, shape in zip(columns, shapes, strict=True):
        error = largest * (_SHAPE_ERROR if column is centre else _SHAPE_ERROR_AT_EDGE)
        for (lower, upper), (below, own) in zip(pairwise(column), pairwise(shape), strict=True):
            sensors = lower.sensors + upper.sensors
            if own < _LEAST_RISE * below - error and _can_compare(lower, upper):
                screening.doubt(
                    sensors,
                    f"{named(sensors)} look misplaced: floor {upper.floor} sways less than floor "
                    f"{lower.floor} in the first mode. Check their floors, directions and units.",
                )


def _first_shape(rate: float, column: list[Level], hz: float) -> Array:
    """Each level's sway, relative to the ground if that was recorded. The largest is positive."""
    _, ground = floors_and_ground(column)
    motion = np.column_stack([level.acceleration for level in column])
    sway = band_pass(rate, motion - (0 if ground is None else ground[:, None]), hz / 1.2, hz * 1.2)
    largest = sway[:, sway.std(0).argmax()]
    return sway.T @ largest / (np.linalg.norm(largest) + 1e-300)


def _check_between(screening: Screening, direction: Direction, hz: float) -> None:
    for fit in _betweens(screening, direction, hz):
        wrong_gain = abs(fit.gain) > _MOST_MISFIT and fit.by_gain > _LEAST_MISFIT
        if wrong_gain or fit.misfit > _MOST_MISFIT:
            sensors = [sensor for level in fit.trio for sensor in level.sensors]
            lower, middle, upper = (level.floor for level in fit.trio)
            screening.doubt(
                sensors,
                f"{named(sensors)} disagree: floor {middle} does not follow floors {lower} and "
                f"{upper}. {_WHAT_TO_CHECK}",
            )


def _proven_ground(screening: Screening, direction: Direction, hz: float) -> list[Sensor]:
    """The ground's one sensor, if the floor above follows it closely."""
    for fit in _betweens(screening, direction, hz)[:1]:
        ground = fit.trio[0]
        fits = max(abs(fit.gain), fit.misfit) < min(_MOST_MISFIT, (1 - fit.share) / 2)
        if fits and ground.floor == 0 and len(ground.sensors) == 1:
            return ground.sensors
    return []


def _betweens(screening: Screening, direction: Direction, hz: float) -> list[_Between]:
    """For each three neighbouring levels that can be compared, and stand clear of the noise."""
    found, fits = levels(screening.sensors, direction), []
    for trio in (found[n : n + 3] for n in range(len(found) - 2)):
        values = np.column_stack([level.acceleration for level in trio])
        sway, noise = _in_band(screening.rate, values, *np.multiply(_SWAY_BAND, hz))
        sway = sway[arias_rows(sway[:, 1], 0.02, 0.95)]
        if not _can_compare(*trio) or np.any(sway.var(0) < _CLEAR * noise):
            continue
        lower, middle, upper = sway.T
        terms = np.c_[upper - lower, lower]
        weights = np.linalg.lstsq(terms, middle - lower)[0]
        plain = np.linalg.lstsq(terms[:, :1], middle - lower)[0]
        parts = [middle - lower - terms @ weights, terms @ weights - terms[:, :1] @ plain]
        misfit, by_gain = np.linalg.norm(parts, axis=1) / np.linalg.norm(middle)
        fits.append(_Between(trio, weights[0], weights[1], misfit, by_gain))
    return fits


def _can_compare(*found: Level) -> bool:
    """Whether none has a known fault, and twist moves them alike."""
    if any(sensor.doubtful for level in found for sensor in level.sensors):
        return False
    spots = {frozenset(s.place.at for s in level.sensors) for level in found if level.floor}
    return all(level.exact for level in found) or len(spots) == 1


def _in_band(rate: float, values: Array, low_hz: float, high_hz: float) -> tuple[Array, Array]:
    """(time, channel) in a band, and the variance of each channel's white noise there."""
    noise = np.array([noise_floor(column) for column in values.T])
    return band_pass(rate, values, low_hz, high_hz), noise * (high_hz - low_hz) / (rate / 2)
