"""What the site file's sections share: value types, and messages in the file's own terms."""

from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator

from shm_lightning.errors import InputError

Finite = Annotated[float, Field(allow_inf_nan=False)]
Positive = Annotated[float, Field(gt=0, allow_inf_nan=False)]
_MOST_PROBLEMS = 3


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, content: Any) -> Any:
        if isinstance(content, dict):
            for key in content:
                if key not in cls.model_fields:
                    raise _UnknownKeyError(key, list(cls.model_fields))
        return content


class _UnknownKeyError(ValueError):
    def __init__(self, key: object, known: list[str]) -> None:
        super().__init__(f"unknown key; use {', '.join(known)}")
        self.key = key


def lower(value: Any) -> Any:
    return value.strip().lower() if isinstance(value, str) else value


def describe(error: ValidationError, section: str | None = None) -> str:
    """The first few of pydantic's findings, each after its key."""
    problems = [p for p in error.errors() if p["type"] != "default_factory_not_called"]
    return "; ".join(_describe(problem, section) for problem in problems[:_MOST_PROBLEMS])


def _describe(problem: Any, section: str | None) -> str:
    keys = [str(key) for key in problem["loc"]]
    if section:
        keys.insert(0, section)
    if len(keys) == 3 and keys[1] in ("mass", "stiffness", "height"):
        keys[1:] = [f"{keys[1]}, storey {int(keys[2]) + 1}"]
    # Deeper keys are pydantic's names for the types that it tried.
    keys = keys[: 4 if "channels" in keys else 3]
    match problem["type"]:
        case "missing":
            message = "missing; add it"
        case "value_error":
            cause = problem["ctx"]["error"]
            if isinstance(cause, InputError):  # from a section that has described itself
                return str(cause).removesuffix(".")
            if isinstance(cause, _UnknownKeyError):
                keys.append(str(cause.key))
            message = str(cause)
        case "model_type":
            message = "expected `key: value` lines"
        case _:
            message = f"{problem['msg'].removeprefix('Input ')}, not {problem['input']!r:.60}"
    return f"{'.'.join(keys)}: {message}" if keys else message
