"""From a survey to an estimate, by the default P-PINN."""

import logging

import torch

from shm_lightning.identify.estimate import Estimate
from shm_lightning.identify.ppinn.module import PPINN, one_batch
from shm_lightning.identify.survey import Survey
from shm_lightning.quiet import quiet_trainer

_EPOCHS = 160  # a fit in windows has converged by then
_log = logging.getLogger(__name__)


def identify(survey: Survey) -> Estimate:
    with torch.random.fork_rng(devices=[]):  # the same answer each time, and the caller's seed kept
        torch.default_generator.manual_seed(0)
        model = PPINN()
        model.prepare(survey)
        _log.info("Training the networks")
        quiet_trainer(max_epochs=_EPOCHS).fit(model, one_batch())
    return model.estimate()
