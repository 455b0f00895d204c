"""All that a file, a folder or a zip holds: tables, each on a clock of its own."""

from collections.abc import Sequence
from pathlib import Path

from shm_lightning.records.clock import Clock, read_clock
from shm_lightning.records.roles import signal_columns, split_by_clock
from shm_lightning.records.table import Column, Table, check_width, find_column


class Contents:
    """A record's columns, as they were saved.

    Attributes:
        saved: The tables as they were read.
        tables: The same, split where one has several time columns.
        columns: As a site file numbers them: all of one table, or the signals of several.
        signals: The columns that are neither time, row numbers nor text.
    """

    def __init__(self, path: Path, tables: Sequence[Table], from_one_file: bool = True) -> None:
        self.path, self.saved = path, tables
        self.tables = [part for table in tables for part in split_by_clock(table)]
        self._owner = {column: table for table in self.tables for column in table.columns}
        self.signals = [column for table in self.tables for column in signal_columns(table)]
        self.columns = list(self._owner) if from_one_file and len(tables) == 1 else self.signals
        self._clocks: dict[tuple[Table, float | None], Clock] = {}
        check_width(path, len(self.columns))

    def column(self, key: str | int) -> Column:
        return find_column(self.path, self.columns, key)

    def table_of(self, column: Column) -> Table:
        return self._owner[column]

    def clock(self, column: Column, stated: float | None, setting: str) -> Clock:
        """`stated` is the user's rate in Hz, and `setting` is where they state it."""
        key = self.table_of(column), stated
        if key not in self._clocks:
            self._clocks[key] = read_clock(*key, setting)
        return self._clocks[key]

    def remarks(self, columns: Sequence[Column]) -> list[str]:
        """What the readers said of these columns' tables."""
        return list(dict.fromkeys(r for column in columns for r in self.table_of(column).remarks))
