"""The SQLite file that keeps what has been read, so that no record is read twice."""

import json
import logging
import os
import sqlite3
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from datetime import datetime
from functools import lru_cache
from pathlib import Path
from time import monotonic
from typing import Any, NamedTuple

import numpy as np
from filelock import FileLock, Timeout

from shm_lightning.errors import InputError
from shm_lightning.monitor.entries import SCALARS, Entry
from shm_lightning.monitor.series import SensorFault

FILE = "history.sqlite"
FORMAT = 1  # kept as SQLite's user_version
_APPLICATION = int.from_bytes(b"SHMm")
_SCORES = ("time", "record", "score", "limit", "outlier", "alarm", "lasting", "beyond")
# Names are bytes, as in the file system. Arrays are little-endian doubles.
_SCHEMA = f"""
BEGIN;
CREATE TABLE notes (key TEXT PRIMARY KEY, json TEXT NOT NULL);
CREATE TABLE records (
    name BLOB PRIMARY KEY, settings TEXT, version TEXT, stamp TEXT, digest TEXT, problem TEXT,
    time TEXT, channels TEXT, levels BLOB, modes BLOB
);
CREATE TABLE scores ({", ".join(f'"{column}"' for column in _SCORES)});
PRAGMA application_id = {_APPLICATION};
PRAGMA user_version = {FORMAT};
COMMIT;
"""
_log = logging.getLogger(__name__)


class Kept(NamedTuple):
    """An entry, with a digest of the settings that it was read by, and the program's version."""

    entry: Entry
    settings: str
    version: str


class History:
    """Each change is one transaction, so a kill leaves the file as it was before or after."""

    def __init__(self, database: sqlite3.Connection) -> None:
        self.database = database

    def records(self) -> dict[str, Kept]:
        rows = self.database.execute("SELECT * FROM records")
        return {kept.entry.name: kept for kept in map(_decoded, rows)}

    def keep(self, records: Iterable[Kept]) -> None:
        """As they come, but a second's worth to a transaction: each waits for the disk."""
        due = 0.0
        with self.database:
            for row in map(_row, records):
                self.database.execute("REPLACE INTO records VALUES (?,?,?,?,?,?,?,?,?,?)", row)
                if monotonic() >= due:
                    self.database.commit()
                    due = monotonic() + 1

    def forget(self, names: Iterable[str]) -> None:
        with self.database:
            rows = [(os.fsencode(name),) for name in names]
            self.database.executemany("DELETE FROM records WHERE name = ?", rows)

    def note(self, key: str) -> Any:
        """What was noted under that key, or None."""
        row = self.database.execute("SELECT json FROM notes WHERE key = ?", [key]).fetchone()
        return row and json.loads(row[0])

    def set_note(self, key: str, value: Any) -> None:
        with self.database:
            self.database.execute("REPLACE INTO notes VALUES (?, ?)", [key, json.dumps(value)])

    def set_scores(self, rows: Sequence[Mapping[str, Any]]) -> None:
        """For those who query the file. They are worked out afresh at each run."""
        with self.database:
            self.database.execute("DELETE FROM scores")
            self.database.executemany(
                f"INSERT INTO scores VALUES ({','.join('?' * len(_SCORES))})",
                ([row.get(column) for column in _SCORES] for row in rows),
            )


@contextmanager
def open_history(folder: Path) -> Iterator[History]:
    """One run at a time has it, and others wait. The lock ends with its process."""
    path, lock = folder / FILE, FileLock(folder / ".lock")
    try:
        try:
            lock.acquire(blocking=False)
        except Timeout:
            _log.info("Waiting for another run to finish")
            lock.acquire()
    except OSError as error:
        raise InputError(f"{folder}: {error.strerror}. Choose a folder to write in.") from error
    try:
        with closing(sqlite3.connect(path, timeout=60)) as database:
            _check_format(database, path)
            yield History(database)
    except sqlite3.Error as error:
        raise InputError(
            f"{path}: {error}. Check the disk. If the file is broken, move it away, and the "
            "records are read again."
        ) from error
    finally:
        lock.release()


def _check_format(database: sqlite3.Connection, path: Path) -> None:
    application, version = (
        database.execute(f"PRAGMA {name}").fetchone()[0]
        for name in ("application_id", "user_version")
    )
    if not database.execute("SELECT 1 FROM sqlite_master").fetchone():
        database.executescript(_SCHEMA)
    elif application != _APPLICATION:
        raise InputError(f"{path} is not a history of `shm monitor`. Choose another --out.")
    elif version != FORMAT:
        raise InputError(
            f"{path} has format {version}, and this version reads format {FORMAT}. Upgrade "
            "shm-lightning, or choose another --out."
        )


def _row(kept: Kept) -> tuple[Any, ...]:
    entry = kept.entry
    return (
        os.fsencode(entry.name),
        kept.settings,
        kept.version,
        entry.stamp,
        entry.digest,
        entry.problem and entry.problem.encode(errors="replace").decode(),
        entry.time and entry.time.isoformat(),
        json.dumps({"names": entry.channels, "inputs": entry.inputs, "faults": entry.faults}),
        entry.levels.astype("<f8").tobytes(),
        entry.modes.astype("<f8").tobytes(),
    )


def _decoded(row: tuple[Any, ...]) -> Kept:
    name, settings, version, stamp, digest, problem, time, channels, levels, modes = row
    names, inputs, faults = _channels(channels)
    entry = Entry(
        os.fsdecode(name),
        stamp,
        digest,
        problem,
        time and datetime.fromisoformat(time),
        names,
        inputs,
        faults,
        np.frombuffer(levels, "<f8"),
        np.frombuffer(modes, "<f8").reshape(-1, SCALARS + len(names)),
    )
    return Kept(entry, settings, version)


@lru_cache(maxsize=64)  # most records have the same
def _channels(text: str) -> tuple[tuple[str, ...], tuple[str, ...], tuple[SensorFault, ...]]:
    content = json.loads(text)
    faults = tuple(SensorFault(tuple(names), fault) for names, fault in content["faults"])
    return tuple(content["names"]), tuple(content["inputs"]), faults
