"""The Anjneya–Roy laboratory frame, and a simulated stand-in for its records.

Published (Anjneya and Roy, Data in Brief 38, 2021): six steel storeys of 187.5 mm, with columns
7.8 mm square and beams 6 mm square, in free vibration, sampled every 0.00024 s. In the damaged
state the columns of storey 4 are 6.5 mm square.
"""

import numpy as np

from shm_lightning.arrays import Array
from shm_lightning.records.record import Record
from shm_lightning.structures import newmark
from shm_lightning.structures.simulation import add_noise
from shm_lightning.structures.space_frame import SpaceFrame

RATE = 1 / 0.00024
STOREYS = 6

# Assumed.
_BAY = 0.25  # m, both ways
_FITTINGS = 1.0  # kg a floor: joints, plate and sensor
_DAMPING = 0.01
_RELEASE = 0.005  # m, at the roof
_DURATION = 4.0  # s
_SNR_DB = 30.0
_HIGHEST_HZ = 1000.0  # of the modes that the sensors pass


def frame(damaged: bool) -> SpaceFrame:
    columns, ones = np.full((STOREYS, 4), 0.0078), np.ones(STOREYS)
    if damaged:
        columns[3] = 0.0065
    beams = np.full((STOREYS, 4), 0.006)
    return SpaceFrame(0.1875 * ones, (_BAY, _BAY), columns, beams, _FITTINGS * ones)


def true_loss(damaged: bool) -> Array:
    """Of each storey's columns: 1 − (6.5 / 7.8)⁴ = 0.518 in storey 4."""
    return 1 - frame(damaged).stiffness / frame(False).stiffness


def stand_in(damaged: bool, seed: int) -> Record:
    """The roof is pulled along x and let go. One sensor a floor, at a corner."""
    omega, joints, _ = frame(damaged).modes(_HIGHEST_HZ)
    roof = joints[-1, :, 0].mean(0)
    start = roof / omega**2 * _RELEASE / (roof @ (roof / omega**2))
    load, damping = np.zeros((round(RATE * _DURATION), len(omega))), np.full_like(omega, _DAMPING)
    response = newmark.superpose(omega, damping, RATE, load, joints[:, 0, 0], start)
    return Record(
        rate=RATE,
        acceleration=add_noise(response, _SNR_DB, np.random.default_rng([seed, damaged])),
        floors=tuple(range(1, STOREYS + 1)),
        source=f"the simulated {'damaged' if damaged else 'healthy'} frame",
        simulated=True,
    )
