"""Soil springs under a building that sways along x."""

from dataclasses import replace

import numpy as np

from shm_lightning.arrays import Array
from shm_lightning.structures.building import Building
from shm_lightning.structures.energy import GROUND, Terms


def on_soil(
    building: Building, height: Array, springs: tuple[float, float], inertia: tuple[float, float]
) -> Building:
    """The building on a rigid foundation that sways by s and rocks by φ.

    Its own freedoms become relative to the foundation, so a floor at level z moves by u + s + z φ.

    Args:
        building: On a fixed foundation.
        height: (storey,), m.
        springs: The soil's, in sway, N/m, and in rocking, N m/rad.
        inertia: The foundation's mass, kg, and all the rotary inertia in rocking, kg m².
    """
    levels = np.append(0, np.cumsum(height))
    rigid = np.column_stack([np.ones_like(levels), levels])  # (level, [s, φ])

    def carried(terms: Terms) -> Terms:
        """What the ground carries along x sways with the foundation, and rocks by its level."""
        if "x" not in terms.rows:
            return terms
        foundation = np.column_stack([terms.rows[GROUND][:, 0], terms.rows["x"] @ levels[1:]])
        return terms._replace(rows=terms.rows | {"foundation": foundation})

    base = Terms({"foundation": np.eye(2), GROUND: np.diag([1.0, 0.0])}, {"foundation": 1})
    return replace(
        building,
        name=f"{building.name} on soil springs",
        parameters=building.parameters
        | {"soil": np.array(springs), "foundation": np.array(inertia)},
        members=(*building.members, "soil"),
        springs=[*building.springs, Terms({"foundation": np.eye(2)}, {"soil": 1})],
        inertias=[*map(carried, building.inertias), base],
        motion=building.motion | {"x": building.motion["x"] | {"foundation": rigid}},
    )
