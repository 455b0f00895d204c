"""Cutting a record down to the band in which the frame responds."""

import math
from dataclasses import replace
from typing import Any

import numpy as np
from scipy import signal

from shm_lightning.records.record import Record

# Frequencies below are multiples of the frame's highest natural frequency.
LOWEST_RATE = 2.5
STOP_BAND = 1.5
_TRANSITION = 0.5
_ATTENUATION_DB = 80.0
FILTER_CYCLES = 11  # of the highest mode, lost to the filter's ends


def band_limit(record: Record, highest_hz: float, samples_per_cycle: float) -> Record:
    """Remove the means, low-pass every signal alike just above `highest_hz`, and resample.

    A linear frame obeys the same equation after one filter has been applied to its load and its
    response, provided that only the samples for which the filter had its whole input are kept.
    """
    target = samples_per_cycle * highest_hz
    # Enough upsampling that a whole-number decimation lands within a quarter of the target.
    up = math.ceil(4 * target / record.rate - 1e-9)
    fine_rate = up * record.rate
    down = math.floor(fine_rate / target + 1e-9)
    width = _TRANSITION * highest_hz
    stop = min(STOP_BAND * highest_hz, record.rate / 2)
    taps, beta = signal.kaiserord(_ATTENUATION_DB, width / (fine_rate / 2))
    kernel = up * signal.firwin(taps, stop - width / 2, window=("kaiser", beta), fs=fine_rate)
    first, last = math.ceil((taps - 1) / down), (record.samples - 1) * up // down
    filtered: dict[str, Any] = {
        name: signal.upfirdn(kernel, values - values.mean(0), up, down, axis=0)[first : last + 1]
        for name, values in record.signals.items()
    }
    start = record.start + (first * down - (taps - 1) / 2) / fine_rate
    return replace(record, rate=fine_rate / down, start=start, **filtered)


def noise_share(record: Record, highest_hz: float) -> float:
    """The share of the floors' power that is white noise, judged above the frame's band.

    It is 1 where the record has no such frequencies to judge by.
    """
    frequency, density = signal.periodogram(record.acceleration, record.rate, "hann", axis=0)
    above = density[frequency > STOP_BAND * highest_hz]
    if len(above) < 20:
        return 1.0
    level = np.median(above, axis=0) / math.log(2)  # the mean of an exponential variable
    return float(level.sum() * record.rate / 2 / record.acceleration.var(0).sum())
