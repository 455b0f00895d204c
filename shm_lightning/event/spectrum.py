"""The ground motion's response spectrum."""

import numpy as np
from scipy import fft

from shm_lightning.arrays import Array
from shm_lightning.event.signals import arias_rows

DAMPING = 0.05
PERIODS = np.geomspace(0.05, 5, 41)  # s; 0.5 is among them
_RINGING = 15  # of the longest period: an oscillator's motion then falls to 1%
_SAMPLES_PER_CYCLE = 20  # which miss a peak by about 1% at most


def response_spectrum(rate: float, ground: Array) -> Array:
    """Pseudo-acceleration ω² max|u| at each of `PERIODS`, where u″ + 2ζω u′ + ω² u = −ground."""
    shaking = ground[arias_rows(ground, 1e-6, 1 - 1e-4)]
    samples = fft.next_fast_len(len(shaking) + int(_RINGING * PERIODS[-1] * rate), real=True)
    lines, frequency = fft.rfft(shaking, samples), fft.rfftfreq(samples, 1 / rate)
    peaks = []
    for period in PERIODS:
        ratio = frequency * period
        finer = int(np.ceil(_SAMPLES_PER_CYCLE / max(period * rate, 2)))
        response = fft.irfft(lines / (1 - ratio**2 + 2j * DAMPING * ratio), finer * samples)
        peaks.append(finer * np.abs(response).max())
    return np.array(peaks)
