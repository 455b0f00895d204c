"""`report.html`: one file that needs no network. The templates escape all text."""

import base64
import shlex
from collections.abc import Mapping, Sequence
from importlib.metadata import version
from typing import Any, NamedTuple

from jinja2 import Environment, PackageLoader, StrictUndefined

from shm_lightning.identify.estimate import Estimate
from shm_lightning.identify.survey import Survey
from shm_lightning.records.files import digests
from shm_lightning.report import drawings, wording


class Provenance(NamedTuple):
    """What made a result: the command, the version, and each input's SHA-256 by name."""

    command: str
    version: str
    inputs: dict[str, str]

    @classmethod
    def of(cls, arguments: Sequence[str], inputs: Sequence[str]) -> "Provenance":
        hashes = {path: digest for name in inputs for path, digest in digests(name).items()}
        return cls(shlex.join(["shm", *arguments]), version("shm-lightning"), hashes)


def render(template: str, **values: Any) -> bytes:
    environment = Environment(
        loader=PackageLoader("shm_lightning.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["inline"] = lambda png: (
        f"data:image/png;base64,{base64.b64encode(png).decode()}"
    )
    environment.globals["zip"] = zip
    return environment.get_template(template).render(values).encode(errors="replace")


def identification_page(
    estimate: Estimate, survey: Survey, figures: Mapping[str, bytes], origin: Provenance
) -> bytes:
    before, after, count = (
        estimate.before.frequencies_hz,
        estimate.frequencies_hz,
        len(estimate.loss),
    )
    modes = {
        "Mode": range(1, count + 1),
        "Before (Hz)": [f"{hz:.3f}" for hz in before],
        "After (Hz)": [f"{hz:.3f}" for hz in after],
        "Change": [f"{change:+z.2%}" for change in after / before - 1],
    }
    for heading, ratios in (
        ("Damping before", estimate.baseline_damping),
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
