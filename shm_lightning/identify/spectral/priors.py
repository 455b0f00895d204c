"""What is assumed of the members before the records speak.

Spreads are deviations of log stiffness. They are wide: they hold a member that the sensors cannot
see near a sane value, with an interval that says so, and leave the others to the records.
"""

import numpy as np

from shm_lightning.arrays import block_diagonal
from shm_lightning.identify.spectral.fit import Prior, parameters
from shm_lightning.structures.frame import Frame

_KIND_SPREAD = 3.0  # of all the columns together, and of all the beams
_MEMBER_SPREAD = 0.5  # of one from the others of its kind
CHANGE_SPREAD = 0.5  # of a storey's columns, from the healthy state to the other
_BEAM_CHANGE_SPREAD = 0.3
_SHIFT_SPREAD = 0.05  # of all members together, from one record to the next
_MASS_SPREAD = 0.05  # of a floor's, where the record disagrees with the site file
_SAME_STATE = 1e-4


def near(frame: Frame, weighed: bool = False) -> Prior:
    """For one record."""
    kind = np.arange(len(frame.members)) // frame.storeys
    members = _KIND_SPREAD**2 * (kind == kind[:, None]) + _MEMBER_SPREAD**2 * np.eye(len(kind))
    masses = _MASS_SPREAD**2 * np.eye(frame.storeys * weighed)
    return Prior(parameters(frame, weighed), np.linalg.inv(block_diagonal(members, masses)))


def two_states(frame: Frame, weighed: bool, baselines: int, records: int) -> Prior:
    """For the baselines and then the records. Those of one state differ only by a common shift."""
    one, count = near(frame, weighed), baselines + records
    # Half the change on each side, or the pull toward `frame` would differ between the states.
    changed, index = (np.arange(count) >= baselines) - 0.5, np.arange(len(one.mean))
    member = index < len(frame.members)
    change = member * np.where(index < frame.storeys, CHANGE_SPREAD, _BEAM_CHANGE_SPREAD) ** 2
    shift = _SHIFT_SPREAD**2 * np.outer(member, member) + _SAME_STATE**2 * np.eye(len(index))
    covariance = (
        np.kron(np.ones((count, count)), np.linalg.inv(one.precision))
        + np.kron(np.outer(changed, changed), np.diag(change) * (baselines > 0))
        + np.kron(np.eye(count), shift)
    )
    return Prior(np.tile(one.mean, count), np.linalg.inv(covariance))
