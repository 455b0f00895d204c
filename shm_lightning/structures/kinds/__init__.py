"""The kinds of building that `structure.model` names, a file each.

A file's `starts(mass, stiffness, height)` gives the buildings of its kind from which a fit starts.
"""

from collections.abc import Callable
from importlib import import_module
from pkgutil import iter_modules
from typing import TYPE_CHECKING

if TYPE_CHECKING:  # so that listing the names imports nothing
    from shm_lightning.arrays import Array
    from shm_lightning.structures.building import Building

KINDS = tuple(module.name for module in iter_modules(__path__))


def starts_of(kind: str) -> Callable[["Array", "Array", "Array"], list["Building"]]:
    return import_module(f"{__name__}.{kind}").starts
