"""The time histories among a universal file's data sets 58, text or binary, through pyuff."""

import tempfile
from collections import Counter
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from shm_lightning.errors import InputError
from shm_lightning.records.files import read_text
from shm_lightning.records.formats.agency import check_count
from shm_lightning.records.formats.axes import time_unit
from shm_lightning.records.table import Column, Header, Table, rate_of

_TIME_HISTORY = 1
_TIME_AXES = (0, 1, 17)  # unknown, general and time
_QUANTITIES = {0: None, 1: None, 8: "displacement", 11: "velocity", 12: "acceleration"}
_QUANTITIES |= {9: "force", 13: "force", 3: "strain", 5: "temperature", 15: "pressure"}


def read(path: Path, part: str | None) -> list[Table]:
    if b"  58b" in path.read_bytes():
        functions = _functions(path, path)
    else:
        with tempfile.TemporaryDirectory() as folder:  # pyuff reads only files, and only UTF-8
            (copy := Path(folder, "copy.uff")).write_text(read_text(path), "utf-8")
            functions = _functions(path, copy)
    histories = [f for f in functions if f["func_type"] == _TIME_HISTORY]
    if not histories:
        raise InputError(
            f"{path}: no time history; its {len(functions)} functions are frequency responses or "
            "other results. Export the time responses as UFF 58."
        )
    titles = Counter(_text(history["id1"]) for history in histories)
    tables = []
    for n, history in enumerate(histories, start=1):
        title, point = _text(history["id1"]), _point(history)
        name = title if title and titles[title] == 1 else f"{title} {point}".strip()
        tables.append(_table(path, name or f"column {n}", history))
    return tables


def _functions(path: Path, readable: Path) -> list[dict[str, Any]]:
    import pyuff

    if not readable.read_bytes().rstrip(b" \r\n\x1a\0").endswith(b"-1"):
        raise InputError(f"{path}: cut off within its last data set. Get the whole file.")
    file = pyuff.UFF(str(readable))
    return [file.read_sets(int(n)) for n in np.flatnonzero(file.get_set_types() == 58)]


def _text(field: str) -> str:
    return field.strip().removesuffix("NONE")


def _axis(history: dict[str, Any]) -> str | None:
    code = history["rsp_dir"]
    return "-" * (code < 0) + "xyz"[abs(code) - 1] if 1 <= abs(code) <= 3 else None


def _point(history: dict[str, Any]) -> str:
    """The node and direction, as `12+X`."""
    axis = _axis(history)
    return f"{history['rsp_node']}{axis.upper():+>2}" if axis else ""


def _table(path: Path, name: str, history: dict[str, Any]) -> Table:
    values, count = history["data"], history["num_pts"]
    if np.iscomplexobj(values):
        raise InputError(f"{path}, {name!r}: its values are complex. Export the real signal.")
    if not values[count:].any():  # the last line may be filled up with zeros
        values = values[:count]
    check_count(path, count, len(values), f", {name!r}")
    kind = history["abscissa_spec_data_type"]
    axis = _text(history["abscissa_axis_lab"]) if kind in _TIME_AXES else "frequency or order"
    size = time_unit(path, name, axis, _text(history["abscissa_axis_units_lab"]))
    quantity = _QUANTITIES.get(history["ordinate_spec_data_type"], "another quantity")
    header = Header(quantity, axis=_axis(history), location=_point(history) or None)
    if abs(history["rsp_dir"]) > 3:
        header = replace(header, quantity="rotation")
    column = Column.of(path, name, values, _text(history["ordinate_axis_units_lab"]), header)
    if not history["abscissa_spacing"]:
        return Table(path, [column, Column.of(path, "time (s)", size * history["x"][:count])])
    step, start = size * history["abscissa_inc"], size * history["abscissa_min"]
    return Table(path, [column], rate_of(step), start)
