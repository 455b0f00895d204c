"""NumPy and MATLAB files. No pickle is loaded."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import groupby
from pathlib import Path
from typing import Any

import numpy as np

from shm_lightning.arrays import Array
from shm_lightning.errors import InputError
from shm_lightning.records.roles import is_time
from shm_lightning.records.table import (
    FEWEST_SAMPLES,
    Column,
    Table,
    check_width,
    choose_part,
    plain,
    rate_of,
)

_RATE_NAMES = ("fs", "rate", "samplerate", "samplingrate", "samplingfrequency")
_SAMPLES_NAMES = ("data", "values", "y")  # of a struct that is one channel


def read_npy(path: Path, part: str | None) -> list[Table]:
    # Mapped first, so that a header that claims more than the file holds allocates nothing.
    array = np.array(np.load(path, mmap_mode="r", allow_pickle=False))
    return [Table(path, _columns(path, "", array))]


def read_npz(path: Path, part: str | None) -> list[Table]:
    variables = {}
    with np.load(path, allow_pickle=False) as archive:
        for name in archive:
            with archive.zip.open(f"{name}.npy") as entry:
                is_pickle = b"'|O'" in entry.readline()
            variables[name] = None if is_pickle else archive[name]
    return _tables(path, variables, part)


def read_mat(path: Path, part: str | None) -> list[Table]:
    import pymatreader  # slow to import

    variables = dict(_flat(pymatreader.read_mat(path)))
    try:
        return _tables(path, variables, part)
    except InputError as error:
        if not any("MCOS" in str(value)[:200] for value in variables.values()):
            raise
        raise InputError(
            f"{path}: MATLAB tables, timetables and other objects are not read. Save the numbers "
            "as a matrix, with table2array, or as CSV, with writetimetable."
        ) from error


def _flat(variables: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    """A struct's fields are named `struct.field`, and those of an array of them `struct2.field`."""
    for name, value in variables.items():
        if name.startswith(("__", "#")):
            continue
        if not isinstance(value, dict):
            yield prefix + name, value
        elif value and all(isinstance(field, list) for field in value.values()):
            for n, fields in enumerate(zip(*value.values(), strict=False), start=1):
                struct = dict(zip(value, fields, strict=True))
                own = struct["name"] if isinstance(struct.get("name"), str) else f"{name}{n}"
                yield from _flat(struct, f"{prefix}{own}.")
        else:
            yield from _flat(value, f"{prefix}{name}.")


def _tables(path: Path, variables: dict[str, Any], part: str | None) -> list[Table]:
    """The record is one matrix, or vectors: of one length, or each in a struct of its own."""
    arrays = {
        name: np.squeeze(v)
        for name, v in variables.items()
        if isinstance(v, np.ndarray | float | int | str)
    }
    likely = [
        name
        for name, a in arrays.items()
        if a.dtype.kind in "fiuV"
        and max(a.shape, default=0) >= FEWEST_SAMPLES
        and not _is_time(path, name, a)
    ]
    shapes = {arrays[name].shape for name in likely}
    apart = len({_owner(name) for name in likely} - {""}) == len(likely)
    if part is None and {len(shape) for shape in shapes} == {1} and (len(shapes) == 1 or apart):
        chosen = likely
    else:
        named = part.split(",") if part else [None]
        chosen = [choose_part(path, "variable", list(variables), likely, name) for name in named]
    tables = []
    for struct, names in groupby(chosen, _owner):
        columns = [c for name in names for c in _columns(path, name, np.asarray(arrays.get(name)))]
        if len(columns) == 1 and struct and columns[0].label.rpartition(".")[2] in _SAMPLES_NAMES:
            columns = [replace(columns[0], name=struct)]
        beside = {name: value for name, value in arrays.items() if name not in chosen}
        tables.append(_described(path, columns, struct, beside))
    return tables


def _owner(name: str) -> str:
    return name.rpartition(".")[0]


def _is_time(path: Path, name: str, array: Array) -> bool:
    is_vector = array.ndim == 1 and array.size > 0 and array.dtype.kind in "fiu"
    return is_vector and is_time(Column.of(path, name.rpartition(".")[2], array))


def _described(path: Path, columns: list[Column], struct: str, arrays: dict[str, Array]) -> Table:
    """With the time, rate, start and unit that lie in the columns' struct, or else outside it."""
    stated: dict[str, Any] = {}
    for owner in dict.fromkeys(["", _owner(struct), struct]):
        rates = []
        for name, value in arrays.items():
            if _owner(name) != owner:
                continue
            field = name.rpartition(".")[2]
            key, is_number = plain(field), value.ndim == 0 and value.dtype.kind in "fiu"
            if value.shape == columns[0].cells.shape and _is_time(path, name, value):
                stated["time"] = Column.of(path, field, value)
            elif is_number and key in (*_RATE_NAMES, "dt"):
                rates.append(rate_of(float(value)) if key == "dt" else float(value))
            elif is_number and key in ("t0", "tstart"):
                stated["start"] = float(value)
            elif key in ("unit", "units") and value.ndim == 0 and value.dtype.kind == "U":
                stated["unit"] = str(value)
        if rates and not np.allclose(rates, rates[0], rtol=1e-4):
            raise InputError(f"{path}: its variables give rates of {rates} Hz. Keep the right one.")
        stated |= {"rate": rates[0]} if rates else {}
    columns = [c if is_time(c) else replace(c, unit=c.unit or stated.get("unit")) for c in columns]
    time = [stated["time"]] if "time" in stated else []
    return Table(path, columns + time, stated.get("rate"), stated.get("start"))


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
