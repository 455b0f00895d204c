"""The methods by name. Each is a module with `identify(survey) -> Estimate`."""

from importlib import import_module
from typing import TYPE_CHECKING

from shm_lightning.errors import InputError

if TYPE_CHECKING:  # so that listing the names imports nothing
    from shm_lightning.identify.estimate import Estimate
    from shm_lightning.identify.survey import Survey

METHODS = {
    "spectral": "shm_lightning.identify.spectral.method",
    "ppinn": "shm_lightning.identify.ppinn.method",
    "ukf": "shm_lightning.identify.ukf",
    "rsm": "shm_lightning.identify.rsm",
}


def identify(survey: "Survey", method: str = "spectral") -> "Estimate":
    """Each storey's loss of stiffness, by one of `METHODS`."""
    if method not in METHODS:
        raise InputError(f"There is no method {method!r}. Use {', '.join(METHODS)}.")
    return import_module(METHODS[method]).identify(survey)


find_damage = identify  # its name in `shm_lightning`, where `identify` is this package
