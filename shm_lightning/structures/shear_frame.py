"""The shear frame: rigid floors joined by one spring a storey."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from shm_lightning.arrays import Array
from shm_lightning.structures.frame import Frame


@dataclass(frozen=True, eq=False)
class ShearFrame(Frame):
    """K = Dᵀ diag(k) D, where D u is each storey's drift."""

    model = "shear"
    name = "shear frame"

    @property
    def members(self) -> Array:
        return self.stiffness

    def with_members(self, members: Array) -> Self:
        return replace(self, stiffness=members)

    def strains(self) -> tuple[Array, Array]:
        return self.drift_matrix, np.arange(self.storeys)
