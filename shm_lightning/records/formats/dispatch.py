"""From a record's name to its contents: one file, or the files of a folder or a zip."""

import tempfile
import warnings
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path

from shm_lightning.errors import InputError
from shm_lightning.records.contents import Contents
from shm_lightning.records.files import check_size, files_under, read_head, split_name
from shm_lightning.records.formats import archives, bundles, seismic
from shm_lightning.records.formats.recognition import (
    BINARY,
    STATION_XML,
    TEXT,
    ZIP,
    Format,
    recognise,
)
from shm_lightning.records.table import Table


def read_contents(name: str | Path) -> Contents:
    """The columns of a file, of `FILE#PART`, or of a folder or a zip of one record's files."""
    path, part, _ = split_name(name)
    found = None if path.is_dir() else _recognised(path)
    if part is not None and not (found and found.has_parts):
        raise InputError(
            f"{name}: No such file, and only workbooks, .mat, .npz and .tdms files have parts. "
            "Check the path."
        )
    if found and found is not ZIP:
        tables = _read_file(path, found, part)
        return Contents(path, bundles.of_one_file(path, tables) if found.published else tables)
    with tempfile.TemporaryDirectory() as scratch:
        unpacker = archives.Unpacker(Path(scratch))
        try:
            files = list(_members(path, unpacker))
            tables = [unpacker.relabelled(table) for table in _read_bundle(path, files)]
        except InputError as error:
            raise InputError(unpacker.renamed(str(error))) from error
    return Contents(path, tables, from_one_file=len(files) == 1 and not path.is_dir())


def read_table(name: str | Path) -> Table:
    """The columns of a file that is one table."""
    contents = read_contents(name)
    if len(contents.saved) != 1:
        raise InputError(f"{name}: holds {len(contents.saved)} tables. Save one, as CSV.")
    return contents.saved[0]


def _members(
    path: Path, unpacker: archives.Unpacker, depth: int = 0
) -> Iterator[tuple[Path, Format]]:
    """Each file in a folder or a zip, and in the zips within, with its format."""
    with _explained(path, ZIP):
        folder = path if path.is_dir() else unpacker.unpack(path, depth)
    for file in files_under(folder):
        if (found := _recognised(file)) is ZIP:
            yield from _members(file, unpacker, depth + 1)
        else:
            yield file, found


def _read_bundle(path: Path, files: list[tuple[Path, Format]]) -> list[Table]:
    if not files:
        raise InputError(f"{path}: holds no files. Check the path.")
    published = [(file, found) for file, found in files if found.published]
    check_size(path, sum(file.stat().st_size for file, _ in published or files))
    if not published:
        if len(files) == 1 and not path.is_dir():
            return _read_file(*files[0])
        return bundles.by_file({file: _read_file(file, found) for file, found in files})
    suffixes = {file.suffix.lower() for file, _ in published} - {"", ".txt", ".dat"}
    tables = []
    for file, found in files:
        if found.published:
            tables += _read_file(file, found)
        elif found in (TEXT, BINARY) and file.suffix.lower() in suffixes:
            raise InputError(
                f"{file}: broken, or unlike the other {file.suffix} files. Get it again."
            )
    for file, found in files:
        if found is STATION_XML:
            with _explained(file, found._replace(extra="seismic")):
                tables = seismic.with_inventory(tables, file)
    return bundles.accelerations(path, tables)


def _recognised(path: Path) -> Format:
    with _explained(path, ZIP):
        return recognise(path)


def _read_file(path: Path, found: Format, part: str | None = None) -> list[Table]:
    if not read_head(path):
        raise InputError(f"{path}: the file is empty. Check that it was saved whole.")
    if found is BINARY:
        extra = (
            "" if find_spec("obspy") else " Seismic ones need: pip install 'shm-lightning[seismic]'"
        )
        raise InputError(
            f"{path}: not a text file, nor a format that is read. Save it as CSV.{extra}"
        )
    if found.read is None:
        raise InputError(
            f"{path}: {found.name}. That is not read; give the accelerations, as CSV or in "
            "another of the manual's formats."
        )
    with _explained(path, found):
        if found.has_parts and zipfile.is_zipfile(path):
            check_size(path, archives.unpacked_size(path))
        tables = found.read(path, part)
    if not tables:
        raise InputError(f"{path}: holds no samples. Check that it was saved whole.")
    return tables


@contextmanager
def _explained(path: Path, found: Format) -> Iterator[None]:
    """Turn what a library raises into a message that names the file."""
    try:
        with warnings.catch_warnings(action="ignore"):  # about what is not the record
            yield
    except InputError:
        raise
    except Exception as error:  # each library has errors of its own for a broken file
        if isinstance(error, ModuleNotFoundError) and found.extra:
            raise InputError(
                f"{path}: reading {found.name} needs the `{found.extra}` extra. "
                f"Install it: pip install 'shm-lightning[{found.extra}]'"
            ) from error
        raise InputError(
            f"{path}: broken, or not what it seems: it starts as {found.name} ({error}). Save "
            "it again, or as CSV."
        ) from error
