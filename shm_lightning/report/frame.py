"""What every `report.html` shares: one file that needs no network, with all text escaped."""

import base64
import shlex
from collections.abc import Sequence
from datetime import date
from importlib.metadata import version
from pathlib import Path
from typing import Any, NamedTuple

from jinja2 import Environment, PackageLoader, StrictUndefined

from shm_lightning.records.files import digests, split_name


class Provenance(NamedTuple):
    """What made a result: the command, the version, and each input's SHA-256 by name.

    A report is passed on, so `short` has a name to show for each path that tells of its maker's
    machine.
    """

    command: str
    version: str
    inputs: dict[str, str]
    short: dict[str, str]

    @classmethod
    def of(cls, arguments: Sequence[str], inputs: Sequence[str]) -> "Provenance":
        hashes = {path: digest for name in inputs for path, digest in digests(name).items()}
        values = [
            argument.partition("=")[2] if argument[:1] == "-" else argument
            for argument in arguments
        ]
        short = _short_names({str(split_name(name)[0]) for name in (*inputs, *values)})
        command = shlex.join(["shm", *(_shortened(argument, short) for argument in arguments)])
        return cls(command, version("shm-lightning"), hashes, short)


def _short_names(paths: set[str]) -> dict[str, str]:
    """The fewest last parts that tell each from the others; longest paths first."""
    short = {}
    for path in sorted(paths, key=len, reverse=True):
        parts = Path(path).parts
        if len(parts) > 1 and (Path(path).is_absolute() or ".." in parts):
            count = 1
            while any(Path(other).parts[-count:] == parts[-count:] for other in paths - {path}):
                count += 1
            short[path] = str(Path(*parts[-count:]))
    return short


def _shortened(value: Any, short: dict[str, str]) -> Any:
    if type(value) is str:  # and not markup, whose text has been through here
        for path, name in short.items():
            value = value.replace(path, name)
    return value


def render(template: str, origin: Provenance, **values: Any) -> bytes:
    environment = Environment(
        loader=PackageLoader("shm_lightning.report"),
        autoescape=True,
        undefined=StrictUndefined,
        finalize=lambda value: _shortened(value, origin.short),
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["inline"] = lambda png: (
        f"data:image/png;base64,{base64.b64encode(png).decode()}"
    )
    environment.globals["zip"] = zip
    page = environment.get_template(template).render(values, origin=origin, today=date.today())
    return page.encode(errors="replace")
