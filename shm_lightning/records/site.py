"""The site file: what the engineer knows of the building and the sensors."""

import unicodedata
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    PrivateAttr,
    StrictInt,
    ValidationError,
    model_validator,
)

from shm_lightning.errors import InputError
from shm_lightning.records import units
from shm_lightning.records.schema import Finite, Positive, Section, describe, lower
from shm_lightning.records.structure import MAX_STOREYS, Structure
from shm_lightning.records.yaml_files import read_yaml

_DEEPEST = 4  # as in sensors.channels.NAME.floor
_EXAMPLES = {
    example.partition(":")[0]: example
    for example in (
        "mass: [5e4, 5e4, 4e4]",
        "stiffness: [9e7, 9e7, 7e7]",
        "height: 3.2",
        "storeys: 3",
        "azimuth: 90",
        "excitation: ambient",
        "rate: 200",
        "unit: g",
        "floor: 2",
        "direction: x",
        "at: [20, 0]",
        "scale: {A1: 0.001}",
        "force: {3: hammer}",
    )
}


def _known_unit(unit: str) -> str:
    if units.canonical(unit) not in units.ACCELERATION:
        raise ValueError(f"unknown unit {unit!r}; use {units.ACCELERATION_EXAMPLES}")
    return unit


def _rising(band: tuple[float, float]) -> tuple[float, float]:
    if band[0] >= band[1]:
        raise ValueError("give the lowest frequency and then the highest, in Hz")
    return band


def _not_zero(factor: float) -> float:
    if not factor:
        raise ValueError("a factor of zero would blank the channel; -1 reverses it")
    return factor


def _composed(text: str) -> str:
    return unicodedata.normalize("NFC", text)


def _as_list(value: Any) -> Any:
    return value if isinstance(value, list) else [value]


def _signed_axis(value: Any) -> Any:
    return lower(value).removeprefix("+") if isinstance(value, str) else value


Excitation = Literal["ground", "force", "free", "ambient"]
SignedAxis = Annotated[Literal["x", "y", "z", "-x", "-y", "-z"], BeforeValidator(_signed_axis)]
Name = Annotated[str, Field(coerce_numbers_to_str=True), AfterValidator(_composed)]
ColumnKey = str | Annotated[StrictInt, Field(ge=1)]
ColumnKeys = Annotated[list[ColumnKey], BeforeValidator(_as_list), Field(min_length=1)]


class Sensor(Section):
    """An entry of `sensors.channels`. With no direction, the file's azimuth must give it."""

    floor: Annotated[int, Field(ge=0, le=MAX_STOREYS)]
    direction: SignedAxis | None = None
    at: tuple[Finite, Finite] = (0.0, 0.0)
    azimuth: Annotated[Finite, Field(ge=-360, le=360)] | None = None


class Sensors(Section):
    rate: Positive | None = None
    unit: Annotated[str, AfterValidator(_known_unit)] | None = None
    floors: dict[int, ColumnKeys] = Field(default={})
    ground: ColumnKeys | None = None
    channels: dict[ColumnKey, Sensor] = Field(default={})
    force: dict[int, ColumnKey] = Field(default={})
    scale: dict[ColumnKey, Annotated[Finite, AfterValidator(_not_zero)]] = Field(default={})
    relative: bool = False

    @model_validator(mode="after")
    def _floors_count_from_one(self) -> Self:
        for key, floors in (("floors", self.floors), ("force", self.force)):
            for floor in floors:
                if not 1 <= floor <= MAX_STOREYS:
                    raise ValueError(
                        f"sensors.{key} names floor {floor}; count floors from 1, and give the "
                        "ground's column as sensors.ground"
                    )
        return self

    @property
    def accelerometers(self) -> list[tuple[str | int, Sensor]]:
        """Each one's column and place, from the short form and the long."""
        short = {0: self.ground or []} | dict(sorted(self.floors.items()))
        placed = []
        for floor, keys in short.items():
            placed += [(key, Sensor(floor=floor, direction="x")) for key in keys]
        return placed + list(self.channels.items())

    @property
    def on_ground(self) -> bool:
        return any(sensor.floor == 0 for _, sensor in self.accelerometers)


class Site(Section):
    """A site file's content. `excitation` is worked out from the sensors where it is left out."""

    name: Name | None = None
    structure: Structure | None = None
    sensors: Sensors
    excitation: Annotated[Excitation, BeforeValidator(lower)] = Field(
        default_factory=lambda given: _usual_excitation(given.get("sensors"))
    )
    band: Annotated[tuple[Positive, Positive], AfterValidator(_rising)] | None = None
    simulated: bool = False
    _source: str = PrivateAttr("the site file")

    @model_validator(mode="after")
    def _sensors_fit_the_structure(self) -> Self:
        sensors, structure = self.sensors, self.structure
        if structure is None:
            return self
        if not sensors.accelerometers:
            raise ValueError("sensors.floors: missing; add it, as `floors: {1: A1, 2: A2}`")
        in_channels = [sensor.floor for sensor in sensors.channels.values()]
        named = {"floors": [*sensors.floors], "channels": in_channels, "force": [*sensors.force]}
        for key, floors in named.items():
            if max(floors, default=0) > structure.storeys:
                raise ValueError(
                    f"sensors.{key} names floor {max(floors)}, but the structure has "
                    f"{structure.storeys} storeys; give one mass a floor, and count floors from 1"
                )
        if sensors.force and structure.mass is None:
            raise ValueError("sensors.force needs structure.mass; give each floor's, in kg")
        return self

    @model_validator(mode="after")
    def _sensors_fit_the_excitation(self) -> Self:
        sensors = self.sensors
        if bool(sensors.force) != (self.excitation == "force"):
            raise ValueError("sensors.force and `excitation: force` go together; give both or none")
        if sensors.ground and self.excitation not in ("ground", "ambient"):
            raise ValueError("sensors.ground needs `excitation: ground`; change one of the two")
        if sensors.relative and self.excitation == "ground" and not sensors.on_ground:
            raise ValueError("sensors.relative needs the ground's column; give sensors.ground")
        return self

    def required_structure(self) -> Structure:
        """The structure, for a command that cannot do with the sensors alone."""
        if self.structure is None:
            raise InputError(
                f"{self._source}: structure is missing. Add it, with at least the count of "
                "storeys, as `structure: {storeys: 3}`."
            )
        return self.structure


def _usual_excitation(sensors: Sensors | None) -> Excitation:
    if sensors and sensors.force:
        return "force"
    return "ground" if sensors and sensors.on_ground else "ambient"


def read_site(path: str | Path) -> Site:
    return checked_site(read_yaml(Path(path)), str(path))


def checked_site(content: Any, source: str) -> Site:
    if blanks := list(dict.fromkeys(_blanks(content, ()))):
        examples = dict.fromkeys(filter(None, (_EXAMPLES.get(keys[-1]) for keys in blanks)))
        raise InputError(
            f"{source}: a ? is left in {', '.join('.'.join(keys) for keys in blanks)}. Put the "
            f"value in its place, as {', '.join(f'`{e}`' for e in examples or ['floor: 2'])}."
        )
    try:
        site = Site.model_validate(content)
    except ValidationError as error:
        raise InputError(f"{source}: {describe(error)}.") from error
    site._source = source
    return site


def _blanks(content: Any, keys: tuple[str, ...], depth: int = 0) -> Iterator[tuple[str, ...]]:
    """The keys that still have a draft's `?`."""
    if content == "?" and keys:
        yield keys[:2] if keys[-2:-1] == ("scale",) else keys
    elif isinstance(content, dict) and depth < _DEEPEST:
        for key, value in content.items():
            yield from _blanks(key, keys, depth + 1)
            yield from _blanks(value, (*keys, str(key)), depth + 1)
    elif keys and isinstance(content, list) and "?" in content:
        yield keys
