"""For methods that fit one record at a time, under a known load."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from shm_lightning.arrays import Array
from shm_lightning.errors import InputError
from shm_lightning.identify.comparison import RecordFit, compare_states
from shm_lightning.identify.estimate import Estimate
from shm_lightning.identify.measurement import Measurement, borrowed, undamaged_frame
from shm_lightning.identify.replay import replay
from shm_lightning.identify.survey import Survey
from shm_lightning.records.record import Record
from shm_lightning.structures.building import Building

_log = logging.getLogger(__name__)


def compare(survey: Survey, fit: Callable[[Measurement], RecordFit]) -> Estimate:
    """Fit each record alone, and compare the records' mean frame with the baselines'."""
    if survey.excitation in ("ground", "ambient") and any(
        record.ground is None for record in survey.all_records
    ):
        raise InputError(
            f"{survey.source}: this method needs the load. Name its column as sensors.ground or "
            "sensors.force, or use the default method of `shm identify`, which does without."
        )
    (frame, likeliest), fits = undamaged_frame(survey), []
    for record in survey.all_records:
        _log.info("Fitting %s", record.source)
        one = fit(Measurement(frame, record))
        fits.append(replace(one, notes=(borrowed(survey), *one.notes)))
    return compare_states(survey, fits, likeliest)


def verified(
    method: str,
    measurement: Measurement,
    frame: Building,
    damping: Array,
    damping_learned: bool = True,
    reasons: Sequence[str] = (),
) -> RecordFit:
    """A method's `frame` and `damping`, (mode,), with the misfit of simulating them afresh."""
    measured, simulated = replay(frame, damping, measurement)
    traces = {"measured": measured, "simulated afresh": simulated}
    notes = () if damping_learned else ("The damping was given, and not fitted.",)
    return RecordFit(
        method, frame, damping, misfit_of(measured, simulated), tuple(reasons), notes, traces
    )


def misfit_of(measured: Record, fitted: Record) -> float:
    """The RMS of their difference over the measured one's."""
    left = measured.acceleration[: fitted.samples] - fitted.acceleration
    return float(np.sqrt(left.var(0).sum() / measured.acceleration.var(0).sum()))
