"""A channel's identity: its name, unit and place."""

import re
from dataclasses import dataclass, replace
from typing import Literal

from shm_lightning.errors import InputError

GROUND_NAME = re.compile(r"ground|base|table|input", re.IGNORECASE)
_FORCE_NAME = re.compile(r"force|hammer|load", re.IGNORECASE)

Direction = Literal["x", "y", "z"]
Quantity = Literal["acceleration", "force"]


@dataclass(frozen=True)
class Place:
    """Where a sensor is, and which way it points.

    Attributes:
        floor: 0 is the ground, and 1 the lowest floor above it.
        direction: x and y lie in plan, with y 90° anticlockwise from x; z is up.
        at: (x, y) from the plan's centre, m.
    """

    floor: int
    direction: Direction = "x"
    at: tuple[float, float] = (0.0, 0.0)

    def __post_init__(self) -> None:
        if self.floor < 0 or self.direction not in ("x", "y", "z") or len(self.at) != 2:
            raise InputError(f"{self}: give a floor from 0, a direction x, y or z, and at=(x, y).")


@dataclass(frozen=True)
class Channel:
    """One signal's identity.

    Attributes:
        unit: None where the file does not say. With a site file it is m/s2 or N.
        place: None where no site file gives it.
        quantity: What it measures.
        azimuth: Where it points, in degrees clockwise from north, if its file says.
        location: Its place, in its file's words.
    """

    name: str
    unit: str | None = None
    place: Place | None = None
    quantity: Quantity = "acceleration"
    azimuth: float | None = None
    location: str | None = None

    @property
    def is_input(self) -> bool:
        """Whether it is a force or the ground's motion, and not the building's response."""
        return self.quantity == "force" or (self.place is not None and self.place.floor == 0)


def presumed(channel: Channel) -> Channel:
    """For the checks alone: with no place given, a name may say that a channel is an input."""
    if channel.place is not None:
        return channel
    if _FORCE_NAME.search(channel.name):
        return replace(channel, quantity="force")
    # As vertical, since two such channels need not be parallel.
    return replace(channel, place=Place(0, "z")) if GROUND_NAME.search(channel.name) else channel
