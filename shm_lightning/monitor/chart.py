"""The control chart: how far each record, and the latest records together, lie from normal.

Frequencies are logarithms here, and arrays are (row, mode) unless they say otherwise.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import special

from shm_lightning.arrays import Array
from shm_lightning.monitor.normal import YEAR, Expectation, unseen_season
from shm_lightning.monitor.shapes import Shapes
from shm_lightning.monitor.statistics import (
    MEDIAN_VARIANCE,
    Covariance,
    correlation,
    correlation_time,
    median,
    running_median,
    scatter,
    scatter_by_level,
    steps,
)

OUTLIER_RATE = 0.005
FALSE_ALARMS_A_YEAR = 0.1
FEWEST_RECORDS = 9  # in a window. A change lasts once it fills most of one.
# Each window's days, and its limit over the nominal one. Rain, works or a parked load can move
# a sound structure's frequencies for some hours, so a brief change has to be larger.
_WINDOWS = ((3.0, 1.0), (0.5, 1.3))
_LOOKS = 3  # independent ones, in the time of one window
_ONCE = 0.05  # the chance that is allowed to errors which are drawn once, and not at each look
_RISE = 0.7  # of a rise, which is put down to chance: damage lowers frequencies
_PRIOR_DAYS = 10  # what the assumptions below are worth
_EXCURSIONS = 3  # of the healthy period, which widen the limit each in its own direction
_CLEAR = 0.6  # of the limit
_SHAPES_SHARE = 0.1  # of both rates, which the shapes may add

# Assumed, as standard deviations: drift too slow for the healthy period to show.
_DRIFT, _DRIFT_DAYS = 0.2, 50.0  # of a mode's noise; more where the period is under so many days
_OWN_DRIFT, _SHARED_DRIFT = 0.0005, 0.0015  # in seasons not seen
_GROWTH = 0.6  # drift's variance goes as this power of a random walk's


class Spell(NamedTuple):
    """From row `start` to the row before `end`; `end` is None while it lasts."""

    start: int
    end: int | None


class Change(NamedTuple):
    """The running median of the residuals, over one length of window.

    Attributes:
        size: The median itself, (row, mode).
        ratio: Its Mahalanobis distance over the limit, or the shapes' where that is more, (row,).
        of_shapes: The shapes' distance over their limit; NaN where they cannot tell, (row,).
        frozen: Where it is a stiffening that frost may explain, (row,).
        detectable: The fall in one mode alone that would now reach the limit, (mode,).
    """

    window: int
    size: Array
    ratio: Array
    of_shapes: Array
    frozen: Array
    detectable: Array


@dataclass(frozen=True, eq=False)
class Chart:
    """Each record's Mahalanobis distance and limit, (row,), and the changes that last.

    Attributes:
        score: Of its frequencies, or of its shapes on the same scale where that is more. NaN
            where a record has no frequency.
        deviation: The standard deviation of a sound record's residual, (row, mode).
        changes: By window, the longest first.
    """

    score: Array
    limit: Array
    deviation: Array
    changes: list[Change]

    @property
    def lasting(self) -> Array:
        """The largest of the windows' ratios, less those that frost may explain, (row,)."""
        return self._largest([change.ratio for change in self.changes])

    @property
    def of_shapes(self) -> Array:
        """The same of the shapes alone; NaN where they cannot tell, (row,)."""
        return self._largest([change.of_shapes for change in self.changes])

    def _largest(self, ratios: list[Array]) -> Array:
        thawed = np.where([change.frozen for change in self.changes], np.nan, ratios)
        return np.where(np.isfinite(self.score), np.fmax.reduce(thawed), np.nan)

    def alarms(self, healthy: Array) -> list[Spell]:
        """Raised above a ratio of one, and cleared after a window of records well below it."""
        ratios, alarms, start, calm = self.lasting, [], None, 0
        with_frost = np.fmax.reduce([change.ratio for change in self.changes])  # it clears nothing
        for row in np.flatnonzero(~healthy & np.isfinite(ratios)).tolist():
            calm = calm + 1 if with_frost[row] < _CLEAR else 0
            if start is None and ratios[row] > 1:
                start = row
            elif start is not None and calm >= self.changes[-1].window:
                alarms.append(Spell(start, row))
                start = None
        return alarms if start is None else [*alarms, Spell(start, None)]


def control_chart(
    y: Array,
    errors: Array,
    expected: Expectation,
    healthy: Array,
    days: Array,
    shapes: Shapes | None,
) -> Chart:
    """`errors` are the standard errors of `y`, or zeros. Only the past enters any later row."""
    residual, level = y - expected.mean, expected.mean.mean(1)
    healthy = healthy & np.isfinite(residual).any(1)
    count = int(healthy.sum())
    size = scatter_by_level(residual[healthy], level[healthy], level)
    usual = median(np.where(np.isfinite(y), errors, np.nan)[healthy])
    vague = np.sqrt(np.maximum(errors**2 - usual**2, 0))
    trained = (residual / size)[healthy]
    independent = count / np.median([correlation_time(column) for column in trained.T])
    own = np.hypot(expected.own, vague)
    terms = [(size, correlation(trained, independent))]
    score = Covariance(terms, own, expected.shared).distance(residual)
    limit = _limit(residual, OUTLIER_RATE, count - 1)
    limit *= _heavy_tails((score / limit)[healthy])
    if shapes:
        ratio = _over_limit(shapes.single(), _SHAPES_SHARE * OUTLIER_RATE, count - 1)
        score = np.maximum(score, limit * np.nan_to_num(ratio) / _heavy_tails(ratio[healthy]))

    gaps = np.diff(np.unique(days[healthy]))
    step = float(np.median(gaps)) if len(gaps) else 1.0
    margins: dict[int, float] = {}
    for length, margin in _WINDOWS:
        margins.setdefault(max(FEWEST_RECORDS, min(round(length / step), count) | 1), margin)
    residuals = _Residuals(y, expected, size, vague, healthy, days, step, shapes)
    changes = [residuals.change(window, margin) for window, margin in margins.items()]
    return Chart(score, limit, np.sqrt(size**2 + own**2 + expected.shared**2), changes)


@dataclass(frozen=True, eq=False)
class _Residuals:
    """Of `y` from what is expected.

    Attributes:
        size: Their healthy scatter.
        vague: By how much a frequency's standard error exceeds the usual one.
        step: Days between records.
    """

    y: Array
    expected: Expectation
    size: Array
    vague: Array
    healthy: Array
    days: Array
    step: float
    shapes: Shapes | None

    def change(self, window: int, margin: float) -> Change:
        expected, healthy = self.expected, self.healthy
        residual = self.y - expected.mean
        span = max(np.ptp(self.days[healthy]), 1)
        # Records of one day share its weather, so days count and not records.
        freedom = int(min(healthy.sum() - 1, _PRIOR_DAYS + span))

        def lately(values: Array) -> Array:
            return running_median(np.where(np.isfinite(residual), values, np.nan), window)

        change, size = lately(residual), lately(self.size)
        chance = FALSE_ALARMS_A_YEAR * window * self.step / (_LOOKS * YEAR)
        chance = min(chance, OUTLIER_RATE / 5)
        nominal = _limit(change, chance, freedom)[:, None]
        noise, drift = _median_covariances((residual / self.size)[healthy], window, span)
        terms = [(size, noise), (size * self._growth(span), drift)]
        scale = np.sqrt(sum(sizes**2 * np.diag(pattern) for sizes, pattern in terms))
        once = _limit(change, _ONCE, freedom)[:, None] / nominal
        season = unseen_season(self.days, healthy)[:, None]
        own = np.sqrt(
            (once * lately(expected.own)) ** 2
            + (_OWN_DRIFT**2 + (_DRIFT * size) ** 2) * season**2
            + lately(self.vague) ** 2 / window
        )
        shared = once * lately(expected.shared)
        shared = np.copysign(np.hypot(shared, _SHARED_DRIFT * season), shared)
        rise = np.minimum(change, change - _along(change, shared, np.hypot(scale, own))).clip(0)
        covariance = Covariance(terms, np.hypot(own, _RISE * rise / nominal), shared)

        # Nothing that the healthy period itself showed is a change.
        shown = _excursions((change / nominal / margin)[healthy], covariance.at(healthy))
        covariance = covariance._replace(terms=[(size, noise + shown), terms[1]])
        distance = covariance.distance(change)
        limit = nominal[:, 0] * np.nanmax((distance / nominal[:, 0])[healthy], initial=margin)

        of_shapes = np.full(len(change), np.nan)
        if self.shapes:
            apart = self.shapes.lasting(window, self._growth(span), once)
            of_shapes = _over_limit(apart, _SHAPES_SHARE * chance, freedom)
            of_shapes /= np.nanmax(of_shapes[healthy], initial=margin)
        ratio = np.fmax(distance / limit, of_shapes)

        # Frost raises most modes, though not alike, and lowers none.
        moved = lately(self.y - median(self.y[healthy])) / scale
        risen = (2 * (moved > 1).sum(1) > np.isfinite(moved).sum(1)) & ~(moved < -3).any(1)
        signed = np.nan_to_num(change / np.hypot(scale, own))
        upward = signed.max(1) > -1.5 * signed.min(1)
        frozen = expected.may_freeze & upward & risen & (ratio > 1)

        last = np.flatnonzero(np.isfinite(residual).any(1))[-1]
        each = np.where(np.isfinite(change[last]), np.eye(len(noise)), np.nan)
        per_unit = covariance._replace(own=own).at(np.full(len(each), last)).distance(each)
        detectable = limit[last] / np.where(per_unit > 0, per_unit, np.nan)
        return Change(window, change, ratio, of_shapes, frozen, detectable)

    def _growth(self, span: float) -> Array:
        """The drift to expect over that which `span` healthy days have shown, (row, 1).

        A random walk's variance about its mean over that span is twice as large at its end, and
        gains six times as much in each further span. A structure's grows more slowly than that,
        and no further after a year.
        """
        since = (self.days - self.days[self.healthy][-1]).clip(0)[:, None]
        return (2 + 6 * since / span).clip(max=max(1, YEAR / span)) ** (_GROWTH / 2)


def _excursions(change: Array, covariance: Covariance) -> Array:
    """What the first pattern must gain to hold the largest of the changes that pass one.

    Each widens it in its own direction only, so that one mode's lapse does not blind the others.
    """
    (size, pattern), *others = covariance.terms
    added = np.zeros_like(pattern)
    for _ in range(_EXCURSIONS):
        wider = covariance._replace(terms=[(size, pattern + added), *others])
        ratios = np.nan_to_num(wider.distance(change))
        if ratios[row := ratios.argmax()] <= 1:
            break
        excursion = np.nan_to_num(change[row] / size[row])
        added += np.outer(excursion, excursion)
    return added


def _along(change: Array, shared: Array, own: Array) -> Array:
    """The part of a change that the shared error accounts for, beside each mode's `own`."""
    weights = np.where(np.isfinite(change), shared / own**2, 0)
    amount = np.nansum(weights * change, axis=1) / (1 + np.nansum(weights * shared, axis=1))
    return amount[:, None] * shared


def _limit(residual: Array, chance: float, freedom: int) -> Array:
    """The distance that a sound row passes by that chance, given its count of modes."""
    modes = np.arange(1, residual.shape[1] + 1)
    limits = np.sqrt(modes * special.fdtri(modes, freedom, 1 - chance))
    return limits[np.maximum(np.isfinite(residual).sum(1), 1) - 1]


def _over_limit(deviations: Array, chance: float, freedom: int) -> Array:
    """The distance of each row's standardised values, over its limit, (row,)."""
    distance = np.hypot.reduce(np.nan_to_num(deviations), axis=1)
    ratio = distance / _limit(deviations, chance, freedom)
    return np.where(np.isfinite(deviations).any(1), ratio, np.nan)


def _heavy_tails(ratios: Array) -> float:
    """A factor on the outliers' limit, where enough healthy rows show more than a Gaussian's."""
    ratios = ratios[np.isfinite(ratios)]
    if len(ratios) * OUTLIER_RATE <= 0.5:
        return 1.0
    return max(1.0, float(np.quantile(ratios, 1 - 2 * OUTLIER_RATE)))


def _median_covariances(trained: Array, window: int, span: float) -> tuple[Array, Array]:
    """Of a running median of standardised residuals over `span` days, each (mode, mode).

    The first is from noise, which averages out, and the second from drift, which does not.
    """
    counts = np.isfinite(trained).sum(0)
    noise = scatter(steps(trained)).clip(max=1)
    shown = min(window, max(FEWEST_RECORDS, len(trained) // 8))  # a window that fits many times
    medians = running_median(trained, shown)
    by_chance = MEDIAN_VARIANCE * noise**2 / shown * (1 + np.sqrt(shown / counts))
    drift = np.sqrt(np.fmax(scatter(medians) ** 2 - by_chance, 0))
    fast = np.sqrt(MEDIAN_VARIANCE * noise**2 / window + _DRIFT**2 * (1 + _DRIFT_DAYS / span))
    of_noise = correlation(steps(trained), len(trained) / 2) * np.outer(fast, fast)
    return of_noise, correlation(medians, len(trained) / shown) * np.outer(drift, drift)
