"""The base of the DataModules that serve identification."""

from dataclasses import replace
from functools import cached_property

from lightning.pytorch import LightningDataModule
from torch.utils.data import DataLoader

from shm_lightning.arrays import Array
from shm_lightning.identify.measurement import Measurement
from shm_lightning.identify.ppinn.module import one_batch
from shm_lightning.identify.survey import Survey


class MeasurementDataModule(LightningDataModule):
    """One frame and one record, which is the single batch of every stage.

    There is no split: the model is fitted to this record and answers for it alone.

    Attributes:
        survey: All that a method may see.
        true_loss: The planted damage of a simulated record, (storey,), for scores and figures.
    """

    survey: Survey
    true_loss: Array | None = None

    @cached_property
    def measurement(self) -> Measurement:
        """The P-PINN's part of the survey: the record alone, and the nominal frame."""
        return Measurement.of(replace(self.survey, baselines=()))

    def train_dataloader(self) -> DataLoader[int]:
        return one_batch()

    val_dataloader = test_dataloader = predict_dataloader = train_dataloader
