"""Unpacking zips into a temporary folder, within the limits."""

import zipfile
from dataclasses import replace
from pathlib import Path

from shm_lightning.errors import InputError
from shm_lightning.records.files import check_file_count, check_size
from shm_lightning.records.table import Table

_DEEPEST = 2  # zips within a zip, as data centres pack a station's volumes


def unpacked_size(path: Path) -> int:
    """As its directory states. zipfile reads no more of an entry than that."""
    with zipfile.ZipFile(path) as archive:
        return sum(entry.file_size for entry in archive.infolist())


class Unpacker:
    """Unpacks one record's zips under `scratch`. The limits hold for all of them together."""

    def __init__(self, scratch: Path) -> None:
        self.scratch = scratch
        self.origins: dict[Path, Path] = {}
        self.size = self.files = 0

    def unpack(self, path: Path, depth: int) -> Path:
        if depth > _DEEPEST:
            raise InputError(f"{path}: zips are nested over {_DEEPEST} deep. Unpack it.")
        self.size += unpacked_size(path)
        check_size(path, self.size)
        with zipfile.ZipFile(path) as archive:
            names = archive.namelist()
            self.files += len(names)
            check_file_count(path, self.files)
            if len(set(names)) < len(names):
                raise InputError(f"{path}: two of its files have one name. Pack it again.")
            (folder := self.scratch / f"{len(self.origins)}.unpacked").mkdir()
            self.origins[folder] = path
            archive.extractall(folder)  # which drops `..` and roots from names, and makes no links
        return folder

    def renamed(self, text: str) -> str:
        """With each unpacked file named as `ARCHIVE.zip/FILE`."""
        for folder, origin in reversed(self.origins.items()):
            text = text.replace(str(folder), str(origin))
        return text

    def relabelled(self, table: Table) -> Table:
        path = Path(self.renamed(str(table.path)))
        return replace(
            table,
            path=path,
            columns=[replace(column, path=path) for column in table.columns],
            remarks=tuple(map(self.renamed, table.remarks)),
        )
