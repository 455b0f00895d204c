"""Where a record's first mode may be, before anything is known of the frame."""

import numpy as np
from scipy import fft, ndimage

from shm_lightning.arrays import Array
from shm_lightning.records.record import Record

FEWEST_PERIODS = 3
_BIN = 0.03  # of log frequency
_CLEAR_PEAK = 30  # times the spectrum around it


def first_mode_candidates(record: Record, mass: Array, count: int) -> list[float]:
    """Frequencies in Hz, likeliest first: clear peaks, low down, where the floors sway together."""
    rows = record.sensor_rows
    shape = np.sin(np.pi * np.array(record.floors) / (2 * len(mass) + 1))
    frequency = fft.rfftfreq(record.samples, 1 / record.rate)[FEWEST_PERIODS:]
    bins = np.unique((np.log(frequency / frequency[0]) / _BIN).astype(int), return_inverse=True)[1]

    def binned(values: Array) -> Array:
        return np.bincount(bins, values) / np.bincount(bins)

    def power_of(signal: Array) -> Array:
        return binned(np.abs(fft.rfft(signal)[FEWEST_PERIODS:]) ** 2)

    centres, power = binned(frequency), power_of(record.acceleration @ (mass[rows] * shape))
    if record.ground is not None or record.force is not None:
        drive = ndimage.uniform_filter1d(power_of(record.load(mass).sum(1)), 5)
        power = power / (drive + 0.01 * drive.max())
    around = ndimage.median_filter(power, 31) + 1e-12 * power.max()
    score = power / centres * np.minimum(1, power / around / _CLEAR_PEAK) ** 2
    peaks = np.flatnonzero(power == ndimage.maximum_filter1d(power, 9))
    return centres[peaks[np.argsort(-score[peaks])][:count]].tolist()
