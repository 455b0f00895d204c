"""Which of a file's columns are read, as which channels, and the factors to their units."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple, cast

from shm_lightning.errors import InputError
from shm_lightning.records import units
from shm_lightning.records.clock import signal_columns, time_column
from shm_lightning.records.recording import Channel, Direction, Place, Quantity
from shm_lightning.records.site import Sensor, Site
from shm_lightning.records.table import Column, Table

GROUND_NAME = re.compile(r"ground|base|table|input", re.IGNORECASE)
_FORCE_NAME = re.compile(r"force|hammer|load", re.IGNORECASE)


class Selected(NamedTuple):
    """A column, the channel that it becomes, and the factor from the one to the other."""

    column: Column
    channel: Channel
    factor: float = 1.0


def as_saved(columns: Sequence[Column]) -> list[Selected]:
    """With the file's own names and units, and no places."""
    selected = []
    for column in columns:
        is_force = units.canonical(column.unit or "") in units.FORCE
        quantity: Quantity = "force" if is_force else "acceleration"
        selected.append(Selected(column, Channel(column.title, column.unit, None, quantity)))
    return selected


def presumed(channel: Channel) -> Channel:
    """For the checks alone: with no place given, a name may say that a channel is an input."""
    if channel.place is not None:
        return channel
    if _FORCE_NAME.search(channel.name):
        return replace(channel, quantity="force")
    # As vertical, since two such channels need not be parallel.
    return replace(channel, place=Place(0, "z")) if GROUND_NAME.search(channel.name) else channel


def by_site(table: Table, site: Site) -> list[Selected]:
    """The columns that the site file names, or all of them where it names none, in SI."""
    sensors = site.sensors
    scales = {table.column(key): factor for key, factor in sensors.scale.items()}
    forces = {floor: table.column(key) for floor, key in sensors.force.items()}
    accelerometers: list[tuple[Column, Sensor | None]] = [
        (table.column(key), sensor) for key, sensor in sensors.accelerometers
    ]
    if not accelerometers:
        accelerometers = [(c, None) for c in signal_columns(table) if c not in forces.values()]
    _refuse_reuse(table, [*(column for column, _ in accelerometers), *forces.values()])

    selected = []
    for column, sensor in accelerometers:
        scale = scales.get(column, 1.0)
        size = acceleration_size(column, sensors.unit, "sensors.unit", abs(scale) != 1)
        place, sign = _place(column, sensor) if sensor else (None, 1)
        selected.append(Selected(column, Channel(column.title, "m/s2", place), sign * scale * size))
    for floor, column in forces.items():
        scale = scales.get(column, 1.0)
        channel = Channel(column.title, "N", Place(floor), "force")
        selected.append(Selected(column, channel, scale * _force_size(column, abs(scale) != 1)))
    return selected


def _place(column: Column, sensor: Sensor) -> tuple[Place, int]:
    """A sensor's place, and -1 where it points against its axis."""
    direction = sensor.direction
    if direction is None:
        raise InputError(
            f"{column.path}: the site file gives {column.label!r} no direction. Add it, as "
            f"`{{floor: {sensor.floor}, direction: x}}`."
        )
    place = Place(sensor.floor, cast(Direction, direction[-1]), sensor.at)
    return place, -1 if direction.startswith("-") else 1


def _refuse_reuse(table: Table, columns: list[Column]) -> None:
    time = time_column(table)
    for n, column in enumerate(columns):
        if column is time or column in columns[:n]:
            use = "is the time" if column is time else "is named twice in the site file"
            raise InputError(
                f"{column.path}: {column.label!r} {use}. Give each sensor its own column; "
                "numbers count from 1 and include the time."
            )


def acceleration_size(
    column: Column, stated: str | None, setting: str, scaled: bool = False
) -> float:
    """A column's unit in m/s². The file's and the stated one must agree where both exist.

    A column that is `scaled` from volts or counts has the stated unit afterwards.
    """
    place, own = f"{column.path}, {column.label!r}", column.unit
    size = units.ACCELERATION.get(units.canonical(own or ""))
    stated_size = units.ACCELERATION.get(units.canonical(stated or ""))
    # Brackets also hold remarks, as in "A1 (east)".
    if stated and own and not size and units.is_unit(own) and not scaled:
        raise InputError(
            f"{place}: the file says {own}, an unknown unit of acceleration. Convert the column "
            f"to {stated}, or give the factor that does so as the site file's sensors.scale."
        )
    if size and stated and size != stated_size:
        raise InputError(
            f"{place}: the file says {own}, but {setting} is {stated}. "
            "Correct one, or leave the setting out."
        )
    if not (size := size or stated_size):
        found = f"unknown unit {stated or own!r}" if stated or own else "no unit"
        raise InputError(f"{place}: {found}. Set {setting} to {units.ACCELERATION_EXAMPLES}.")
    return size


def _force_size(column: Column, scaled: bool) -> float:
    size = units.FORCE.get(units.canonical(column.unit or "N"))
    if size is None and not scaled:
        raise InputError(
            f"{column.path}, {column.label!r}: {column.unit!r} is no unit of force. "
            "Use N, kN or lbf, or give the factor to N as sensors.scale."
        )
    return size or 1.0
