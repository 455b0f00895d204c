"""From the causes' posterior to each span's and each storey's finding."""

import math

import numpy as np

from shm_lightning.arrays import Array
from shm_lightning.identify import verdicts
from shm_lightning.identify.changes.explanation import Explained
from shm_lightning.identify.verdicts import Z95, Finding, Span

_SUSPECT = 0.1  # a chance of a change, past which nothing is called unchanged
_TOTAL = 5.0  # a loss of log stiffness that leaves next to nothing


def findings(
    explained: Explained, floors: tuple[int, ...], can_locate: bool
) -> tuple[list[Finding], list[Span]]:
    """By storey and by span; all undetermined unless the model `can_locate` a change.

    The prior makes a storey that the modes hardly feel look sound. So an interval also reaches
    all that the modes alone would allow, and only they can clear a storey.
    """
    count, damage = explained.storeys, explained.damage
    stiffness = explained.predictor.building.stiffness
    wandered = np.random.default_rng(2).normal(0, explained.wandering.storey, damage.shape)
    sizes, errors = np.transpose([explained.if_damaged(n + 1) for n in range(count)])
    reach = np.clip([sizes - Z95 * errors, sizes + Z95 * errors], -_TOTAL, _TOTAL)
    if not can_locate:
        reach = np.outer([-1, 1], np.ones(count))
    chance = verdicts.chances(count, 0)[0]

    def finding(storeys: tuple[int, ...]) -> Finding:
        rows = np.array(storeys) - 1
        draws = verdicts.in_series((damage + wandered)[:, rows], stiffness[rows])
        each_alone = reach[:, rows, None] * np.eye(len(rows))
        allowed = verdicts.in_series(each_alone, stiffness[rows])
        least = verdicts.detectable(float(np.ptp(allowed)) / (2 * Z95), chance)
        if not can_locate:
            return _finding(wandered[:, 0], np.append(allowed, draws), 1, least)
        return _finding(draws, allowed, damage[:, rows].any(1).mean(), least)

    by_storey = [finding((n + 1,)) for n in range(count)]
    spans = [Span(storeys, finding(storeys)) for storeys in verdicts.spans_between(floors)]
    above = tuple(range(floors[-1] + 1, count + 1))
    for storeys, found in [*spans, Span(above, finding(above))] if above else spans:
        if len(storeys) > 1 and found.verdict != "unchanged":
            share = 1 / stiffness[np.array(storeys) - 1]
            for n, part in zip(storeys, share / share.sum(), strict=True):
                by_storey[n - 1] = _within(found, part, by_storey[n - 1])
    return by_storey, spans


def _finding(draws: Array, allowed: Array, chance: float, detectable: float) -> Finding:
    low, loss, high = (-math.expm1(-value) for value in np.quantile(draws, [0.025, 0.5, 0.975]))
    if low > 0 or high < 0:
        return Finding(loss, low, high, "damaged" if low > 0 else "stiffer", detectable)
    low, high = min(low, -math.expm1(-allowed.min())), max(high, -math.expm1(-allowed.max()))
    verdict = verdicts.without_a_change(low, high) if chance < _SUSPECT else "undetermined"
    return Finding(loss, low, high, verdict, detectable)


def _within(span: Finding, share: float, storey: Finding) -> Finding:
    """A storey that has `share` of its span's flexibility may hold none of its change, or all.

    Which storey it is rests on how the span's stiffness is spread, and no sensor shows that.
    """

    def all_of(loss: float) -> float:
        return 1 - 1 / max(1 + loss / (1 - loss) / share, 0.1)

    low, high = min(storey.low, all_of(span.low), 0), max(storey.high, all_of(span.high), 0)
    return Finding(span.loss, low, high, "undetermined", storey.detectable)
