"""Which of a folder's entries are records. A folder may be one record, or hold several."""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Literal

from shm_lightning.classify.examples import Channels
from shm_lightning.errors import InputError
from shm_lightning.records.files import files_under, members, read_head
from shm_lightning.records.formats import read_contents
from shm_lightning.records.formats.recognition import recognise
from shm_lightning.records.table import plain

Subfolders = Literal["record", "group"]

_DEEPEST = 8
_WRITTEN = ("config.yaml", "result.json", "hparams.yaml")


def entries(folder: Path) -> list[Path]:
    """Its members, less the folders that this program and Python write."""
    return [path for path in members(folder) if not (path.is_dir() and _is_output(path))]


def _is_output(folder: Path) -> bool:
    if folder.name == "__pycache__" or (folder.name == "logs" and not files_under(folder)):
        return True
    if (folder / "result.json").is_file() and (folder / "config.yaml").is_file():
        return True
    versions = [*folder.glob("version_*"), *folder.glob("*/version_*")]
    return any((run / name).exists() for run in versions for name in _WRITTEN)


def class_records(folder: Path, subfolders: Subfolders | None) -> list[Path]:
    """One class's records. What a subfolder is must be stated, or plain from its files."""
    found = []
    for entry in entries(folder):
        if not entry.is_dir() or subfolders == "record":
            found.append(entry)
        elif subfolders == "group" or len(files_under(entry)) < 2:
            found += _walk(entry, _has_a_file_a_sensor)
        elif _has_a_file_a_sensor(entry):
            found.append(entry)
        else:
            raise InputError(
                f"{entry}: its files may be separate records, or the sensors of one. Give "
                "--data.subfolders group for the first, or --data.subfolders record for the second."
            )
    return found


def records_to_judge(names: list[str], channels: Channels) -> list[str]:
    """With each folder of records replaced by those in it, at any depth."""

    def is_record(folder: Path) -> bool:
        files = files_under(folder)
        stems = {plain(file.relative_to(folder).with_suffix("").as_posix()) for file in files}
        if all({name, name.rpartition("/")[0]} & stems for name in channels.names or ()):
            return True  # the run's channels are named after these files
        return _has_a_file_a_sensor(folder) and not _is_whole(files[0], channels)

    found: list[str] = []
    for name in names:
        if not Path(name).is_dir() or is_record(Path(name)):
            found.append(name)
        elif inside := list(_walk(Path(name), is_record)):
            found += map(str, inside)
        else:
            raise InputError(f"{name}: holds no records. Check the path.")
    return found


def _walk(folder: Path, is_record: Callable[[Path], bool], depth: int = 0) -> Iterator[Path]:
    if depth > _DEEPEST:
        raise InputError(f"{folder}: over {_DEEPEST} folders deep. Give a folder further down.")
    for entry in entries(folder):
        if entry.is_dir() and not is_record(entry):
            yield from _walk(entry, is_record, depth + 1)
        else:
            yield entry


def _has_a_file_a_sensor(folder: Path) -> bool:
    """Whether its files are an agency's, or have one channel each, or differently named ones."""
    files = members(folder)
    if len(files) < 2 or any(map(Path.is_dir, files)):
        return False
    if any(read_head(file) and recognise(file).published for file in files):
        return True
    first, second = ([c.title for c in read_contents(file).signals] for file in files[:2])
    return len(first) == 1 or (not {*first} & {*second} and "column 2" not in first + second)


def _is_whole(file: Path, channels: Channels) -> bool:
    """Whether this one file has all the channels."""
    try:
        return len(channels.choose(read_contents(file))[0]) == len(channels.names or ())
    except InputError:
        return False
