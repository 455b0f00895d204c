"""The wall-frame: a wall and a shear frame, tied at every floor."""

from numpy.typing import ArrayLike

from shm_lightning.arrays import Array
from shm_lightning.structures.building import Building
from shm_lightning.structures.energy import Terms
from shm_lightning.structures.plane import bending_rows, drift_matrix, plane_building


def wall_frame(
    mass: Array, stiffness: ArrayLike, height: Array, wall_ratio: float, squatness: float
) -> Building:
    """A storey stores a shear frame's ½ k δ², and the energy of a `wall` of stiffness r k.

    So its frame and its wall lose the same share.

    Args:
        mass: (floor,), kg.
        stiffness: The frame's k, (storey,), N/m.
        height: (storey,), m.
        wall_ratio: r.
        squatness: The wall's.
    """
    shear, curvature = bending_rows(height)
    springs = [
        Terms({"x": drift_matrix(len(mass))}, {"stiffness": 1}),
        Terms(shear, {"stiffness": 1, "wall_ratio": 1}),
        Terms(curvature, {"stiffness": 1, "wall_ratio": 1, "squatness": 1}),
    ]
    proportions = {"wall_ratio": wall_ratio, "squatness": squatness}
    members = {"stiffness": stiffness}
    return plane_building("wall_frame", "wall-frame", mass, members, springs, **proportions)


def starts(mass: Array, stiffness: Array, height: Array) -> list[Building]:
    return [wall_frame(mass, stiffness, height, r, 1 + 0.3 * len(mass) ** 2) for r in (5, 0.5)]
