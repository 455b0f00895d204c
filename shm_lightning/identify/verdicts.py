"""From a change of stiffness and its standard error to an interval and a verdict."""

import math
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from shm_lightning.arrays import Array

Z95 = NormalDist().inv_cdf(0.975)
_FALSE_ALARMS = 0.05  # for the frame as a whole
_BEAMS_SHARE = 0.2  # of that, where beams are judged too
_POWER = 0.8
LARGEST_UNCHANGED = 0.15


class Finding(NamedTuple):
    """What is known of one storey's columns, or of one floor's beams.

    Attributes:
        loss: The fraction of stiffness lost.
        low: The 95% interval's lower end.
        high: Its upper end.
        verdict: `damaged`, `stiffer`, `unchanged` or `undetermined`.
        detectable: The smallest loss that would be called damaged four times in five.
    """

    loss: float
    low: float
    high: float
    verdict: str
    detectable: float


def judge(loss: float, deviation: float, chance: float, trusted: bool) -> Finding:
    """`deviation` is the standard error of log(1 − loss), and `chance` that of a false alarm."""
    change = math.log1p(-loss)
    critical = NormalDist().inv_cdf(1 - chance / 2)
    low, high = (-math.expm1(change + sign * Z95 * deviation) for sign in (1, -1))
    if not trusted:
        verdict = "undetermined"
    elif abs(change) > critical * deviation:
        verdict = "damaged" if loss > 0 else "stiffer"
    else:
        verdict = "unchanged" if low <= 0 <= high < LARGEST_UNCHANGED else "undetermined"
    detectable = -math.expm1(-(critical + NormalDist().inv_cdf(_POWER)) * deviation)
    return Finding(loss, low, high, verdict, detectable)


def chances(storeys: int, beams: int) -> list[float]:
    """The frame's chance of a false alarm, shared out over its columns and beams (Bonferroni)."""
    share = _BEAMS_SHARE * bool(beams)
    parts = [(1 - share) / storeys] * storeys + [share / storeys] * beams
    return [_FALSE_ALARMS * part for part in parts]


def common_shift(change: Array, deviation: Array) -> float | None:
    """The loss that most storeys share, if any, from each one's change of log stiffness."""
    middle = float(np.median(change))
    alike = np.abs(change - middle) < np.maximum(Z95 * deviation, abs(middle) / 4)
    moved = change * np.sign(middle) > Z95 * deviation
    shared = np.count_nonzero(alike & moved) >= max(2, 0.6 * len(change))
    return -math.expm1(middle) if shared else None


def bound_as_deviation(bound: float) -> float:
    """The standard deviation of a log stiffness that stays within ±`bound` 95% of the time."""
    return -math.log1p(-bound) / Z95
