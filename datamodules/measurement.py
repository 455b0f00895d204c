"""The base of the DataModules that serve identification."""

from lightning.pytorch import LightningDataModule
from torch.utils.data import DataLoader

from shm_lightning.arrays import Array
from shm_lightning.identify.ppinn.module import one_batch
from shm_lightning.identify.survey import Survey


class MeasurementDataModule(LightningDataModule):
    """One frame and its records, which are the single batch of every stage.

    There is no split: the model is fitted to these records and answers for them alone.

    Attributes:
        survey: All that a method may see.
        true_loss: The planted damage of a simulated record, (storey,), for scores and figures.
    """

    survey: Survey
    true_loss: Array | None = None

    def train_dataloader(self) -> DataLoader[int]:
        return one_batch()

    val_dataloader = test_dataloader = predict_dataloader = train_dataloader
