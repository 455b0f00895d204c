"""Smoothed spectra to draw, whose resolution is a fixed share of the frequency, like a peak's."""

import numpy as np
from scipy import fft, ndimage

from shm_lightning.arrays import Array

_STEP = 0.003  # between points, in log frequency
_SMOOTHING = [1 / 9, 2 / 9, 3 / 9, 2 / 9, 1 / 9]
_FIRST_LINE = 2
_MOST_VALUES = 3


def singular_values(rate: float, values: Array) -> tuple[Array, Array]:
    """The largest singular values of the one-sided spectral matrix of (time, channel).

    Returns:
        The frequencies in Hz, (point,), and the values in unit²/Hz, (point, rank), largest first.
        For a single channel they are its power density.
    """
    from_end = np.minimum(np.arange(len(values)), np.arange(len(values))[::-1]) + 1
    taper = np.minimum(1, from_end / (0.01 * len(values)))  # slight, to keep a blow at the start
    lines = np.array([fft.rfft((column - column.mean()) * taper) for column in values.T])
    count = lines.shape[1]
    first = min(_FIRST_LINE, count - 1)
    edges = np.exp(np.arange(np.log(first), np.log(count), _STEP)).round().astype(int)
    edges = np.unique(np.append(edges, count))
    bins = np.split(lines, edges, axis=1)[1:-1]
    matrices = np.array([part @ part.conj().T / part.shape[1] for part in bins])
    matrices = ndimage.convolve1d(matrices, _SMOOTHING, axis=0)
    largest = np.linalg.eigvalsh(matrices)[:, ::-1][:, :_MOST_VALUES].clip(min=0)
    hz = (edges[:-1] + edges[1:] - 1) / 2 * rate / len(values)
    return hz, largest * 2 / (rate * len(values))
