"""Which of the user's files a trial read, so that a change to one outdates its result."""

import importlib
import os
import site
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any

from shm_lightning.errors import InputError
from shm_lightning.locations import ROOT
from shm_lightning.records.files import digests

_opened: list[dict[str, int]] = []  # for the trial that is running: each file's time of change


@contextmanager
def files_read(outputs: Path) -> Iterator[dict[str, Any]]:
    """Gives a dict, filled at the end with the fingerprints of what was opened or imported.

    Names that are put in it meanwhile get theirs too. Modules from the working folder are unloaded
    again, or a worker that outlives an edit would run the old code.

    Args:
        outputs: A folder of outputs, which do not count.
    """
    _listen()
    importlib.invalidate_caches()
    found: dict[str, Any] = {}
    opened: dict[str, int] = {}
    before = set(sys.modules)
    _opened.append(opened)
    try:
        yield found
    finally:
        _opened.pop()
        for name, module in list(sys.modules.items()):
            file = getattr(module, "__dict__", {}).get("__file__")
            if isinstance(file, str) and _is_users(file) and Path(file).is_file():
                found[file] = None
                if name not in before and Path(file).is_relative_to(Path.cwd()):
                    del sys.modules[name]
    files = [
        n for n in opened if Path(n).is_file() and not Path(n).is_relative_to(outputs.absolute())
    ]
    for name in [*found, *files]:
        changed = name in files and Path(name).stat().st_mtime_ns != opened[name]
        found[name] = None if changed else _fingerprint(name)


def unchanged(inputs: Mapping[str, Any]) -> bool:
    return all(kept is not None and kept == _fingerprint(name) for name, kept in inputs.items())


def _fingerprint(name: str) -> dict[str, str] | None:
    try:
        return digests(name)
    except InputError:
        return None


@cache
def _listen() -> None:
    sys.addaudithook(_note_opening)


def _note_opening(event: str, arguments: tuple[Any, ...]) -> None:
    if event != "open" or not _opened or isinstance(arguments[0], int):
        return
    path, only_writes = Path(os.fsdecode(arguments[0])).absolute(), arguments[2] & os.O_WRONLY
    if not only_writes and path.suffix != ".pyc" and _is_users(str(path)) and os.path.isfile(path):  # noqa: PTH113 (it never raises)
        _opened[-1].setdefault(str(path), path.stat().st_mtime_ns)


def _is_users(file: str) -> bool:
    return not file.startswith(_installed())


@cache
def _installed() -> tuple[str, ...]:
    """The libraries, this package and the system, for which the sweep's key stands."""
    ours = ROOT / "shm_lightning", ROOT / "datamodules"
    libraries = Path(os.__file__).parent, *site.getsitepackages(), site.getusersitepackages()
    return tuple(f"{folder}{os.sep}" for folder in (*ours, *libraries, "/proc", "/sys", "/dev"))
