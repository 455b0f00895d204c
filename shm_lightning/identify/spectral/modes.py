"""A frame's damped modes, and how they move with its unknowns."""

import numpy as np

from shm_lightning.arrays import Array
from shm_lightning.structures.building import Building

# ζ = unit × sinh(x): logarithmic where damping is usual, yet able to reach zero.
_DAMPING_UNIT = 0.003
_MOST_DAMPING = 0.7


def damping_unknown(ratio: float) -> float:
    return float(np.arcsinh(ratio / _DAMPING_UNIT))


def damping_ratios(unknowns: Array) -> Array:
    return np.clip(_DAMPING_UNIT * np.sinh(unknowns), -_MOST_DAMPING, _MOST_DAMPING)


class Modes:
    """With their slopes by the logarithms of the `unknowns`, which are parameters' names.

    Attributes:
        omega: (mode,), rad/s.
        shapes: Φ, (freedom, mode), with ΦᵀMΦ = I.
        damping: ζ, (mode,).
        floors: Φ at the floors, (floor, mode).
        participation: Φᵀ L for the ground's motion, (mode,).
        omega_slopes: ∂ log ω, (parameter, mode).
        mixing: E, (parameter, mode, mode), with ∂Φ = Φ E.
        load_slopes: Φᵀ ∂L, (parameter, mode).
        damping_slopes: ∂ζ by its own unknown, (mode,).
    """

    def __init__(self, frame: Building, unknowns: tuple[str, ...], damping_unknowns: Array) -> None:
        self.omega, self.shapes = _, shapes = frame.modes()
        self.floors = frame.floor_matrix @ shapes
        self.participation = frame.matrices.ground_load[:, 0] @ shapes
        self.damping = damping_ratios(damping_unknowns)
        self.damping_slopes = np.hypot(_DAMPING_UNIT, self.damping)
        squares, slopes = self.omega**2, frame.jacobian(unknowns)
        self.load_slopes = slopes.ground_load[..., 0] @ shapes
        inertia = shapes.T @ slopes.mass @ shapes
        modal = shapes.T @ slopes.stiffness @ shapes - inertia * squares
        self.omega_slopes = np.einsum("krr->kr", modal) / (2 * squares)
        gaps = squares - squares[:, None]
        self.mixing = modal * gaps / (gaps**2 + (1e-9 * squares[-1]) ** 2)
        self.mixing -= inertia * np.eye(frame.freedoms) / 2
