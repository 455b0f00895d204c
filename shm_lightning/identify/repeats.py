"""The same samples given twice, which would count as twice the evidence or hide all damage."""

from collections.abc import Sequence
from itertools import combinations

import numpy as np
from scipy import fft

from shm_lightning.arrays import Array
from shm_lightning.errors import InputError
from shm_lightning.records.record import Record

_SHARED = 0.25  # of the shorter record
_ALIKE = 1e-3  # RMS difference over the RMS: what rounding leaves, and no second test comes near


def refuse_repeats(baselines: Sequence[Record], records: Sequence[Record]) -> None:
    for first, second in combinations([*baselines, *records], 2):
        if not _share_samples(first, second):
            continue
        if first in baselines and second in records:
            raise InputError(
                f"{second.source} holds the same samples as the baseline {first.source}, so no "
                "change could show. Give a record of each state, or stretches that do not overlap."
            )
        raise InputError(
            f"{second.source}: this record is given twice, whole or in part, since {first.source} "
            "holds the same samples. Give it once."
        )


def _share_samples(first: Record, second: Record) -> bool:
    """Whether at some lag each common floor's signal is the same, but for unit and offset."""
    floors = sorted(set(first.floors) & set(second.floors), reverse=True)
    if not floors or min(first.samples, second.samples) < 16:
        return False
    alike = np.array(True)
    for floor in floors:
        ours, theirs = (np.diff(r.acceleration[:, r.floors.index(floor)]) for r in (first, second))
        alike = alike & (_squared_correlation(ours, theirs) > 1 - _ALIKE**2)
        if not np.any(alike):
            return False
    return True


def _squared_correlation(ours: Array, theirs: Array) -> Array:
    """By lag, over the samples that overlap; zero where they hold little of either's motion."""
    size = fft.next_fast_len(len(ours) + len(theirs), real=True)
    lags = np.arange(1 - len(theirs), len(ours))
    product = fft.irfft(fft.rfft(ours, size) * fft.rfft(theirs, size).conj(), size)[lags]

    def energy(values: Array, shift: Array) -> tuple[Array, Array]:
        start = shift.clip(min=0)
        end = start + overlap
        total = np.append(0, np.cumsum(values**2))
        return total[end] - total[start], total[-1]

    overlap = np.minimum(len(ours) - lags.clip(min=0), len(theirs) + lags.clip(max=0))
    (our_part, our_whole), (their_part, their_whole) = energy(ours, lags), energy(theirs, -lags)
    enough = overlap >= _SHARED * min(len(ours), len(theirs))
    enough &= (our_part > _ALIKE**2 * our_whole) & (their_part > _ALIKE**2 * their_whole)
    return np.divide(product**2, our_part * their_part, out=np.zeros(len(lags)), where=enough)
