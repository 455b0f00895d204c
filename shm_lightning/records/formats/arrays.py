"""NumPy and MATLAB files. No pickle is loaded."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from shm_lightning.arrays import Array
from shm_lightning.errors import InputError
from shm_lightning.records.clock import is_time_name
from shm_lightning.records.table import (
    FEWEST_SAMPLES,
    Column,
    Table,
    check_width,
    choose_part,
    plain,
)

_RATE_NAMES = ("fs", "rate", "samplerate", "samplingrate", "samplingfrequency")


def read_npy(path: Path, part: str | None) -> Table:
    # Mapped first, so that a header that claims more than the file holds allocates nothing.
    return Table(
        path, _columns(path, "", np.array(np.load(path, mmap_mode="r", allow_pickle=False)))
    )


def read_npz(path: Path, part: str | None) -> Table:
    with np.load(path, allow_pickle=False) as archive:
        return _table(path, dict(archive), part)


def read_mat(path: Path, part: str | None) -> Table:
    import pymatreader  # slow to import

    return _table(path, dict(_flat(pymatreader.read_mat(path))), part)


def _flat(variables: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    """A struct's fields are named `struct.field`."""
    for name, value in variables.items():
        if isinstance(value, dict) and not name.startswith("#"):
            yield from _flat(value, f"{prefix}{name}.")
        elif not name.startswith(("__", "#")):
            yield prefix + name, value


def _table(path: Path, variables: dict[str, Any], part: str | None) -> Table:
    """The record is one matrix, or vectors of one length. Time, rate and unit may lie beside."""
    arrays = {
        name: np.squeeze(v)
        for name, v in variables.items()
        if isinstance(v, np.ndarray | float | int | str)
    }
    long = {
        name: a
        for name, a in arrays.items()
        if a.dtype.kind in "fiuV" and max(a.shape, default=0) >= FEWEST_SAMPLES
    }
    likely = [name for name in long if not is_time_name(name.rpartition(".")[2])]
    shapes = {long[name].shape for name in likely}
    if part is None and len(shapes) == 1 and len(shapes.pop()) == 1:
        chosen = likely
    else:
        named = part.split(",") if part else [None]
        chosen = [choose_part(path, "variable", list(variables), likely, name) for name in named]
    columns = [c for name in chosen for c in _columns(path, name, np.asarray(arrays.get(name)))]

    struct = chosen[0].rpartition(".")[0]
    rates, unit = [], None
    for name, value in arrays.items():
        owner, _, field = name.rpartition(".")
        if owner not in ("", struct) or name in chosen:
            continue
        if is_time_name(field) and value.shape == columns[0].cells.shape:
            columns.append(Column.of(path, field, value))
        elif plain(field) in (*_RATE_NAMES, "dt") and value.ndim == 0 and value.dtype.kind in "fiu":
            rates.append(float(1 / value if plain(field) == "dt" else value))
        elif plain(field) in ("unit", "units") and value.ndim == 0 and value.dtype.kind == "U":
            unit = str(value)
    if rates and not np.allclose(rates, rates[0], rtol=1e-4):
        raise InputError(f"{path}: its variables give rates of {rates} Hz. Keep the right one.")
    if unit:
        columns = [
            c if is_time_name(c.name) else Column.of(path, c.label, c.cells, c.unit or unit)
            for c in columns
        ]
    return Table(path, columns, rates[0] if rates else None)


def _columns(path: Path, name: str, array: Array) -> list[Column]:
    """Time runs along the longer axis."""
    array = array.squeeze()
    if array.dtype.names:
        return [
            column for field in array.dtype.names for column in _columns(path, field, array[field])
        ]
    if array.dtype.kind not in "fiu" or array.ndim not in (1, 2):
        raise InputError(
            f"{path}: {name or 'the array'} holds {array.dtype} of shape {array.shape}. "
            "Save real numbers, as (time, channel)."
        )
    if array.ndim == 1:
        return [Column.of(path, name or "column 1", array)]
    channels = array.T if len(array) >= array.shape[1] else array
    check_width(path, len(channels))
    return [Column.of(path, f"column {n}", values) for n, values in enumerate(channels, start=1)]
