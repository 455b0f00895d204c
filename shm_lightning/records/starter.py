"""A site file to start from, with what a record's file tells and blanks for the rest."""

import json
import re

from shm_lightning.records import units
from shm_lightning.records.inspection import Inspection
from shm_lightning.records.inspection import Signal as Channel

_GROUND = re.compile(r"ground|base|table|input", re.IGNORECASE)
_NUMBERED = re.compile(r"\D*(\d+)\D*")


def starter_site(file: Inspection, stated_rate: float | None) -> str:
    """The masses are left blank, so that it cannot be run unread."""
    ground = [c for c in file.channels if _GROUND.search(c.name)]
    forces = [c for c in file.channels if units.canonical(c.unit or "") in units.FORCE]
    floors = _by_floor([c for c in file.channels if c not in ground + forces])
    names = [channel.name for channel in file.channels]

    def keys(channels: list[Channel]) -> str:
        # JSON is YAML, and quotes whatever a name holds.
        return json.dumps([c.name if names.count(c.name) == 1 else c.number for c in channels])

    known_unit = all(
        units.canonical(c.unit or "") in units.ACCELERATION
        for c in file.channels
        if c not in forces
    )
    lines = [
        "# Fill in each ?, and check the floors: they are guessed from the columns' "
        "names and order.",
        "structure:",
        f"  mass: {['?'] * max(floors, default=1)} # kg a floor, lowest first",
        "  # stiffness: [] # N/m a storey, undamaged; needed where there is no --baseline",
        "  # height: [] # m a storey; equal if left out",
        f"excitation: {'force' if forces else 'ground' if ground else repr('?')} # "
        "ground, force, free or ambient",
        "sensors:",
        *[f"  rate: {stated_rate or '?'!r} # Hz"] * (file.rate is None or stated_rate is not None),
        *[f"  unit: '?' # {units.ACCELERATION_EXAMPLES}"] * (not known_unit),
        "  floors:",
        *(f"    {floor}: {keys(group)}" for floor, group in sorted(floors.items())),
        *[f"  ground: {keys(ground)}"] * bool(ground),
        *[f"  force: {{'?': {keys(forces[:1])[1:-1]}}} # by floor"] * bool(forces),
    ]
    return "\n".join(lines) + "\n"


def _by_floor(channels: list[Channel]) -> dict[int, list[Channel]]:
    """By the number in each name where those run from 1, as in A1a, A1b, A2a; or else in order."""
    numbers = [int(found[1]) if (found := _NUMBERED.fullmatch(c.name)) else 0 for c in channels]
    if set(numbers) != set(range(1, len(set(numbers)) + 1)):
        numbers = list(range(1, len(channels) + 1))
    return {
        floor: [c for c, n in zip(channels, numbers, strict=True) if n == floor]
        for floor in numbers
    }
