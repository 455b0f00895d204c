"""Which reader a file gets: its extension decides, and its first bytes must agree."""

import warnings
import zipfile
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from shm_lightning.errors import InputError
from shm_lightning.records.clock import read_clock, signal_columns
from shm_lightning.records.files import check_size, members, read_head, split_name
from shm_lightning.records.formats import arrays, delimited, instruments, peer, workbook
from shm_lightning.records.table import Column, Table, check_width

_ZIP, _XLS, _MAT = "a zip archive, as .xlsx and .npz are", "an .xls workbook", "a MATLAB .mat file"
_NPY, _TDMS, _TEXT = "a NumPy .npy array", "a .tdms file", "text or other data"
_SIGNATURES = {
    b"PK\x03\x04": _ZIP,
    b"\xd0\xcf\x11\xe0": _XLS,
    b"MATLAB 5.0 MAT": _MAT,
    b"MATLAB 7.3 MAT": _MAT,
    b"\x93NUMPY": _NPY,
    b"TDSm": _TDMS,
    b"\x89HDF": "an HDF5 file",
    b"\x1f\x8b": "a gzip archive",
    b"%PDF": "a PDF document",
    b"\x89PNG": "a PNG image",
}
_READERS: dict[str, tuple[str, Callable[[Path, str | None], Table]]] = {
    ".xlsx": (_ZIP, workbook.read),
    ".xlsm": (_ZIP, workbook.read),
    ".xls": (_XLS, workbook.read),
    ".mat": (_MAT, arrays.read_mat),
    ".npy": (_NPY, arrays.read_npy),
    ".npz": (_ZIP, arrays.read_npz),
    ".tdms": (_TDMS, instruments.read_tdms),
    ".uff": (_TEXT, instruments.read_uff),
    ".unv": (_TEXT, instruments.read_uff),
    ".lvm": (_TEXT, instruments.read_lvm),
    ".at2": (_TEXT, peer.read),
}
_WITH_PARTS = (".xlsx", ".xlsm", ".xls", ".mat", ".npz", ".tdms")


def read_table(name: str | Path) -> Table:
    """The columns of a file, of `FILE#PART`, or of a folder with one file a channel."""
    path, part, _ = split_name(name)
    if part is not None and path.suffix.lower() not in _WITH_PARTS:
        raise InputError(
            f"{name}: No such file, and only {', '.join(_WITH_PARTS)} have parts. Check the path."
        )
    return _read_folder(path) if path.is_dir() else _read_file(path, part)


def _read_file(path: Path, part: str | None) -> Table:
    expected, read = _READERS.get(path.suffix.lower(), (_TEXT, delimited.read))
    head = read_head(path)
    if not head:
        raise InputError(f"{path}: the file is empty. Check that it was saved whole.")
    found = next((kind for mark, kind in _SIGNATURES.items() if head.startswith(mark)), _TEXT)
    if found != expected:
        raise InputError(
            f"{path}: not what its extension says; it holds {found}. Give it its own extension, "
            "or save it again as CSV."
        )
    try:
        if found == _ZIP:
            with zipfile.ZipFile(path) as archive:
                check_size(path, sum(entry.file_size for entry in archive.infolist()))
        with warnings.catch_warnings(action="ignore"):  # about variables that are not the record
            return read(path, part)
    except InputError:
        raise
    except ModuleNotFoundError as error:
        raise InputError(
            f"{path}: reading {path.suffix} needs the `formats` extra. "
            "Install it: pip install 'shm-lightning[formats]'"
        ) from error
    except Exception as error:  # each library has errors of its own for a broken file
        raise InputError(
            f"{path}: broken, or not what its extension says ({error}). Save it again, or as CSV."
        ) from error


def _read_folder(folder: Path) -> Table:
    """A file's only channel takes the file's name; several are named `file/column`."""
    files, columns, steps = members(folder), list[Column](), list[float | None]()
    check_width(folder, len(files))
    clocks = {}
    for path in files:
        table = _read_file(path, None)
        clocks[path] = clock = read_clock(table, None, "a unit in the time column's heading")
        if clock.stamps is not None:
            raise InputError(f"{path}: the time steps are uneven. Put all channels in one file.")
        channels = signal_columns(table)
        for channel in channels:
            label = path.stem if len(channels) == 1 else f"{path.stem}/{channel.name}"
            named = Column.of(path, label, channel.cells)
            columns.append(
                replace(channel, label=label, name=named.name, unit=channel.unit or named.unit)
            )
            steps.append(clock.rate and 1 / clock.rate)
    starts = [
        (c.start, c.rate, path) for path, c in clocks.items() if c.start is not None and c.rate
    ]
    if starts and (lag := max(starts)[0] - min(starts)[0]) > 0.1 / starts[0][1]:
        raise InputError(
            f"{max(starts)[2]} starts {lag:.6g} s after {min(starts)[2]}. Cut them to the "
            "same stretch."
        )
    return Table.of_channels(folder, columns, steps)
