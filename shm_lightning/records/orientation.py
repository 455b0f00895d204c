"""Which way each sensor points, by the site file and by its own file's header."""

from collections.abc import Collection, Sequence
from typing import cast

import numpy as np

from shm_lightning.arrays import Array
from shm_lightning.errors import InputError
from shm_lightning.records.recording import Direction, Place
from shm_lightning.records.site import Sensor
from shm_lightning.records.table import Column

_PARALLEL = np.cos(np.radians(10))
_AXES = dict(zip("xyz", np.eye(3), strict=True))


def orient(
    sensors: Sequence[tuple[Column, Sensor]], turned: Collection[Column], azimuth: float | None
) -> tuple[dict[Column, Place], dict[Column, int], list[str]]:
    """Each sensor's place, -1 where its values must change sign, and remarks.

    `turned` are those with a negative scale, and `azimuth` is that of x. A sensor is reversed
    once, whether the site file says so, or its header, or both.
    """
    places, signs, remarks = {}, {}, []
    axes: dict[str, tuple[Array, str]] = {}
    for column, sensor in sensors:
        own = column.header.azimuth if sensor.azimuth is None else sensor.azimuth
        pointing = _compass(own) if own is not None else _vector(column.header.axis)
        stated = sensor.direction or header_direction(own, column.header.axis, azimuth)
        if stated is None:
            raise _no_direction(column, sensor, own, azimuth)
        axis = cast(Direction, stated[-1])
        places[column] = Place(sensor.floor, axis, sensor.at)
        signs[column] = -1 if sensor.direction and stated.startswith("-") else 1
        if pointing is None:
            continue
        is_turned = (signs[column] < 0) != (column in turned)
        if own is None:
            first = np.abs(pointing), repr(column.label)
        elif azimuth is None or axis == "z":
            first = -pointing if is_turned else pointing, repr(column.label)
        else:
            first = _compass(azimuth - 90 * (axis == "y")), "structure.azimuth"
        along, witness = axes.setdefault(axis, first)
        agreement = pointing @ along
        if abs(agreement) < _PARALLEL:
            raise InputError(
                f"{column.path}: the site file has {column.label!r} along {axis}, but its header "
                f"gives {column.header.axis if own is None else f'{own:g}°'}, which disagrees with "
                f"{witness}. Correct its direction or, if the header is wrong, its `azimuth`."
            )
        if agreement < 0 and not is_turned:
            signs[column] *= -1
            if sensor.direction:
                remarks.append(
                    f"{column.title!r} in {column.path} points against {axis}, by its header, so "
                    "its sign was changed."
                )
    return places, signs, remarks


def header_direction(own: float | None, axis: str | None, azimuth: float | None) -> str | None:
    """`x`, `-y` and so on, from a sensor's `own` azimuth and that of x, or from a stated axis."""
    if own is None or azimuth is None:
        return axis if own is None else None
    turns = {"x": 0, "y": -90, "-x": 180, "-y": 90}
    agreement = {name: _compass(own) @ _compass(azimuth + turn) for name, turn in turns.items()}
    return next((name for name, cosine in agreement.items() if cosine >= _PARALLEL), None)


def _compass(azimuth: float) -> Array:
    """East, north and up."""
    return np.array([np.sin(np.radians(azimuth)), np.cos(np.radians(azimuth)), 0.0])


def _vector(axis: str | None) -> Array | None:
    return None if axis is None else (-1 if axis.startswith("-") else 1) * _AXES[axis[-1]]


def _no_direction(
    column: Column, sensor: Sensor, own: float | None, azimuth: float | None
) -> InputError:
    example = f"`{{floor: {sensor.floor}, direction: x}}`"
    if own is None:
        advice = f"Add it, as {example}."
    elif azimuth is None:
        advice = f"It points to {own:g}°. Give that of x as structure.azimuth, or write {example}."
    else:
        advice = (
            f"It points to {own:g}°, along neither axis, as x is at {azimuth:g}°. Leave it out."
        )
    return InputError(f"{column.path}: the site file gives {column.label!r} no direction. {advice}")
