"""The shear frame: rigid floors joined by one spring a storey."""

from numpy.typing import ArrayLike

from shm_lightning.arrays import Array
from shm_lightning.structures.building import Building
from shm_lightning.structures.energy import Terms
from shm_lightning.structures.plane import drift_matrix, plane_building


def shear_frame(mass: Array, stiffness: ArrayLike) -> Building:
    """A storey of drift δ stores ½ k δ². `mass` is (floor,) in kg, and k (storey,) in N/m."""
    storeys = Terms({"x": drift_matrix(len(mass))}, {"stiffness": 1})
    return plane_building("shear", "shear frame", mass, {"stiffness": stiffness}, [storeys])


def starts(mass: Array, stiffness: Array, height: Array) -> list[Building]:
    return [shear_frame(mass, stiffness)]
