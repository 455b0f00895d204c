"""Which of a file's columns are read, as which channels, and the factors to their units."""

from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from shm_lightning.errors import InputError
from shm_lightning.records import units
from shm_lightning.records.alignment import MOST_RATE_RATIO
from shm_lightning.records.channels import Channel, Place, Quantity
from shm_lightning.records.contents import Contents
from shm_lightning.records.orientation import orient
from shm_lightning.records.roles import time_column
from shm_lightning.records.site import Sensor, Site
from shm_lightning.records.table import Column, listed


class Selected(NamedTuple):
    """A column, the channel that it becomes, and the factor from the one to the other."""

    column: Column
    channel: Channel
    factor: float = 1.0


class Selection(NamedTuple):
    """The channels to read, and what a result should say of the choice."""

    channels: list[Selected]
    remarks: Sequence[str] = ()


def as_saved(columns: Sequence[Column]) -> list[Selected]:
    """With the file's own names and units, and no places."""
    return [Selected(column, _channel(column, column.unit)) for column in columns]


def _channel(column: Column, unit: str | None, place: Place | None = None) -> Channel:
    header = column.header
    is_force = "force" in (units.quantity(unit), header.quantity)
    quantity: Quantity = "force" if is_force else "acceleration"
    return Channel(column.title, unit, place, quantity, header.azimuth, header.location)


def without_site(contents: Contents) -> Selection:
    """The usual signals. Accelerations come in the first one's unit, and along positive axes."""
    columns, remarks = usual_signals(contents)
    common = next((column.unit for column in columns if _size(column.unit)), None)
    selected = []
    for column in columns:
        sign = -1 if (column.header.axis or "").startswith("-") else 1
        size = _size(column.unit)
        factor = sign * size / _size(common) if size else sign
        selected.append(Selected(column, _channel(column, common if size else column.unit), factor))
    return Selection(selected, remarks)


def usual_signals(contents: Contents, any_quantity: bool = False) -> tuple[list[Column], list[str]]:
    """The signals, less those of another quantity or a far lower rate than the accelerations."""
    signals = contents.signals
    accelerations = [column for column in signals if column.quantity == "acceleration"]
    others = [c for c in signals if c.quantity not in (None, "acceleration", "force")]
    if len(others) == len(signals):  # velocities, say, have the modes in them too
        others = []
    rates: dict[Column, float] = {}
    for column in signals if len(contents.tables) > 1 else []:
        with suppress(InputError):  # it is raised again if the column is read
            rates[column] = contents.clock(column, None, "").rate or 0
    usual = max((rates.get(column, 0) for column in accelerations or signals), default=0)
    taken, left = [], defaultdict[str, list[Column]](list)
    for column in signals:
        if 0 < rates.get(column, 0) < usual / MOST_RATE_RATIO:
            left[f"sampled at only {rates[column]:.6g} Hz"].append(column)
        elif column in others and not any_quantity:
            left[f"holding {column.quantity}"].append(column)
        else:
            taken.append(column)
    return taken, [
        f"Left out of {contents.path}, as {why}: {listed(columns)}."
        for why, columns in left.items()
    ]


def _size(unit: str | None) -> float:
    """In m/s²; zero for what is no acceleration's."""
    return units.ACCELERATION.get(units.canonical(unit or ""), 0.0)


def by_site(contents: Contents, site: Site) -> Selection:
    """The columns that the site file names, or the usual ones where it names none, in SI."""
    sensors = site.sensors
    scales = {contents.column(key): factor for key, factor in sensors.scale.items()}
    forces = {floor: contents.column(key) for floor, key in sensors.force.items()}
    named = [(contents.column(key), sensor) for key, sensor in sensors.accelerometers]
    columns, remarks = [column for column, _ in named], list[str]()
    if not named:
        columns, remarks = usual_signals(contents)
        columns = [c for c in columns if _channel(c, c.unit).quantity != "force"]
        columns = [column for column in columns if column not in forces.values()]
    _refuse_reuse(contents, [*columns, *forces.values()])

    # A force is along x, so its header's sign counts as an accelerometer's does.
    named += [(column, Sensor(floor=floor, direction="x")) for floor, column in forces.items()]
    turned = {column for column, scale in scales.items() if scale < 0}
    azimuth = site.structure.azimuth if site.structure else None
    places, signs, turns = orient(named, turned, azimuth)
    selected = []
    for column in [*columns, *forces.values()]:
        scale = scales.get(column, 1.0)
        if column in columns:
            size = acceleration_size(column, sensors.unit, "sensors.unit", abs(scale) != 1)
        else:
            size = _force_size(column, abs(scale) != 1)
        channel = _channel(column, "m/s2" if column in columns else "N", places.get(column))
        selected.append(Selected(column, channel, signs.get(column, 1) * scale * size))
    return Selection(selected, remarks + turns)


def _refuse_reuse(contents: Contents, columns: list[Column]) -> None:
    for n, column in enumerate(columns):
        is_time = column not in contents.signals and column is time_column(
            contents.table_of(column)
        )
        if is_time or column in columns[:n]:
            use = "is the time" if is_time else "is named twice in the site file"
            raise InputError(
                f"{column.path}: {column.label!r} {use}. Give each sensor its own column; "
                "numbers count from 1 and include the time."
            )


def _check_quantity(column: Column, wanted: Quantity) -> None:
    if column.header.quantity not in (None, wanted):
        raise InputError(
            f"{column.path}, {column.label!r}: the file says that it holds "
            f"{column.header.quantity}, not {wanted}. Name another channel."
        )


def acceleration_size(
    column: Column, stated: str | None, setting: str, scaled: bool = False
) -> float:
    """A column's unit in m/s². The file's and the stated one must agree where both exist.

    A column that is `scaled` from volts or counts has the stated unit afterwards.
    """
    _check_quantity(column, "acceleration")
    place, own = f"{column.path}, {column.label!r}", column.unit
    size, stated_size = _size(own), _size(stated)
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
    _check_quantity(column, "force")
    size = units.FORCE.get(units.canonical(column.unit or "N"))
    if size is None and not scaled:
        raise InputError(
            f"{column.path}, {column.label!r}: {column.unit!r} is no unit of force. "
            "Use N, kN or lbf, or give the factor to N as sensors.scale."
        )
    return size or 1.0
