"""The modes that a class's records share, and how far a record's own lie from them."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from shm_lightning.arrays import Array
from shm_lightning.classify.autoregression import Poles

_CLEAR, _FAINT = 10.0, 1.0  # a peak's height: to define a mode, and to be found again
_NEAR, _ALIKE = 0.06, 0.3  # the gap in log frequency, or the 1 − MAC, at which two modes differ
_STEADY = 0.7  # the share of a class's records that must show a mode
_PRIOR = 4  # records' worth of trust in the formal errors, beside the scatter that was seen
_FINEST = np.array([3e-4, 5e-3]) ** 2  # the least variance of a log frequency, and of a shape
_TAILS = 10.0  # Student's ν: one stray pole must not decide
_MISSING = 8.0  # the cost of a mode that is not found, where one that is has about 1
_SHAPE_FREEDOMS = 2  # a shape errs mostly towards its two neighbours
_STARTS = 6  # records
_SOUGHT = np.array([0.01, 0.1]) ** 2  # what slight damage does to a log frequency and a shape


class Tracks(NamedTuple):
    """Modes as each of some records shows them, with NaN where one does not.

    Attributes:
        frequencies: (record, mode).
        shapes: (record, mode, channel).
        variances: (record, mode, 2).
    """

    frequencies: Array
    shapes: Array
    variances: Array

    @classmethod
    def of(cls, frequencies: Array, shapes: Array, records: Sequence[Poles]) -> Self:
        """Pair each of these modes with each record's nearest pole."""
        size = len(records), len(frequencies)
        tracks = cls(*(np.full(size + rest, np.nan) for rest in ((), shapes.shape[1:], (2,))))
        for n, poles in enumerate(records):
            cosines = shapes @ poles.shapes.T
            gaps = ((frequencies[:, None] - poles.frequencies) / _NEAR) ** 2
            # Modes of one frequency mix at random, so no shape rules out a clear peak.
            unlike = np.minimum((1 - cosines**2) / _ALIKE, np.where(poles.heights > _CLEAR, 0.8, 1))
            gaps += unlike + (1 - cosines**2) / 10 + (poles.heights < _FAINT)
            for mode in np.flatnonzero(gaps.min(1, initial=1) < 1):
                pole = gaps[mode].argmin()
                tracks.frequencies[n, mode] = poles.frequencies[pole]
                tracks.shapes[n, mode] = poles.shapes[pole] * np.sign(cosines[mode, pole])
                tracks.variances[n, mode] = poles.variances[pole]
        return tracks

    @classmethod
    def steady(cls, records: Sequence[Poles]) -> Self:
        """Of the clear poles that most records show, from the start that gives the most."""
        found = []
        for poles in records[:_STARTS]:
            clear = poles.heights > _CLEAR
            tracks = cls.of(poles.frequencies[clear], poles.shapes[clear], records)
            shared = np.mean(tracks.frequencies[:, :, None] == tracks.frequencies[:, None], axis=0)
            kept = np.diag(shared) > _STEADY
            kept &= ~np.triu(shared > 0.5, 1)[kept].any(0)  # one mode that the start showed twice
            found.append(cls(*(part[:, kept] for part in tracks)))
        return max(found, key=lambda tracks: tracks.frequencies.size)

    def without(self, record: int) -> Self:
        return type(self)(*(np.delete(part, record, 0) for part in self))


class Departure(NamedTuple):
    """How a record's modes differ from a class's.

    Attributes:
        shift: That all the log frequencies share, as temperature gives.
        changes: Of each log frequency, less that shift; NaN for a mode that is missing, (mode,).
        costs: Student's deviance of each frequency and shape, times its weight, (mode, 2).
    """

    shift: float
    changes: Array
    costs: Array

    @property
    def distance(self) -> float:
        return float(self.costs.sum())

    @property
    def missing(self) -> float:
        """The share of the modes that the record lacks."""
        return float(np.isnan(self.changes).mean())


class ClassModes(NamedTuple):
    """A class's mean modes.

    Attributes:
        frequencies: Logarithms of cycles a sample, (mode,).
        shapes: (mode, channel).
        variances: Of a fresh record's frequency and shape about these, (mode, 2).
        formal: The part of that which a record's own fit reports, (mode, 2).
    """

    frequencies: Array
    shapes: Array
    variances: Array
    formal: Array

    @classmethod
    def fit(cls, tracks: Tracks) -> Self:
        seen = np.isfinite(tracks.frequencies).sum(0)[:, None]
        formal = np.nanmedian(tracks.variances, axis=0)
        shapes, centres = np.nanmean(tracks.shapes, axis=0), np.nanmean(tracks.frequencies, axis=0)
        turns = np.nansum((tracks.shapes - shapes) ** 2, axis=(0, 2))
        variances = formal + _NEAR**2 / 100
        for _ in range(4):  # each record's shift depends on the variances, and they on it
            changes = tracks.frequencies - centres
            changes -= _shared(changes, variances[:, 0])[:, None]
            centres = centres + np.nanmean(changes, axis=0)
            squares = np.column_stack([np.nanvar(changes, axis=0) * seen[:, 0], turns])
            variances = np.maximum((_PRIOR * formal + squares) / (_PRIOR + seen - 1), formal)
            variances = variances * (1 + 1 / seen) + _FINEST
        return cls(centres, shapes, variances, formal)

    def departure(self, poles: Poles) -> Departure:
        frequencies, shapes, formal = (
            part[0] for part in Tracks.of(self.frequencies, self.shapes, [poles])
        )
        # A mode that this record's load hardly stirred is known less well.
        variances = self.variances + np.fmax(formal - self.formal, 0)
        shift = float(_shared((frequencies - self.frequencies)[None], variances[:, 0])[0])
        changes = frequencies - self.frequencies - shift
        squares = np.column_stack([changes**2, np.sum((shapes - self.shapes) ** 2, axis=1)])
        costs = (_TAILS + 1) * np.log1p(squares / variances / _TAILS)
        costs = np.nan_to_num(costs, nan=_MISSING)
        # What scatters more than the change that is sought would only dilute the rest.
        freedoms = 1, min(_SHAPE_FREEDOMS, shapes.shape[1] - 1)
        weights = freedoms * _SOUGHT / (_SOUGHT + self.variances)
        return Departure(shift, changes, costs * weights / weights.sum())


def _shared(changes: Array, variances: Array) -> Array:
    """Student's weighted mean over the modes that were found: (record, mode) → (record,)."""
    found, changes = np.isfinite(changes), np.nan_to_num(changes)
    weights = found * 1.0
    for _ in range(6):
        shared = np.sum(weights * changes, axis=1) / (weights.sum(1) + 1e-300)
        weights = found / (_TAILS * variances + (changes - shared[:, None]) ** 2)
    return shared
