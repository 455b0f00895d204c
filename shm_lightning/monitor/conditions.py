"""Temperatures and the like, brought from their own clock to the records'."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from shm_lightning.arrays import Array
from shm_lightning.monitor.normal import Causes

_HALF_LIVES = ("4h", "18h", "72h")  # heat takes hours to days to reach a structure's core
_DURING_RECORD = 15 / 1440  # days: a reading this soon after a record's start is of its time
_STALE_STEPS, _STALE_DAYS = 2.5, 0.13  # a reading holds for the longer of the two
_ABSURD = 30  # healthy ranges away: a sensor's error code, which would linger in the means
_COVERED = 0.5  # of the healthy records, for a condition to be used
_STANDS_IN = 0.8  # of a missing condition's variance, which the others must explain


@dataclass(frozen=True, eq=False)
class Conditions:
    """The usable conditions at each record's time.

    Attributes:
        values: (row, condition); NaN where there is no recent reading.
        causes: Those, and their running means.
    """

    names: list[str]
    values: Array
    causes: Causes


def conditions_at(
    days: Array, healthy: Array, read_days: Array, names: list[str], readings: Array
) -> Conditions:
    """Each record takes the last reading before it, so that a later one never changes its score.

    Conditions that are constant or mostly missing in the healthy period are left out.
    """
    order = np.argsort(read_days, kind="stable")
    read_days, readings = read_days[order], readings[order]
    layers = np.stack([_at(days, days[healthy][-1], read_days, c) for c in readings.T], axis=2)
    trained = pd.DataFrame(layers[0, healthy])
    used = ((trained.notna().mean() >= _COVERED) & (trained.nunique() > 1)).to_numpy()
    layers = layers[:, :, used]
    values = np.hstack([_filled(layer, healthy) for layer in layers])
    lagged = np.arange(values.shape[1]) >= used.sum()
    kept = [name for name, is_used in zip(names, used, strict=True) if is_used]
    return Conditions(kept, layers[0], Causes(values, lagged))


def _at(days: Array, last_healthy: float, read_days: Array, readings: Array) -> Array:
    """One condition and its running means, (layer, row)."""
    read_days, readings = read_days[np.isfinite(readings)], readings[np.isfinite(readings)]
    gaps = np.diff(np.unique(read_days[read_days <= last_healthy]))
    if not len(gaps):
        return np.full((1 + len(_HALF_LIVES), len(days)), np.nan)
    low, high = np.quantile(readings[read_days <= last_healthy], [0.01, 0.99], method="nearest")
    sane = np.abs(readings - (low + high) / 2) <= _ABSURD * (high - low)
    read_days, readings = read_days[sane], readings[sane]
    clock = (read_days * 86400e3).round().astype("int64").astype("datetime64[ms]")
    running: Any = pd.Series(readings).ewm  # whose stubs lack a half-life in time
    means = [running(halflife=h, times=clock).mean() for h in _HALF_LIVES]
    step = float(np.median(gaps))
    last = np.searchsorted(read_days, days + min(_DURING_RECORD, step / 2), "right") - 1
    fresh = (last >= 0) & (days - read_days[last] <= max(_STALE_STEPS * step, _STALE_DAYS))
    return np.where(fresh, np.array([readings, *means])[:, last], np.nan)


def _filled(values: Array, healthy: Array) -> Array:
    """With a failed thermometer's readings predicted from the others, where they do that well."""
    seen = np.isfinite(values)
    whole = values[healthy & seen.all(1)]
    if seen.all() or len(whole) < 5 * values.shape[1]:
        return values
    values, centre = values.copy(), whole.mean(0)
    whole = whole - centre
    for known in np.unique(seen[seen.any(1) & ~seen.all(1)], axis=0):
        weights = np.linalg.lstsq(whole[:, known], whole[:, ~known], rcond=1e-6)[0]
        left = whole[:, ~known] - whole[:, known] @ weights
        if (left.var(0) <= (1 - _STANDS_IN) * whole[:, ~known].var(0)).all():
            rows = (seen == known).all(1)
            guess = (values[rows][:, known] - centre[known]) @ weights + centre[~known]
            values[np.ix_(rows, ~known)] = guess
    return values
