"""A simulated stand-in for the hammer tests on the IIT Mandi frame.

Published (Hoda, Kuncham and Sen, Data in Brief 45, 108692, 2022): five steel storeys of one bay,
with columns 8 mm square and beams 6 mm square; twelve accelerometers at 500 Hz; three strikes in
30 s; one beam of the third storey damaged in three grades. All else here is assumed.
"""

from functools import cache

import numpy as np

from shm_lightning.arrays import Array
from shm_lightning.structures.space_frame import SpaceFrame

RATE = 500.0
STATES = {"healthy": 0.0, "grade1": 0.1, "grade2": 0.2, "grade3": 0.3}  # the beam's loss of EI

_STOREYS, _DURATION, _STRIKES = 5, 30.0, 3
_HEIGHT, _BAY = 0.25, (0.30, 0.25)  # m: a desk-top model
_JOINTS = 0.4  # kg a floor
# (floor, corner, axis): both ways on every floor, and the far corner twice, to see twist.
_SENSORS = [*((floor, 0, axis) for floor in range(5) for axis in (0, 1)), (2, 2, 0), (4, 2, 0)]
_HIGHEST_HZ = 0.4 * RATE  # the logger's filter
_DAMPING, _DAMPING_SCATTER = 0.01, 0.2  # bolted steel; the scatter is of its logarithm
_MODULUS_SCATTER = 0.005  # steel over about ±15 °C
_IMPULSE = (0.02, 0.1)  # N s: taps with a small hammer
_SPOT, _SPOT_ANGLE = (4, 0), np.pi / 6  # a corner of the roof, and askew, to stir every mode
_OFFSET = 0.02  # m/s²


@cache
def frame(beam_loss: float) -> SpaceFrame:
    beams, ones = np.full((_STOREYS, 4), 0.006), np.ones(_STOREYS)
    beams[2, 0] *= (1 - beam_loss) ** 0.25
    return SpaceFrame(_HEIGHT * ones, _BAY, np.full((_STOREYS, 4), 0.008), beams, _JOINTS * ones)


@cache
def _modes(struck: SpaceFrame) -> tuple[Array, Array]:
    return struck.modes(_HIGHEST_HZ)[:2]


def hammer_test(
    struck: SpaceFrame, snr_db: float, rng: np.random.Generator, same_spot: bool = False
) -> Array:
    """Accelerations, (time, sensor) in m/s².

    After an impulse J along a mode's shape, q̈ = J Im(s² e^(st)) / Im s, with s the mode's pole.
    Each strike has its own force and, unless `same_spot`, its own joint and horizontal direction.
    The noise is `snr_db` below the whole record's RMS.
    """
    omega, joints = _modes(struck)
    omega = omega * np.sqrt(1 + _MODULUS_SCATTER * rng.standard_normal())
    damping = _DAMPING * np.exp(_DAMPING_SCATTER * rng.standard_normal(len(omega)))
    pole = omega * (1j * np.sqrt(1 - damping**2) - damping)
    samples = round(_DURATION * RATE)
    ringing = (pole**2 * np.exp(np.outer(np.arange(samples) / RATE, pole))).imag / pole.imag
    seen, record = (
        np.array([joints[sensor] for sensor in _SENSORS]),
        np.zeros((samples, len(_SENSORS))),
    )
    for strike in range(_STRIKES):
        start = round(RATE * (strike * _DURATION / _STRIKES + rng.uniform(0.5, 1.5)))
        angle, joint = rng.uniform(0, 2 * np.pi), joints[rng.integers(_STOREYS), rng.integers(4)]
        if same_spot:
            angle, joint = _SPOT_ANGLE, joints[_SPOT]
        impulse = rng.uniform(*_IMPULSE) * np.array([np.cos(angle), np.sin(angle), 0]) @ joint
        record[start:] += ringing[: samples - start] @ (seen * impulse).T
    noise = np.sqrt(np.mean(record**2)) * 10 ** (-snr_db / 20) * rng.standard_normal(record.shape)
    return record + noise + _OFFSET * rng.standard_normal(len(_SENSORS))
