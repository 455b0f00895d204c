"""The text files of Taiwan's CWB, Europe's ESM and New Zealand's GeoNet."""

import io
import re
from datetime import UTC, datetime, timedelta
from pathlib import Path

import numpy as np
import pandas as pd

from shm_lightning.records.dates import zone
from shm_lightning.records.files import read_text
from shm_lightning.records.formats.agency import (
    DECIMAL,
    channel_table,
    check_agreement,
    check_count,
    fields,
    find,
    oriented,
    require,
)
from shm_lightning.records.table import Column, Header, Table, rate_of

GEONET_TITLE = r"(un)?corrected accelerogram .*(GNS Science|Geological (and|&) Nuclear)"
_GEONET_TEXT, _GEONET_INTEGERS, _GEONET_HEADER = 16, 20, 26  # the lines at which each block ends


def read_cwb(path: Path, part: str | None) -> list[Table]:
    """Lines of `#Key: value`, then columns of time, up, north and east."""
    lines = read_text(path).split("\n")
    first = next((n for n, line in enumerate(lines) if line.strip()[:1] not in ("", "#")), 0)
    text = "\n".join(lines[:first])
    rate = float(require(path, rf"#SampleRate\(Hz\):\s*({DECIMAL})", text, "the rate"))
    length = float(require(path, rf"#RecordLength\(sec\):\s*({DECIMAL})", text, "the length"))
    names = re.findall(r"(\w)\(\+\)", require(path, "#DataSequence:(.*)", text, "the columns"))
    unit = require(path, r"#AmplitudeUnit:\s*([\w/]+)", text, "the unit")
    width = len(names) + 1
    cells = fields(path, lines, first, width * round(rate * length), width=10)
    time = Column.of(path, "time", cells.iloc[::width]).numbers()
    check_agreement(path, "the last time", (len(time) - 1) / rate, f"{time[-1] - time[0]:.3f}")
    date = None
    if start := re.search(r"#StartTime\((GMT[-+]\d+)\):\s*([\d/]+)-([\d:.]+)", text):
        date = datetime.fromisoformat(f"{start[2].replace('/', '-')} {start[3]}")
        date = date.replace(tzinfo=zone(start[1]))
    station = find(r"#StationCode:(.*)", text) or ""
    tables = []
    for n, name in enumerate(names, start=1):
        header = oriented(Header("acceleration", station=station, volume=1), name)
        column = Column.of(path, f"{station}.{name}", cells.iloc[n::width], unit, header)
        extremes = re.findall(DECIMAL, find(rf"#AmplitudeMAX\. {name}:(.*)", text) or "")
        peak = max(extremes, key=lambda value: abs(float(value)), default=None)
        tables.append(channel_table(column, rate, date, peak))
    return tables


def read_esm(path: Path, part: str | None) -> list[Table]:
    """Lines of `KEY: value`, then one value a line. ITACA and AFAD write the same."""
    lines = read_text(path).split("\n")
    first = next((n for n, line in enumerate(lines) if ":" not in line), len(lines))
    keys = {key: value.strip() for key, _, value in (line.partition(":") for line in lines[:first])}
    quantity = keys.get("DATA_TYPE", "acceleration").lower()
    cells = pd.read_csv(io.StringIO("\n".join(lines[first:])), header=None)[0]
    cells.index = pd.RangeIndex(first + 1, first + 1 + len(cells), name="line")
    check_count(path, int(keys["NDATA"]), len(cells))
    parts = [keys.get(key, "") for key in ("NETWORK", "STATION_CODE", "LOCATION", "STREAM")]
    processed = not keys.get("PROCESSING", "none").lower().startswith("none")
    header = Header(quantity, station=parts[1], volume=2 if processed else 1)
    header = oriented(header, "up" if parts[3].endswith("Z") else None)
    column = Column.of(path, ".".join(parts), cells, keys["UNITS"], header)
    start = pd.to_datetime(
        keys.get("DATE_TIME_FIRST_SAMPLE_YYYYMMDD_HHMMSS", "").replace("_", "T"),
        format="ISO8601",
        errors="coerce",
        utc=True,
    )
    date = None if pd.isna(start) else start.to_pydatetime()
    peak = keys.get(f"PGA_{keys['UNITS'].upper()}") or None
    return [channel_table(column, rate_of(float(keys["SAMPLING_INTERVAL_S"])), date, peak)]


def read_geonet(path: Path, part: str | None) -> list[Table]:
    """V1A and V2A: for each component a header, then acceleration, velocity and displacement."""
    lines = read_text(path).split("\n")
    titles = [n for n, line in enumerate(lines) if re.match(GEONET_TITLE, line, re.IGNORECASE)]
    return [_geonet_component(path, lines, first) for first in titles]


def _geonet_component(path: Path, lines: list[str], first: int) -> Table:
    text = "\n".join(lines[first : first + _GEONET_TEXT])
    numbers = fields(path, lines[: first + _GEONET_INTEGERS], first + _GEONET_TEXT, 40, width=8)
    integers = numbers.to_numpy(int)
    counts = integers[33:36]  # of acceleration, velocity and displacement
    check_agreement(path, "the count", counts[0], find(r"number of points\s*(\d+)", text))
    cells = fields(path, lines, first + _GEONET_HEADER, int(np.sum(counts)), width=8)
    station = require(path, r"^site (\S+)", text, "the site")
    component = require(path, r"^component (\S+)", text, "the component")
    volume = 2 if text.lower().startswith("corrected") else 1
    header = oriented(Header("acceleration", station=station, volume=volume), component)
    column = Column.of(path, f"{station}.{component}", cells.iloc[: counts[0]], "mm/s2", header)
    step = float(require(path, rf"({DECIMAL}) sec intervals", text, "the time step"))
    year, month, day, hour, minute, milliseconds = map(int, integers[[8, 9, 18, 19, 38, 39]])
    date = None
    if year > 0:
        date = datetime(year, month, day, hour, minute, tzinfo=UTC)
        date += timedelta(milliseconds=milliseconds)
    peak = find(rf"^acceleration:\s*peak\s*({DECIMAL}) mm/s/s", text)
    return channel_table(column, rate_of(step), date, peak)
