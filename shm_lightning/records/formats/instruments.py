"""Data loggers' formats. Their libraries come with the `formats` extra."""

import re
from pathlib import Path

import numpy as np

from shm_lightning.errors import InputError
from shm_lightning.records.files import read_text
from shm_lightning.records.table import FEWEST_SAMPLES, Column, Table, choose_part

_TIME_HISTORY = 1  # UFF 58's function type


def read_tdms(path: Path, part: str | None) -> Table:
    """One group of an NI TDMS file, with its scaling applied."""
    from nptdms import TdmsFile

    groups = {
        group.name: [c for c in group.channels() if len(c) and c.dtype.kind in "fiu"]
        for group in TdmsFile.read(path).groups()
    }
    likely = [
        name for name, group in groups.items() if any(len(c) >= FEWEST_SAMPLES for c in group)
    ]
    channels = groups[choose_part(path, "group", list(groups), likely, part)]
    columns = [Column.of(path, c.name, c[:], c.properties.get("unit_string")) for c in channels]
    return Table.of_channels(path, columns, [c.properties.get("wf_increment") for c in channels])


def read_uff(path: Path, part: str | None) -> Table:
    """The time histories among a universal file's data sets 58, text or binary."""
    import pyuff

    file = pyuff.UFF(str(path))
    if not len(kinds := file.get_set_types()):
        raise ValueError("no data set of the universal file format")
    functions = [file.read_sets(int(n)) for n in np.flatnonzero(kinds == 58)]
    histories = [f for f in functions if f["func_type"] == _TIME_HISTORY]
    if not histories:
        raise InputError(
            f"{path}: no time history; its {len(functions)} functions are frequency responses or "
            "other results. Export the time responses as UFF 58."
        )
    columns, steps = [], []
    for n, history in enumerate(histories, start=1):
        name, unit = (
            history[key].strip().removesuffix("NONE") for key in ("id1", "ordinate_axis_units_lab")
        )
        columns.append(Column.of(path, name or f"column {n}", history["data"], unit))
        steps.append(history["abscissa_inc"])
        if not history["abscissa_spacing"]:
            raise InputError(f"{path}, {name!r}: unevenly spaced. Export it with an even step.")
    return Table.of_channels(path, columns, steps)


def read_lvm(path: Path, part: str | None) -> Table:
    """A LabVIEW measurement file. Its segments, where it has several, must follow on."""
    import lvm_read

    text = read_text(path)
    if not text.startswith("LabVIEW Measurement"):
        raise ValueError("no LabVIEW header")
    file = lvm_read.read_str(text)  # `read` would load and write pickles beside the file
    first, count = file[0], file[0]["Channels"]
    data = np.vstack([file[n]["data"] for n in range(file["Segments"])])
    names = first["Channel names"]
    channels = [n for n, name in enumerate(names) if name != "X_Value"][:count]
    # With an X column for each channel, the header's cells alternate with empty ones.
    stride = 2 if file.get("X_Columns") == "Multi" else 1
    units = first.get("Y_Unit_Label", [None] * stride * count)[::stride]
    used = [k for k in range(count) if first["Samples"][stride * k]]
    columns = [Column.of(path, names[channels[k]], data[:, channels[k]], units[k]) for k in used]
    if any(not re.match("(?i)time|$", kind) for kind in first.get("X_Dimension", [])):
        raise InputError(f"{path}: no time history. Export the signals against time.")
    if names[0] == "X_Value":
        return Table(path, [*columns, Column.of(path, "time (s)", data[:, 0])])
    if file["Segments"] > 1:
        raise InputError(
            f"{path}: {file['Segments']} segments, and no X column to show that they follow on. "
            "Save it with one header only, or with the time column."
        )
    return Table.of_channels(path, columns, [first["Delta_X"][k] for k in used])
