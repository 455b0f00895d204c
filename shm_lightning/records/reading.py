"""From a user's file, and their site file, to a Recording or a Record."""

from dataclasses import replace
from datetime import timedelta
from pathlib import Path

import numpy as np

from shm_lightning.arrays import Array
from shm_lightning.errors import InputError
from shm_lightning.records.alignment import align
from shm_lightning.records.channels import presumed
from shm_lightning.records.checks import channel_faults
from shm_lightning.records.contents import Contents
from shm_lightning.records.files import split_name
from shm_lightning.records.formats import read_contents
from shm_lightning.records.record import Record
from shm_lightning.records.recording import Channel, Direction, Recording
from shm_lightning.records.selection import (
    Selected,
    Selection,
    acceleration_size,
    by_site,
    without_site,
)
from shm_lightning.records.site import Site

_SITE_RATE = "the site file's sensors.rate"


def read_recording(
    name: str | Path, site: Site | None = None, rate: float | None = None
) -> Recording:
    """Read `FILE`, `FILE#PART`, a folder or a zip, or a stretch of one, as `FILE@16:58`.

    With a site, these are the channels that it names, in SI and with their places. With none,
    they are all the signals as the file has them. `rate` is in Hz, for a file that gives none.
    """
    contents = read_contents(name)
    if site is None:
        return assemble(name, contents, without_site(contents), rate, "--rate")
    site_rate = site.sensors.rate
    if rate and site_rate and rate != site_rate:
        raise InputError(f"--rate is {rate:g}, but {_SITE_RATE} is {site_rate:g}. Leave one out.")
    setting = "--rate" if rate else _SITE_RATE
    recording = assemble(name, contents, by_site(contents, site), rate or site_rate, setting)
    if site.sensors.relative:
        recording = _made_absolute(recording)
    return replace(recording, simulated=site.simulated)


def read_record(name: str | Path, site: Site, direction: Direction = "x") -> Record:
    """The building's motion along one direction, in SI."""
    return record_along(read_recording(name, site), site, direction)


def record_along(recording: Recording, site: Site, direction: Direction) -> Record:
    """The same for a recording that has been read with that site."""
    name, storeys = recording.source, site.structure.storeys if site.structure else None
    record = Record.of(recording, direction, storeys)
    if record.ground is not None and site.excitation != "ground":
        unused = (
            f"The ground's motion in {name} is not used, as the excitation is {site.excitation}."
        )
        record = replace(record, ground=None, remarks=(*record.remarks, unused))
    for kind, signal in record.signals.items():
        if not np.ptp(signal, axis=0).any():
            advice = " ".join(record.faults[:1]) or "Check the site file's columns."
            raise InputError(f"{name}: the {kind} never changes. {advice}")
    return record


def read_ground_motion(
    name: str | Path, column: str | int | None, unit: str | None, rate: float | None
) -> tuple[Array, float]:
    """A file's ground acceleration, (time,) in m/s², and its rate in Hz."""
    contents = read_contents(name)
    candidates = [contents.column(column)] if column else contents.signals
    if len(candidates) != 1:
        raise InputError(
            f"{name}: {len(candidates)} columns could be the ground motion. "
            "Name one as ground_column."
        )
    size = acceleration_size(candidates[0], unit, "ground_unit")
    selected = Selected(candidates[0], Channel("ground"), size)
    recording = assemble(name, contents, Selection([selected]), rate, "ground_rate")
    return recording.values[:, 0], recording.rate


def assemble(
    name: str | Path, contents: Contents, selection: Selection, rate: float | None, setting: str
) -> Recording:
    """The selected columns on one clock, cut to the name's stretch, and checked."""
    if not (selected := selection.channels):
        raise InputError(f"{name}: no channel beside the time. Save the signals too.")
    columns = [choice.column for choice in selected]
    clocks = {column: contents.clock(column, rate, setting) for column in columns}
    common = align(contents.path, clocks, setting)
    rows = slice(0, common.samples)
    if stretch := split_name(name)[2]:
        rows = stretch.rows(common.rate, common.samples, str(contents.path))
    values, signals = np.empty((rows.stop - rows.start, len(selected)), order="F"), []
    for n, choice in enumerate(selected):
        aligned, nearest = common.read(choice.column, rows)
        np.multiply(aligned, choice.factor, out=values[:, n])
        signals.append(nearest if choice.factor > 0 else -nearest)
    values.flags.writeable = False  # so that it need not be copied
    channels, start = tuple(choice.channel for choice in selected), rows.start / common.rate
    return Recording(
        rate=common.rate,
        values=values,
        channels=channels,
        start_time=common.date and common.date + timedelta(seconds=start),
        source=str(name),
        faults=channel_faults(signals, list(map(presumed, channels)), common.rate, str(name)),
        remarks=(*contents.remarks(columns), *selection.remarks, *common.remarks),
        start=start,
        checked=True,
    )


def _made_absolute(recording: Recording) -> Recording:
    """Add the ground's acceleration to each floor's channel along the same direction."""
    ground: dict[str, list[int]] = {}
    for n, channel in enumerate(recording.channels):
        if channel.place and channel.place.floor == 0:
            ground.setdefault(channel.place.direction, []).append(n)
    if not ground:
        return recording
    values = recording.values.copy()
    for n, channel in enumerate(recording.channels):
        if channel.place is None or channel.is_input:
            continue
        if (direction := channel.place.direction) not in ground:
            raise InputError(
                f"{recording.source}: {channel.name!r} is relative to the ground, which has no "
                f"channel along {direction}. Add one to sensors.channels, with `floor: 0`."
            )
        values[:, n] += recording.values[:, ground[direction]].mean(axis=1)
    return replace(recording, values=values)
