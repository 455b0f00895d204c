"""The files of `shm event`, made in memory so that they can be written all at once."""

from typing import Any

from shm_lightning.event.result import Event, FloorPeak, Response
from shm_lightning.report import event_charts, event_wording
from shm_lightning.report.encoding import as_csv, as_json
from shm_lightning.report.frame import Provenance, render

FILES = ("result.json", "report.html", "spans.csv")
_CSV_FIELDS = ("peak_drift", "low", "high", "damage_state", "corner_hz")


def event_files(event: Event, origin: Provenance) -> dict[str, bytes]:
    result = event.to_json()
    return dict(zip(FILES, (as_json(result), _page(event, origin), _table(result)), strict=True))


def _page(event: Event, origin: Provenance) -> bytes:
    responses = list(event.directions.values())
    measured = [response for response in responses if response.spans]
    return render(
        "event.html",
        event=event,
        origin=origin,
        headline=event_wording.headline(event),
        happened=event_wording.what_happened(event),
        look=event_wording.where_to_look(event),
        spans=event_wording.span_columns(event),
        edges=event_wording.edge_columns(event),
        limits=[(r, _chance_columns(r)) for r in measured if r.limits],
        peaks=_peak_columns(event),
        profiles=[event_charts.drift_profile(event, response) for response in measured],
        histories=[chart for r in responses for chart in event_charts.histories(event, r)],
        frequencies=[event_charts.frequency_chart(event, r) for r in responses if r.track.windows],
        spectra=event_charts.spectrum_charts(event),
    )


def _chance_columns(response: Response) -> dict[str, list[str]]:
    """Each span's chance of each state, or nothing for limits that have no dispersion."""
    columns: dict[str, list[str]] = {}
    for span in response.spans:
        chances = response.limits and response.limits.chances(span.drift.peak)
        if chances and not span.doubtful:
            name = event_wording.storeys(span.storeys) + ", at least" * (len(span.storeys) > 1)
            columns.setdefault("Chance in", []).append(name)
            for state, chance in chances.items():
                # No chance is shown as nil or as certain.
                shown = "<1%" if chance < 0.01 else ">99%" if chance > 0.99 else f"{chance:.0%}"
                columns.setdefault(state, []).append(shown)
    return columns


def _peak_columns(event: Event) -> dict[str, list[Any]]:
    peaks = {way: response.floors for way, response in event.directions.items()}
    peaks |= {"z": event.vertical} if event.vertical else {}
    floors = sorted({peak.floor for found in peaks.values() for peak in found}, reverse=True)

    def cell(peak: FloorPeak) -> str:
        size = peak.peak_acceleration
        return f"{size:.3g} m/s², {size / 9.80665:.2g} g" + ", faulty" * peak.doubtful

    columns: dict[str, list[Any]] = {"Floor": [floor or "ground" for floor in floors]}
    for way, found in peaks.items():
        cells = {peak.floor: cell(peak) for peak in found}
        columns[f"Along {way}"] = [cells.get(floor, "") for floor in floors]
    return columns


def _table(result: dict[str, Any]) -> bytes:
    """`spans.csv`: a row for each span's centre, and for each of its edges."""
    header = ["direction", "first_storey", "last_storey", "where", *_CSV_FIELDS, "status", "data"]
    rows = []
    for way, response in result["directions"].items():
        for span in response["spans"]:
            for place in (span, *span["edges"]):
                cells = [way, span["storeys"][0], span["storeys"][-1], place.get("side", "centre")]
                cells += [*(place[name] for name in _CSV_FIELDS), result["status"], result["data"]]
                rows.append(dict(zip(header, cells, strict=True)))
    return as_csv(rows, header)
