"""The report of `shm identify`."""

from collections.abc import Mapping

from shm_lightning.identify.estimate import Estimate
from shm_lightning.identify.survey import Survey
from shm_lightning.report import drawings, wording
from shm_lightning.report.frame import Provenance, render


def identification_page(
    estimate: Estimate, survey: Survey, figures: Mapping[str, bytes], origin: Provenance
) -> bytes:
    before, after = estimate.modes.before_hz, estimate.modes.after_hz
    modes = {
        "Mode": estimate.modes.numbers,
        "Before (Hz)": [f"{hz:.3f}" for hz in before],
        "After (Hz)": [f"{hz:.3f}" for hz in after],
        "Change": [f"{change:+z.2%}" for change in after / before - 1],
    }
    for heading, ratios in (
        ("Damping before", estimate.modes.before_damping),
        ("Damping after", estimate.damping),
    ):
        if ratios is not None:
            modes[heading] = [f"{ratio:.2%}" for ratio in ratios]
    records = survey.all_records
    checks = {
        "Record": [record.source for record in records],
        "State": ["healthy"] * len(survey.baselines) + ["in question"] * len(survey.records),
        "Rate (Hz)": [f"{record.rate:.6g}" for record in records],
        "Length (s)": [f"{record.duration:.1f}" for record in records],
        "Peak (m/s²)": [f"{abs(record.acceleration).max():.3g}" for record in records],
        "Channels": [" ".join(r.faults) or "none dead, clipped or copied" for r in records],
    }
    return render(
        "identify.html",
        estimate=estimate,
        survey=survey,
        origin=origin,
        figures=figures,
        headline=wording.headline(estimate),
        storeys=wording.storey_columns(estimate),
        beams=estimate.beams and wording.finding_columns("Floor", estimate.beams),
        modes=modes,
        checks=checks,
        frame=drawings.frame_drawing(estimate),
        shapes=drawings.mode_shapes(estimate),
    )
