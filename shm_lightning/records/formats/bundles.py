"""Several files as one record: which of their channels are taken, and what they are called."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from shm_lightning.errors import InputError
from shm_lightning.records.roles import signal_columns
from shm_lightning.records.table import Column, Table


def by_file(files: Mapping[Path, Sequence[Table]]) -> list[Table]:
    """A file's only channel takes the file's name; several are named `file/column`."""
    common = os.path.commonpath([file.parent for file in files])
    renamed = []
    for file, tables in files.items():
        stem = file.relative_to(common).with_suffix("").as_posix()
        signals = [column for table in tables for column in signal_columns(table)]
        labels = {c: stem if len(signals) == 1 else f"{stem}/{c.title}" for c in signals}
        for table in tables:
            columns = [_called(c, labels[c]) if c in labels else c for c in table.columns]
            renamed.append(replace(table, columns=columns))
    return renamed


def accelerations(path: Path, tables: Sequence[Table]) -> list[Table]:
    """Of an agency's channels, one a table: each acceleration, in its most processed form."""
    if not (wanted := _accelerations(tables)):
        quantity = tables[0].columns[0].header.quantity
        raise InputError(f"{path}: holds {quantity}, and no acceleration. Get the accelerograms.")
    # A format that names no station, as PEER's, names no channel either.
    return _named(
        path,
        [_renamed(t, t.path.stem) if t.columns[0].header.station is None else t for t in wanted],
    )


def of_one_file(path: Path, tables: Sequence[Table]) -> list[Table]:
    """The same for an agency's file on its own, which is shown even if it has no acceleration."""
    return _named(path, _accelerations(tables) or tables)


def _accelerations(tables: Sequence[Table]) -> list[Table]:
    return [t for t in tables if t.columns[0].header.quantity in ("acceleration", None)]


def _named(path: Path, tables: Sequence[Table]) -> list[Table]:
    """Each channel once, under a name that tells it from those of other stations."""
    best: dict[tuple[str | None, str], Table] = {}
    for table in tables:
        (column,) = table.columns
        rival = best.setdefault(key := (column.header.station, column.label), table)
        lead = column.header.volume - rival.columns[0].header.volume
        if lead > 0:
            best[key] = table
        elif lead == 0 and not _same(table, rival):
            raise InputError(
                f"{path}: holds two records of {column.label!r}, in {rival.path.name} and "
                f"{table.path.name}. Keep one event's files together, and apart from the others."
            )
    labels = [label for _, label in best]
    highest = max(table.columns[0].header.volume for table in best.values())
    chosen = []
    for (station, label), table in best.items():
        if len(set(labels)) < len(labels):
            table = _renamed(table, f"{station}.{label}")
        if table.columns[0].header.volume < highest == 2:
            remark = f"Channel {label!r} of {path} is uncorrected, unlike the others."
            table = replace(table, remarks=(*table.remarks, remark))
        chosen.append(table)
    return chosen


def _same(one: Table, other: Table) -> bool:
    """As where an agency gives a channel in two formats."""
    if (one.samples, one.rate) != (other.samples, other.rate):
        return False
    first, second = (table.columns[0].numbers() for table in (one, other))
    return bool(np.abs(first - second).max() <= 1e-3 * np.abs(first).max())


def _called(column: Column, label: str) -> Column:
    parsed = Column.of(column.path, label, column.cells)
    return replace(column, label=label, name=parsed.name, unit=column.unit or parsed.unit)


def _renamed(table: Table, label: str) -> Table:
    return replace(table, columns=[_called(table.columns[0], label)])
