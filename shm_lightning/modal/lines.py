"""A record as Fourier lines, and a pole among them.

Inside `modal`, frequencies are counted in lines: cycles in the record. Hertz appear at its edge.
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy import fft

from shm_lightning.arrays import Array

ZONES = ((0, 1), (-4, 2), (4, 2))  # middle and reach of a peak and of its flanks, in half-widths


@dataclass(frozen=True, eq=False)
class Lines:
    """A record's discrete Fourier transform, with no window function.

    Attributes:
        outputs: (line, channel), each channel scaled to unit variance.
        inputs: (line, input), likewise; there may be none.
        scale: The outputs' standard deviations, (channel,).
        duration: s. Line k lies at k / duration Hz.
    """

    outputs: Array
    inputs: Array
    scale: Array
    duration: float

    @classmethod
    def of(cls, rate: float, outputs: Array, inputs: Array) -> Self:
        """From (time, channel) and (time, input), in which no channel is constant."""
        samples = len(outputs)
        if samples > 2000:  # a prime length is ten times slower, and few samples are lost
            samples = fft.prev_fast_len(samples)
        output_lines, scale = _transform(outputs[:samples])
        return cls(output_lines, _transform(inputs[:samples])[0], scale, samples / rate)

    def below(self, line: int) -> Self:
        return replace(self, outputs=self.outputs[:line], inputs=self.inputs[:line])

    def __len__(self) -> int:
        return len(self.outputs)


def _transform(values: Array) -> tuple[Array, Array]:
    lines = np.empty((values.shape[1], len(values) // 2 + 1), complex)
    scale = np.empty(values.shape[1])
    for channel, column in enumerate(values.T):
        signal = column.astype(float)
        if drift := _drift(signal):
            signal -= np.linspace(0, drift, len(signal))
        signal -= signal.mean()
        scale[channel] = np.sqrt(signal @ signal / len(signal))
        np.multiply(fft.rfft(signal), 1 / (scale[channel] * len(signal)), out=lines[channel])
    return lines.T, scale


def _drift(signal: Array) -> float:
    """The slow change from one end to the other. Left in, its jump would leak into every line."""
    weights = np.hanning(len(signal) // 20 + 3)[1:-1]
    first, last = signal[: len(weights)], signal[-len(weights) :]
    change = (last - first) @ weights / weights.sum()
    if abs(change) < max(first.std(), last.std()) / 2:
        return 0.0  # it is only what the swings leave
    return float(change * (len(signal) - 1) / (len(signal) - len(weights)))


def half_width(frequency: float, damping: float) -> float:
    """Half a peak's width at half power, in lines. No peak looks narrower than one line."""
    return max(abs(damping) * frequency, 0.5)


@dataclass(eq=False)
class Pole:
    """A resonance that may prove to be a mode, a harmonic or nothing.

    Attributes:
        frequency: Undamped, in lines.
        damping: ζ.
        shape: Complex and of unit length, (channel,), in the scaled channels.
        power: Of its motion, summed over all lines.
    """

    frequency: float
    damping: float
    shape: Array
    power: float

    @property
    def width(self) -> float:
        return half_width(self.frequency, self.damping)

    def become(self, other: "Pole") -> None:
        vars(self).update(vars(other))

    def gap(self, other: "Pole") -> float:
        """How far apart two peaks are. Below 1 they overlap at half power."""
        return abs(self.frequency - other.frequency) / (self.width + other.width)

    def mac(self, other: "Pole") -> float:
        return float(abs(np.vdot(self.shape, other.shape)) ** 2)
