"""What instruments' headers say of the axis that samples lie along."""

import re
from pathlib import Path

from shm_lightning.errors import InputError
from shm_lightning.records import units

_NOT_TIME = re.compile(r"freq|order|rpm|angle|distance|position|octave", re.IGNORECASE)


def time_unit(path: Path, channel: str, name: str | None, unit: str | None) -> float:
    """The seconds in one unit of a channel's x axis. Any axis but time is refused."""
    size = units.TIME.get(units.canonical(unit or "s"))
    if size is None or _NOT_TIME.search(name or ""):
        raise InputError(
            f"{path}, {channel!r}: no time history; its x axis is {name or 'given'}"
            f"{f' in {unit}' if unit else ''}. Export the signals against time."
        )
    return size
