"""A user's own record."""

from pathlib import Path

from datamodules.measurement import MeasurementDataModule
from shm_lightning.errors import InputError
from shm_lightning.identify.measurement import Measurement


class RecordDataModule(MeasurementDataModule):
    """A record of a frame whose damage is not known.

    Args:
        site: The site file: masses, undamaged stiffnesses and which column is which.
        record: Delimited text, one sample a line.
    """

    def __init__(self, site: str | None = None, record: str | None = None) -> None:
        super().__init__()
        if site is None or record is None:
            raise InputError("Name your files: --data.site SITE.yaml --data.record RECORD.csv")
        self.measurement = Measurement.read(Path(site), Path(record))
