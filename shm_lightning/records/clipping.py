"""Whether a signal has hit the end of its sensor's range."""

import numpy as np

from shm_lightning.arrays import Array

# Noise added after the clipping blurs the limit, so it is sought at several widths.
_WIDTHS = (1e-6, 0.002, 0.005, 0.01, 0.02, 0.04)  # of the amplitude
_OUTER = 0.4  # of the amplitude: the samples that are looked at
_PILE = 5  # times the samples just below; a sine, which lingers at its peaks, comes close
_FEWEST_TIED, _FEWEST_BLURRED = 6, 12  # samples in a pile
_STEEP = 20  # two samples on, a smooth peak has fallen by about 10 times its top's height at most


def is_clipped(values: Array, is_force: bool = False) -> bool:
    """Whether samples pile up at an extreme, or a peak is cut flat. A force may rest at one."""
    centre = np.median(values) if is_force else values.mean()
    highest, lowest = values.max(), values.min()
    for extreme in (highest, lowest):
        amplitude = extreme - centre
        if abs(amplitude) < 0.1 * (highest - lowest):
            continue
        edge = extreme - _OUTER * amplitude
        rows = np.flatnonzero(values > edge if amplitude > 0 else values < edge)
        depth = (extreme - values[rows]) / amplitude
        for width in _WIDTHS:
            if _is_flat(values, rows[depth <= width], amplitude):
                return True
            # Bands that are only a few digitiser steps wide fill unevenly.
            if _piles_up(depth, rows, width) and (
                width == _WIDTHS[0] or width * abs(amplitude) > 4 * resolution(values)
            ):
                return True
    return False


def resolution(values: Array) -> float:
    """The digitiser's step, or a bound on it; zero for a few levels that lie on no grid."""
    gaps = np.diff(np.unique(values))
    if not len(gaps):
        return 0.0
    steps = gaps / gaps.min()
    on_grid = len(gaps) > 20 or np.abs(steps - steps.round()).max() < 0.1
    return float(gaps.min()) if on_grid else 0.0


def _piles_up(depth: Array, rows: Array, width: float) -> bool:
    """Whether a band near the extreme holds far more samples than those just below it."""
    bands = (depth / width).astype(int)
    if width == _WIDTHS[0]:  # no noise: the extreme value against the next few that occur
        tied = np.count_nonzero(bands == 0)
        if tied < _FEWEST_TIED:
            return False
        below = np.unique(bands[bands > 0], return_counts=True)[1][:5]
        return len(below) > 1 and tied > _PILE * below.max()
    counts = np.bincount(bands, minlength=12)
    pile = int(counts[:5].argmax())
    below = counts[pile + 2 : pile + 7]
    if counts[pile] < _FEWEST_BLURRED or not below.any() or depth.max() < _OUTER / 2:
        return False
    # A signal that repeats sample for sample piles up at every level that it takes.
    usual = max(below.max(), 2 * counts[pile + 2 :].max() / _PILE)
    peaks = 1 + np.count_nonzero(np.diff(rows[np.abs(bands - pile) <= 1]) > 1)
    return bool(peaks >= 3 and counts[pile] > _PILE * usual + np.sqrt(counts[pile]))


def _is_flat(values: Array, top: Array, amplitude: float) -> bool:
    """Whether the rows `top` hold a level run with steep sides, as a clipped hammer blow does."""
    if len(top) < 3:
        return False
    breaks = np.flatnonzero(np.diff(top) > 1)
    firsts, lasts = top[np.append(0, breaks + 1)], top[np.append(breaks, -1)]
    longest = np.argmax(lasts - firsts)
    first, last = firsts[longest], lasts[longest]
    if first == 0 or last == len(values) - 1:
        return False
    run = values[first : last + 1]
    height = np.ptp(run)
    if len(run) < (5 if height else 3):
        return False
    # Two samples out, since the first may only just have missed the limit.
    sides = values[[max(first - 2, 0), min(last + 2, len(values) - 1)]]
    fall = np.abs(sides - run.mean()).min()
    is_step = np.abs(values[[first - 1, last + 1]] - run.mean()).min() > 0.9 * abs(amplitude)
    return not is_step and fall > _STEEP * height and fall > _STEEP * resolution(values)
