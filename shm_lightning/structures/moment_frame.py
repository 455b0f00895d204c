"""The moment frame: columns that bend, and beams that let the floors' joints turn."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from shm_lightning.arrays import Array
from shm_lightning.structures.frame import Frame


@dataclass(frozen=True, eq=False)
class MomentFrame(Frame):
    """One bending column a storey, fixed at the ground, and one rotational spring a floor.

    With drift δ and joint rotations θ₀ below and θ₁ above, a column of k = 12 EI / h³ stores
    ½ k [(δ − h (θ₀ + θ₁) / 2)² + h² (θ₁ − θ₀)² / 12], and a floor's beams store ½ b θ².

    Attributes:
        height: h, (storey,), m.
        beams: b, (floor,), N m/rad: 12 EI / span, summed over the beams that bend in this sway.
    """

    model = "moment_frame"
    name = "moment frame"
    height: Array
    beams: Array

    @classmethod
    def of(cls, frame: Frame, height: Array, beam_ratio: ArrayLike) -> Self:
        """`frame`'s columns with beams of b = ratio × k h². A ratio of 1 halves a storey's k."""
        beams = np.asarray(beam_ratio) * frame.stiffness * height**2
        return cls(frame.mass, frame.stiffness, height, beams)

    @property
    def members(self) -> Array:
        return np.concatenate([self.stiffness, self.beams])

    def with_members(self, members: Array) -> Self:
        return replace(self, stiffness=members[: self.storeys], beams=members[self.storeys :])

    def strains(self) -> tuple[Array, Array]:
        drift, height, storeys = self.drift_matrix, self.height[:, None], np.arange(self.storeys)
        sway = np.vstack([drift, 0 * drift, 0 * drift])
        turn = np.vstack([-height * abs(drift) / 2, height * drift / 12**0.5, np.eye(self.storeys)])
        return np.hstack([sway, turn]), np.concatenate([storeys, storeys, self.storeys + storeys])
