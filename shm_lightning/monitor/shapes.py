"""The change in the mode shapes that neither the sensors nor the weather can have made.

A sensor's gain scales its entry in every mode, and any other fault spoils its own channel alone.
Damage moves each mode in its own way, and at most channels. So every channel's gain is left free,
and the channel that has changed most is left out.

Arrays are (row, mode, channel) unless they say otherwise, with NaN for what is missing.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

import numpy as np

from shm_lightning.arrays import Array
from shm_lightning.monitor.statistics import MEDIAN_VARIANCE, median, running_median, scatter

_FEWEST_MODES, _FEWEST_CHANNELS = 2, 3  # with fewer, the sensors can explain any change
_SWEEPS = 6  # of alternating least squares
_TINY = 1e-30

# Assumed, as standard deviations: a sound structure's stiffness does not move quite evenly.
_UNEVEN = 0.005  # between its parts, at any time
_UNEVEN_SHARE = 0.2  # of a shift in all modes, as far as it passes the healthy period's
_COUPLING = 0.25  # a shape's change for an unevenness of one, times its gap to the next mode


@dataclass(frozen=True, eq=False)
class Shapes:
    """Each record's shapes against the healthy ones.

    Attributes:
        reference: Of unit length, (mode, channel).
        residual: What scales and gains leave of the difference.
        noise: A sound record's variance, (mode, channel).
        vague: What a record's own errors add to it, (row, mode).
        drift: The variance that an uneven stiffness may add for good, (row, mode, 1).
        healthy: (row,).
    """

    reference: Array
    residual: Array
    noise: Array
    vague: Array
    drift: Array
    healthy: Array

    @classmethod
    def of(cls, shapes: Array, errors: Array, y: Array, healthy: Array, fewest: int) -> Self | None:
        """None where the healthy period has too few modes or channels in `fewest` records each.

        Args:
            shapes: Of unit length, and signed alike from row to row.
            errors: The length of their standard errors, (row, mode).
            y: The log frequencies, (row, mode).
        """
        known = np.isfinite(shapes[healthy]).sum(0) >= fewest
        if known.any(1).sum() < _FEWEST_MODES or known.any(0).sum() < _FEWEST_CHANNELS:
            return None
        shapes = np.where(known, shapes, np.nan)[:, :, known.any(0)]
        reference, channels = _by_entry(median, shapes[healthy]), shapes.shape[2]
        # A shape that lacks a channel is shorter than one.
        shapes *= np.sqrt(_total(np.isfinite(shapes) * reference**2) / _total(shapes**2))

        own = _by_entry(scatter, shapes[healthy] - reference) ** 2
        noise = (own + _total(own) / channels) / 2  # one entry's own scatter is unsure
        vague = np.fmax(errors**2 - median(errors[healthy]) ** 2, 0) / channels
        variance = noise + vague[:, :, None]
        shapes = np.where(_misplaced(shapes, reference, variance), np.nan, shapes)
        drift = _uneven_drift(y, healthy)[:, :, None] ** 2 / channels
        residual = _without_gains(shapes, reference, variance)
        return cls(reference, residual, noise, vague, drift, healthy)

    def single(self) -> Array:
        """Each record's change in standard deviations, (row, mode)."""
        return self._unexplained(self.residual, self.noise + self.vague[:, :, None] + self.drift)

    def lasting(self, window: int, growth: Array, once: Array) -> Array:
        """The running median's change in standard deviations, (row, mode).

        Args:
            growth: Of the drift that the healthy period has shown, (row, 1).
            once: A factor on the assumed drift, which is not drawn anew at each look, (row, 1).
        """
        change = _by_entry(lambda columns: running_median(columns, window), self.residual)
        by_chance = MEDIAN_VARIANCE * self.noise / window
        shown = np.fmax(_by_entry(scatter, change[self.healthy]) ** 2 - by_chance, 0)
        seen = np.isfinite(self.residual).any(2)
        vague = np.nan_to_num(running_median(np.where(seen, self.vague, np.nan), window))
        records = np.isfinite(self.residual[self.healthy]).sum(0).clip(1)
        variance = by_chance + MEDIAN_VARIANCE * (vague[:, :, None] / window + self.noise / records)
        variance += shown * growth[:, None] ** 2 + self.drift * once[:, None] ** 2
        return self._unexplained(change, variance)

    def _unexplained(self, change: Array, variance: Array) -> Array:
        """Each mode's root mean square over its channels but the worst, (row, mode)."""
        shapes, weights = self.reference + change, np.where(np.isfinite(change), 1 / variance, 0)
        squares = weights * _without_gains(shapes, self.reference, variance) ** 2
        # A channel that carries much of a mode pulls the mode's scale along, and so hides.
        pull = weights * self.reference**2
        leverage = pull / _total(pull)
        worst = np.nansum(squares / (1 - leverage).clip(1e-6), axis=1).argmax(1)
        shapes[np.arange(len(shapes)), :, worst] = np.nan
        squares = weights * _without_gains(shapes, self.reference, variance) ** 2

        channels = np.isfinite(squares).sum(2)
        usable = channels >= _FEWEST_CHANNELS - 1
        modes = usable.sum(1, keepdims=True)  # the gains have used up one mode's worth
        mean = np.nansum(squares, axis=2) / channels.clip(1) * modes / (modes - 1).clip(1)
        return np.where(usable & (modes >= _FEWEST_MODES), np.sqrt(mean), np.nan)


def _without_gains(shapes: Array, reference: Array, variance: Array) -> Array:
    """The residual of shape[m, c] = scale[m] · reference[m, c] · gain[c], by least squares."""
    weights = np.where(np.isfinite(shapes), 1 / variance, 0)
    known = np.nan_to_num(reference)
    cross, square = weights * known * np.nan_to_num(shapes), weights * known**2
    gains = np.ones((len(shapes), shapes.shape[2], 1))
    for _ in range(_SWEEPS):
        scales = (cross @ gains / (square @ gains**2 + _TINY)).swapaxes(1, 2)
        gains = (scales @ cross / (scales**2 @ square + _TINY)).swapaxes(1, 2)
    return shapes - reference * (gains @ scales).swapaxes(1, 2)


def _misplaced(shapes: Array, reference: Array, variance: Array) -> Array:
    """Channels that move more as another one did than as they did, (row, 1, channel)."""
    weights = np.where(np.isfinite(shapes), 1 / variance, 0).swapaxes(1, 2)
    known = np.nan_to_num(reference)
    cross = (weights * np.nan_to_num(shapes).swapaxes(1, 2)) @ known
    likeness = cross**2 / (weights @ known**2 + _TINY)  # (row, channel now, channel before)
    return (likeness.argmax(2) != np.arange(shapes.shape[2]))[:, None]


def _uneven_drift(y: Array, healthy: Array) -> Array:
    """The length of the change in a sound shape, (row, mode).

    By first-order perturbation it is the unevenness over the gap to the next mode, so that close
    modes, which trade their shapes at the least cause, count for little.
    """
    usual = median(y[healthy])
    gaps = (np.abs(usual[:, None] - usual) + np.eye(len(usual))).min(1).clip(1e-6)
    shift = 2 * np.nan_to_num(median((y - usual).T))  # in log stiffness
    unseen = shift - shift.clip(*np.quantile(shift[healthy], [0.05, 0.95]))
    return _COUPLING * np.hypot(_UNEVEN, _UNEVEN_SHARE * unseen)[:, None] / gaps


def _total(values: Array) -> Array:
    """Over the channels that are there, and never quite zero."""
    return np.nansum(values, axis=-1, keepdims=True) + _TINY


def _by_entry(statistic: Callable[[Array], Array], values: Array) -> Array:
    """A statistic of columns, taken of each mode's entry at each channel."""
    columns = statistic(values.reshape(len(values), -1))
    return columns.reshape(*columns.shape[:-1], *values.shape[1:])
