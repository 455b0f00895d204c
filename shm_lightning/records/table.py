"""A file's columns, before anything is known of what they measure."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from shm_lightning.arrays import Array
from shm_lightning.errors import InputError


@dataclass(frozen=True, eq=False)
class Column:
    """One column of a file.

    Attributes:
        label: Its heading as written, or `column N` where it has none.
        name: The heading without the unit.
        unit: The unit as written, where the file gives one.
        cells: Its values, indexed by the line that each stands on.
    """

    path: Path
    label: str
    name: str
    unit: str | None
    cells: pd.Series

    def place(self, row: int) -> str:
        return f"{self.path}, line {self.cells.index[row]}, {self.label!r}"

    def numbers(self) -> Array:
        """The values, (time,). Anything but a finite number is an error."""
        values = pd.to_numeric(self.cells, errors="coerce").to_numpy(np.float64)
        if len(bad := np.flatnonzero(~np.isfinite(values))):
            cell = self.cells.iloc[bad[0]]
            found = "a gap or NaN" if pd.isna(cell) else f"{str(cell)!r} is not a finite number"
            raise InputError(
                f"{self.place(bad[0])}: {found}. Correct it, or keep only an unbroken stretch."
            )
        return values


@dataclass(frozen=True, eq=False)
class Table:
    path: Path
    columns: tuple[Column, ...]

    def column(self, key: str | int) -> Column:
        """A column by its number from 1, or by name, whatever the letter case and spacing."""
        if isinstance(key, int):
            found = list(self.columns[key - 1 : key])
        else:
            found = (
                [c for c in self.columns if c.label == key]
                or [c for c in self.columns if _plain(c.label) == _plain(key)]
                or [c for c in self.columns if _plain(c.name) == _plain(key)]
            )
        if len(found) > 1:
            raise InputError(
                f"{self.path}: {len(found)} columns are named {key!r}. Give the column's number."
            )
        if not found:
            labels = ", ".join(repr(column.label) for column in self.columns[:50])
            raise InputError(f"{self.path}: no column {key!r}. Name one of {labels}.")
        return found[0]


def _plain(name: str) -> str:
    return "".join(name.replace("_", " ").split()).casefold()
