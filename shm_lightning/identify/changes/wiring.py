"""Sensors that are swapped, reversed or in another unit, from the shapes that they give."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import combinations

import numpy as np

from shm_lightning.arrays import Array
from shm_lightning.identify.changes.observed import Observed
from shm_lightning.modal.shapes import mac

_NEAR = 0.25  # in log frequency
_MENDED = 0.25  # the most of the misfit that the right repair leaves
_CLEAR = 0.15  # the least that it takes away, in 1 − MAC summed over the modes
_GAINS = (2.0, 3.3, 9.81, 100.0)
_TRIED, _SMOOTH_MODES = 2, 2


def against_a_record(observed: Observed, other: Observed, floors: tuple[int, ...]) -> str | None:
    """The one repair that makes a record's shapes another's, in words, if there is one."""
    near = np.abs(np.log(other.hz[:, None] / other.hz[0] * observed.hz[0] / observed.hz)) < _NEAR
    if len(floors) < 3 or near.any(1).sum() < 2:
        return None

    def misfit(seen: Array) -> float:
        return float(np.sum(1 - (mac(other.shapes, seen) * near).max(1)[near.any(1)]))

    as_is = misfit(observed.shapes)
    if as_is < _CLEAR:
        return None
    least, fault = min((misfit(seen), fault) for seen, fault in _repairs(observed.shapes, floors))
    return _in_words(observed, fault) if least < min(_MENDED * as_is, as_is - _CLEAR) else None


def against_a_model(
    observed: Observed, floors: tuple[int, ...], as_is: float, cost: Callable[[Observed], float]
) -> str | None:
    """The same for a repair that lets a building fit. `cost` is a fit's, and `as_is` the record's.

    A building's lowest modes are smooth, so only the repairs that make them smoothest are tried.
    """

    def roughness(repair: tuple[Array, str]) -> float:
        lowest = repair[0][:_SMOOTH_MODES]
        slopes = np.diff(lowest, prepend=0) / np.diff(floors, prepend=0)
        return float(np.sum(np.diff(slopes) ** 2 / np.sum(lowest**2, axis=1, keepdims=True)))

    smoothest = sorted(_repairs(observed.shapes, floors), key=roughness)[:_TRIED]
    for shapes, fault in smoothest if len(floors) > 2 else ():
        unit = shapes / np.linalg.norm(shapes, axis=1, keepdims=True)
        smoother = roughness((shapes, fault)) < roughness((observed.shapes, ""))
        if smoother and cost(replace(observed, shapes=unit)) < _MENDED * as_is:
            return _in_words(observed, fault)
    return None


def _in_words(observed: Observed, fault: str) -> str:
    return f"The mode shapes in {observed.record.source} are no building's. Likely cause: {fault}"


def _repairs(shapes: Array, floors: tuple[int, ...]) -> Iterator[tuple[Array, str]]:
    for first, second in combinations(range(len(floors)), 2):
        swapped = shapes.copy()
        swapped[:, [first, second]] = shapes[:, [second, first]]
        pair = f"floors {floors[first]} and {floors[second]}"
        yield swapped, f"{pair} are swapped. Check sensors.floors; floor 1 is the lowest."
    for floor, suspect in zip(floors, np.eye(len(floors), dtype=bool), strict=True):
        remedy = "Give it a factor of -1 in sensors.scale."
        yield (
            np.where(suspect, -shapes, shapes),
            f"the sensor on floor {floor} is reversed. {remedy}",
        )
        for gain in (*_GAINS, *np.reciprocal(_GAINS)):
            reads = f"which reads about {gain:.2g} times what the others suggest"
            yield shapes / gain**suspect, f"a wrong unit or gain on floor {floor}, {reads}."
