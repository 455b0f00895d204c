"""Which part of a record is searched, in time and in frequency."""

import numpy as np
from scipy import signal

from shm_lightning.arrays import Array
from shm_lightning.modal.lines import Lines

_HIGHEST = 0.94  # of the Nyquist frequency
_STEP = 0.03  # between the smoothed spectrum's points, in log frequency
_CLIFF, _CLIFF_STEPS = 300, 5  # a fall in power, and the steps that it takes


def start_of_decay(outputs: Array) -> int:
    """The sample at which a record that is one free decay peaks, or else 0.

    From there on the decay is exactly the end state's part of the likelihood, whatever the blow.
    """
    energy = np.einsum("tc,tc->t", *[outputs - outputs[len(outputs) // 2 :].mean(0)] * 2)
    peak = int(energy.argmax())
    early, late = (part.sum() for part in np.array_split(energy[peak:], 2))
    one_decay = energy[:peak].sum() < 0.25 * early and late < 0.3 * early
    return peak if one_decay and peak < len(energy) / 2 else 0


def passband_end(lines: Lines) -> int:
    """The line where a low-pass filter cuts the record off. Its shoulder would pass for a mode."""
    starts, power = _smoothed(lines.outputs)
    for n in range(_CLIFF_STEPS, len(starts) - _CLIFF_STEPS):
        if _CLIFF * power[n + _CLIFF_STEPS :].max() < power[n - _CLIFF_STEPS : n].min():
            return int(starts[n])
    return int(_HIGHEST * len(lines))


def input_peaks(lines: Lines) -> list[float]:
    """The lines at which the outputs peak because the inputs do."""
    if not lines.inputs.shape[1]:
        return []
    starts, drive = _smoothed(lines.inputs, fewest_lines=12)
    response = _smoothed(lines.outputs, fewest_lines=12)[1]
    own, shown = (signal.find_peaks(np.log(v), prominence=np.log(5))[0] for v in (drive, response))
    return [(starts[n] + starts[n + 1]) / 2 for n in np.intersect1d(own, shown)]


def _smoothed(values: Array, fewest_lines: int = 3) -> tuple[Array, Array]:
    """Where each bin of lines starts, and its mean power over all channels."""
    starts = [1]
    while (edge := starts[-1] + max(fewest_lines, int(_STEP * starts[-1]))) < len(values):
        starts.append(edge)
    power = sum(np.add.reduceat(column.real**2 + column.imag**2, starts) for column in values.T)
    return np.array(starts), power / np.diff(starts, append=len(values)) + 1e-300
