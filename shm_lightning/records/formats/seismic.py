"""miniSEED, SAC, K-NET, Kinemetrics and the other formats that ObsPy reads."""

from dataclasses import replace
from datetime import UTC
from importlib.metadata import entry_points
from pathlib import Path
from typing import Any

import numpy as np

from shm_lightning.errors import InputError
from shm_lightning.records import units
from shm_lightning.records.formats.agency import check_count, oriented, peak_remarks
from shm_lightning.records.table import Column, Header, Table

# A pickle runs code when it is loaded, and the others name further files to open.
_NEVER = ("PICKLE", "CSS", "NNSA_KB_CORE", "Q")
_FIRST = ("MSEED", "SAC", "KNET", "KINEMETRICS_EVT")
_SAC_TIME_SERIES, _SAC_QUANTITIES = 1, {6: "displacement", 7: "velocity", 8: "acceleration"}
_SEED_QUANTITIES = {"N": "acceleration", "H": "velocity"}  # by a channel code's second letter


def recognise(path: Path) -> str | None:
    """ObsPy's name for a file's format. Its own search would try to unpickle the file."""
    plugins = entry_points()
    others = sorted(plugins.select(group="obspy.plugin.waveform").names - {*_FIRST, *_NEVER})
    for name in (*_FIRST, *others):
        for test in plugins.select(group=f"obspy.plugin.waveform.{name}", name="isFormat"):
            if test.load()(str(path)):
                return name
    return None


def read(path: Path, part: str | None) -> list[Table]:
    import obspy

    if (name := recognise(path)) is None:
        raise InputError(f"{path}: not a text file, nor a format that is read. Save it as CSV.")
    with path.open("rb") as file:  # a name would be taken for a pattern or an address
        stream = obspy.read(file, format=name, check_compression=False)
    if name == "MSEED":
        if path.stat().st_size % min(trace.stats.mseed.record_length for trace in stream):
            raise InputError(f"{path}: cut off within a miniSEED record. Get the whole file.")
        stream.traces = [trace for trace in stream if trace.stats.sampling_rate]  # not the logs
    if not any(trace.id.strip(".") for trace in stream):  # as in WAV and SEG-2
        return [_table(path, f"column {n}", trace) for n, trace in enumerate(stream, start=1)]
    if len({trace.id for trace in stream}) < len(stream):
        stream.merge(-1)  # joins only what follows on
    for *codes, start, _, seconds, _ in stream.get_gaps():
        raise InputError(
            f"{path}: {'.'.join(codes)} has a gap or overlap of {abs(seconds):.6g} s at {start}. "
            "Keep only an unbroken stretch."
        )
    return [_table(path, trace.id.strip("."), trace) for trace in stream]


def _table(path: Path, name: str, trace: Any) -> Table:
    stats, values = trace.stats, trace.data.astype(np.float64)
    is_seed_code = len(stats.channel) == 3 and "knet" not in stats
    header = Header(
        quantity=_SEED_QUANTITIES.get(stats.channel[1]) if is_seed_code else None,
        axis="z" if is_seed_code and stats.channel.endswith("Z") else None,
        station=stats.station,
    )
    unit, peak = (None if (values % 1).any() else "counts"), None
    if "knet" in stats:
        check_count(path, round(stats.knet.duration * stats.sampling_rate), len(values))
        # Its counts have an offset, which the header's peak leaves out.
        values, unit, peak = 100 * stats.calib * (values - values.mean()), "gal", stats.knet.accmax
        header = oriented(replace(header, quantity="acceleration"), stats.channel[:2])
    elif "kinemetrics_evt" in stats and 0 < stats.calib < np.inf:
        values, unit = stats.calib * values, "m/s2"
    elif "sac" in stats:
        header = _sac_header(path, header, stats.sac)
    column = Column.of(path, name, values, unit, header)
    # ObsPy counts from 1970 where a file gives no date.
    start, date = 0.0, stats.starttime.datetime.replace(tzinfo=UTC)
    if date.year <= 1970 and abs(stats.starttime.timestamp) < 86_400 * 366:
        start, date = stats.starttime.timestamp, None
    remarks = peak_remarks(column, None if peak is None else f"{peak:.3f}")
    return Table(path, [column], float(f"{stats.sampling_rate:.7g}"), start, date, remarks)


def _sac_header(path: Path, header: Header, sac: Any) -> Header:
    """SAC's own unit, nm/s², is so often ignored by its writers that none is taken."""
    if sac.get("iftype", _SAC_TIME_SERIES) != _SAC_TIME_SERIES or not sac.get("leven", True):
        raise InputError(f"{path}: a SAC file with no evenly sampled time series. Export one.")
    header = replace(header, quantity=_SAC_QUANTITIES.get(sac.get("idep"), header.quantity))
    from_up = sac.get("cmpinc")
    if from_up in (0, 180):
        return oriented(header, "down" if from_up else "up")
    if from_up in (90, None) and "cmpaz" in sac and not header.axis:
        return replace(header, azimuth=round(float(sac.cmpaz), 3) % 360)
    return header


def with_inventory(tables: list[Table], station_xml: Path) -> list[Table]:
    """Counts in m/s², and the sensors' directions, by a StationXML file that lies beside them."""
    import obspy

    with station_xml.open("rb") as file:
        inventory = obspy.read_inventory(file, format="STATIONXML")
    return [_described(table, inventory) for table in tables]


def _described(table: Table, inventory: Any) -> Table:
    (column,) = table.columns
    if table.date is None or column.label.count(".") != 3:
        return table
    chosen = inventory.select(*column.label.split("."), time=table.date)
    channel = next((c for network in chosen for station in network for c in station), None)
    if channel is None:
        return table
    direction = {0: channel.azimuth, -90: "up", 90: "down"}.get(channel.dip)
    header = oriented(column.header, str(direction))
    column = replace(column, header=replace(header, location=channel.description))
    gain = channel.response and channel.response.instrument_sensitivity
    unit = units.canonical(gain.input_units or "") if gain and gain.value else None
    if unit in units.ACCELERATION and column.unit == "counts":
        column = replace(column, cells=column.cells / gain.value, unit=unit)
    return replace(table, columns=[column])
