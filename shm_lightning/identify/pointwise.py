"""What the methods with no intervals share: each fits one record at a time, and is checked."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from shm_lightning.arrays import Array
from shm_lightning.identify.estimate import NOMINAL_NOTE, Estimate
from shm_lightning.identify.measurement import Measurement
from shm_lightning.identify.survey import Survey
from shm_lightning.identify.verification import verify
from shm_lightning.records.record import Record
from shm_lightning.structures.frame import Frame

_STIFFER_NOTE = -0.1
_log = logging.getLogger(__name__)


def verified(
    method: str,
    measurement: Measurement,
    after: Frame,
    damping: Array,
    damping_learned: bool = True,
    reasons: Sequence[str] = (),
    traces: dict[str, Record] | None = None,
) -> Estimate:
    """The estimate from one record. `reasons` and `traces` are the method's own."""
    record, check = measurement.record, verify(measurement, after, damping, damping_learned)
    loss = 1 - after.stiffness / measurement.frame.stiffness
    notes = [NOMINAL_NOTE, f"The model is a {after.name}.", *record.remarks]
    if loss.min() < _STIFFER_NOTE:
        notes.append(
            f"Storey {loss.argmin() + 1} is {-loss.min():.0%} stiffer than nominal. "
            "If the other storeys were too, damage could hide in the difference."
        )
    return Estimate(
        method=method,
        before=replace(after, stiffness=measurement.frame.stiffness),
        after=after,
        damping=damping,
        misfit=check.misfit,
        reasons=(*reasons, *record.faults, *check.reasons),
        notes=tuple(notes),
        records=(record.source,),
        simulated=record.simulated,
        traces=(traces or {"measured": record}) | {"simulated afresh": check.response},
    )


def compare(survey: Survey, fit: Callable[[Measurement], Estimate]) -> Estimate:
    """Fit each record alone, and compare the records' mean frame with the baselines'."""
    frame, healthy, fits = Measurement.of(survey).frame, len(survey.baselines), []
    for measurement in [Measurement(frame, record) for record in survey.all_records]:
        _log.info("Fitting %s", measurement.record.source)
        fits.append(fit(measurement))
    after = _mean_frame(fits[healthy:])
    return replace(
        fits[healthy],
        before=_mean_frame(fits[:healthy])
        if healthy
        else replace(after, stiffness=frame.stiffness),
        after=after,
        reasons=tuple(f"{one.records[0]}: {reason}" for one in fits for reason in one.reasons),
        notes=(
            *survey.notes(after),
            "This method gives no intervals or verdicts; the default one does.",
        ),
        records=tuple(record.source for record in survey.records),
        baselines=tuple(record.source for record in survey.baselines),
        baseline_damping=fits[0].damping if healthy else None,
    )


def _mean_frame(fits: list[Estimate]) -> Frame:
    logs = [np.log(fit.after.members) for fit in fits]
    return fits[0].after.with_members(np.exp(np.mean(logs, axis=0)))
