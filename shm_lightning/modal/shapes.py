"""Measures of mode shapes, and the pairing of two sets of modes."""

import numpy as np
from scipy import optimize

from shm_lightning.arrays import Array


def mac(first: Array, second: Array) -> Array:
    """The modal assurance criterion |aᴴb|² / (aᴴa bᴴb) between each of two sets of shapes.

    (m, channel) and (n, channel) give (m, n), and two single shapes give a number.
    """
    a, b = (v / np.linalg.norm(v, axis=-1, keepdims=True) for v in (first, second))
    return np.abs(a.conj() @ b.T) ** 2


def pair_modes(
    first_hz: Array,
    first_shapes: Array,
    second_hz: Array,
    second_shapes: Array,
    *,
    within: float = 0.3,
    least_mac: float = 0.7,
) -> list[tuple[int, int]]:
    """Which modes of two sets are the same, as (index in the first, index in the second).

    All pairs are chosen together, for the least total of their distances in frequency and shape,
    so modes that cross are followed by their shapes. A mode with no likely partner is left out.

    Args:
        first_hz: (m,).
        first_shapes: (m, channel), real or complex and of any scale.
        second_hz: (n,).
        second_shapes: (n, channel).
        within: The largest difference in log frequency that a pair may have.
        least_mac: The least MAC that it may have.
    """
    if not len(first_hz) or not len(second_hz):
        return []
    apart = np.log(np.divide.outer(first_hz, second_hz)) / within
    unlike = (1 - mac(first_shapes, second_shapes)) / (1 - least_mac)
    merit = 2 - np.abs(apart) - apart**2 / 2 - unlike / 2  # the square keeps like shapes in order
    merit[(np.abs(apart) >= 1) | (unlike >= 1)] = 0
    rows, columns = optimize.linear_sum_assignment(merit, maximize=True)
    return [(int(i), int(j)) for i, j in zip(rows, columns, strict=True) if merit[i, j] > 0]


def mpc(shape: Array) -> float:
    """Modal phase collinearity, from 0 to 1, where all channels move in phase or against it."""
    return float(np.abs(np.sum(shape**2)) ** 2 / np.sum(np.abs(shape) ** 2) ** 2)


def turned_to_real(shape: Array) -> Array:
    """A complex shape, turned in phase so that its real part is largest."""
    return shape * np.exp(-0.5j * np.angle(np.sum(shape**2)))
