"""Run folders. Each run gets a new one, so nothing is overwritten."""

import os
import tempfile
from collections.abc import Iterable, Mapping
from pathlib import Path

from shm_lightning.errors import InputError


def new_run_folder(parent: Path) -> Path:
    """Create and return the next `version_N` in `parent`."""
    try:
        parent.mkdir(parents=True, exist_ok=True)
        taken = (path.name.removeprefix("version_") for path in parent.glob("version_*"))
        version = max((int(number) for number in taken if number.isdecimal()), default=-1) + 1
        while True:
            try:
                (folder := parent / f"version_{version}").mkdir()
            except FileExistsError:  # another run took it meanwhile
                version += 1
            else:
                return folder
    except OSError as error:
        raise _unwritable(parent, error) from error


def check_free(chosen: str | None, files: Iterable[str]) -> None:
    """Before the work, refuse a folder that has one of `files` or cannot be written in.

    With none chosen, the run's folder will be a new one under `logs`.
    """
    if chosen is not None and (
        taken := [p for name in files if os.path.lexists(p := Path(chosen, name))]
    ):
        raise InputError(f"{taken[0]} exists, and is not overwritten. Choose another place.")
    _check_writable(Path("logs" if chosen is None else chosen))


def _check_writable(folder: Path) -> None:
    """By a trial that leaves nothing, since permissions are not all that can forbid it."""
    whole = Path(os.path.normpath(folder.absolute()))
    existing = next(path for path in (whole, *whole.parents) if os.path.lexists(path))
    try:
        with tempfile.TemporaryDirectory(prefix=".", dir=existing) as trial:
            Path(trial, whole.relative_to(existing)).mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise _unwritable(folder, error) from error


def output_folder(chosen: str | None, default_parent: Path, files: Iterable[str]) -> Path:
    """The folder that the user chose, if none of `files` is in it yet; else a new run folder."""
    if chosen is None:
        return new_run_folder(default_parent)
    check_free(chosen, files)
    try:
        (folder := Path(chosen)).mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise _unwritable(folder, error) from error
    return folder


def publish(files: Mapping[str, bytes], folder: Path) -> None:
    """Write all the files or, if interrupted, none. `result.json` appears last."""
    paths = [folder / name for name in sorted(files, key="result.json".__eq__)]
    drafts = {path.with_name(f".{path.name}.part"): path for path in paths}
    made = list(drafts)
    try:
        for draft, path in drafts.items():
            draft.write_bytes(files[path.name])
        for draft, path in drafts.items():
            made.append(path)
            draft.replace(path)
        made = []
    except OSError as error:
        raise _unwritable(folder, error) from error
    finally:
        for path in made:
            path.unlink(missing_ok=True)


def _unwritable(folder: Path, error: OSError) -> InputError:
    return InputError(f"{folder}: {error.strerror}. Choose a folder to write in.")
