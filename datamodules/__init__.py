"""Lightning DataModules. Configs name them by `class_path`."""

from datamodules.anjneya_roy import AnjneyaRoyDataModule
from datamodules.folders import FolderDataModule
from datamodules.iit_mandi import IitMandiDataModule
from datamodules.record import RecordDataModule
from datamodules.shear_frame import ShearFrameDataModule

__all__ = [
    "AnjneyaRoyDataModule",
    "FolderDataModule",
    "IitMandiDataModule",
    "RecordDataModule",
    "ShearFrameDataModule",
]
