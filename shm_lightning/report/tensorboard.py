"""A run's figures in TensorBoard."""

from pathlib import Path

from lightning.pytorch import Trainer
from lightning.pytorch.loggers import TensorBoardLogger
from matplotlib.image import imread


def log_figures(trainer: Trainer, folder: Path) -> None:
    for logger in trainer.loggers:
        if isinstance(logger, TensorBoardLogger):
            for path in folder.glob("*.png"):
                logger.experiment.add_image(
                    path.stem, imread(path), trainer.global_step, dataformats="HWC"
                )
            logger.experiment.flush()
