"""From a survey to an estimate, by the default P-PINN."""

from lightning.pytorch import seed_everything

from shm_lightning.identify.estimate import Estimate
from shm_lightning.identify.measurement import Measurement
from shm_lightning.identify.pointwise import compare
from shm_lightning.identify.ppinn.module import PPINN, one_batch
from shm_lightning.identify.survey import Survey
from shm_lightning.quiet import quiet_trainer

_EPOCHS = 160  # a fit in windows has settled by then


def identify(survey: Survey) -> Estimate:
    return compare(survey, _fit)


def _fit(measurement: Measurement) -> Estimate:
    seed_everything(0, verbose=False)
    model = PPINN()
    model.prepare(measurement)
    quiet_trainer(max_epochs=_EPOCHS).fit(model, one_batch())
    return model.estimate()
