"""The first mode in an earthquake's first cycle or two, where only noise was recorded before it.

`fit_mode` leaves the state at a window's ends free, and so needs three cycles. A building can yield
sooner. But it starts from rest, and then the ground alone decides its motion:

    top − ground = Σ Γᵣ · −s² / (s² + 2ζωᵣs + ωᵣ²) · ground,   over the first two modes

The Γ follow by least squares, and ω₁, ω₂ and ζ from a grid.
"""

from itertools import product

import numpy as np
from scipy import fft

from shm_lightning.arrays import Array

_GRID = np.geomspace(0.6, 3, 121)  # times the frequency at the end
_SECOND_MODES, _DAMPINGS = (2.4, 2.8, 3.3, 4, 5.5), (0.025, 0.06)  # times the first; ratios
_LEAST, _MOST = (
    (0.8, -1.2),
    (1.8, 0.4),
)  # Γ high in a building; a shear frame's roof has 1.27, −0.42
_HIGHEST = 20  # times the frequency at the end: the lines that are kept
_PADDING, _FADE = 4, 2  # lengths of the window; e-folds in one, so that nothing wraps round
_MOST_MISFIT = 0.2  # of the motion
_LEAST_ERROR = 0.02  # of the frequency: what the modes that are left out do


def fit_from_rest(rate: float, top: Array, ground: Array, hz: float) -> tuple[float, float] | None:
    """The frequency, and its error as a share of it, if two modes explain the motion.

    Args:
        rate: Hz.
        top: The highest level's acceleration, (time,), from before the shaking, with no offset.
        ground: Likewise.
        hz: The first mode's frequency at the record's end.
    """
    seconds, padded = len(top) / rate, _PADDING * len(top)
    frequency = fft.rfftfreq(padded, 1 / rate)
    s = 2j * np.pi * frequency[frequency <= _HIGHEST * hz] + _FADE / seconds
    share = np.arange(2 * (len(s) - 1) // _PADDING) * _PADDING / (2 * (len(s) - 1))

    def in_time(transform: Array) -> Array:
        return fft.irfft(transform)[..., : len(share)] * np.exp(_FADE * share)

    def oscillator(natural_hz: Array | float, damping: float) -> Array:
        omega = 2 * np.pi * natural_hz
        return 1 / (s**2 + 2 * damping * omega * s + omega**2)

    # Laplace transforms, behind a causal low-pass that holds back the higher modes.
    faded = np.array([top - ground, ground]) * np.exp(-_FADE * np.arange(len(top)) / len(top))
    relative, drive = fft.rfft(faded, padded)[:, : len(s)] * oscillator(hz, 0.7)
    motion, first_hz = in_time(relative), hz * _GRID[:, None]
    misfit = np.ones(len(_GRID))
    for second, damping in product(_SECOND_MODES, _DAMPINGS):
        modes = np.stack([oscillator(n * first_hz, damping) for n in (1, second)], axis=1)
        terms = in_time(-(s**2) * modes * drive)  # (grid, mode, time)
        products = terms @ motion
        weights = np.linalg.solve(terms @ terms.mT, products[..., None])[..., 0]
        left = 1 - np.sum(weights * products, axis=1) / (motion @ motion)
        possible = np.all((weights > _LEAST) & (weights < _MOST), axis=1)
        misfit = np.minimum(misfit, np.where(possible, np.sqrt(np.abs(left)), 1))

    best = misfit.argmin()
    if misfit[best] > _MOST_MISFIT or best in (0, len(_GRID) - 1):
        return None
    # What is left is no white noise, so the error is the range that less than doubles its power.
    rivals = _GRID[misfit <= np.sqrt(2) * misfit[best]]
    return float(hz * _GRID[best]), float(max(np.log(rivals[-1] / rivals[0]) / 2, _LEAST_ERROR))
