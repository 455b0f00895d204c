"""A site file to start from, with what a record's file tells and a `?` for the rest."""

import json
import re

from shm_lightning.records import units
from shm_lightning.records.channels import GROUND_NAME
from shm_lightning.records.inspection import Inspection, Signal
from shm_lightning.records.orientation import header_direction

_BLANK = "'?'"
_NUMBERED = re.compile(r"\D*(\d+)\D*")
_NAMES_AN_AXIS = re.compile(
    r"(?:^|[\W_\d]|^a|acc|accel)(x|y|z|n|e|u|v|l|t|ns|ew|ud|north|east|up)(?:$|[\W_\d])", re.I
)
# Agencies' words for a level, from the lowest. Theirs is the American count of floors.
_BASE_LEVELS = (r"basement|foundation|footing", r"(ground|1st|first) (floor|level)")
_OFF_THE_BUILDING = re.compile(r"free[- ]?field|downhole|borehole", re.IGNORECASE)


def starter_site(file: Inspection, stated_rate: float | None) -> str:
    """The masses or the storeys are left blank, so that it cannot be run unread."""
    signals = [signal for signal in file.channels if signal.is_used]
    forces = [signal for signal in signals if signal.column.quantity == "force"]
    sensors = [signal for signal in signals if signal not in forces]
    names = [signal.name for signal in file.channels]
    # JSON is YAML, and quotes whatever a name holds.
    keys = {
        s.number: json.dumps(s.name if names.count(s.name) == 1 else s.number, ensure_ascii=False)
        for s in signals
    }
    axes = {found[1].lower() for s in sensors if (found := _NAMES_AN_AXIS.search(s.name))}
    form = _long_form if len(axes) > 1 or any(map(_is_described, sensors)) else _short_form
    head, places = form(sensors, keys, bool(forces))
    raw = [keys[signal.number] for signal in sensors if signal.needs_scale]
    has_units = all(units.quantity(signal.unit) == "acceleration" for signal in sensors)
    lines = [*head, "sensors:"]
    if file.rate is None or stated_rate is not None:
        lines.append(f"  rate: {stated_rate or _BLANK} # Hz")
    if not has_units:
        lines.append(f"  unit: {_BLANK} # {units.ACCELERATION_EXAMPLES}")
    lines += places
    if raw:
        factors = ", ".join(f"{key}: {_BLANK}" for key in raw)
        lines.append(f"  scale: {{{factors}}} # from the file's unit to the one above")
    if forces:
        lines.append(f"  force: {{{_BLANK}: {keys[forces[0].number]}}} # by floor")
    return "\n".join(lines) + "\n"


def _is_described(signal: Signal) -> bool:
    header = signal.column.header
    return header.azimuth is not None or bool(header.axis or header.location or header.station)


def _short_form(
    sensors: list[Signal], keys: dict[int, str], has_force: bool
) -> tuple[list[str], list[str]]:
    """The lines above `sensors`, and those that place them, all along one direction."""
    ground = [signal for signal in sensors if GROUND_NAME.search(signal.name)]
    floors = _by_floor([signal for signal in sensors if signal not in ground])

    def listed(signals: list[Signal]) -> str:
        return f"[{', '.join(keys[signal.number] for signal in signals)}]"

    excitation = "force" if has_force else "ground" if ground else _BLANK
    head = [
        "# Fill in each ?, and check the floors: they are guessed from the columns' names and "
        "order.",
        "structure:",
        f"  mass: {['?'] * max(floors, default=1)} # kg a floor, lowest first",
        "  # stiffness: [] # N/m a storey, undamaged; needed where there is no --baseline",
        "  # height: [] # m a storey; equal if left out",
        f"excitation: {excitation} # ground, force, free or ambient",
    ]
    places = [f"    {floor}: {listed(group)}" for floor, group in sorted(floors.items())]
    return head, ["  floors:", *places, *[f"  ground: {listed(ground)}"] * bool(ground)]


def _by_floor(signals: list[Signal]) -> dict[int, list[Signal]]:
    """By the number in each name where those run from 1, as in A1a, A1b, A2a; or else in order."""
    numbers = [int(found[1]) if (found := _NUMBERED.fullmatch(s.name)) else 0 for s in signals]
    if set(numbers) != set(range(1, len(set(numbers)) + 1)):
        numbers = list(range(1, len(signals) + 1))
    return {
        floor: [s for s, n in zip(signals, numbers, strict=True) if n == floor] for floor in numbers
    }


def _long_form(
    sensors: list[Signal], keys: dict[int, str], has_force: bool
) -> tuple[list[str], list[str]]:
    """The same for sensors that point several ways. A direction comes from a header alone."""
    headers = [signal.column.header for signal in sensors]
    azimuth = _azimuth_of_x([h.azimuth for h in headers if h.azimuth is not None])
    floors = _stated_floors([header.location or "" for header in headers])
    floors = [0 if GROUND_NAME.match(s.name) else f for s, f in zip(sensors, floors, strict=True)]
    head = [
        "# Fill in each ?, and check the floors. Floor 0 is the ground, or the lowest level.",
        "# For a sensor off the plan's centre, add `at: [x, y]` in m.",
        "structure:",
        f"  storeys: {_BLANK} # above floor 0",
        *[f"  mass: {_BLANK} # kg a floor"] * has_force,
        "  # height: [] # m a storey, lowest first; `shm event` needs it",
    ]
    if azimuth is not None:
        head.append(f"  azimuth: {azimuth:g} # of x, from north; chosen to lie along the sensors")
    places = ["  channels:"]
    for signal, header, floor in zip(sensors, headers, floors, strict=True):
        direction = header_direction(header.azimuth, header.axis, azimuth)
        said = [" ".join((header.location or "").split())]
        said += [] if header.azimuth is None else [f"points to {header.azimuth:g} degrees"]
        is_askew = direction is None and header.azimuth is not None
        said += ["along neither x nor y"] * is_askew
        left_out = "# " * bool(is_askew or _OFF_THE_BUILDING.search(header.location or ""))
        place = f"{{floor: {_BLANK if floor is None else floor}, direction: {direction or _BLANK}}}"
        comment = "".join(filter(str.isprintable, "; ".join(filter(None, said))))
        places.append(f"    {left_out}{keys[signal.number]}: {place} # {comment}".rstrip("# "))
    return head, places


def _azimuth_of_x(azimuths: list[float]) -> float | None:
    """Of the pair of axes that most sensors lie along, the one nearer to east."""
    easterly = [45 + (azimuth - 45) % 90 for azimuth in azimuths]
    return max(easterly, key=easterly.count, default=None)


def _stated_floors(locations: list[str]) -> list[int | None]:
    """None where the words do not tell: for a roof, or above a basement of unknown depth."""
    for level in _BASE_LEVELS:
        at_base = [re.search(level, location, re.IGNORECASE) for location in locations]
        if not any(at_base):
            continue
        floors: list[int | None] = []
        for location, base in zip(locations, at_base, strict=True):
            numbered = re.search(r"(\d+)(st|nd|rd|th) (floor|level)", location, re.IGNORECASE)
            counts = numbered and level == _BASE_LEVELS[1]
            floors.append(0 if base else int(numbered[1]) - 1 if numbered and counts else None)
        return floors
    return [None] * len(locations)
