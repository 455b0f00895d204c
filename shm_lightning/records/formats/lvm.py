"""LabVIEW measurement files, through lvm_read."""

import re
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from shm_lightning.arrays import Array
from shm_lightning.errors import InputError
from shm_lightning.records.clock import RATE_TOLERANCE
from shm_lightning.records.files import read_text
from shm_lightning.records.formats.axes import time_unit
from shm_lightning.records.table import Column, Table, rate_of

# Loggers divide a crystal's frequency, so their rates have few prime factors.
_USUAL_RATES = np.outer(2 ** np.arange(21), 5 ** np.arange(7)).ravel()


def read(path: Path, part: str | None) -> list[Table]:
    """Its segments, where it has several, must follow on."""
    import lvm_read

    text = read_text(path)
    if "Decimal_Separator" not in text and re.search(r"^Delta_X\t\d+,\d", text, re.MULTILINE):
        text = text.replace("\n", "\nDecimal_Separator\t,\n", 1)  # older writers leave it out
    text = text[: text.rindex("\n") + 1] if _ends_within_a_row(text) else text
    file = lvm_read.read_str(text)  # `read` would load and write pickles beside the file
    segments = [file[n] for n in range(file["Segments"])]
    first, names = segments[0], segments[0]["Channel names"]
    if len(segments) > 1 and names[0] != "X_Value":
        raise InputError(
            f"{path}: {len(segments)} segments, and no X column to show that they follow on. "
            "Save it with one header only, or with the time column."
        )
    data = np.vstack([segment["data"] for segment in segments])
    channels = [n for n, name in enumerate(names) if name != "X_Value"][: first["Channels"]]
    # With an X column for each channel, the header's cells alternate with empty ones.
    stride = 2 if file.get("X_Columns") == "Multi" else 1
    written = re.search(r"^Delta_X\W+\d*[.,](\d+)(?![\dE])", text, re.MULTILINE)
    tables = []
    for k, n in enumerate(channels):
        stated = {key: cells[stride * k] for key, cells in first.items() if _has(cells, stride * k)}
        if not stated["Samples"]:
            continue
        column = Column.of(path, names[n], _filled(data[:, n]), stated.get("Y_Unit_Label"))
        size = time_unit(path, names[n], stated.get("X_Dimension"), stated.get("X_Unit_Label"))
        count = sum(int(segment["Samples"][stride * k]) for segment in segments)
        remarks = _count_remarks(column, count, repeats=len(segments) == 1)
        if names[0] == "X_Value":
            time = size * data[: len(column.cells), n - 1 if stride == 2 else 0]
            tables.append(Table(path, [column, Column.of(path, "time (s)", time)], remarks=remarks))
            continue
        rate = rate_of(size * stated["Delta_X"])
        table = Table(path, [column], rate, stated.get("X0"), remarks=remarks)
        tables.append(_unrounded(table, len(written[1])) if written and size == 1 else table)
    return tables


def _ends_within_a_row(text: str) -> bool:
    """Rows differ in length only by their signs, and a whole file's last has a line end."""
    before, last = text.rsplit("\n", 2)[-2:]
    return 0 < len(re.sub(r"[-\s]", "", last)) < len(re.sub(r"[-\s]", "", before))


def _count_remarks(column: Column, stated: int, repeats: bool) -> tuple[str, ...]:
    """One header may stand for many blocks of its length, and a run may be stopped within one."""
    found = len(column.cells)
    if found == stated or (repeats and found % stated == 0):
        return ()
    return (
        f"{column.path} may be cut off: its header gives {stated} samples, and {found} follow.",
    )


def _has(cells: Any, place: int) -> bool:
    return isinstance(cells, list) and len(cells) > place and str(cells[place]) not in ("", "nan")


def _filled(values: Array) -> Array:
    """A channel that is shorter than the others leaves its last cells empty."""
    return values[: len(np.trim_zeros(np.isfinite(values), "b"))]


def _unrounded(table: Table, decimals: int) -> Table:
    """LabVIEW writes the step with six decimals, which leaves a high rate few digits."""
    assert table.rate
    error = 0.5 * 10.0**-decimals * table.rate
    usual = _USUAL_RATES[np.abs(table.rate / _USUAL_RATES - 1) <= error]
    if error < 1e-4 or (table.rate % 1 == 0 and (len(usual) < 2 or decimals < 6)):
        return table
    rate = float(usual[0]) if len(usual) == 1 and error > RATE_TOLERANCE else table.rate
    remark = (
        f"{table.path} gives Delta_X as {1 / table.rate:.{decimals}f}, whose few digits fix the "
        f"rate only within {error:.2%}. It is taken as {rate:.6g} Hz unless you state it."
    )
    return replace(table, rate=rate, rate_error=2 * error, remarks=(*table.remarks, remark))
