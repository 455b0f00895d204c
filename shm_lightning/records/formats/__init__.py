"""One reader a format, behind `read_contents`."""

from shm_lightning.records.formats.dispatch import read_contents, read_table

__all__ = ["read_contents", "read_table"]
