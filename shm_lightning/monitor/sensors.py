"""Faults of sensors that no one record shows, found against the healthy period.

Damage changes every mode's shape in its own way. A swapped, reversed or failed sensor changes
them all alike, so that one correction brings them all back.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import optimize

from shm_lightning.arrays import Array
from shm_lightning.monitor.series import SensorFault
from shm_lightning.monitor.statistics import median, scatter

_NEAR = 0.15  # in log frequency: a mode that may be a track's, whatever its shape
_BETTER = np.log(4)  # by which a correction must lower the shapes' misfit
_AS_GOOD = np.log(2)
_GAIN = 1.5  # damage seldom moves one entry of every shape by this factor
_LEVEL, _INPUT_LEVEL = 3.0, 10.0  # factors. Damage, too, changes response over input.
_DEVIATIONS = 6.0


class Mended(NamedTuple):
    """A record's shapes with a fault undone, (mode, channel); NaN for a channel left out."""

    shapes: Array
    fault: SensorFault


def mend_shapes(
    shapes: Array, reference: Array, apart: Array, floor: Array, names: Sequence[str]
) -> Mended | None:
    """The one fault, if any, that explains why `shapes` are unlike the tracks'.

    Args:
        shapes: (mode, channel), of unit length.
        reference: (track, channel), likewise.
        apart: How far each mode is from each track in log frequency, (track, mode).
        floor: The misfit, 1 − MAC, that a sound record may have, (track,).
    """
    tried = (apart < _NEAR).any(1)
    reference, apart, floor = reference[tried], apart[tried], floor[tried]
    near = apart < _NEAR
    if len(names) < 2 or not tried.any():
        return None

    def costs(macs: Array) -> Array:
        """From (…, track, mode): the mean logarithm of each track's misfit over its floor."""
        return np.log1p((1 - (macs * near).max(-1)).clip(0) / floor).mean(-1)

    dots = reference @ shapes.T
    if (unmended := costs(dots**2)) < _BETTER:
        return None
    r, s = reference.T[:, :, None], shapes.T[:, None, :]  # by channel
    first, second = np.triu_indices(len(names), 1)
    swapped = costs((dots - (r[first] - r[second]) * (s[first] - s[second])) ** 2)
    reversed_ = costs((dots - 2 * r * s) ** 2)
    others = (dots - r * s) ** 2 / ((1 - r**2) * (1 - s**2)).clip(1e-12)
    without = costs(others) if len(names) > 2 else np.array([np.inf])

    mended, exact = shapes.copy(), min(swapped.min(), reversed_.min())
    rewired, moved = _rewired(shapes, reference, apart)
    simpler = min(unmended - _BETTER, exact - _AS_GOOD, without.min() - _AS_GOOD)
    if len(reference) > 1 and costs((reference @ rewired.T) ** 2) < min(simpler, _BETTER):
        return Mended(rewired, SensorFault(tuple(names[n] for n in moved), "are mixed up"))
    if exact < min(unmended - _BETTER, without.min() + _AS_GOOD):
        if swapped.min() < reversed_.min():
            i, j = first[swapped.argmin()], second[swapped.argmin()]
            mended[:, [i, j]] = shapes[:, [j, i]]
            return Mended(mended, SensorFault((names[i], names[j]), "are swapped"))
        mended[:, n := int(reversed_.argmin())] *= -1
        if len(names) == 2:
            return Mended(mended, SensorFault(tuple(names), "are opposed: one is reversed"))
        return Mended(mended, SensorFault((names[n],), "is reversed"))
    if without.min() < min(unmended - _BETTER, _AS_GOOD):
        n = int(without.argmin())
        if not 1 / _GAIN < _gain(shapes[(others[n] * near).argmax(1)], reference, n) < _GAIN:
            mended[:, n] = np.nan
            return Mended(mended, SensorFault((names[n],), "has failed, moved or changed its gain"))
    return None


def _rewired(shapes: Array, reference: Array, apart: Array) -> tuple[Array, list[int]]:
    """The shapes in the channels' likeliest order and signs, and the channels that this changes.

    Where several cables have changed places the shapes pair no modes, so the frequencies must.
    """
    ours, theirs = optimize.linear_sum_assignment(np.minimum(apart, _NEAR))
    before, now = reference[ours], shapes[theirs]
    order = optimize.linear_sum_assignment(np.abs(before).T @ np.abs(now), maximize=True)[1]
    # Each product has its mode's sign times its channel's.
    signs = np.sign(np.linalg.svd(before * now[:, order], full_matrices=False)[2][0])
    signs *= np.copysign(1, signs.sum())
    moved = (order != np.arange(len(order))) | (signs < 0)
    return shapes[:, order] * signs, np.flatnonzero(moved).tolist()


def _gain(shapes: Array, reference: Array, channel: int) -> float:
    """Of one channel in paired shapes, once the other channels are scaled to agree."""
    s, r = (np.delete(values, channel, axis=1) for values in (shapes, reference))
    expected = reference[:, channel] * np.sum(s * r, axis=1) / np.sum(r * r, axis=1).clip(1e-12)
    return float(shapes[:, channel] @ expected / (expected @ expected + 1e-300))


def level_faults(
    levels: Array, healthy: Array, names: Sequence[str], is_input: Array
) -> tuple[dict[int, SensorFault], Array]:
    """Channels far louder or quieter than the others, by row; and each row's relative amplitude.

    `levels` are standard deviations, (row, channel), with NaN for channels known to be broken.
    """
    logs = np.log(np.where(levels > 0, levels, np.nan))
    usual = median(logs[healthy])
    amplitude = median((logs - usual)[:, ~is_input].T)
    apart = logs - usual - median((logs - usual).T)[:, None]
    chance = _DEVIATIONS * scatter(apart[healthy])
    odd = np.abs(apart) > np.fmax(chance, np.log(np.where(is_input, _INPUT_LEVEL, _LEVEL)))
    faults = {}
    for row in np.flatnonzero(odd.any(1)).tolist():
        channels = tuple(names[n] for n in np.flatnonzero(odd[row]).tolist())
        verb = "is" if len(channels) == 1 else "are"
        faults[row] = SensorFault(channels, f"{verb} far louder or quieter than before")
    # An input is in no shape, so only its level can show that it has changed places.
    for i in np.flatnonzero(is_input).tolist():
        for j in np.flatnonzero(~is_input).tolist():
            step = usual[j] - usual[i]
            left = np.hypot(apart[:, i] - step, apart[:, j] + step)
            if abs(step) > np.log(_GAIN):
                fault = SensorFault((names[i], names[j]), "are swapped")
                rows = (left < abs(step) / 2) & (np.abs(apart[:, [i, j]]) > chance[[i, j]] / 2).all(
                    1
                )
                faults |= dict.fromkeys(np.flatnonzero(rows).tolist(), fault)
    return faults, np.exp(amplitude)
