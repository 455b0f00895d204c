"""The files and the words of a monitoring result."""

from collections.abc import Mapping
from datetime import datetime
from typing import Any

from shm_lightning.monitor.chart import FALSE_ALARMS_A_YEAR, OUTLIER_RATE
from shm_lightning.monitor.result import Monitoring, describe
from shm_lightning.report import monitoring_charts as charts
from shm_lightning.report.encoding import as_csv, as_json
from shm_lightning.report.frame import Provenance, render

_MOST_ROWS = 200  # of a table on the page; result.json has them all
_MOST_LINES = 5  # on the terminal


def monitoring_files(result: Monitoring, origin: Provenance) -> dict[str, bytes]:
    judged = result.judged
    alarms = {
        "Raised": [_minute(alarm.start) for alarm in result.alarms],
        "Cleared": [_minute(alarm.end) if alarm.end else "not yet" for alarm in result.alarms],
        "Change": [
            ", ".join(f"{name} {size:+z.1%}" for name, size in alarm.change.items())
            for alarm in result.alarms
        ],
    }
    if any(alarm.shapes is not None for alarm in result.alarms):
        alarms["Shapes' change"] = [
            "" if alarm.shapes is None else f"{alarm.shapes:.1f} times its limit"
            for alarm in result.alarms
        ]
    if result.locations:
        alarms["Where"] = [_where(alarm.where or {}) for alarm in result.alarms]
    spells = result.sensors[-_MOST_ROWS:]
    sensors = {
        "Fault": [describe(spell) for spell in spells],
        "First": [_minute(spell.first) for spell in spells],
        "Last": [_minute(spell.last) for spell in spells],
        "Records": [spell.records for spell in spells],
    }
    skipped = judged.series.skipped[:_MOST_ROWS]
    page = render(
        "monitor.html",
        result=result,
        origin=origin,
        headline=headline(result),
        counts=result.to_json()["records"],
        alarms=alarms,
        modes=mode_columns(result),
        sensors=sensors,
        skipped={"Name": [s.name for s in skipped], "Why": [s.reason for s in skipped]},
        most_rows=_MOST_ROWS,
        rates={"alarm": FALSE_ALARMS_A_YEAR, "outlier": OUTLIER_RATE},
        control=charts.control_charts(judged),
        frequencies=charts.frequency_charts(judged),
        colours=charts.COLOURS,
    )
    return {
        "report.html": page,
        "history.csv": as_csv(result.rows),
        "result.json": as_json(result.to_json()),
    }


def headline(result: Monitoring) -> list[str]:
    """The state at the last record, and what led to it."""
    judged, alarms = result.judged, result.alarms
    last = _minute(judged.series.times[-1])
    if alarms and alarms[-1].end is None:
        lines = [f"Alarm since {_minute(alarms[-1].start)}: the structure's modes have changed."]
        if alarms[-1].where:
            lines.append(f"Where: {_where(alarms[-1].where)}")
        return lines
    if result.reasons:
        return [f"The structure's state on {last} is not known."]
    lines = [f"No alarm {'on' if alarms else 'up to'} {last}."]
    if alarms and (end := alarms[-1].end):
        lines.append(f"Earlier alarms: {len(alarms)}. The last was cleared on {_minute(end)}.")
    if judged.outlier[-1]:
        lines.append("The last record is an outlier. The next ones will show whether that lasts.")
    return lines


def troubles(result: Monitoring) -> list[str]:
    """The latest sensor faults and the first skipped records, for the terminal."""
    skipped = result.judged.series.skipped
    lines = [
        f"Sensor fault from {_minute(spell.first)} to {_minute(spell.last)}: {describe(spell)}."
        for spell in result.sensors[-_MOST_LINES:]
    ]
    lines += [f"Skipped {name}: {reason}" for name, reason in skipped[:_MOST_LINES]]
    if more := len(skipped) + len(result.sensors) - len(lines):
        lines.append(f"The report lists {more} more of these.")
    return [line.encode(errors="replace").decode() for line in lines]


def mode_columns(result: Monitoring) -> dict[str, list[str]]:
    def column(key: str, layout: str) -> list[str]:
        return ["" if mode[key] is None else format(mode[key], layout) for mode in result.modes]

    columns = {
        "Mode": column("name", ""),
        "Healthy (Hz)": column("frequency_hz", ".4g"),
        "Damping": column("damping", ".1%"),
        "Found in": column("found", ".0%"),
        "Fall that would alarm": column("detectable", ".1%"),
    }
    return {heading: cells for heading, cells in columns.items() if any(cells)}


def _where(found: Mapping[str, Any]) -> str:
    if found["reasons"]:
        return f"not known. {' '.join(found['reasons'])}"
    places = []
    for part in found["damaged"]:
        low, high = min(part["storeys"]), max(part["storeys"])
        place = f"storey {low}" if low == high else f"storeys {low} to {high}"
        place += " along y" * (part["direction"] == "y")
        places.append(
            f"{place}, a loss of {part['loss']:.0%} ({part['low']:.0%} to {part['high']:.0%})"
        )
    return f"{'; '.join(places) or 'the records point to no one storey'}."


def _minute(time: datetime) -> str:
    return time.isoformat(" ", "minutes")
