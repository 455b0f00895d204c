"""PEER strong-motion records (AT2): four header lines, then one channel's values in rows."""

import re
from pathlib import Path

import pandas as pd

from shm_lightning.errors import InputError
from shm_lightning.records.files import read_text
from shm_lightning.records.table import Column, Table

_STEP = r"(\d*\.\d+(?:e[-+]?\d+)?)"
_HEADERS = (rf"NPTS\s*=\s*(\d+)\s*,?\s*DT\s*=\s*{_STEP}", rf"(\d+)\s+{_STEP}\s+NPTS\s*,\s*DT")


def read(path: Path, part: str | None) -> Table:
    lines = read_text(path).split("\n")
    found = [
        (n, m)
        for n, line in enumerate(lines[:20])
        for form in _HEADERS
        if (m := re.search(form, line[:200], re.I))
    ]
    if not found:
        raise InputError(
            f"{path}: not what its extension says; a PEER header gives NPTS and DT. Give "
            "it its own extension."
        )
    last, (count, step) = found[0][0], found[0][1].groups()
    # Fixed-width fields run together where a value is negative.
    rows = [re.sub(r"(?<=\d)-", " -", line).split() for line in lines[last + 1 :]]
    cells = (
        pd.Series(rows, pd.RangeIndex(last + 2, len(lines) + 1, name="line"), object)
        .explode()
        .dropna()
    )
    if len(cells) != int(count):
        raise InputError(
            f"{path}: the header gives {count} points, and {len(cells)} follow. Get the whole file."
        )
    unit = re.search(r"UNITS OF ([\w/^]+)", "\n".join(lines[:last]), re.IGNORECASE)
    column = Column.of(path, "acceleration", cells, unit[1].lower() if unit else None)
    return Table.of_channels(path, [column], [float(step)])
