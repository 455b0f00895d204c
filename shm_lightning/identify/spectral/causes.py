"""What is likely wrong with a record that no frame explains.

In any frame's first mode, each floor moves the same way as the one below it, and further.
"""

from dataclasses import replace

import numpy as np
from scipy import fft

from shm_lightning.arrays import Array
from shm_lightning.identify.record_modes import first_mode_candidates
from shm_lightning.records.record import Record

_WRONG_GAIN = 3.0  # times the usual shape
_NEAR_PEAK = 0.05  # of its frequency


def likely_cause(record: Record, mass: Array, load_is_suspect: bool) -> str:
    floors, shape = np.array(record.floors), _first_shape(record, mass)
    gain = shape / np.sin(np.pi * floors / (2 * len(mass) + 1))
    gain = gain / (np.sign(np.sign(gain).sum() or 1) * np.median(np.abs(gain)) + 1e-300)
    off = np.abs(np.log(np.abs(gain) + 1e-300))
    order = np.argsort(np.abs(shape))
    if len(order) > 2 and (np.diff(order) < 0).all():
        return (
            "Likely cause: the floors are swapped, top for bottom. In sensors.floors, 1 is "
            "the lowest."
        )
    if off.max() > np.log(_WRONG_GAIN):
        return (
            f"Likely cause: a wrong unit or gain on floor {floors[off.argmax()]}, which reads "
            f"about {round(abs(gain[off.argmax()]), 6):.2g} times what the others suggest."
        )
    if (gain < 0).any():
        return (
            f"Likely cause: the sensor on floor {_listed(floors[gain < 0])} is reversed. Give it a "
            "factor of -1 in sensors.scale."
        )
    if (moved := order != np.arange(len(order))).any():
        return (
            f"Likely cause: floors {_listed(floors[moved])} are swapped, or one has a wrong gain. "
            "Check sensors.floors; floor 1 is the lowest."
        )
    if load_is_suspect:
        return (
            "Likely cause: the load's channel has a wrong sign, unit or floor, or "
            "sensors.relative is wrong."
        )
    return (
        "Check the excitation, the masses, the heights, the model and the sensors' gains; or the "
        "frame may twist or yield too much for a linear model in one direction."
    )


def _first_shape(record: Record, mass: Array) -> Array:
    """The floors' motion at the first peak, (sensor,), in the record's units."""
    size = record.acceleration.std(0) + 1e-300
    alike = replace(record, acceleration=record.acceleration / size)
    # The highest sensor alone finds the peak, since a reversed one would cancel it in a sum.
    top = replace(alike, acceleration=alike.acceleration[:, -1:], floors=record.floors[-1:])
    peak = first_mode_candidates(top, mass, 1)[0]
    distance = np.abs(fft.rfftfreq(record.samples, 1 / record.rate) - peak)
    lines = fft.rfft(alike.acceleration, axis=0)[distance <= max(_NEAR_PEAK * peak, distance.min())]
    return np.linalg.eigh((lines.T @ lines.conj()).real)[1][:, -1] * size


def _listed(floors: Array) -> str:
    return " and ".join(map(str, floors))
