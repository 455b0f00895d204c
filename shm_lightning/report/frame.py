"""What every `report.html` shares: one file that needs no network, with all text escaped."""

import base64
import shlex
from collections.abc import Sequence
from importlib.metadata import version
from pathlib import Path
from typing import Any, NamedTuple

from jinja2 import Environment, PackageLoader, StrictUndefined

from shm_lightning.records.files import digests


class Provenance(NamedTuple):
    """What made a result: the command, the version, and each input's SHA-256 by name."""

    command: str
    version: str
    inputs: dict[str, str]

    @classmethod
    def of(cls, arguments: Sequence[str], inputs: Sequence[str]) -> "Provenance":
        hashes: dict[str, str] = {}
        for path, digest in {p: d for name in inputs for p, d in digests(name).items()}.items():
            shown = _without_folders(path)
            hashes[f"{shown} ({len(hashes) + 1})" if shown in hashes else shown] = digest
        command = shlex.join(["shm", *map(_without_folders, arguments)])
        return cls(command, version("shm-lightning"), hashes)


def _without_folders(argument: str) -> str:
    """A report is passed on, and an absolute path would tell of its maker's machine."""
    option, equals, value = argument.partition("=") if argument[:1] == "-" else ("", "", argument)
    return option + equals + (Path(value).name if Path(value).is_absolute() else value)


def render(template: str, **values: Any) -> bytes:
    environment = Environment(
        loader=PackageLoader("shm_lightning.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["inline"] = lambda png: (
        f"data:image/png;base64,{base64.b64encode(png).decode()}"
    )
    environment.globals["zip"] = zip
    return environment.get_template(template).render(values).encode(errors="replace")
