"""Each mode's log frequency as a piecewise-linear function of the conditions."""

from dataclasses import dataclass
from itertools import product
from typing import NamedTuple, Self

import numpy as np

from shm_lightning.arrays import Array
from shm_lightning.monitor.statistics import TINY, correlation_time, scatter_by_level

_KNOTS = (0.03, 0.1, 0.25, 0.5, 0.75)  # quantiles of each condition; frost is at the low end
# Prior variances of the lagged terms and of the bends, over the plain straight line's.
_PRIORS = list(product((1e-6, 1.0), (1e-6, 0.3, 10.0)))
_ODDS = 4.0  # twice the log odds against lags, and against bends
_FOLDS = 8


class Basis(NamedTuple):
    """A constant, each condition, and a hinge at each of its knots. All are (condition, …)."""

    centre: Array
    scale: Array
    knots: Array

    @classmethod
    def of(cls, x: Array) -> Self:
        centre, scale = np.median(x, axis=0), x.std(axis=0)
        scale = np.where(scale > 1e-9 * np.abs(centre), scale, np.inf)  # a constant says nothing
        return cls(centre, scale, np.quantile((x - centre) / scale, _KNOTS, axis=0).T)

    def __call__(self, x: Array) -> Array:
        z = (x - self.centre) / self.scale
        outward = np.where(np.array(_KNOTS) < 0.5, -1, 1)
        hinges = np.maximum(outward * (z[:, :, None] - self.knots), 0)
        return np.column_stack([np.ones(len(z)), z, hinges.reshape(len(z), -1)])

    def prior(self, lagged: Array, lags: float, bends: float) -> Array:
        """Each coefficient's variance, where the conditions together explain a variance of one."""
        lines = np.where(lagged, lags, 1.0)
        lines /= lines.sum()
        return np.concatenate([[1e4], lines, np.repeat(lines * bends / len(_KNOTS), len(_KNOTS))])


@dataclass(frozen=True, eq=False)
class Regression:
    """Bayesian linear regression, y = B(x) w + e, with the amount of bending chosen by evidence.

    Attributes:
        weights: The posterior mean of w, (coefficient, mode).
        covariances: Its posterior covariance, (mode, coefficient, coefficient).
        held_out: Each training row's fit with its own stretch of time left out, (row, mode).
    """

    basis: Basis
    weights: Array
    covariances: Array
    held_out: Array

    @classmethod
    def fit(cls, x: Array, y: Array, lagged: Array) -> Self:
        """`x` is (row, condition) in order of time, and `y` is (row, mode), NaN where missing.

        `lagged`, (condition,), marks those that are a running mean of another.
        """
        basis = Basis.of(x)
        design = basis(x)
        folds = np.array_split(np.arange(len(x)), min(_FOLDS, len(x)))
        priors = [(basis.prior(lagged, *p), _ODDS * sum(v > 1e-6 for v in p)) for p in _PRIORS]
        sizes = np.ones_like(y)
        for _ in range(3):  # rows that scatter widely count for less
            fits = [
                _fit_mode(priors, design, *mode, folds) for mode in zip(y.T, sizes.T, strict=True)
            ]
            weights, covariances, held_out = map(np.array, zip(*fits, strict=True))
            level = design @ weights.mean(0)
            sizes = scatter_by_level(y - held_out.T, level, level)
        return cls(basis, weights.T, covariances, held_out.T)

    def mean(self, x: Array) -> Array:
        """(row, mode)."""
        return self.basis(x) @ self.weights

    def deviation(self, x: Array) -> Array:
        """The mean's standard error, (row, mode)."""
        design = self.basis(x)
        variances = [np.einsum("rc,rc->r", design @ c, design) for c in self.covariances]
        return np.sqrt(np.abs(variances)).T


def _fit_mode(
    priors: list[tuple[Array, float]],
    design: Array,
    values: Array,
    sizes: Array,
    folds: list[Array],
) -> tuple[Array, Array, Array]:
    """The weights, their covariance and the held-out fit. Each prior comes with its odds."""
    seen = np.isfinite(values)
    centre, size = values[seen].mean(), values[seen].std() + TINY
    trust = sizes.min() / sizes
    y = trust * np.where(seen, values - centre, 0) / size
    unweighted, design = design, trust[:, None] * design
    rows = [fold[seen[fold]] for fold in folds]
    grams = np.array([design[r].T @ design[r] for r in rows])
    moments = np.array([design[r].T @ y[r] for r in rows])
    gram, moment = grams.sum(0), moments.sum(0)

    def solve(prior: Array, noise: float) -> Array:
        return np.linalg.solve(gram + np.diag(noise / prior), moment)

    def cost(prior: Array, noise: float) -> float:
        """Twice the negative log evidence, less a constant."""
        volume = np.linalg.slogdet(np.eye(len(prior)) + prior[:, None] * gram / noise)[1]
        return float(volume - moment @ solve(prior, noise) / noise)

    prior, noise = priors[-1][0], 1.0
    for _ in range(2):
        # Residuals that follow one another count as fewer, and so as noisier.
        residual = (y - design @ solve(prior, noise))[seen]
        spent = np.trace(np.linalg.solve(gram + np.diag(noise / prior), gram))
        variance = residual @ residual / max(len(residual) - spent, 1)
        noise = variance * correlation_time(residual) + 1e-8
        prior = min(priors, key=lambda p: cost(p[0], noise) + p[1])[0]

    precision = gram + np.diag(noise / prior)
    held_out = np.empty(len(y))
    for fold, own_gram, own_moment in zip(folds, grams, moments, strict=True):
        held_out[fold] = unweighted[fold] @ np.linalg.solve(
            precision - own_gram, moment - own_moment
        )
    weights = size * np.linalg.solve(precision, moment)
    weights[0] += centre
    return weights, size**2 * noise * np.linalg.inv(precision), centre + size * held_out
