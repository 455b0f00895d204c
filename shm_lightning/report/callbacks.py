"""Callbacks that fill a run's folder."""

from pathlib import Path
from typing import Any

from lightning.pytorch import LightningModule, Trainer
from lightning.pytorch.callbacks import Callback, Checkpoint
from lightning.pytorch.loggers import TensorBoardLogger
from matplotlib.image import imread

from shm_lightning.arrays import Array
from shm_lightning.identify.estimate import Estimate
from shm_lightning.identify.scoring import errors
from shm_lightning.report.folders import publish
from shm_lightning.report.results import result_files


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
        publish(result_files(self.estimate, self.true_loss), self.folder)
        log_figures(trainer, self.folder)


def log_figures(trainer: Trainer, folder: Path) -> None:
    """Put a run's figures into TensorBoard."""
    for logger in trainer.loggers:
        if isinstance(logger, TensorBoardLogger):
            for path in folder.glob("*.png"):
                logger.experiment.add_image(
                    path.stem, imread(path), trainer.global_step, dataformats="HWC"
                )
            logger.experiment.flush()


class LastCheckpoint(Checkpoint):
    """Keeps `checkpoints/last.ckpt`: now and then, and at the end.

    Lightning's own either saves at every epoch, which is every step here, or misses the last ones.
    """

    def __init__(self, folder: Path, every: int) -> None:
        self.path, self.every = folder / "checkpoints" / "last.ckpt", every

    def on_train_epoch_end(self, trainer: Trainer, pl_module: LightningModule) -> None:
        if (trainer.current_epoch + 1) % self.every == 0:
            trainer.save_checkpoint(self.path)

    def on_train_end(self, trainer: Trainer, pl_module: LightningModule) -> None:
        trainer.save_checkpoint(self.path)
