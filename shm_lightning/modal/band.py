"""Which part of a record is searched, in time and in frequency."""

import numpy as np

from shm_lightning.arrays import Array
from shm_lightning.modal.lines import Lines
from shm_lightning.modal.peaks import Smoothed

_HIGHEST = 0.94  # of the Nyquist frequency
_SAMPLED = 10_000
_BEFORE_DECAY = 0.2  # of a record's energy, at most
_CLIFF, _CLIFF_STEPS = 300, 15  # a fall in power, and the smoothed spectrum's points that it takes


def start_of_decay(outputs: Array) -> int:
    """The sample at which a record that is one free decay first peaks, or else 0.

    From there on the decay is exactly the end state's part of the likelihood, whatever the blow.
    """
    step = len(outputs) // _SAMPLED
    if step > 1 and not start_of_decay(outputs[::step]):  # a sample tells most long records
        return 0
    energy = np.einsum("tc,tc->t", *[outputs - outputs[len(outputs) // 2 :].mean(0)] * 2)
    total = np.cumsum(energy)
    peak = int(energy[: np.searchsorted(total, _BEFORE_DECAY * total[-1]) + 1].argmax())
    early, late = (part.sum() for part in np.array_split(energy[peak:], 2))
    one_decay = energy[peak] > 0.3 * energy.max() and late < 0.3 * early
    return peak if one_decay else 0


def passband_end(lines: Lines) -> int:
    """The line where a low-pass filter cuts the record off, or a little short of Nyquist's."""
    smoothed = Smoothed(lines)
    power = smoothed.response / smoothed.drive  # a fall that the inputs share leaves no shoulder
    beyond = np.maximum.accumulate(power[::-1])[::-1]
    for n in range(_CLIFF_STEPS, len(power) - _CLIFF_STEPS):
        if _CLIFF * beyond[n + _CLIFF_STEPS] < power[n - _CLIFF_STEPS : n].min():
            return int(smoothed.starts[n])
    return int(_HIGHEST * len(lines))
