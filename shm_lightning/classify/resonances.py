"""Resonances that the training records share, and their frequency and shape in any window.

Slight damage moves a frequency by a few parts in a thousand: far less than the peak's width, or
than a neighbouring mode pulls it as the load varies. So each resonance is first singled out by a
spatial filter, and its frequency is the centre of what passes. Frequencies here are logarithms of
the Fourier line's number.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from scipy import fft

from shm_lightning.arrays import Array

_FIRST_LINE = 8
_WIDTH = 0.012  # deviation of the kernel about a peak
_NEIGHBOURS = 0.2  # modes this near are filtered out
_SAME, _SAME_SHAPE = 0.05, 0.8  # a distance, and the squared cosine between two shapes
_UNSTEADY = 0.01  # scatter of a peak that is no mode
_MOST = 48
_JOINED = 16  # windows


def _around(centre: float, reach: float, count: int) -> tuple[slice, Array, float]:
    """The lines within `reach` widths of a frequency, their distances from it, and the width."""
    width = max(_WIDTH, 1.5 / np.exp(centre))
    low, high = np.exp([centre - reach * width, centre + reach * width])
    lines = slice(max(1, min(int(low), count - 1)), min(int(high) + 2, count))
    return lines, np.log(np.arange(lines.start, lines.stop)) - centre, width


@dataclass(frozen=True, eq=False)
class Resonances:
    """A structure's peaks.

    Attributes:
        centres: (resonance,).
        shapes: Of unit length, (resonance, channel).
    """

    centres: Array
    shapes: Array

    @classmethod
    def find(cls, spectra: Array) -> Self:
        """The modes that are steady from window to window. `spectra` is (window, line, channel)."""
        kept: list[tuple[float, Array]] = []
        for centre, shape in _modes(spectra):
            if not any(abs(centre - c) < _SAME and (shape @ s) ** 2 > _SAME_SHAPE for c, s in kept):
                kept.append((centre, shape))
        kept = kept[:_MOST]
        shapes = np.reshape([shape for _, shape in kept], (len(kept), spectra.shape[2]))
        found = cls(np.array([centre for centre, _ in kept]), shapes)
        if not kept:
            return found
        shifts = np.array([found.measure(lines)[0] for lines in spectra])
        shifts -= np.median(shifts, axis=1, keepdims=True)
        # A mode that damage moves far is still steady from one window to the next.
        steady = np.median(np.abs(np.diff(shifts, axis=0)), axis=0) < _UNSTEADY / 2
        steady &= np.abs(np.median(shifts, axis=0)) < 2 * _UNSTEADY
        return cls(found.centres[steady], found.shapes[steady])

    @cached_property
    def filters(self) -> Array:
        """For each, what passes its shape and stops its neighbours': (resonance, channel)."""
        filters = np.zeros_like(self.shapes)
        for n, centre in enumerate(self.centres):
            near = self.shapes[np.abs(self.centres - centre) < _NEIGHBOURS]
            filters[n] = np.linalg.solve(
                near.T @ near + 0.01 * np.eye(near.shape[1]), self.shapes[n]
            )
        return filters

    def measure(self, lines: Array) -> tuple[Array, Array]:
        """Each one's shift, (resonance,), and shape, (resonance, channel), in (line, channel)."""
        shifts, shapes = np.zeros_like(self.centres), np.zeros_like(self.shapes)
        for n, centre in enumerate(self.centres):
            near, distance, width = _around(centre, 5, len(lines))
            modal = lines[near] @ self.filters[n]
            power, weights = np.abs(modal) ** 2 + 1e-30, np.ones(len(modal))
            for _ in range(12):  # mean shift
                weights = np.exp(-0.5 * ((distance - shifts[n]) / width) ** 2)
                shifts[n] = (weights * power) @ distance / (weights @ power)
            shape = ((weights * modal.conj()) @ lines[near]).real
            shapes[n] = shape / (np.linalg.norm(shape) + 1e-30)
        return shifts, shapes


def _modes(spectra: Array) -> list[tuple[float, Array]]:
    """Those of some windows joined end to end, strongest first, with shapes of unit length."""
    from shm_lightning.modal.estimator import find_modes  # slow, and a verdict does not need it

    step = max(2, -(-len(spectra) // _JOINED))  # neighbours overlap
    windows = fft.irfft(spectra[::step], axis=1)
    length = windows.shape[1]
    # At this rate a hertz is one of a window's lines. A machine's lines mark its state too.
    found = find_modes(length, np.concatenate(windows), harmonics=False)
    modes = [mode for mode in found.modes if mode.frequency_hz >= _FIRST_LINE]
    modes.sort(key=lambda mode: -mode.amplitude * np.linalg.norm(mode.shape))
    return [(np.log(m.frequency_hz), m.shape / np.linalg.norm(m.shape)) for m in modes]
