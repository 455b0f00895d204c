"""A frame's response in closed form, mode by mode, with no time stepping."""

import numpy as np
from scipy import fft

from shm_lightning.arrays import Array


def forced_acceleration(omega: Array, damping: Array, rate: float, load: Array) -> Array:
    """q̈ of one solution of q̈ + 2ζω q̇ + ω² q = p; any other differs from it by a free decay.

    The transform is taken a little to the right of the imaginary axis, so that an undamped mode's
    pole does not lie on it.

    Args:
        omega: (mode,), rad/s.
        damping: ζ, (mode,).
        rate: Hz.
        load: Band-limited p, (time, mode).
    """
    samples = len(load)
    size = fft.next_fast_len(samples + 64, real=True)
    fade = np.exp(-np.arange(samples) / samples)[:, None]
    s = (rate / samples + 2j * np.pi * fft.rfftfreq(size, 1 / rate))[:, None]
    transfer = s**2 / (s**2 + 2 * damping * omega * s + omega**2)
    return fft.irfft(transfer * fft.rfft(load * fade, size, axis=0), size, axis=0)[:samples] / fade


def free_decays(omega: Array, damping: Array, time: Array) -> Array:
    """e^(−ζωt) cos ω_d t for every mode, then the same with the sine: (time, 2 × mode)."""
    decays = np.exp(np.outer(time, omega * (-damping + 1j * np.sqrt(1 - damping**2))))
    return np.hstack([decays.real, decays.imag])
