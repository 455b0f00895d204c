"""PEER strong-motion records (AT2): four header lines, then one channel's values in rows."""

import re
from pathlib import Path

import pandas as pd

from shm_lightning.records.files import read_text
from shm_lightning.records.formats.agency import channel_table, check_count, find, oriented
from shm_lightning.records.table import Column, Header, Table, rate_of

_STEP = r"(\d*\.\d+(?:e[-+]?\d+)?)"
COUNT_AND_STEP = rf"NPTS\s*=\s*(\d+)\s*,?\s*DT\s*=\s*{_STEP}|\b(\d+)\s+{_STEP}\s+NPTS\s*,\s*DT"


def read(path: Path, part: str | None) -> list[Table]:
    lines = read_text(path).split("\n")
    matches = (re.search(COUNT_AND_STEP, line[:200], re.IGNORECASE) for line in lines)
    last, found = next((n, match) for n, match in enumerate(matches) if match)
    count, step = filter(None, found.groups())
    # Fixed-width fields run together where a value is negative.
    rows = [re.sub(r"(?<=\d)-", " -", line).split() for line in lines[last + 1 :]]
    cells = (
        pd.Series(rows, pd.RangeIndex(last + 2, len(lines) + 1, name="line"), object)
        .explode()
        .dropna()
    )
    check_count(path, int(count), len(cells))
    text = "\n".join(lines[:last])
    quantity = (find(r"^\s*(velocity|displacement) time", text) or "acceleration").lower()
    unit = find(r"UNITS OF ([\w/^]+)", text)
    header = oriented(Header(quantity), find(r"\A.*\n.*,\s*(\d{1,3}|UP|DWN)\s*(?:\(.*)?$", text))
    column = Column.of(path, quantity, cells, unit and unit.lower(), header)
    return [channel_table(column, rate_of(float(step)), None)]
