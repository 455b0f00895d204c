"""What a sound structure's frequencies would be, learned from the healthy period alone.

Everything is in log frequency, and (row, mode) unless it says otherwise.
"""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from shm_lightning.arrays import Array
from shm_lightning.monitor.regression import Regression
from shm_lightning.monitor.statistics import TINY, median, scatter, steps, without_spikes

YEAR = 365.25  # days

# Assumed, as standard deviations, since no healthy period can show them.
_BENDING = 0.35  # of a trend, where it is carried beyond the conditions seen
_UNLIKE = 0.5  # between the modes' shares of a shift
_SEASONS = 0.005  # a shift of all frequencies in seasons not seen, with no conditions to go by
_NEW_SEASON = 60.0  # days from the nearest healthy day of the year
_FROST = 0.12  # the most that it raises frequencies
_THAW = 7.0  # days that ice may outlast the cold


class Causes(NamedTuple):
    """What may explain the frequencies: `values` is (row, cause), and `lagged` is (cause,)."""

    values: Array
    lagged: Array


@dataclass(frozen=True, eq=False)
class Expectation:
    """A prediction, with what is unsure in it beyond the healthy period's own scatter.

    Attributes:
        mean: In the healthy period, with each row's own stretch of time left out.
        own: The standard deviation of an error that each mode has by itself.
        shared: That of an error that the modes have together, with its signs.
        may_freeze: Where frost could stiffen the structure as it never did in training, (row,).
    """

    mean: Array
    own: Array
    shared: Array
    may_freeze: Array


def expect(y: Array, causes: Causes, healthy: Array, days: Array, weather: bool) -> Expectation:
    """From the causes, and from the other modes unless the causes have explained the `weather`.

    Rows in which a cause is missing get a mean of NaN.
    """
    y = np.where(np.isfinite(causes.values).all(1, keepdims=True), y, np.nan)
    healthy = healthy & np.isfinite(y).any(1)
    first = _from_causes(y, causes, healthy, days)
    before, after = (_common_shift(v[healthy])[0] for v in (y - median(y[healthy]), y - first.mean))
    if weather and np.nanvar(after) < np.nanvar(before) / 2:
        return first
    second = _from_other_modes(y - first.mean, healthy, days)
    mean = first.mean + second.mean
    # A regression's errors go together as its residuals do, so only this part is a mode's own.
    apart = (scatter((y - mean)[healthy]) / scatter((y - first.mean)[healthy])).clip(max=1)
    shared = np.sqrt(first.shared**2 + second.shared**2 + (1 - apart**2) * first.own**2)
    return replace(
        second,
        mean=mean,
        own=np.hypot(apart * first.own, second.own),
        shared=np.copysign(shared, second.shared),
        may_freeze=second.may_freeze | (weather & first.may_freeze),
    )


def unseen_season(days: Array, healthy: Array) -> Array:
    """From 0, at a time of year that the healthy period has covered, to 1, (row,)."""
    seen = np.sort(days[healthy] % YEAR)
    seen = np.concatenate([seen[-1:] - YEAR, seen, seen[:1] + YEAR])
    after = np.searchsorted(seen, day := days % YEAR)
    return np.minimum(np.minimum(seen[after] - day, day - seen[after - 1]) / _NEW_SEASON, 1)


def _from_causes(y: Array, causes: Causes, healthy: Array, days: Array) -> Expectation:
    x, zeros = causes.values, np.zeros_like(y)
    if not x.shape[1]:
        error = scatter(steps(y[healthy])) / np.sqrt(np.isfinite(y[healthy]).sum(0))
        return Expectation(zeros + median(y[healthy]), zeros + error, zeros, np.zeros(len(y), bool))
    model = Regression.fit(x[healthy], without_spikes(y[healthy]), causes.lagged)
    low, high = x[healthy].min(0), x[healthy].max(0)
    mean = model.mean(x)
    carried = mean - model.mean(x.clip(low, high))
    weights = scatter(y[healthy] - model.held_out) ** -2
    own = np.hypot(model.deviation(x), _BENDING * _spread(carried, weights)[:, None])
    mean[healthy] = model.held_out
    last_cold = np.maximum.accumulate(np.where((x < low).any(1), days, -np.inf))
    return Expectation(mean, own, _BENDING * carried, days - last_cold < _THAW)


def _from_other_modes(y: Array, healthy: Array, days: Array) -> Expectation:
    """The shift that the modes share stands in for the weather, as in factor analysis.

    Each mode follows that shift along a curve of its own. Past the shifts that the healthy period
    saw, the mean stays at the curve's end, and the curve's direction there is the shared error.
    """
    clean = without_spikes(y[healthy])
    trained, weights = _common_shift(clean)
    usable = np.isfinite(trained)
    x = trained[usable, None]
    model = Regression.fit(-x, clean[usable] - x, np.zeros(1, bool))
    low, high = np.quantile(x, [0.01, 0.99])
    step = (high - low) / 20 + TINY

    def curve(shift: Array) -> Array:
        return shift[:, None] + model.mean(-shift[:, None])

    shift = _weighted_mean(y, weights)
    shift += _weighted_mean(y - curve(shift), weights)  # matters where modes are missing
    within = shift.clip(low, high)
    slope = (curve(within + step) - curve(within - step)) / (2 * step)

    # The share of the shift that is only the modes' noise explains nothing.
    noisy = min(1.0, 1 / weights.sum() / (x.var() + TINY**2))
    mean = curve(within) - noisy * (within - x.mean())[:, None]
    mean[np.flatnonzero(healthy)[usable]] += model.held_out - model.mean(-x)

    usual = (np.median(x) - low) / 2.3 * np.sqrt(1 - noisy)
    months = max(np.ptp(days[healthy]), 1) / 30
    seasons = unseen_season(days, healthy) * (_SEASONS + 1.5 * usual / np.sqrt(months))
    wander = usual / 2 + seasons
    past = (shift - within).clip(-2.5 * wander, _FROST)  # no weather does more
    unlike = np.hypot(_UNLIKE * noisy, _BENDING * _spread(slope, weights))
    # The shift has taken up each mode's share of its error, which independent errors would have.
    left = np.sqrt(1 - weights / weights.sum()).clip(0.5)
    own = np.hypot(model.deviation(-(within + past)[:, None]) / left, (unlike * past)[:, None])
    last_high = np.maximum.accumulate(np.where(past > 1.5 * wander, days, -np.inf))
    may_freeze = (days - last_high < _THAW) & (np.ptp(days[healthy]) < YEAR)
    wander = np.hypot(wander, past.clip(0) / 2)
    return Expectation(mean, own, wander[:, None] * slope, may_freeze)


def _common_shift(y: Array) -> tuple[Array, Array]:
    """Each row's mean, (row,), and its weights: one over each mode's own variance, (mode,)."""
    most = scatter(steps(y)) ** 2
    weights = 1 / most
    for _ in range(4):
        apart = y - _weighted_mean(y, weights)[:, None]
        weights = 1 / np.fmin(most, scatter(steps(apart)) ** 2 + 1 / weights.sum())
    return _weighted_mean(y, weights), weights


def _spread(y: Array, weights: Array) -> Array:
    """The standard deviation over each row's modes, in which an erratic mode counts for little."""
    return np.sqrt(_weighted_mean((y - _weighted_mean(y, weights)[:, None]) ** 2, weights))


def _weighted_mean(y: Array, weights: Array) -> Array:
    """Over each row's present modes."""
    total = np.isfinite(y) @ weights
    return np.nan_to_num(y) @ weights / np.where(total > 0, total, np.nan)
