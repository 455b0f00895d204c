"""A user's own record."""

from datamodules.measurement import MeasurementDataModule
from shm_lightning.errors import InputError
from shm_lightning.identify.survey import Survey


class RecordDataModule(MeasurementDataModule):
    """A record of a frame whose damage is not known.

    Args:
        site: The site file: masses, which column is which and, with no baseline, stiffnesses.
        record: The record's file; `FILE@START:END` takes a stretch of it, in seconds.
        baseline: A record of the healthy frame, to which the losses are then relative.
    """

    def __init__(
        self, site: str | None = None, record: str | None = None, baseline: str | None = None
    ) -> None:
        super().__init__()
        if site is None or record is None:
            raise InputError("Name your files: --data.site SITE.yaml --data.record RECORD.csv")
        self.survey = Survey.read(site, [record], [baseline] if baseline else [])
