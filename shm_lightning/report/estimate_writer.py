"""The callback that fills a P-PINN's run folder."""

import json
from pathlib import Path
from typing import Any

from lightning.pytorch import LightningModule, Trainer
from lightning.pytorch.callbacks import Callback

from shm_lightning.arrays import Array
from shm_lightning.identify.estimate import Estimate
from shm_lightning.identify.scoring import errors
from shm_lightning.report.encoding import as_json
from shm_lightning.report.folders import publish
from shm_lightning.report.results import result_files
from shm_lightning.report.tensorboard import log_figures


class EstimateWriter(Callback):
    """Ends a run with the model's estimate: in `folder`, in TensorBoard and as `self.estimate`.

    The planted damage of a simulated record comes here, for scores and figures, and never to the
    model.
    """

    estimate: Estimate

    def __init__(self, folder: Path, true_loss: Array | None) -> None:
        self.folder, self.true_loss = folder, true_loss

    def on_validation_end(self, trainer: Trainer, pl_module: LightningModule) -> None:
        if trainer.state.fn == "validate":
            self._write(trainer, pl_module)

    def on_test_epoch_end(self, trainer: Trainer, pl_module: LightningModule) -> None:
        self._write(trainer, pl_module)
        scores = {} if self.true_loss is None else errors(self.estimate.loss, self.true_loss)
        scores["misfit"] = self.estimate.misfit
        pl_module.log_dict({f"test/{name}": value for name, value in scores.items()})

    def on_predict_end(self, trainer: Trainer, pl_module: LightningModule) -> None:
        self._write(trainer, pl_module)

    def on_fit_end(self, trainer: Trainer, pl_module: LightningModule) -> None:
        self._write(trainer, pl_module)

    def _write(self, trainer: Trainer, model: Any) -> None:
        self.estimate = model.estimate()
        files = result_files(self.estimate, self.true_loss)
        if learned := model.equation.custom_values():
            values = {"equation": {name: value.tolist() for name, value in learned.items()}}
            files["result.json"] = as_json(json.loads(files["result.json"]) | values)
        publish(files, self.folder)
        log_figures(trainer, self.folder)
