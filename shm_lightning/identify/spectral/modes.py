"""A frame's damped modes, and how they move with its unknowns."""

import numpy as np

from shm_lightning.arrays import Array
from shm_lightning.structures.building import Building

# ζ = unit × sinh(x): logarithmic where damping is usual, yet able to reach zero.
_DAMPING_UNIT = 0.003
_MOST_DAMPING = 0.7
_COSINE_AND_SINE = np.array([[1, 1], [1j, -1j]])  # from a pole and its conjugate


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

    def transfer(self, s: Array) -> tuple[Array, Array, Array]:
        """t = s² / (s² + 2ζω s + ω²), from load to acceleration, and its slopes by log ω and ζ.

        Each is (line, mode).
        """
        x = self.omega / s[:, None]
        transfer = 1 / (1 + x * (2 * self.damping + x))
        slope = -2 * x * transfer**2
        return transfer, slope * (self.damping + x), slope

    def decays(self, s: Array, rate: float) -> Array:
        """The transforms of each mode's sampled free decay, and their slopes by log ω and ζ.

        It is (3, 2, line, mode), with a cosine and a sine. With their amplitudes free, the state
        at a segment's two ends is accounted for exactly, and no window is needed.
        """
        root = np.sqrt(1 - self.damping**2)
        pole = self.omega * (1j * root - self.damping) / rate
        by_damping = -self.omega * (1 + 1j * self.damping / root) / rate
        poles, by_damping = (np.stack([v, v.conj()])[:, None] for v in (pole, by_damping))
        ratio = np.exp(poles) * np.exp(-s / rate)[:, None]
        series = (self.omega < np.pi * rate) / (1 - ratio)  # a logger filters out higher modes
        slope = ratio * series * series
        parts = np.stack([series, slope * poles, slope * by_damping])
        return (_COSINE_AND_SINE @ parts.reshape(3, 2, -1)).reshape(parts.shape)
