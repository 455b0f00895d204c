"""What the plane frames share: one mass a floor, held by members that act as springs."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike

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


def condense(strains: Any, springs: Any, floors: int, solve: Any = np.linalg.solve) -> Any:
    """The strains by the floors' displacement alone: (..., strain, floor), in numpy or torch.

    The freedoms without mass follow the floors statically. `strains` is B, (strain, freedom), and
    `springs` each strain's stiffness, (..., strain).
    """
    sway, rest = strains[:, :floors], strains[:, floors:]
    if not rest.shape[1]:
        return sway
    pull = rest.T * springs[..., None, :]
    return sway - rest @ solve(pull @ rest, pull @ sway)


@dataclass(frozen=True, eq=False)
class Frame(ABC):
    """M ü + C u̇ + K u = f, with u the floors' displacement relative to the ground.

    Attributes:
        mass: (floor,), kg, lowest first.
        stiffness: Of each storey's columns between rigid floors, (storey,), N/m, lowest first.
    """

    model: ClassVar[str]  # as the site file has it
    name: ClassVar[str]
    mass: Array
    stiffness: Array

    def __post_init__(self) -> None:
        for name, given in vars(self).items():
            values = frozen(per_storey(name, given, len(self.mass)))
            if (values <= 0).any():
                storey = int(np.argmax(values <= 0))
                raise InputError(
                    f"{name} of storey {storey + 1} is {values[storey]:g}. It must be above zero."
                )
            object.__setattr__(self, name, values)

    @property
    @abstractmethod
    def members(self) -> Array:
        """Every stiffness that damage can lower, (member,): the columns', then any beams'."""

    @abstractmethod
    def with_members(self, members: Array) -> Self: ...

    @abstractmethod
    def strains(self) -> tuple[Array, Array]:
        """B, (strain, freedom), and each strain's member: the energy is ½ Σ member × (B x)².

        The freedoms x are the floors' displacements, then any that carry no mass.
        """

    @property
    def storeys(self) -> int:
        return len(self.mass)

    @property
    def drift_matrix(self) -> Array:
        """D, (storey, floor): D u is each storey's drift."""
        return np.eye(self.storeys) - np.eye(self.storeys, k=-1)

    def member_matrices(self) -> Array:
        """Each member's part of K, which is ∂K/∂(its logarithm): (member, floor, floor), N/m."""
        strains, owners = self.strains()
        sway = condense(strains, self.members[owners], self.storeys)
        return (np.diag(self.members)[:, None, owners] * sway.T) @ sway

    @property
    def stiffness_matrix(self) -> Array:
        """K, (floor, floor), N/m."""
        return self.stiffness_matrices(self.members)

    def stiffness_matrices(self, members: Array) -> Array:
        """K for other members: (..., member) → (..., floor, floor), N/m."""
        strains, owners = self.strains()
        sway = condense(strains, springs := members[..., owners], self.storeys)
        return sway.mT * springs[..., None, :] @ sway

    @property
    def drift_stiffness(self) -> Array:
        """Each storey's shear over its drift, under loads in proportion to mass: (storey,), N/m."""
        drift = self.drift_matrix @ np.linalg.solve(self.stiffness_matrix, self.mass)
        return np.cumsum(self.mass[::-1])[::-1] / drift

    @property
    def frequencies_hz(self) -> Array:
        return self.modes()[0] / (2 * np.pi)

    def modes(self) -> tuple[Array, Array]:
        """Frequencies ω, (mode,) in rad/s, rising, and shapes Φ, (floor, mode), with ΦᵀMΦ = I."""
        root = np.sqrt(self.mass)[:, None]
        squares, shapes = np.linalg.eigh(self.stiffness_matrix / root / root.T)
        return np.sqrt(squares), shapes / root

    def damaged(self, loss: ArrayLike) -> Self:
        """The frame with its columns' stiffness at (1 − loss) k."""
        return replace(self, stiffness=(1 - np.asarray(loss)) * self.stiffness)
