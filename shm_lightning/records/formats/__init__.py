"""One reader a format, behind `read_table`."""

from shm_lightning.records.formats.dispatch import read_table

__all__ = ["read_table"]
