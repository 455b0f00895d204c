"""NI's TDMS files, through npTDMS."""

import logging
import re
from datetime import UTC, datetime
from itertools import groupby
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from shm_lightning.errors import InputError
from shm_lightning.records.formats.axes import time_unit
from shm_lightning.records.table import FEWEST_SAMPLES, Column, Table, choose_part, rate_of

_MAY_BE_IDENTITY = ("Linear", "Polynomial", "AdvancedAPI")


def read(path: Path, part: str | None) -> list[Table]:
    """One group, with its scaling applied."""
    from nptdms import TdmsFile
    from nptdms.log import log_manager

    log_manager.set_level(logging.ERROR)  # what it warns of is refused below
    file = TdmsFile.read(path)
    if file.file_status.incomplete_final_segment:
        raise InputError(f"{path}: cut off within its last segment. Get the whole file.")
    groups = {
        group.name: [c for c in group.channels() if len(c) and c.dtype.kind in "fiuM"]
        for group in file.groups()
    }
    likely = [
        name for name, group in groups.items() if any(len(c) >= FEWEST_SAMPLES for c in group)
    ]
    channels = groups[choose_part(path, "group", list(groups), likely, part)]
    return [
        Table(path, [_column(path, channel) for channel in alike], *timing[1:])
        for timing, alike in groupby(channels, lambda channel: _timing(path, channel))
    ]


def _timing(path: Path, channel: Any) -> tuple[int, float | None, float | None, datetime | None]:
    """A waveform's samples, rate, start and date."""
    stated = channel.properties
    size = time_unit(path, channel.name, stated.get("wf_xname"), stated.get("wf_xunit_string"))
    if not stated.get("wf_increment"):
        return len(channel), None, None, None
    date, start = stated.get("wf_start_time"), stated.get("wf_start_offset")
    # Relative times count from LabVIEW's epoch, 1904.
    date = pd.Timestamp(date, tz=UTC) if isinstance(date, np.datetime64) else None
    if date is not None and date.year < 1971:
        start, date = (start or 0) + (date - pd.Timestamp("1904", tz=UTC)).total_seconds(), None
    rate = rate_of(size * stated["wf_increment"])
    return len(channel), rate, start and size * start, date and date.to_pydatetime(warn=False)


def _column(path: Path, channel: Any) -> Column:
    values, stated = channel[:], channel.properties
    if values.dtype.kind == "M":
        samples = pd.RangeIndex(1, len(values) + 1, name="sample")
        return Column.of(path, channel.name, pd.Series(values, samples).dt.tz_localize(UTC))
    scales = [kind for key, kind in stated.items() if re.fullmatch(r"NI_Scale.*_Scale_Type", key)]
    others = [kind for kind in scales if kind not in _MAY_BE_IDENTITY]
    if others and stated.get("NI_Scaling_Status") != "scaled":
        raw = channel.read_data(scaled=False)
        if any(
            np.array_equal(values, r) for r in (raw.values() if isinstance(raw, dict) else [raw])
        ):
            raise InputError(
                f"{path}, {channel.name!r}: its scale, of the type {others[0]}, cannot be "
                "applied. Export the scaled values."
            )
    return Column.of(path, channel.name, values, stated.get("unit_string"))
