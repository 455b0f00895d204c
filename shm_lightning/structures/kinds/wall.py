"""The wall: a cantilever that bends and shears."""

from numpy.typing import ArrayLike

from shm_lightning.arrays import Array
from shm_lightning.structures.building import Building
from shm_lightning.structures.energy import Terms
from shm_lightning.structures.plane import bending_rows, plane_building


def wall(mass: Array, stiffness: ArrayLike, height: Array, squatness: float) -> Building:
    """One Timoshenko element a storey, which loses EI and GA in the same proportion.

    With drift δ and rotations θ₀ below and θ₁ above, it stores
    ½ k [(δ − h (θ₀ + θ₁) / 2)² + ρ h² (θ₁ − θ₀)² / 12].

    Args:
        mass: (floor,), kg.
        stiffness: k = 12 EI / ρ h³, (storey,), N/m.
        height: h, (storey,), m.
        squatness: ρ = 1 + 12 EI / GA h². It is 1 for a wall that only bends.
    """
    shear, curvature = bending_rows(height)
    springs = [Terms(shear, {"stiffness": 1}), Terms(curvature, {"stiffness": 1, "squatness": 1})]
    members = {"stiffness": stiffness}
    return plane_building("wall", "wall", mass, members, springs, squatness=squatness)


def starts(mass: Array, stiffness: Array, height: Array) -> list[Building]:
    """With about a tenth and a half of the roof's sway from shear."""
    return [wall(mass, stiffness, height, 1 + share * len(mass) ** 2) for share in (0.3, 3)]
