"""The site file's `structure`: what the engineer knows of the building."""

from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import AfterValidator, BeforeValidator, Field, ValidationError, model_validator

from shm_lightning.errors import InputError
from shm_lightning.records.hazus import hazus_class
from shm_lightning.records.schema import Finite, Positive, Section, describe, lower
from shm_lightning.structures.kinds import KINDS

MAX_STOREYS = 200
_MOST_DRIFT = 0.15  # a larger limit is a percentage that lacks its sign
_BY_STOREY = ("mass", "stiffness", "height")


def _known_model(model: str) -> str:
    if model not in ("auto", *KINDS):
        raise ValueError(f"unknown model {model!r}; use auto, {', '.join(KINDS)}")
    return model


def _both_directions(value: Any) -> Any:
    return {"x": value, "y": value} if isinstance(value, str) else value


def _limits_by_direction(value: Any) -> Any:
    if not isinstance(value, dict) or not value:
        raise ValueError("give each state's drift, as `{slight: 0.4%, moderate: 1%}`")
    given = value if value.keys() <= {"x", "y"} else {"x": value, "y": value}
    return {direction: _drift_limits(limits) for direction, limits in given.items()}


def _drift_limits(given: Any) -> dict[str, float]:
    """Ratios by state, from ratios or from text such as 0.5%."""
    if not isinstance(given, dict) or not given:
        raise ValueError("give each state's drift, as `{slight: 0.4%, moderate: 1%}`")
    limits = {}
    for state, value in given.items():
        text = str(value).strip()
        try:
            ratio = float(text[:-1]) / 100 if text.endswith("%") else float(text)
        except ValueError:
            ratio = np.nan
        if not 0 < ratio <= _MOST_DRIFT:
            raise ValueError(
                f"{state} is {value!r}; give a drift of up to {_MOST_DRIFT:.0%}, as 0.005 or 0.5%"
            )
        limits[str(state)] = ratio
    if "none" in limits or (np.diff(list(limits.values())) <= 0).any():
        raise ValueError("list the states by rising drift; `none` lies below the first")
    return limits


ByStorey = Annotated[list[Positive], Field(min_length=1, max_length=MAX_STOREYS)]
Fraction = Annotated[float, Field(ge=0, lt=1)]
Hazus = Annotated[
    dict[Literal["x", "y"], Annotated[str, AfterValidator(hazus_class)]],
    BeforeValidator(_both_directions),
]
DriftLimits = Annotated[dict[str, dict[str, float]], BeforeValidator(_limits_by_direction)]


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
        drift_limits: In place of `hazus`, the drift ratio at which each named state begins.
    """

    mass: ByStorey | None = None
    stiffness: ByStorey | None = None
    height: ByStorey | None = None
    storeys: Annotated[int, Field(ge=1, le=MAX_STOREYS)]
    plan: tuple[Positive, Positive] | None = None
    azimuth: Annotated[Finite, Field(ge=-360, le=360)] | None = None
    hazus: Hazus | None = None
    drift_limits: DriftLimits | None = None
    model: Annotated[str, BeforeValidator(lower), AfterValidator(_known_model)] = "auto"
    tolerance: Fraction = 0.10
    variation: Fraction = 0.08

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

    @model_validator(mode="after")
    def _one_set_of_limits(self) -> Self:
        if both := sorted(set(self.hazus or ()) & set(self.drift_limits or ())):
            raise ValueError(f"hazus and drift_limits both cover {both[0]}; keep one of the two")
        return self
