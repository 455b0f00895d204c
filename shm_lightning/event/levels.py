"""The motion of each floor that has sensors, at any point of its plan. Floors are rigid."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from shm_lightning.arrays import Array
from shm_lightning.records.diaphragm import centre_weights
from shm_lightning.records.recording import Direction, Place


@dataclass(frozen=True, eq=False)
class Sensor:
    """An accelerometer, (time,) in m/s². It is `doubtful` where a fault may spoil its drift."""

    name: str
    place: Place
    values: Array
    doubtful: bool = False


class Level(NamedTuple):
    """One floor's acceleration along one direction, at one point.

    Attributes:
        sensors: Those that it is made from.
        exact: False where the twist is unknown, so that it is the motion at the sensors instead.
    """

    floor: int
    acceleration: Array
    sensors: list[Sensor]
    exact: bool


def levels(
    sensors: list[Sensor], direction: Direction, point: tuple[float, float] = (0.0, 0.0)
) -> list[Level]:
    """Lowest first. The ground is taken not to twist unless its sensors show that it does."""
    found = []
    for floor in sorted({s.place.floor for s in sensors if s.place.direction == direction}):
        on_floor = [sensor for sensor in sensors if sensor.place.floor == floor]
        if any(point):
            on_floor = _outermost(on_floor, direction)
        places = [replace(s.place, at=tuple(np.subtract(s.place.at, point))) for s in on_floor]
        weights, exact = centre_weights(places, direction)
        used = np.flatnonzero(weights)
        acceleration = weights[used] @ [on_floor[n].values for n in used]
        found.append(Level(floor, acceleration, [on_floor[n] for n in used], exact or floor == 0))
    return found


def stacks(sensors: list[Sensor], direction: Direction) -> list[list[Level]]:
    """The levels of each set of sensors that stand above one another, with the ground below it."""
    along = [sensor for sensor in sensors if sensor.place.direction == direction]
    found = []
    for offset in sorted({offset_of(sensor) for sensor in along if sensor.place.floor}):
        stack = [s for s in along if offset_of(s) == offset or s.place.floor == 0]
        found.append(levels(stack, direction, point_at(offset, direction)))
    return found


def offset_of(sensor: Sensor) -> float:
    """From the plan's centre, across the sensor's own direction, m."""
    return sensor.place.at[1 if sensor.place.direction == "x" else 0]


def point_at(offset: float, direction: Direction) -> tuple[float, float]:
    return (0.0, offset) if direction == "x" else (offset, 0.0)


def _outermost(sensors: list[Sensor], direction: Direction) -> list[Sensor]:
    """Without those in between: a floor bends a little, so they would blur an edge's motion."""
    along = [sensor for sensor in sensors if sensor.place.direction == direction]
    offsets = [offset_of(sensor) for sensor in along]
    inner = [sensor for sensor in along if min(offsets) < offset_of(sensor) < max(offsets)]
    return [sensor for sensor in sensors if sensor not in inner]


def floors_and_ground(found: list[Level]) -> tuple[list[Array], Array | None]:
    ground = next((level.acceleration for level in found if level.floor == 0), None)
    return [level.acceleration for level in found if level.floor], ground
