"""Robust statistics of series with gaps. A series is (row, mode), with NaN where it is missing."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from shm_lightning.arrays import Array

TINY = 1e-5  # in log frequency: no scatter is taken to be smaller
MEDIAN_VARIANCE = 1.5  # over a mean's
_SPIKE = 5.0  # standard deviations
_BIN_ROWS, _MOST_BINS = 100, 12
_CELLS = 2_000_000  # of covariance matrices in memory at a time


def median(values: Array) -> Array:
    """Each column's; NaN for an empty one."""
    return pd.DataFrame(values).median().to_numpy()


def scatter(values: Array) -> Array:
    """Each column's standard deviation about zero, with the wildest values drawn in."""
    return np.array([_scatter(column[np.isfinite(column)]) for column in values.T])


def _scatter(values: Array) -> float:
    if not len(values):
        return np.nan
    size = np.abs(values)
    # The upper quantile takes over where coarse rounding makes most values zero.
    rough = np.max(np.quantile(size, [0.5, 0.9]) / [0.6745, 3.0]) or size.mean()
    return float(np.sqrt(np.mean(np.minimum(size, 4 * rough) ** 2)) + TINY)


def scatter_by_level(residual: Array, level: Array, at: Array) -> Array:
    """The scatter as it varies with `level`, (row,), at other levels: frost widens it far."""
    bins = np.array_split(np.argsort(level), np.clip(len(level) // _BIN_ROWS, 1, _MOST_BINS))
    sizes = np.array([scatter(residual[rows]) for rows in bins])
    sizes = np.fmax(sizes, median(sizes))
    centres = [np.median(level[rows]) for rows in bins]
    return np.column_stack([np.interp(at, centres, column) for column in sizes.T])


def steps(values: Array) -> Array:
    """Each value less its column's last one, over √2: noise keeps its size, and drift drops out."""
    frame = pd.DataFrame(values)
    return (frame - frame.ffill().shift()).to_numpy() / np.sqrt(2)


def without_spikes(values: Array) -> Array:
    """With NaN for single values far from their neighbours' median (Hampel's filter)."""
    around = pd.DataFrame(values).rolling(7, center=True, min_periods=1).median().to_numpy()
    return np.where(np.abs(values - around) > _SPIKE * scatter(steps(values)), np.nan, values)


def running_median(values: Array, window: int) -> Array:
    """The median of each column's last `window` values, until the newest is that many rows old."""
    fewest = window * 3 // 4
    columns = [c.dropna().rolling(window, fewest).median() for _, c in pd.DataFrame(values).items()]
    rows = range(len(values))
    return pd.concat([c.reindex(rows) for c in columns], axis=1).ffill(limit=window).to_numpy()


def correlation_time(series: Array) -> float:
    """How many successive values are worth one independent one: 1 + 2 Σρ, up to ρ's first zero."""
    centred = series[np.isfinite(series)] - np.nanmean(series)
    covariance = np.fft.irfft(np.abs(np.fft.rfft(centred, 2 * len(centred))) ** 2)[: len(centred)]
    correlations = covariance[1:] / (covariance[0] + 1e-300)
    return float(1 + 2 * correlations @ np.cumprod(correlations > 0))


def correlation(values: Array, samples: float) -> Array:
    """Between the columns, shrunk towards none as far as `samples` independent rows leave open."""
    seen = np.isfinite(values).astype(float)
    z = np.nan_to_num(np.clip(values / scatter(values), -4, 4))
    raw = z.T @ z / np.maximum(seen.T @ seen, 1)
    np.fill_diagonal(raw, 1)
    sizes, axes = np.linalg.eigh(raw)
    shrinkage = len(raw) / (len(raw) + samples)
    return (axes * ((1 - shrinkage) * sizes.clip(0) + shrinkage)) @ axes.T


class Covariance(NamedTuple):
    """Of each row: Σ diag(size) pattern diag(size) + diag(own²) + shared sharedᵀ.

    Attributes:
        terms: Each a size, (row, mode), and a pattern, (mode, mode).
    """

    terms: list[tuple[Array, Array]]
    own: Array
    shared: Array

    def at(self, rows: Array) -> "Covariance":
        terms = [(size[rows], pattern) for size, pattern in self.terms]
        return Covariance(terms, self.own[rows], self.shared[rows])

    def distance(self, residual: Array) -> Array:
        """Mahalanobis's, √(rᵀ C⁻¹ r), over each row's present values, (row,)."""
        seen, eye = np.isfinite(residual), np.eye(residual.shape[1])
        r, squares = np.where(seen, residual, 0), np.empty(len(residual))
        for rows in np.array_split(np.arange(len(r)), 1 + len(r) * eye.size // _CELLS):
            terms, own, shared = self.at(rows)
            matrix = eye * own[:, None] ** 2 + shared[:, :, None] * shared[:, None]
            for size, pattern in terms:
                matrix += pattern * size[:, :, None] * size[:, None]
            matrix = np.where(seen[rows, :, None] & seen[rows, None], matrix, eye)
            squares[rows] = np.sum(r[rows] * np.linalg.solve(matrix, r[rows, :, None])[..., 0], 1)
        return np.where(seen.any(1), np.sqrt(np.abs(squares)), np.nan)
