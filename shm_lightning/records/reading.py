"""From a user's file and site file to a Record."""

from pathlib import Path

import numpy as np

from shm_lightning.arrays import Array
from shm_lightning.errors import InputError
from shm_lightning.records import units
from shm_lightning.records.checks import channel_faults
from shm_lightning.records.clock import read_clock, required_rate, signal_columns, time_column
from shm_lightning.records.formats import read_table
from shm_lightning.records.record import Record
from shm_lightning.records.site import Site
from shm_lightning.records.table import Column


def read_record(name: str | Path, site: Site) -> Record:
    """Read the channels that the site file names, and convert them to SI."""
    table, sensors, setting = read_table(name), site.sensors, "the site file's sensors.rate"
    floors = {n: [table.column(key) for key in sensors.floors[n]] for n in sorted(sensors.floors)}
    on_ground = [table.column(key) for key in sensors.ground or []]
    forces = {floor: table.column(key) for floor, key in sensors.force.items()}
    scales = {table.column(key): factor for key, factor in sensors.scale.items()}
    accelerometers = [*on_ground, *(column for group in floors.values() for column in group)]
    _refuse_reuse([time_column(table), *accelerometers, *forces.values()])
    clock = read_clock(table, sensors.rate, setting)
    rate = required_rate(table, clock, setting)
    sizes = {
        c: acceleration_size(c, sensors.unit, "sensors.unit", c in scales) for c in accelerometers
    }
    sizes |= {c: _force_size(c, c in scales) for c in forces.values()}

    def mean_of(columns: list[Column]) -> Array:
        parts = (c.numbers() * (sizes[c] * scales.get(c, 1) / len(columns)) for c in columns)
        return clock.even(sum(parts, start=np.zeros(table.samples)))

    ground = mean_of(on_ground) if on_ground else None
    acceleration = np.empty((table.samples, len(floors)), order="F")
    for n, group in enumerate(floors.values()):
        acceleration[:, n] = mean_of(group)
    if sensors.relative and ground is not None:
        acceleration += ground[:, None]
    acceleration.flags.writeable = False  # so that the record need not copy it
    force = np.zeros((table.samples, len(site.structure.mass))) if forces else None
    if force is not None:
        for floor, column in forces.items():
            force[:, floor - 1] = mean_of([column])
    record = Record(
        rate=rate,
        acceleration=acceleration,
        floors=tuple(floors),
        ground=ground,
        force=force,
        source=str(name),
        simulated=site.simulated,
        faults=channel_faults(accelerometers, may_rest=on_ground),
        remarks=clock.remarks,
    )
    for kind, signal in record.signals.items():
        if not np.ptp(signal, axis=0).any():
            raise InputError(f"{name}: the {kind} never changes. Check the site file's columns.")
    return record


def read_ground_motion(
    name: str | Path, column: str | int | None, unit: str | None, rate: float | None
) -> tuple[Array, float]:
    """A file's ground acceleration, (time,) in m/s², and its rate in Hz."""
    table = read_table(name)
    candidates = [table.column(column)] if column else signal_columns(table)
    if len(candidates) != 1:
        raise InputError(
            f"{name}: {len(candidates)} columns could be the ground motion. "
            "Name one as ground_column."
        )
    values = candidates[0].numbers() * acceleration_size(candidates[0], unit, "ground_unit")
    clock = read_clock(table, rate, "ground_rate")
    return clock.even(values), required_rate(table, clock, "ground_rate")


def _refuse_reuse(columns: list[Column | None]) -> None:
    for n, column in enumerate(columns):
        if column is not None and column in columns[:n]:
            use = "is the time" if column is columns[0] else "is named twice in the site file"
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
