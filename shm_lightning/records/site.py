"""The site file: what the engineer knows of the frame and the sensors."""

from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    StrictInt,
    ValidationError,
    model_validator,
)

from shm_lightning.errors import InputError
from shm_lightning.records import units
from shm_lightning.records.files import read_yaml

MAX_STOREYS = 200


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


def _as_list(value: Any) -> Any:
    return value if isinstance(value, list) else [value]


def _lower(value: Any) -> Any:
    return value.strip().lower() if isinstance(value, str) else value


Excitation = Literal["ground", "force", "free", "ambient"]
Positive = Annotated[float, Field(gt=0, allow_inf_nan=False)]
ByStorey = Annotated[list[Positive], Field(min_length=1, max_length=MAX_STOREYS)]
Fraction = Annotated[float, Field(ge=0, lt=1)]
ColumnKey = str | Annotated[StrictInt, Field(ge=1)]
Channels = Annotated[list[ColumnKey], BeforeValidator(_as_list), Field(min_length=1)]


class _Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)


class Structure(_Section):
    mass: ByStorey
    stiffness: ByStorey | None = None
    height: ByStorey | None = None
    model: Annotated[Literal["auto", "shear", "moment_frame"], BeforeValidator(_lower)] = "auto"
    tolerance: Fraction = 0.10
    variation: Fraction = 0.02

    @model_validator(mode="after")
    def _one_value_a_storey(self) -> Self:
        for name, values in (("stiffness", self.stiffness), ("height", self.height)):
            if values is not None and len(values) != len(self.mass):
                raise ValueError(
                    f"mass has {len(self.mass)} values and {name} has {len(values)}; "
                    "give one of each a storey, lowest first"
                )
        return self


class Sensors(_Section):
    rate: Positive | None = None
    unit: Annotated[str, AfterValidator(_known_unit)] | None = None
    floors: Annotated[dict[int, Channels], Field(min_length=1)]
    ground: Channels | None = None
    force: dict[int, ColumnKey] = {}
    scale: dict[
        ColumnKey, Annotated[float, Field(allow_inf_nan=False), AfterValidator(_not_zero)]
    ] = {}
    relative: bool = False


class Site(_Section):
    structure: Structure
    excitation: Annotated[Excitation, BeforeValidator(_lower)]
    sensors: Sensors
    band: Annotated[tuple[Positive, Positive], AfterValidator(_rising)] | None = None
    simulated: bool = False

    @model_validator(mode="after")
    def _sensors_fit_the_frame(self) -> Self:
        sensors, storeys = self.sensors, len(self.structure.mass)
        for key, floors in (("floors", sensors.floors), ("force", sensors.force)):
            if outside := [floor for floor in floors if not 1 <= floor <= storeys]:
                raise ValueError(
                    f"sensors.{key} names floor {outside[0]}, but structure.mass has {storeys} "
                    "values; give one mass a floor, and count floors from 1"
                )
        if bool(sensors.force) != (self.excitation == "force"):
            raise ValueError("sensors.force and `excitation: force` go together; give both or none")
        if sensors.ground and self.excitation != "ground":
            raise ValueError("sensors.ground needs `excitation: ground`; change one of the two")
        if sensors.relative and self.excitation == "ground" and not sensors.ground:
            raise ValueError("sensors.relative needs the ground's column; give sensors.ground")
        return self


def read_site(path: Path) -> Site:
    return checked_site(read_yaml(path), str(path))


def checked_site(content: Any, source: str) -> Site:
    try:
        return Site.model_validate(content)
    except ValidationError as error:
        problems = "; ".join(_describe(problem) for problem in error.errors()[:3])
        raise InputError(f"{source}: {problems}.") from error


def _describe(problem: Any) -> str:
    """One of pydantic's findings, in the site file's terms."""
    keys = [str(key) for key in problem["loc"]]
    if len(keys) == 3 and keys[0] == "structure":
        keys[1:] = [f"{keys[1]}, storey {int(keys[2]) + 1}"]
    match problem["type"]:
        case "extra_forbidden":
            sections: dict[str, type[_Section]] = {"structure": Structure, "sensors": Sensors}
            section = sections[keys[0]] if keys[1:] else Site
            message = f"unknown key; use {', '.join(section.model_fields)}"
        case "missing":
            message = "missing; add it"
        case "value_error":
            message = str(problem["ctx"]["error"])
        case "model_type":
            message = "expected `key: value` lines"
        case _:
            message = f"{problem['msg'].removeprefix('Input ')}, not {problem['input']!r:.60}"
    return f"{'.'.join(keys[:3])}: {message}" if keys else message
