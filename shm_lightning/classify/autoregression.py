"""Vector autoregressions, y[t] = A₁ y[t − 1] + … + Aₚ y[t − p] + e[t], by least squares.

A record's poles give its resonances in milliseconds, whatever the level and colour of its load.
They are somewhat biased by noise, so they serve to compare records, and are not reported as modes.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from shm_lightning.arrays import Array

_RIDGE = 1e-11  # of the mean square, for channels that are sums of others
_DITHER = 1e-4  # of the largest channel's RMS
_MOST_DAMPING = 0.15
_HIGHEST = 0.95  # of the Nyquist frequency


def principal_axes(records: Sequence[Array], most: int) -> Array:
    """The channels' `most` strongest combinations, or the channels themselves: (channel, axis)."""
    if (channels := records[0].shape[1]) <= most:
        return np.eye(channels)
    return np.linalg.eigh(sum(np.cov(values.T) for values in records))[1][:, -most:]


def lagged(values: Array, order: int) -> Array:
    """Each sample after the `order` before it, as a view: (time − order, (order + 1) × channel)."""
    channels = values.shape[1]
    return sliding_window_view(values.ravel(), (order + 1) * channels)[::channels]


def ridged(gram: Array) -> Array:
    return gram + (_RIDGE * np.trace(gram) / len(gram) + 1e-300) * np.eye(len(gram))


def lagged_gram(values: Array, order: int) -> Array:
    """XᵀX for X = lagged(values, order), with no copy of X.

    With zeros beyond the record's ends it would be block Toeplitz, so the rows that reach into
    those zeros are taken off that.
    """
    lags = np.arange(order + 1)
    ahead = np.array([values[: len(values) - lag].T @ values[lag:] for lag in lags])
    blocks = np.concatenate([ahead[:0:-1].mT, ahead])[order + lags - lags[:, None]]
    zeros = np.zeros((order, values.shape[1]))
    ends = [zeros, values[:order]], [values[-order:], zeros]
    outside = np.vstack([lagged(np.vstack(end), order) for end in ends])
    return blocks.swapaxes(1, 2).reshape(outside.shape[1], -1) - outside.T @ outside


class Poles(NamedTuple):
    """The resonances of a record's autoregression.

    Attributes:
        frequencies: Logarithms of cycles a sample, (pole,).
        shapes: Real, of unit length, (pole, channel).
        variances: Of the frequency, and of the shape summed over the channels, (pole, 2).
        heights: Each peak's power over that of the prediction error, (pole,).
    """

    frequencies: Array
    shapes: Array
    variances: Array
    heights: Array


def find_poles(values: Array, order: int) -> Poles:
    """From the eigenvalues λ and the right and left eigenvectors v and l of the companion matrix.

    An error δA in the coefficients moves λⱼ by lⱼ δA vⱼ, and vⱼ by Σₖ vₖ (lₖ δA vⱼ) / (λⱼ − λₖ).
    With Σ the covariance of e and G the Gram matrix of the lags, δA v has covariance Σ (vᴴ G⁻¹ v).
    """
    channels = values.shape[1]
    past, present = slice(None, -channels), slice(-channels, None)
    # A trace of noise keeps the poles distinct where a channel is dead, copied or free of noise.
    dither = np.random.default_rng(0).uniform(-_DITHER, _DITHER, values.shape)
    values = (values - values.mean(0)) / (values.std(0).max() + 1e-300) + dither
    factor = np.linalg.cholesky(ridged(lagged_gram(values, order)))
    inverse = np.linalg.inv(factor[past, past])
    companion = np.eye(order * channels, k=channels)
    companion[present] = factor[present, past] @ inverse
    root = factor[present, present] / np.sqrt(len(values) - order)
    every, right = np.linalg.eig(companion)
    left = np.linalg.inv(right)
    drives = left[:, present] @ root

    # The lightly damped poles, one of each conjugate pair.
    exponents = np.log(every + 0j + 1e-300)
    kept = (exponents.imag > 0) & (exponents.imag < _HIGHEST * np.pi)
    kept &= np.abs(exponents.real) < _MOST_DAMPING * np.abs(exponents)
    poles, speeds, shapes = every[kept], np.abs(exponents[kept]), right[present, kept].T
    drive = np.sum(np.abs(drives[kept]) ** 2, axis=1)
    whitened = np.sum(np.abs(np.linalg.solve(root, shapes.T)) ** 2, axis=0)
    power = np.sum(np.abs(left[kept] @ factor[past, past]) ** 2, axis=1) / len(values)
    heights = whitened * power * 2 / (np.abs(1 - np.abs(poles)) + 1 / len(values))

    # Real shapes, and the errors. Only a move across a shape changes it.
    spread = np.sum(np.abs(inverse @ right[:, kept]) ** 2, axis=0) / 2
    gaps = poles[:, None] - every
    gaps[gaps == 0] = np.inf
    sizes = np.linalg.norm(shapes, axis=1)
    moves = (right[present] / gaps[:, None]) @ drives / sizes[:, None, None]
    turned = (shapes * np.exp(-0.5j * np.angle(np.sum(shapes**2, axis=1)))[:, None]).real
    turned /= np.linalg.norm(turned, axis=1, keepdims=True)
    across = moves - turned[:, :, None] * (turned[:, None] @ moves)
    variances = [drive / np.abs(poles * speeds) ** 2, np.sum(np.abs(across) ** 2, axis=(1, 2))]
    return Poles(np.log(speeds / (2 * np.pi)), turned, (spread * variances).T, heights)
