"""A steel frame of one bay by one, in three dimensions, by finite elements.

It stands in for laboratory frames. Unlike the plane models that are fitted to it, its members
stretch, twist and carry their own mass.
"""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from scipy import linalg

from shm_lightning.arrays import Array

_CORNERS = np.array([[0, 0], [1, 0], [1, 1], [0, 1]])
_DENSITY = 7850.0  # kg/m³
_POISSON = 0.3
_SQUARE_TORSION = 0.1406  # J / side⁴
_ELEMENTS = 2  # a member


@dataclass(frozen=True, eq=False)
class SpaceFrame:
    """Solid square members, rigidly joined, on fixed feet. z is up.

    Attributes:
        height: (storey,), m.
        bay: Along x and y, m.
        columns: Their sides, (storey, corner), m. Corners go anticlockwise from the origin.
        beams: Their sides, (floor, corner), m. Each runs from its corner to the next.
        floor_mass: Carried beside the members' own, a quarter at each corner: (floor,), kg.
        modulus: Young's, Pa.
    """

    height: Array
    bay: tuple[float, float]
    columns: Array
    beams: Array
    floor_mass: Array
    modulus: float = 2.0e11

    @property
    def storeys(self) -> int:
        return len(self.height)

    @property
    def mass(self) -> Array:
        """Lumped: a floor with half the columns on each side. (floor,), kg."""
        columns = _DENSITY * (self.columns**2).sum(1) * self.height
        beams = _DENSITY * self.beams**2 @ np.tile(self.bay, 2)
        return self.floor_mass + beams + (columns + np.append(columns[1:], 0)) / 2

    @property
    def stiffness(self) -> Array:
        """Of each storey's columns between rigid floors, Σ 12 EI / h³: (storey,), N/m."""
        return self.modulus * (self.columns**4).sum(1) / self.height**3

    def modes(self, highest_hz: float) -> tuple[Array, Array, Array]:
        """The modes up to a frequency, with ΦᵀMΦ = I.

        Returns:
            ω, (mode,), rad/s; the joints' translations, (floor, corner, xyz, mode); and Φᵀ M r for
            a unit motion r of the ground along x, (mode,).
        """
        stiffness, mass = self._matrices()
        free = slice(24, None)  # the four feet come first
        squares, shapes = linalg.eigh(
            stiffness[free, free],
            mass[free, free],
            subset_by_value=(0, (2 * np.pi * highest_hz) ** 2),
        )
        joints = shapes[: 24 * self.storeys].reshape(self.storeys, 4, 6, -1)[:, :, :3]
        return np.sqrt(squares), joints, shapes.T @ mass[free, ::6].sum(1)

    def _matrices(self) -> tuple[Array, Array]:
        """K and M, with six freedoms a node: the joints level by level, then the inner nodes."""
        levels = np.append(0, np.cumsum(self.height))
        joints = np.array([[*corner * self.bay, z] for z in levels for corner in _CORNERS])
        members = [
            (4 * storey + 4 + corner, other, side[storey, corner])
            for storey, corner in np.ndindex(self.storeys, 4)
            for other, side in (
                (4 * storey + corner, self.columns),
                (4 * storey + 4 + (corner + 1) % 4, self.beams),
            )
        ]
        inner = _ELEMENTS - 1
        size = 6 * (len(joints) + inner * len(members))
        matrices = np.zeros((2, size, size))
        for n, (start, end, side) in enumerate(members):
            element = _element((joints[end] - joints[start]) / _ELEMENTS, float(side), self.modulus)
            for ends in pairwise([start, *(len(joints) + inner * n + np.arange(inner)), end]):
                at = (6 * np.array(ends)[:, None] + np.arange(6)).ravel()
                matrices[:, at[:, None], at] += element
        moving = (6 * np.arange(4, len(joints))[:, None] + np.arange(3)).ravel()
        matrices[1, moving, moving] += np.repeat(self.floor_mass / 4, 12)
        return matrices[0], matrices[1]


def _element(span: Array, side: float, modulus: float) -> Array:
    """An Euler–Bernoulli element's K and consistent M in the frame's axes: (2, 12, 12)."""
    length, area, inertia = float(np.linalg.norm(span)), side**2, side**4 / 12
    shear_modulus = modulus / (2 + 2 * _POISSON)
    local = np.zeros((2, 12, 12))

    def add(freedoms: list[int], stiffness: Array, mass: Array) -> None:
        at = np.array(freedoms)
        local[:, at[:, None], at] += np.stack([stiffness, _DENSITY * length * mass])

    spring, rod = np.array([[1, -1], [-1, 1]]) / length, np.array([[2, 1], [1, 2]]) / 6
    add([0, 6], modulus * area * spring, area * rod)
    add([3, 9], shear_modulus * _SQUARE_TORSION * side**4 * spring, 2 * inertia * rod)
    bending = np.array([[12, 6, -12, 6], [6, 4, -6, 2], [-12, -6, 12, -6], [6, 2, -6, 4]])
    swing = np.array([[156, 22, 54, -13], [22, 4, 13, -3], [54, 13, 156, -22], [-13, -3, -22, 4]])
    for freedoms, arm in (([1, 5, 7, 11], length), ([2, 4, 8, 10], -length)):
        arms = np.outer([1, arm, 1, arm], [1, arm, 1, arm])
        add(freedoms, modulus * inertia / length**3 * bending * arms, area * swing * arms / 420)
    along = span / length
    across = np.roll(along, 1)  # every member lies along an axis
    turn = np.kron(np.eye(4), np.stack([along, across, np.cross(along, across)]))
    return turn.T @ local @ turn
