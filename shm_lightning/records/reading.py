"""From a user's file to a Record."""

from pathlib import Path

import numpy as np

from shm_lightning.arrays import Array
from shm_lightning.errors import InputError
from shm_lightning.records import units
from shm_lightning.records.checks import channel_faults
from shm_lightning.records.clock import sampling_rate, time_column
from shm_lightning.records.delimited import read_delimited
from shm_lightning.records.record import Record
from shm_lightning.records.site import Site
from shm_lightning.records.table import Column


def read_record(path: Path, site: Site) -> Record:
    """Read the channels that the site file names, and convert them to SI."""
    table, sensors = read_delimited(path), site.sensors
    floors = {n: [table.column(key) for key in sensors.floors[n]] for n in sorted(sensors.floors)}
    on_ground = [table.column(key) for key in sensors.ground or []]
    forces = {floor: table.column(key) for floor, key in sensors.force.items()}
    accelerometers = [*on_ground, *(column for group in floors.values() for column in group)]
    _refuse_reuse([time_column(table), *accelerometers, *forces.values()])
    rate = sampling_rate(table, sensors.rate, "the site file's sensors.rate")
    values = {c: _acceleration(c, sensors.unit, "sensors.unit") for c in accelerometers}

    acceleration = np.stack([np.mean([values[c] for c in floors[n]], 0) for n in floors], axis=1)
    ground = np.mean([values[c] for c in on_ground], 0) if on_ground else None
    if sensors.relative and ground is not None:
        acceleration += ground[:, None]
    force = None
    if forces:
        force = np.zeros((len(acceleration), len(site.structure.mass)))
        for floor, column in forces.items():
            force[:, floor - 1] = _force(column)
    record = Record(
        rate=rate,
        acceleration=acceleration,
        floors=tuple(floors),
        ground=ground,
        force=force,
        source=str(path),
        simulated=site.simulated,
        faults=channel_faults({column.label: values[column] for column in accelerometers}),
    )
    for name, signal in record.signals.items():
        if not np.ptp(signal, axis=0).any():
            raise InputError(f"{path}: the {name} never changes. Check the site file's columns.")
    return record


def read_ground_motion(
    path: Path, column: str | int | None, unit: str | None, rate: float | None
) -> tuple[Array, float]:
    """A file's ground acceleration, (time,) in m/s², and its rate in Hz."""
    table = read_delimited(path)
    clock = time_column(table)
    candidates = [table.column(column)] if column else [c for c in table.columns if c is not clock]
    if len(candidates) != 1:
        raise InputError(
            f"{path}: {len(candidates)} columns could be the ground motion. "
            "Name one as ground_column."
        )
    values = _acceleration(candidates[0], unit, "ground_unit")
    return values, sampling_rate(table, rate, "ground_rate")


def _refuse_reuse(columns: list[Column | None]) -> None:
    for n, column in enumerate(columns):
        if column is not None and column in columns[:n]:
            use = "is the time" if column is columns[0] else "is named twice in the site file"
            raise InputError(
                f"{column.path}: {column.label!r} {use}. Give each sensor its own column; "
                "numbers count from 1 and include the time."
            )


def _acceleration(column: Column, stated: str | None, setting: str) -> Array:
    """A column in m/s². The file's unit and the stated one must agree where both exist."""
    named = [unit for unit in (column.unit, stated) if unit]
    sizes = {units.ACCELERATION.get(units.canonical(unit)) for unit in named}
    if stated and column.unit and not units.is_unit(column.unit):
        # Brackets also hold remarks, as in "A1 (east)".
        sizes = {units.ACCELERATION.get(units.canonical(stated))}
    place = f"{column.path}, {column.label!r}"
    if len(sizes) > 1:
        raise InputError(
            f"{place}: the file says {column.unit}, but {setting} is {stated}. "
            "Correct one, or leave the setting out."
        )
    size = sizes.pop() if sizes else None
    if size is None:
        found = f"unknown unit {named[-1]!r}" if named else "no unit"
        raise InputError(f"{place}: {found}. Set {setting} to {units.ACCELERATION_EXAMPLES}.")
    return column.numbers() * size


def _force(column: Column) -> Array:
    size = units.FORCE.get(units.canonical(column.unit or "N"))
    if size is None:
        raise InputError(
            f"{column.path}, {column.label!r}: {column.unit!r} is no unit of force. "
            "Use N, kN or lbf."
        )
    return column.numbers() * size
