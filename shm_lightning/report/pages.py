"""The report of `shm identify`."""

from collections.abc import Mapping
from typing import Any

from shm_lightning.identify.estimate import Estimate, ModeTable
from shm_lightning.identify.survey import Survey
from shm_lightning.report import drawings, wording
from shm_lightning.report.frame import Provenance, render

Columns = dict[str, list[Any]]


def identification_page(
    estimate: Estimate, survey: Survey, figures: Mapping[str, bytes], origin: Provenance
) -> bytes:
    states = {"Before": survey.baselines[0]} if survey.baselines else {}
    states["After"] = survey.records[0]
    return render(
        "identify.html",
        origin,
        estimate=estimate,
        survey=survey,
        figures=figures,
        headline=wording.headline(estimate),
        inspect=wording.where_to_inspect(estimate),
        damaged=bool(wording.damaged_parts(estimate)) or estimate.overall.verdict == "softer",
        spans=wording.span_columns(estimate),
        storeys=wording.storey_columns(estimate),
        beams=estimate.beams and wording.finding_columns("Floor", estimate.beams),
        modes=_mode_columns(estimate.modes),
        records=_record_columns(survey),
        building=_building_columns(survey),
        frame=drawings.frame_drawing(estimate),
        shapes=drawings.mode_shapes(estimate),
        histories=drawings.histories(states),
        spectra=drawings.spectra(states, estimate),
    )


def _mode_columns(modes: ModeTable) -> Columns:
    columns: Columns = {
        "Mode": modes.numbers,
        "Before (Hz)": [f"{hz:.3f}" for hz in modes.before_hz],
        "After (Hz)": [f"{hz:.3f}" for hz in modes.after_hz],
        "Change": [f"{change:+z.2%}" for change in modes.after_hz / modes.before_hz - 1],
    }
    for state, ratios in (("before", modes.before_damping), ("after", modes.after_damping)):
        if ratios is not None:
            columns[f"Damping {state}"] = [f"{ratio:.2%}" for ratio in ratios]
    return columns


def _record_columns(survey: Survey) -> Columns:
    records = survey.all_records
    times = [recording.start_time for recording in survey.recordings] or [None] * len(records)
    return {
        "Record": [record.source for record in records],
        "State": ["healthy"] * len(survey.baselines) + ["in question"] * len(survey.records),
        "Recorded": [t.isoformat(timespec="seconds") if t else "not dated" for t in times],
        "Rate (Hz)": [f"{record.rate:.6g}" for record in records],
        "Length (s)": [f"{record.duration:.1f}" for record in records],
        "Peak (m/s²)": [f"{abs(record.acceleration).max():.3g}" for record in records],
    }


def _building_columns(survey: Survey) -> Columns:
    """From the roof down: what the site file gives of each floor, and its sensors."""
    structure, floors = survey.structure, range(survey.structure.storeys, -1, -1)

    def by_floor(values: list[float] | None) -> list[str]:
        return [f"{values[n - 1]:.6g}" if values and n else "alike" * bool(n) for n in floors]

    sensors: dict[int, list[str]] = {floor: [] for floor in floors}
    for channel in survey.recordings[-1].channels if survey.recordings else ():
        if place := channel.place:
            force = ", force" * (channel.quantity == "force")
            at = " at {:g}, {:g} m".format(*place.at) * any(place.at)
            sensors[place.floor].append(f"{channel.name} ({place.direction}{at}{force})")
    return {
        "Floor": [floor or "ground" for floor in floors],
        "Mass (kg)": by_floor(structure.mass),
        "Storey's height (m)": by_floor(structure.height),
        **(
            {"Nominal stiffness (N/m)": by_floor(structure.stiffness)}
            if structure.stiffness
            else {}
        ),
        "Sensors": [", ".join(names) for names in sensors.values()],
    }
