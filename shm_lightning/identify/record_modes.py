"""A record's modes, for the methods that start from them or match them."""

from dataclasses import replace

import numpy as np

from shm_lightning.arrays import Array
from shm_lightning.modal.estimator import find_modes, highest_peak
from shm_lightning.modal.modes import ModeSet
from shm_lightning.records.record import Record

_SAME = 0.1  # between two frequencies that make one start


def modes_of(record: Record, band: tuple[float, float] | None = None) -> ModeSet:
    """With the measured loads as inputs. A steady line is kept: a frame may have no damping."""
    return find_modes(
        record.rate, record.acceleration, loads_of(record), band=band, harmonics=False
    )


def first_mode_candidates(record: Record, mass: Array, count: int) -> list[float]:
    """Frequencies in Hz, likeliest first: the lowest modes in which the floors sway together.

    The spectrum's highest peak is among them, as a short record may not prove its first mode.
    """
    shape = np.sin(np.pi * np.array(record.floors) / (2 * len(mass) + 1))
    sway = record.acceleration @ (mass[record.sensor_rows] * shape)
    together = replace(record, acceleration=sway[:, None], floors=record.floors[-1:])
    found, peak = (
        modes_of(together).frequencies_hz,
        highest_peak(record.rate, sway, loads_of(record)),
    )
    others = found[np.abs(found / peak - 1) > _SAME].tolist()
    candidates = (
        [*others[:1], peak, *others[1:]] if others and others[0] < peak else [peak, *others]
    )
    return candidates[:count]


def loads_of(record: Record) -> Array | None:
    """The measured ground motion or forces, (time, load)."""
    loads = [load for name, load in record.signals.items() if name != "acceleration"]
    return np.column_stack(loads) if loads else None
