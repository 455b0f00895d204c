"""The site file's `structure`: what the engineer knows of the building."""

import re
from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import AfterValidator, BeforeValidator, Field, ValidationError, model_validator

from shm_lightning.errors import InputError
from shm_lightning.records.schema import Finite, Positive, Section, describe, lower

MAX_STOREYS = 200
_BY_STOREY = ("mass", "stiffness", "height")


def _hazus_class(name: str) -> str:
    name = name.strip().upper()
    if not re.fullmatch(r"[A-Z]+\d?[LMH]?\.[A-Z]+", name):
        raise ValueError(f"{name!r} is not a building type and a code level; write it as C1.MC")
    return name


def _both_directions(value: Any) -> Any:
    return {"x": value, "y": value} if isinstance(value, str) else value


ByStorey = Annotated[list[Positive], Field(min_length=1, max_length=MAX_STOREYS)]
Fraction = Annotated[float, Field(ge=0, lt=1)]
Hazus = Annotated[
    dict[Literal["x", "y"], Annotated[str, AfterValidator(_hazus_class)]],
    BeforeValidator(_both_directions),
]


class Structure(Section):
    """A building, by the site file's keys. Bad values raise InputError.

    Attributes:
        mass: kg a floor, lowest first. Here and in the next two, one number serves every storey.
        stiffness: N/m a storey, along x, undamaged.
        height: m a storey.
        storeys: Their count. Where it is left out, the lists above give it.
        plan: The plan's size along x and y, m.
        azimuth: Of x, in degrees clockwise from north. y lies 90° anticlockwise from x.
        hazus: Building type and code level, by direction.
    """

    mass: ByStorey | None = None
    stiffness: ByStorey | None = None
    height: ByStorey | None = None
    storeys: Annotated[int, Field(ge=1, le=MAX_STOREYS)]
    plan: tuple[Positive, Positive] | None = None
    azimuth: Annotated[Finite, Field(ge=-360, le=360)] | None = None
    hazus: Hazus | None = None
    model: Annotated[Literal["auto", "shear", "moment_frame"], BeforeValidator(lower)] = "auto"
    tolerance: Fraction = 0.10
    variation: Fraction = 0.02

    def __init__(self, **keys: Any) -> None:
        try:
            super().__init__(**keys)
        except ValidationError as error:
            raise InputError(f"{describe(error, 'structure')}.") from error

    @model_validator(mode="before")
    @classmethod
    def _count_storeys(cls, content: Any) -> Any:
        """Fill in `storeys`, and repeat a single number for each."""
        if not isinstance(content, dict) or not content.keys() <= cls.model_fields.keys():
            return content
        content = dict(content)
        given = [name for name in _BY_STOREY if content.get(name) is not None]
        listed = [name for name in given if isinstance(content[name], list | tuple | np.ndarray)]
        if content.get("storeys") is None:
            if not listed:
                raise ValueError(
                    "the count of storeys is not known; add it, as `storeys: 3`, or give one mass "
                    "a floor, as `mass: [5e4, 5e4, 4e4]`"
                )
            content["storeys"] = len(content[listed[0]])
        count = content["storeys"]
        for name in given:
            if name not in listed:
                usable = isinstance(count, int | np.integer) and 1 <= count <= MAX_STOREYS
                content[name] = [content[name]] * (count if usable else 1)
        return content

    @model_validator(mode="after")
    def _one_value_a_storey(self) -> Self:
        count = f"storeys is {self.storeys}"
        for name in _BY_STOREY:
            if (values := getattr(self, name)) is None:
                continue
            if len(values) != self.storeys:
                raise ValueError(
                    f"{count} and {name} has {len(values)}; give one value a storey, lowest first"
                )
            count = f"{name} has {len(values)} values"
        if self.stiffness is not None and self.mass is None:
            raise ValueError("stiffness needs mass; give each floor's in kg, as `mass: 5e4`")
        return self
