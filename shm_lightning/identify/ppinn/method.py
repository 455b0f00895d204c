"""From a survey to an estimate, by the default P-PINN."""

import logging
from dataclasses import replace
from typing import Any

import numpy as np
from lightning.pytorch import Trainer, seed_everything

from shm_lightning.identify.estimate import Estimate
from shm_lightning.identify.measurement import Measurement
from shm_lightning.identify.ppinn.module import PPINN, one_batch
from shm_lightning.identify.survey import Survey
from shm_lightning.quiet import quiet_lightning
from shm_lightning.structures.frame import Frame

_EPOCHS = 160  # a fit in windows has settled by then
_log = logging.getLogger(__name__)


def identify(survey: Survey) -> Estimate:
    """Fit each record alone, and compare the records' mean frame with the baselines'."""
    quiet_lightning()
    frame, healthy = Measurement.of(survey).frame, len(survey.baselines)
    measurements = [Measurement(frame, record) for record in survey.all_records]
    fits = [_fit(measurement) for measurement in measurements]
    after = _mean_frame(fits[healthy:])
    reasons = [f"{fit.records[0]}: {reason}" for fit in fits for reason in fit.reasons]
    return replace(
        fits[healthy],
        before=_mean_frame(fits[:healthy])
        if healthy
        else replace(after, stiffness=frame.stiffness),
        after=after,
        reasons=tuple(reasons),
        notes=(
            *survey.notes(after),
            "The P-PINN gives no intervals or verdicts; the default method does.",
        ),
        records=tuple(record.source for record in survey.records),
        baselines=tuple(record.source for record in survey.baselines),
        baseline_damping=fits[0].damping if healthy else None,
    )


def _fit(measurement: Measurement) -> Estimate:
    _log.info("Training the networks on %s", measurement.record.source)
    seed_everything(0, verbose=False)
    model = PPINN()
    model.prepare(measurement)
    extras = ("logger", "enable_checkpointing", "enable_progress_bar", "enable_model_summary")
    options: dict[str, Any] = dict.fromkeys(extras, False)
    Trainer(accelerator="cpu", max_epochs=_EPOCHS, **options).fit(model, one_batch())
    return model.estimate()


def _mean_frame(fits: list[Estimate]) -> Frame:
    logs = [np.log(fit.after.members) for fit in fits]
    return fits[0].after.with_members(np.exp(np.mean(logs, axis=0)))
