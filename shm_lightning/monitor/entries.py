"""One entry of a folder of records, reduced to the little that the history keeps of it."""

import hashlib
import os
from dataclasses import dataclass, field, replace
from datetime import datetime
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

from shm_lightning.arrays import Array
from shm_lightning.errors import InputError, root_cause
from shm_lightning.monitor.series import SensorFault
from shm_lightning.monitor.times import time_in_name
from shm_lightning.records.channels import presumed
from shm_lightning.records.checks import concerns
from shm_lightning.records.files import check_size, files_under
from shm_lightning.records.reading import read_recording
from shm_lightning.records.recording import Recording
from shm_lightning.records.site import Site

# The columns of `Entry.modes`: so many single numbers, and then the shape.
FREQUENCY, ERROR, DAMPING, SHAPE_ERROR = range(SCALARS := 4)
SHAPE = slice(SCALARS, None)
_PASSING = (OSError, ImportError, MemoryError)  # faults of the machine, and not of the file


@dataclass(frozen=True, eq=False)
class Entry:
    """A record's modes, or why it has been skipped.

    Attributes:
        name: In the folder.
        stamp: Its sizes and times in the file system. They only say when to look at it again.
        digest: The SHA-256 of its content.
        problem: Why it could not be used, or None.
        inputs: Those of the channels that are the ground's or a force.
        levels: Each channel's standard deviation, (channel,).
        modes: (mode, 4 + channel): Hz, its standard error, damping, the shape's relative standard
            error, and the shape, which has NaN for inputs and broken channels.
    """

    name: str
    stamp: str
    digest: str
    problem: str | None = None
    time: datetime | None = None
    channels: tuple[str, ...] = ()
    inputs: tuple[str, ...] = ()
    faults: tuple[SensorFault, ...] = ()
    levels: Array = field(default_factory=lambda: np.empty(0))
    modes: Array = field(default_factory=lambda: np.empty((0, SCALARS)))


def stamp_of(path: Path) -> str:
    """Changes whenever the entry may have. Empty where it cannot be looked at."""
    try:
        stats = [file.stat() for file in _files(path)]
    except (OSError, InputError):
        return ""
    parts = [(s.st_size, s.st_mtime_ns, s.st_ctime_ns) for s in stats]
    return hashlib.sha256(str(parts).encode()).hexdigest()[:32]


def read_entry(path: Path, site: Site | None, rate: float | None, known: Entry | None) -> Entry:
    """Find a record's modes, unless its content is still that of `known`. It raises nothing."""
    entry = Entry(path.name, stamp_of(path), "")  # first, in case it is being written
    try:
        entry = replace(entry, digest=_digest(path))
        if known and known.digest == entry.digest and not known.problem:
            return replace(known, stamp=entry.stamp)
        with threadpool_limits(1):  # so that sums round alike wherever this runs
            return _analysed(entry, read_recording(path, site, rate), site)
    except Exception as error:  # one bad file must not stop the others
        said = str(error) if isinstance(error, InputError) else f"{type(error).__name__}: {error}"
        passing = isinstance(error.__cause__, _PASSING) or isinstance(root_cause(error), _PASSING)
        return replace(
            entry,
            stamp="" if passing else entry.stamp,
            problem=said.replace(f"{path}: ", "").replace(f"{path.parent}{os.sep}", ""),
        )


def _files(path: Path) -> list[Path]:
    return files_under(path) if path.is_dir() else [path]


def _digest(path: Path) -> str:
    digest = hashlib.sha256()
    for member in _files(path):
        if not member.is_file():
            raise InputError("It is not a file that can be read. Check the link, or remove it.")
        check_size(member, member.stat().st_size)
        with member.open("rb") as file:
            hashlib.file_digest(file, lambda: digest)
    return digest.hexdigest()


def _analysed(entry: Entry, recording: Recording, site: Site | None) -> Entry:
    """The sound channels go on where others break. With a broken input there are no modes."""
    from shm_lightning.modal.analysis import analyse_modes  # slow, and of no use with nothing new

    if (time := recording.start_time or time_in_name(entry.name)) is None:
        raise InputError(
            "Neither its header nor its name gives its time. Name it as 2026-03-01_12-00-00."
        )
    if site is None:  # or else each earthquake's own peaks would be followed as modes
        roles = tuple(map(presumed, recording.channels))
        if not all(role.is_input for role in roles):
            recording = replace(recording, channels=roles)
    names = [
        f"{name} ({n + 1})" if recording.names.count(name) > 1 else name
        for n, name in enumerate(recording.names)
    ]
    faults = [
        SensorFault((name,), fault.partition(recording.source)[2].strip(" ."))
        for fault in recording.faults
        for name, own in zip(names, recording.names, strict=True)
        if concerns(fault, [own])
    ]
    broken = np.isin(names, [fault.channels[0] for fault in faults])
    is_input = np.array([channel.is_input for channel in recording.channels])
    is_load = is_input & bool(site is None or site.excitation != "ambient")
    responses = ~broken & ~is_input
    modes = np.empty((0, SCALARS + len(names)))
    if responses.any() and not (broken & is_load).any():
        sound = recording
        if broken.any():
            channels = tuple(recording.channels[n] for n in np.flatnonzero(~broken))
            sound = replace(recording, values=recording.values[:, ~broken], channels=channels)
        found = analyse_modes(sound, site).found.modes
        modes = np.full((len(found), SCALARS + len(names)), np.nan)
        for row, mode in zip(modes, found, strict=True):
            row[[FREQUENCY, ERROR, DAMPING]] = mode.frequency_hz, mode.frequency_error, mode.damping
            row[SHAPE_ERROR] = np.linalg.norm(mode.shape_error) / np.linalg.norm(mode.shape)
            row[SHAPE][responses] = mode.shape
    return replace(
        entry,
        time=time,
        channels=tuple(names),
        inputs=tuple(names[n] for n in np.flatnonzero(is_load)),
        faults=tuple(faults),
        levels=np.where(broken, np.nan, recording.values.std(axis=0)),
        modes=modes,
    )
