"""The shear frame: rigid floors joined by one spring a storey."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from scipy import linalg

from shm_lightning.arrays import Array, frozen
from shm_lightning.errors import InputError


def per_storey(name: str, values: ArrayLike, storeys: int) -> Array:
    """One finite value a storey, from a list of them or from one value for all."""
    array = np.asarray(values, dtype=np.float64)
    if array.ndim and array.shape != (storeys,):
        raise InputError(
            f"{name} has {array.size} values for {storeys} storeys. "
            "Give one value for all, or one each, lowest first."
        )
    if not np.isfinite(array).all():
        raise InputError(f"{name} must be finite, not {values!r}.")
    return np.broadcast_to(array, storeys)


def damping_ratios(values: ArrayLike, storeys: int) -> Array:
    ratios = per_storey("damping", values, storeys)
    if ((ratios < 0) | (ratios >= 1)).any():
        raise InputError(f"damping must be from 0 to below 1 (0.02 is 2%), not {values!r}.")
    return ratios


@dataclass(frozen=True, eq=False)
class ShearFrame:
    """M ü + C u̇ + K u = f, with u the floors' displacement relative to the ground.

    Attributes:
        mass: (floor,), kg, lowest first.
        stiffness: (storey,), N/m, lowest first.
    """

    mass: Array
    stiffness: Array

    def __post_init__(self) -> None:
        for name in ("mass", "stiffness"):
            values = frozen(per_storey(name, getattr(self, name), len(self.mass)))
            if (values <= 0).any():
                storey = int(np.argmax(values <= 0))
                raise InputError(
                    f"{name} of storey {storey + 1} is {values[storey]:g}. It must be above zero."
                )
            object.__setattr__(self, name, values)

    @property
    def storeys(self) -> int:
        return len(self.mass)

    @property
    def drift_matrix(self) -> Array:
        """D, (storey, floor): D u is each storey's drift."""
        return np.eye(self.storeys) - np.eye(self.storeys, k=-1)

    @property
    def stiffness_matrix(self) -> Array:
        """K = Dᵀ diag(k) D, (floor, floor), N/m."""
        return self.drift_matrix.T * self.stiffness @ self.drift_matrix

    @property
    def frequencies_hz(self) -> Array:
        return self.modes()[0] / (2 * np.pi)

    def modes(self) -> tuple[Array, Array]:
        """Frequencies ω, (mode,) in rad/s, rising, and shapes Φ, (floor, mode), with ΦᵀMΦ = I."""
        squares, shapes = linalg.eigh(self.stiffness_matrix, np.diag(self.mass))
        return np.sqrt(squares), shapes

    def damaged(self, loss: ArrayLike) -> Self:
        """The frame with stiffness (1 − loss) k."""
        return replace(self, stiffness=(1 - np.asarray(loss)) * self.stiffness)
