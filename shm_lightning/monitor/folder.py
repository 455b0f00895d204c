"""Bringing the history up to date with a folder of records."""

import hashlib
import json
import logging
import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from importlib.metadata import version
from pathlib import Path

from shm_lightning.errors import InputError
from shm_lightning.monitor.entries import Entry, read_entry, stamp_of
from shm_lightning.monitor.history import History, Kept
from shm_lightning.records.files import members
from shm_lightning.records.site import Site
from shm_lightning.workers import in_parallel

Progress = Callable[[Iterable[Entry], int], Iterable[Entry]]  # wraps the entries, given their count
_FEW = 8  # records: starting processes would take longer than reading them
_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Folder:
    """Records, and how to read them.

    Attributes:
        others: Paths that may lie in it and are no records: the site file, the results and such.
    """

    path: Path
    site: Site | None
    rate: float | None
    others: Sequence[Path] = ()

    @property
    def settings(self) -> str:
        """A digest of all that a record's modes depend on, beside its content."""
        site = self.site
        given = site and [
            site.sensors.model_dump(exclude_defaults=True),
            site.excitation,
            site.band,
        ]
        azimuth = site and site.structure and site.structure.azimuth
        return digest_of(json.dumps([given, azimuth, self.rate]))

    def paths(self) -> dict[str, Path]:
        root = self.path.resolve()
        others = [path.resolve() for path in self.others]
        taken = {
            part.name for path in others for part in (path, *path.parents) if part.parent == root
        }
        return {path.name: path for path in members(root) if path.name not in taken}


def digest_of(text: str) -> str:
    return hashlib.sha256(os.fsencode(text)).hexdigest()


def update(
    history: History, folder: Folder, jobs: int, scheduler: str | None, progress: Progress | None
) -> tuple[list[Entry], int]:
    """Read what is new or changed. Gives all entries by name, and how many have left the folder.

    A record that has left stays in the history, so that old files can be archived.
    """
    paths, records = folder.paths(), history.records()
    _check_source(history, folder, bool(records) and not records.keys() & paths.keys())
    made_by = folder.settings, version("shm-lightning")
    current = {name: kept.entry for name, kept in records.items() if kept[1:] == made_by}
    tasks = [
        (path, folder.site, folder.rate, current.get(name))
        for name, path in paths.items()
        if name not in current or current[name].stamp != (stamp_of(path) or None)
    ]
    _log.info("%d records: %d kept, %d to read", len(paths), len(paths) - len(tasks), len(tasks))

    def newly_read() -> Iterator[Kept]:
        read = in_parallel(read_entry, tasks, 1 if len(tasks) <= _FEW else jobs, scheduler)
        for entry in progress(read, len(tasks)) if progress else read:
            if scheduler and not entry.digest and entry.stamp != stamp_of(paths[entry.name]):
                entry = replace(entry, problem="The cluster's worker cannot see it at this path.")
            records[entry.name] = Kept(entry, *made_by)
            yield records[entry.name]

    if tasks:
        history.keep(newly_read())
    present = {records[name].entry.digest for name in paths}
    gone = {name: kept.entry for name, kept in records.items() if name not in paths}
    needless = {name for name, entry in gone.items() if entry.problem or entry.digest in present}
    history.forget(needless)  # broken and since removed, or renamed
    outdated = "It has left the folder, and was read with another site file or rate."
    entries = [
        kept.entry if kept.settings == made_by[0] else replace(kept.entry, problem=outdated)
        for name, kept in sorted(records.items())
        if name not in needless
    ]
    return entries, len(gone) - len(needless)


def _check_source(history: History, folder: Folder, all_new: bool) -> None:
    """Two structures' records must not end in one history. A folder may move, though."""
    source = digest_of(str(folder.path.resolve()))
    if history.note("folder") != source:
        if all_new:
            raise InputError(
                f"The history under --out is of another folder than {folder.path}, and has none "
                "of its records. Give each structure its own --out."
            )
        history.set_note("folder", source)
