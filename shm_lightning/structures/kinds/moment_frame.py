"""The moment frame: columns that bend, and beams that let the floors' joints turn."""

import numpy as np
from numpy.typing import ArrayLike

from shm_lightning.arrays import Array
from shm_lightning.structures.building import Building
from shm_lightning.structures.energy import Terms
from shm_lightning.structures.plane import bending_rows, plane_building


def moment_frame(mass: Array, stiffness: ArrayLike, height: Array, beams: ArrayLike) -> Building:
    """One bending column a storey, fixed at the ground, and one rotational spring a floor.

    With drift δ and joint rotations θ₀ below and θ₁ above, a column of k = 12 EI / h³ stores
    ½ k [(δ − h (θ₀ + θ₁) / 2)² + h² (θ₁ − θ₀)² / 12], and a floor's beams store ½ b θ².

    Args:
        mass: (floor,), kg.
        stiffness: k, (storey,), N/m.
        height: h, (storey,), m.
        beams: b, (floor,), N m/rad: 12 EI / span, summed over the beams that bend in this sway.
            At k h² they halve a storey's stiffness.
    """
    springs = [Terms(rows, {"stiffness": 1}) for rows in bending_rows(height)]
    springs.append(Terms({"rotation": np.eye(len(mass))}, {"beams": 1}))
    members = {"stiffness": stiffness, "beams": beams}
    return plane_building("moment_frame", "moment frame", mass, members, springs)


def starts(mass: Array, stiffness: Array, height: Array) -> list[Building]:
    return [moment_frame(mass, stiffness, height, r * stiffness * height**2) for r in (1.5, 0.3)]
