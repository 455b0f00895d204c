"""How much a sound building's stiffness moves from one record to the next."""

import math
from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from shm_lightning.arrays import Array
from shm_lightning.identify.verdicts import bound_as_deviation
from shm_lightning.records.record import Record

# Stronger shaking softens a sound building. These are by the logarithm of the amplitude.
_SOFTENING, _SOFTENING_SPREAD = 0.02, 0.015
_UNEVEN_SOFTENING = 0.3  # of that spread, in one storey
_MOST_GRADIENT, _MOST_STOREY = 0.015, 0.01
_PRIOR_BASELINES = 3  # `variation` counts as the scatter of this many


class Wandering(NamedTuple):
    """In log stiffness lost, between two states. All but the first are standard deviations.

    Attributes:
        expected: What the difference in amplitude is likely to do to all storeys.
        common: Of all storeys together.
        gradient: Of the roof against the ground, as sunshine causes.
        storey: Of one storey alone.
    """

    expected: float
    common: float
    gradient: float
    storey: float

    @classmethod
    def between(
        cls,
        baselines: Sequence[Record],
        records: Sequence[Record],
        healthy_hz: Sequence[float],
        variation: float,
    ) -> Self:
        """`healthy_hz` has each baseline's first frequency, whose scatter refines `variation`."""
        before, after = (np.log([_amplitude(r) for r in state]) for state in (baselines, records))
        stronger = float(after.mean() - before.mean())
        given = bound_as_deviation(variation)
        scatter = 2 * np.log(healthy_hz) + _SOFTENING * before
        squares = _PRIOR_BASELINES * given**2 / 2 + scatter.var() * len(scatter)
        of_one_record = squares / (_PRIOR_BASELINES + len(scatter) - 1)
        # The records in question may all be of one day, so their count does not lessen it.
        common = math.sqrt(of_one_record * (1 + 1 / len(scatter)))
        by_amplitude = _SOFTENING_SPREAD * stronger
        return cls(
            expected=_SOFTENING * stronger,
            common=math.hypot(common, by_amplitude),
            gradient=math.hypot(min(given, _MOST_GRADIENT), _UNEVEN_SOFTENING * by_amplitude),
            storey=math.hypot(min(given, _MOST_STOREY), _UNEVEN_SOFTENING * by_amplitude),
        )

    def covariance(self, storeys: int) -> Array:
        """(storey, storey)."""
        rise = heights(storeys)
        alone = self.storey**2 * np.eye(storeys)
        return self.common**2 + self.gradient**2 * np.outer(rise, rise) + alone


def heights(storeys: int) -> Array:
    """Each storey's middle, from −½ at the ground to ½ at the roof."""
    return (np.arange(storeys) + 0.5) / storeys - 0.5


def _amplitude(record: Record) -> float:
    """The highest sensor's, in the record's strong part, however long its quiet parts are."""
    power = (record.acceleration[:, -1] - record.acceleration[:, -1].mean()) ** 2
    return math.sqrt(power @ power / (power.sum() + 1e-300)) + 1e-300
