"""From a folder of records or a table of frequencies to a result."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from datetime import date, datetime
from pathlib import Path
from typing import Any

import numpy as np

from shm_lightning.errors import InputError
from shm_lightning.monitor.folder import Folder, Progress, digest_of, update
from shm_lightning.monitor.history import FILE, History, open_history
from shm_lightning.monitor.judging import healthy_rows, judge
from shm_lightning.monitor.location import locate
from shm_lightning.monitor.result import Monitoring
from shm_lightning.monitor.series import Series, Skipped
from shm_lightning.monitor.tables import TimeTable, read_time_table
from shm_lightning.monitor.times import end_of_healthy, first_zone, in_days
from shm_lightning.monitor.tracking import Pairing, track
from shm_lightning.records.files import split_name
from shm_lightning.records.samples import checked_rate
from shm_lightning.records.site import read_site
from shm_lightning.report.folders import output_folder

FILES = ("result.json", "history.csv", "report.html")


def monitor_structure(
    source: str | Path,
    healthy_until: str | date,
    *,
    site: str | Path | None = None,
    conditions: str | Path | None = None,
    rate: float | None = None,
    out: str | Path | None = None,
    jobs: int = -1,
    scheduler: str | None = None,
) -> Monitoring:
    """Judge a structure's records against its healthy period.

    Args:
        source: A folder in which each entry is a record, or a table of times and frequencies.
        healthy_until: The healthy period's last day, or its last moment.
        site: The site file. With a `structure`, alarms say where.
        conditions: A table of times, and of temperatures or whatever else may move frequencies.
        rate: Hz, for records that give none.
        out: The folder for the history, by default one of the source's own under logs/monitor.
        jobs: Local processes; -1 for one a core.
        scheduler: A Dask scheduler's address, to read the records there instead.
    """
    with monitoring(source, healthy_until, site, conditions, rate, out, jobs, scheduler) as done:
        return done[0]


@contextmanager
def monitoring(
    source: str | Path,
    healthy_until: str | date,
    site: str | Path | None,
    conditions: str | Path | None,
    rate: float | None,
    out: str | Path | None,
    jobs: int,
    scheduler: str | None,
    progress: Progress | None = None,
) -> Iterator[tuple[Monitoring, Path]]:
    """The result and its folder, which no other run can write to meanwhile."""
    until, path = end_of_healthy(healthy_until), split_name(source)[0]
    known = read_site(site) if site else None
    rate = None if rate is None else checked_rate(rate, "--rate")
    weather = read_time_table(conditions) if conditions else None
    out = Path(out or f"logs/monitor/{path.resolve().stem}-{digest_of(str(path.resolve()))[:6]}")
    result = None
    if not path.is_dir():
        result = _from_table(source, until, weather)
    elif out.resolve() == path.resolve():
        raise InputError(f"--out is the folder of records, {path}. Choose another.")
    output_folder(str(out), out, () if (out / FILE).exists() else FILES)
    with open_history(out) as history:
        if result is None:
            others = [out, *(split_name(name)[0] for name in (site, conditions) if name)]
            folder = Folder(path, known, rate, others)
            result = _from_folder(history, folder, until, weather, jobs, scheduler, progress)
        elif history.note("folder"):
            raise InputError(f"{out} holds the history of a folder. Give the table its own --out.")
        result = replace(
            result,
            name=(known and known.name) or path.resolve().name,
            simulated=bool(known and known.simulated),
            remarks=(*result.remarks, *_remarks(result, weather)),
        )
        history.set_scores(result.rows)
        yield result, out


def _from_table(name: str | Path, until: datetime, weather: TimeTable | None) -> Monitoring:
    table = read_time_table(name)
    for title, column in zip(table.names, table.values.T, strict=True):
        if len(np.unique(column[column < 0])) > 2:  # one or two values may mark the missed modes
            raise InputError(
                f"{name}: {title!r} has values below zero, so it is no frequency. Keep only "
                "frequencies here, and give temperatures and the like as --conditions."
            )
    order = _order(table.times)
    hz = np.where(table.values > 0, table.values, np.nan)[order]
    times = [table.times[row] for row in order]
    series = Series(times, table.names, hz, np.zeros_like(hz), _skipped(table.skipped, weather))
    return Monitoring(judge(series, until, weather), until)


def _from_folder(
    history: History, folder: Folder, until: datetime, weather: TimeTable | None, *workers: Any
) -> Monitoring:
    entries, archived = update(history, folder, *workers)
    skipped = [Skipped(entry.name, entry.problem) for entry in entries if entry.problem]
    timed = [(entry, entry.time) for entry in entries if entry.time and not entry.problem]
    if not timed:
        why = f"{skipped[0].name}: {skipped[0].reason}" if skipped else "It is empty."
        raise InputError(f"{folder.path}: no record can be used. {why}")
    timed = [timed[n] for n in _order([time for _, time in timed])]
    usable, times = [entry for entry, _ in timed], [time for _, time in timed]
    try:
        known = Pairing(**history.note("pairing") or {})
        series, pairing = track(usable, times, healthy_rows(times, until), known)
        history.set_note("pairing", vars(pairing))
        series = replace(series, skipped=_skipped(skipped + series.skipped, weather))
        judged = judge(series, until, weather)
    except InputError as error:
        if not skipped:
            raise
        first = f"{skipped[0].name}: {skipped[0].reason}"
        raise InputError(f"{error} {len(skipped)} more were skipped, such as {first}") from error

    digests, site, locations = {entry.name: entry.digest for entry in entries}, folder.site, {}
    if site and site.structure:
        locations = {
            a.start: locate(a, judged, folder, site, digests, history) for a in judged.alarms
        }
    remarks = []
    if site is None and (inputs := usable[-1].inputs):
        remarks.append(
            f"Taken for the ground's motion or a force, and so for an input: {', '.join(inputs)}. "
            "A site file can say otherwise."
        )
    if archived:
        remarks.append(f"{archived} records have left the folder, and are kept in the history.")
    if copies := len(usable) - len({entry.digest for entry in usable}):
        remarks.append(f"{copies} records are exact copies of others. Check the logger.")
    digest = digest_of("".join(digests.values()))
    return Monitoring(judged, until, locations=locations, remarks=tuple(remarks), digest=digest)


def _order(times: list[datetime]) -> list[int]:
    return list(np.argsort(in_days(times, first_zone(times)), kind="stable"))


def _skipped(own: list[Skipped], weather: TimeTable | None) -> list[Skipped]:
    return own + (weather.skipped if weather else [])


def _remarks(result: Monitoring, weather: TimeTable | None) -> Iterator[str]:
    times = result.judged.series.times + (weather.times if weather else [])
    if len({time.tzinfo is None for time in times}) > 1:
        yield f"Some times have no zone, and are taken to be in the others', {first_zone(times)}."
    used = result.judged.conditions
    if weather and used and (unused := [n for n in weather.names if n not in used.names]):
        yield f"Constant or mostly missing in training, and not used: {', '.join(unused)}."
