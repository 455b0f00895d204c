"""What buildings that sway in one plane share: a mass on each floor, drift, and bending."""

import numpy as np
from numpy.typing import ArrayLike

from shm_lightning.arrays import Array
from shm_lightning.structures.building import Building, per_storey
from shm_lightning.structures.energy import GROUND, Terms


def plane_building(
    model: str,
    name: str,
    mass: Array,
    members: dict[str, ArrayLike],
    springs: list[Terms],
    **proportions: float,
) -> Building:
    """With the floors' displacements as the freedoms `x`. Each of `members` is by storey."""
    storeys = len(mass)
    parameters = {key: per_storey(key, values, storeys) for key, values in members.items()}
    parameters["mass"] = per_storey("mass", mass, storeys)
    parameters |= {key: np.array([value]) for key, value in proportions.items()}
    floors = Terms({"x": np.eye(storeys), GROUND: np.tile([1.0, 0.0], (storeys, 1))}, {"mass": 1})
    motion = {"x": {"x": np.eye(storeys + 1, storeys, k=-1)}}
    return Building(model, name, parameters, tuple(members), springs, [floors], motion)


def drift_matrix(storeys: int) -> Array:
    """D, (storey, floor): D u is each storey's inter-storey drift."""
    return np.eye(storeys) - np.eye(storeys, k=-1)


def bending_rows(height: Array) -> tuple[dict[str, Array], dict[str, Array]]:
    """A storey's two strains, from its drift δ and the floors' rotations θ₀ below and θ₁ above.

    They are δ − h (θ₀ + θ₁) / 2 and h (θ₁ − θ₀) / √12. A slender column of k = 12 EI / h³ stores
    ½ k times the sum of their squares.
    """
    drift, arm = drift_matrix(len(height)), np.asarray(height)[:, None]
    return {"x": drift, "rotation": -arm * abs(drift) / 2}, {"rotation": arm * drift / 12**0.5}
