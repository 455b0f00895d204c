"""From a change of stiffness and its uncertainty to an interval and a verdict."""

import math
from collections.abc import Sequence
from itertools import pairwise
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from shm_lightning.arrays import Array

Z95 = NormalDist().inv_cdf(0.975)
_FALSE_ALARMS = 0.05  # for the frame as a whole
_BEAMS_SHARE = 0.2  # of that, where beams are judged too
_POWER = 0.8
LARGEST_UNCHANGED = 0.15
_WORST_FIRST = ("damaged", "softer", "undetermined", "stiffer", "unchanged")


class Finding(NamedTuple):
    """What is known of a storey, a span, a floor's beams or the whole building.

    Attributes:
        loss: The fraction of stiffness lost.
        low: The 95% interval's lower end.
        high: Its upper end.
        verdict: `damaged` (`softer` for the whole), `stiffer`, `unchanged` or `undetermined`.
        detectable: The smallest loss that would be called damaged four times in five.
        direction: `x` or `y`.
    """

    loss: float
    low: float
    high: float
    verdict: str
    detectable: float
    direction: str = "x"


class Span(NamedTuple):
    """The storeys between two levels that have sensors, and their loss in series."""

    storeys: tuple[int, ...]
    finding: Finding


def judge(loss: float, deviation: float, chance: float) -> Finding:
    """`deviation` is the standard error of log(1 − loss), and `chance` that of a false alarm."""
    change = math.log1p(-loss)
    low, high = (-math.expm1(change + sign * Z95 * deviation) for sign in (1, -1))
    if abs(change) > NormalDist().inv_cdf(1 - chance / 2) * deviation:
        verdict = "damaged" if loss > 0 else "stiffer"
    else:
        verdict = without_a_change(low, high)
    return Finding(loss, low, high, verdict, detectable(deviation, chance))


def judge_whole(change: float, softening: float, deviation: float, directions: int) -> Finding:
    """From the first mode's change of log stiffness. The worse of two directions needs more room.

    The loss is as measured. Its interval is for what is left of it beyond the `softening` that
    the shaking's strength is expected to cause.
    """
    room = NormalDist().inv_cdf(1 - _FALSE_ALARMS / 2 / directions) / Z95
    found = judge(-math.expm1(change + softening), room * deviation, _FALSE_ALARMS)
    verdict = found.verdict.replace("damaged", "softer")
    return found._replace(loss=-math.expm1(change), verdict=verdict)


def without_a_change(low: float, high: float) -> str:
    """The verdict where no change is significant."""
    return "unchanged" if low <= 0 <= high < LARGEST_UNCHANGED else "undetermined"


def detectable(deviation: float, chance: float) -> float:
    reach = NormalDist().inv_cdf(1 - chance / 2) + NormalDist().inv_cdf(_POWER)
    return -math.expm1(-reach * deviation)


def chances(storeys: int, beams: int) -> list[float]:
    """The frame's chance of a false alarm, shared out over its columns and beams (Bonferroni)."""
    share = _BEAMS_SHARE * bool(beams)
    parts = [(1 - share) / storeys] * storeys + [share / storeys] * beams
    return [_FALSE_ALARMS * part for part in parts]


def worst(findings: Sequence[Finding]) -> Finding:
    return min(findings, key=lambda found: (_WORST_FIRST.index(found.verdict), -found.loss))


def spans_between(floors: Sequence[int]) -> list[tuple[int, ...]]:
    """The storeys of each span, for the floors that have sensors."""
    return [tuple(range(below + 1, above + 1)) for below, above in pairwise([0, *floors])]


def in_series(loss: Array, stiffness: Array) -> Array:
    """Several storeys' loss of log stiffness, (..., storey), as that of all of them in series."""
    return np.log(np.exp(loss) @ (1 / stiffness) / np.sum(1 / stiffness))


def bound_as_deviation(bound: float) -> float:
    """The standard deviation of a log stiffness that stays within ±`bound` 95% of the time."""
    return -math.log1p(-bound) / Z95
