"""Run folders. Each run gets a new one, so nothing is overwritten."""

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
        raise InputError(f"{parent}: {error.strerror}. Choose a folder to write in.") from error


def output_folder(chosen: str | None, default_parent: Path, files: tuple[str, ...]) -> Path:
    """The folder that the user chose, if none of `files` is in it yet; else a new run folder."""
    if chosen is None:
        return new_run_folder(default_parent)
    folder = Path(chosen)
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"{folder}: {error.strerror}. Choose a folder to write in.") from error
    if taken := [name for name in files if (folder / name).exists()]:
        raise InputError(
            f"{folder / taken[0]} exists, and is not overwritten. Choose another --out."
        )
    return folder
