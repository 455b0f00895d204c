"""What every `report.html` shares: one file that needs no network, with all text escaped."""

import base64
import shlex
from collections.abc import Sequence
from importlib.metadata import version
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
        hashes = {path: digest for name in inputs for path, digest in digests(name).items()}
        return cls(shlex.join(["shm", *arguments]), version("shm-lightning"), hashes)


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
