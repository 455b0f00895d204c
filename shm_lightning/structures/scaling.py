"""The P-PINN paper's nondimensionalisation (its Eqs. 4 to 11)."""

import math
from dataclasses import dataclass
from typing import Self

from shm_lightning.structures.building import Building


@dataclass(frozen=True)
class Scales:
    """What each quantity is divided by. The defaults leave everything in SI.

    Attributes:
        mass: The largest floor mass, kg.
        stiffness: The largest entry of the undamaged stiffness matrix, N/m.
        acceleration: The largest measured acceleration, m/s².
    """

    mass: float = 1.0
    stiffness: float = 1.0
    acceleration: float = 1.0

    @classmethod
    def of(cls, frame: Building, peak_acceleration: float) -> Self:
        return cls(float(frame.mass.max()), float(frame.stiffness_matrix.max()), peak_acceleration)

    @property
    def time(self) -> float:
        """T₀ = √(m / k), s."""
        return math.sqrt(self.mass / self.stiffness)

    @property
    def displacement(self) -> float:
        """ü T₀², m."""
        return self.acceleration * self.time**2

    @property
    def force(self) -> float:
        """The displacement scale times k, N."""
        return self.displacement * self.stiffness
