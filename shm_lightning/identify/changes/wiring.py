"""Sensors that are swapped, reversed or in another unit, from the shapes that they give."""

from collections.abc import Iterator
from itertools import combinations

import numpy as np

from shm_lightning.arrays import Array
from shm_lightning.identify.changes.observed import Observed
from shm_lightning.modal.shapes import mac

_NEAR = 0.25  # in log frequency
_MENDED = 0.25  # the most of the shapes' misfit that the right repair leaves
_CLEAR = 0.15  # the least that it takes away, in 1 − MAC summed over the modes
_GAINS = (2.0, 3.3, 9.81, 100.0)


def miswiring(observed: Observed, hz: Array, shapes: Array, floors: tuple[int, ...]) -> str | None:
    """The one repair that makes a record's shapes the expected ones, in words, if there is one.

    Args:
        observed: The record's modes.
        hz: The expected frequencies, (mode,).
        shapes: The expected shapes, (mode, sensor).
        floors: The sensors'.
    """
    near = np.abs(np.log(hz[:, None] / hz[0] * observed.hz[0] / observed.hz)) < _NEAR
    if len(floors) < 3 or near.any(1).sum() < 2:
        return None

    def misfit(seen: Array) -> float:
        return float(np.sum(1 - (mac(shapes, seen) * near).max(1)[near.any(1)]))

    as_is = misfit(observed.shapes)
    if as_is < _CLEAR:
        return None
    least, fault = min((misfit(seen), fault) for seen, fault in _repairs(observed.shapes, floors))
    if least > _MENDED * as_is or as_is - least < _CLEAR:
        return None
    return (
        f"The mode shapes in {observed.record.source} are not a building's. Likely cause: {fault}"
    )


def _repairs(shapes: Array, floors: tuple[int, ...]) -> Iterator[tuple[Array, str]]:
    for first, second in combinations(range(len(floors)), 2):
        swapped = shapes.copy()
        swapped[:, [first, second]] = shapes[:, [second, first]]
        pair = f"floors {floors[first]} and {floors[second]}"
        yield swapped, f"{pair} are swapped. Check sensors.floors; floor 1 is the lowest."
    for floor, own in zip(floors, np.eye(len(floors), dtype=bool), strict=True):
        remedy = "Give it a factor of -1 in sensors.scale."
        yield np.where(own, -shapes, shapes), f"the sensor on floor {floor} is reversed. {remedy}"
        for gain in (*_GAINS, *np.reciprocal(_GAINS)):
            reads = f"which reads about {gain:.2g} times what the others suggest"
            yield shapes / gain**own, f"a wrong unit or gain on floor {floor}, {reads}."
