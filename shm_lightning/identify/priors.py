"""What is assumed of a building's parameters before the records speak.

Spreads are deviations of logarithms. They are wide: they hold a member that the sensors cannot see
near a sane value, with an interval that says so, and leave the others to the records.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from shm_lightning.arrays import Array
from shm_lightning.structures.building import Building

_KIND_SPREAD = 3.0  # of all the columns together, of all the beams, and so on
_PROPORTION_SPREAD = 1.5
CHANGE_SPREAD = 0.5  # of a storey's stiffness, from the healthy state to the other
_OTHER_CHANGE_SPREAD = 0.3  # the same for beams and other members
_SOUND_SPREAD = 0.01  # and for those where they are sound, since no model of them is exact
SHIFT_SPREAD = 0.05  # of all members together, from one record to the next
_HELD = 1e-4


class Gaussian(NamedTuple):
    """On the unknown parameters' logarithms, record after record."""

    mean: Array
    precision: Array


@dataclass(frozen=True, eq=False)
class Prior:
    """A building's likely parameters, and which of them the records are to decide.

    Attributes:
        centre: The likeliest building.
        free_mass: Whether the floors' masses are unknown too.
        only_storeys_change: Whether beams and other members are sound in both states.
        mass_spread: Of a floor's, where they are unknown.
        member_spread: Of one member from the others of its kind.
    """

    centre: Building
    free_mass: bool = False
    only_storeys_change: bool = False
    mass_spread: float = 0.05
    member_spread: float = 0.5

    @property
    def unknowns(self) -> tuple[str, ...]:
        """The parameters' names, `stiffness` first."""
        return tuple(name for name in self.centre.parameters if name != "mass" or self.free_mass)

    @property
    def labels(self) -> Array:
        return self.centre.labels(self.unknowns)

    def one_record(self) -> Gaussian:
        return Gaussian(self.centre.logs(self.unknowns), np.linalg.inv(self._covariance()))

    def two_states(self, baselines: int, records: int) -> Gaussian:
        """For the baselines and then the records. Those of one state differ by a common shift."""
        labels, count = self.labels, baselines + records
        member = np.isin(labels, self.centre.members)
        other_change = _SOUND_SPREAD if self.only_storeys_change else _OTHER_CHANGE_SPREAD
        change = member * np.where(labels == "stiffness", CHANGE_SPREAD, other_change) ** 2
        # Half the change on each side, or the centre would draw one state more than the other.
        side = ((np.arange(count) >= baselines) - 0.5) * (baselines > 0)
        covariance = (
            np.kron(np.ones((count, count)), self._covariance())
            + np.kron(np.outer(side, side), np.diag(change))
            + np.kron(np.eye(count), self._shift())
        )
        return Gaussian(np.tile(self.centre.logs(self.unknowns), count), np.linalg.inv(covariance))

    def _shift(self) -> Array:
        member = np.isin(self.labels, self.centre.members)
        return SHIFT_SPREAD**2 * np.outer(member, member) + _HELD**2 * np.eye(len(member))

    def _covariance(self) -> Array:
        labels = self.labels
        member = np.isin(labels, self.centre.members)
        alone = np.select(
            [member, labels == "mass"], [self.member_spread, self.mass_spread], _PROPORTION_SPREAD
        )
        return _KIND_SPREAD**2 * member * (labels == labels[:, None]) + np.diag(alone**2)
