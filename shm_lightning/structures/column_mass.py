"""The columns' own mass, which counts in a light laboratory frame."""

from dataclasses import replace

import numpy as np

from shm_lightning.arrays import Array
from shm_lightning.structures.building import Building
from shm_lightning.structures.energy import GROUND, Terms


def with_column_mass(building: Building, height: Array, share: float) -> Building:
    """The building with part of its floors' mass spread along its columns (consistent mass).

    A floor's `mass` is taken to include half of the columns above and below it, as they are now.
    They are solid sections of one shape, whose area goes as √(k h³), so a weaker one is lighter.

    Args:
        building: One that sways along x.
        height: h, (storey,), m.
        share: The columns' part of the whole mass, as the parameter `column_share`.
    """
    storeys, stiffness = building.storeys, building.stiffness
    column = np.sqrt(stiffness * height**5)
    column *= building.mass.sum() / column.sum()  # kg at a share of 1
    top, bottom = np.eye(storeys), np.eye(storeys, k=-1)
    ground = np.tile([1.0, 0.0], (storeys, 1))

    def weighted(rows: dict[str, Array], weight: Array) -> dict[str, Array]:
        return {name: np.sqrt(weight)[:, None] * b for name, b in rows.items()}

    lumped = weighted({"x": top, GROUND: ground}, (column + np.append(column[1:], 0)) / 2)
    inertias = [Terms(lumped, {"column_share": 1}, sign=-1)]
    # Gauss's four points integrate the square of Hermite's cubics exactly.
    points, weights = np.polynomial.legendre.leggauss(4)
    for up, weight in zip((1 + points) / 2, weights / 2, strict=True):
        down = 1 - up
        rows = {
            "x": up**2 * (3 - 2 * up) * top + down**2 * (3 - 2 * down) * bottom,
            "rotation": height[:, None] * up * down * (down * bottom - up * top),
            GROUND: ground,
        }
        powers = {"column_share": 1, "stiffness": 0.5}
        inertias.append(Terms(weighted(rows, weight * column / np.sqrt(stiffness)), powers))
    return replace(
        building,
        name=f"{building.name} whose columns have mass",
        parameters=building.parameters | {"column_share": np.array([share])},
        inertias=[*building.inertias, *inertias],
    )
