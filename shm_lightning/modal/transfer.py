"""One mode's response in the frequency domain, for every likelihood that is built from modes."""

import numpy as np

from shm_lightning.arrays import Array

_COSINE_AND_SINE = np.array([[1, 1], [1j, -1j]])  # from a pole and its conjugate


def modal_response(s: Array, omega: Array, damping: Array) -> Array:
    """`modal_transfer` without the slopes."""
    ratio = omega / s[:, None]
    return 1 / (1 + ratio * (2 * damping + ratio))


def modal_transfer(s: Array, omega: Array, damping: Array) -> tuple[Array, Array, Array]:
    """h = s² / (s² + 2ζω s + ω²), from modal load to acceleration, with ∂h/∂log ω and ∂h/∂ζ.

    Args:
        s: iω of each Fourier line, (line,), in the unit of `omega`.
        omega: Undamped frequencies, (mode,).
        damping: ζ, (mode,).

    Returns:
        Three arrays of (line, mode).
    """
    ratio, transfer = omega / s[:, None], modal_response(s, omega, damping)
    by_damping = -2 * ratio * transfer**2
    return transfer, by_damping * (damping + ratio), by_damping


def decay_transforms(s: Array, omega: Array, damping: Array, rate: float) -> Array:
    """The transforms of each mode's sampled free decays, with their slopes by log ω and by ζ.

    A decay exp(λt) has the transform 1 / (1 − exp((λ − s) / rate)). With the amplitudes of the
    cosine and the sine free, the state at a record's two ends is accounted for exactly, and no
    window function is needed.

    Args:
        s: iω of each Fourier line, (line,), rad/s.
        omega: Undamped frequencies, (mode,), rad/s.
        damping: ζ, (mode,).
        rate: Hz.

    Returns:
        (value or slope: 3, cosine or sine: 2, line, mode).
    """
    root = np.sqrt(1 - damping**2)
    pole = omega * (1j * root - damping) / rate
    by_damping = -omega * (1 + 1j * damping / root) / rate
    poles, by_damping = (np.stack([v, v.conj()])[:, None] for v in (pole, by_damping))
    ratio = np.exp(poles) * np.exp(-s / rate)[:, None]
    series = (omega < np.pi * rate) / (1 - ratio)  # a logger filters out higher modes
    slope = ratio * series * series
    parts = np.stack([series, slope * poles, slope * by_damping])
    return (_COSINE_AND_SINE @ parts.reshape(3, 2, -1)).reshape(parts.shape)
