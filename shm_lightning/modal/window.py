"""The lines around one pole, seen through a spatial filter that singles that pole out."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from shm_lightning.arrays import Array
from shm_lightning.modal.lines import Lines, Pole

# A window's size on each side of its pole.
_SHORTEST_REACH, _REACH, _LONGEST_REACH = 5, 12, 100  # in half-widths
_AMPLE_WIDTH = 120  # lines
_NARROWEST, _WIDEST = 0.12, 0.6  # in log frequency
_FEWEST_LINES = 36

_BIN_EDGES = np.sinh(np.arange(-12, 12, 1 / 3))  # in half-widths from a pole
_MOST_NEIGHBOURS = 5
_LET_THROUGH = 0.2  # of a neighbour's power, or of the pole's if that is less


@dataclass(frozen=True, eq=False)
class Window:
    """The data for one pole's likelihood.

    Where the spectrum changes little over several lines, they are pooled in two rows with the same
    likelihood: their mean, and their scatter about it. A long record then costs no more to fit.

    Attributes:
        poles: The pole, and then the neighbours that the filter lets through.
        free: How many of `poles`, from the first, are fitted. The rest are held.
        start: The first line.
        signal: The filtered lines before pooling, (line,).
        frequency: Of each row, in lines, (row,).
        count: How many lines each row stands for, (row,).
        outputs: (row, channel).
        filtered: `outputs` through the filter, (row,).
        loads: The inputs, and last the constant that stands for the end states, (row, load).
    """

    poles: list[Pole]
    free: int
    start: int
    signal: Array
    frequency: Array
    count: Array
    outputs: Array
    filtered: Array
    loads: Array

    @property
    def has_inputs(self) -> bool:
        return self.loads.shape[1] > 1

    @classmethod
    def around(cls, pole: Pole, others: list[Pole], lines: Lines) -> Self:
        start, stop = _extent(pole, lines)
        outputs = lines.outputs[start:stop]
        near = [other for other in others if _shows_in(other, start, stop)]
        weights = _spatial_filter(pole, near, outputs, start)
        free, held = _neighbours(pole, near, weights, start, stop)
        poles, signal = [pole, *free, *held], outputs @ weights

        if lines.inputs.shape[1]:  # an input differs from line to line, so nothing is pooled
            frequency, count = np.arange(start, stop, dtype=float), np.ones(stop - start)
            loads = np.column_stack([lines.inputs[start:stop], count])
        else:
            edges = _bin_edges(poles, start, stop)
            frequency, count, outputs, loads = _pooled(outputs, signal, edges)
            frequency += start
        filtered = outputs @ weights
        return cls(poles, 1 + len(free), start, signal, frequency, count, outputs, filtered, loads)


def _extent(pole: Pole, lines: Lines) -> tuple[int, int]:
    """The first line of a pole's window, and the one after its last."""
    damping = abs(pole.damping)
    # Where lines are plenty, far ones add less information than misfit.
    reach = max(_REACH * min(1, np.sqrt(_AMPLE_WIDTH / pole.width)), _SHORTEST_REACH)
    ratio = np.exp(min(max(reach * damping, _NARROWEST), _WIDEST, _LONGEST_REACH * damping))
    start = min(pole.frequency / ratio, pole.frequency - _FEWEST_LINES)
    stop = max(pole.frequency * ratio, pole.frequency + _FEWEST_LINES)
    return int(max(1, start)), int(min(len(lines), stop + 1))


def _shows_in(pole: Pole, start: int, stop: int) -> bool:
    """Whether its peak or flank bends there more than a smooth background can."""
    half = (stop - start) / 2
    return bool(np.hypot(pole.frequency - start - half, 2 * pole.width) < 1.6 * half)


def _share_in(pole: Pole, start: int, stop: int) -> float:
    """The part of its power between two lines."""
    angles = np.arctan((np.array([start, stop]) - pole.frequency) / pole.width)
    return float(angles[1] - angles[0]) / np.pi


def _spatial_filter(pole: Pole, near: list[Pole], outputs: Array, start: int) -> Array:
    """Weights that pass the pole's shape whole, and least of the noise and of its neighbours."""
    some = outputs[:: 1 + len(outputs) // 200]
    floor = np.exp(np.log(np.abs(some) ** 2 + 1e-30).mean(0))
    unwanted = np.diag(floor * len(outputs)).astype(complex)
    for other in near:
        power = other.power * _share_in(other, start, start + len(outputs))
        unwanted += 10 * power * np.outer(other.shape, other.shape.conj())
    weights = np.linalg.solve(unwanted, pole.shape).conj()
    return weights / (weights @ pole.shape)


def _neighbours(
    pole: Pole, near: list[Pole], weights: Array, start: int, stop: int
) -> tuple[list[Pole], list[Pole]]:
    """The neighbours to fit along with the pole, and those to hold where they are."""

    def let_through(other: Pole) -> float:
        return max(1, other.power / pole.power) * float(abs(weights @ other.shape)) ** 2

    def concern(other: Pole) -> float:
        passed = other.power / pole.power * float(abs(weights @ other.shape)) ** 2
        # From outside only a flank shows, and the background takes up most of that.
        outside = max(start - other.frequency, other.frequency - stop, 0) / other.width
        return np.sqrt(passed) / (1 + outside) ** 1.5 + 1 / (pole.gap(other) + 1)

    free: list[Pole] = []
    held: list[Pole] = []
    for other in sorted(near, key=concern, reverse=True)[:_MOST_NEIGHBOURS]:
        rival = let_through(other) > _LET_THROUGH and pole.gap(other) < 3
        (free if rival and start < other.frequency < stop else held).append(other)
    return free, held


def _bin_edges(poles: list[Pole], start: int, stop: int) -> Array:
    """Bins that widen with the distance from each pole, counted from `start`."""
    edges = [np.linspace(start, stop, 13)]
    for n, pole in enumerate(poles):
        edges.append(pole.frequency + pole.width * _BIN_EDGES[:: 2 if n else 1])
    return np.unique(np.clip(np.concatenate(edges), start, stop).astype(int)) - start


def _pooled(outputs: Array, signal: Array, edges: Array) -> tuple[Array, Array, Array, Array]:
    """Each row's frequency, count of lines, outputs and constant load."""
    starts, sizes = edges[:-1], np.diff(edges)
    centres, several = starts + (sizes - 1) / 2, sizes > 1
    means = np.add.reduceat(outputs.T, starts, axis=1) / np.sqrt(sizes)
    deviation = signal - np.repeat(np.add.reduceat(signal, starts) / sizes, sizes)
    scatter = np.sqrt(np.add.reduceat(deviation.real**2 + deviation.imag**2, starts) + 1e-300)
    cross = np.add.reduceat(outputs.T * deviation.conj(), starts, axis=1) / scatter
    return (
        np.append(centres, centres[several]),
        np.append(np.ones(len(sizes)), sizes[several] - 1),
        np.hstack([means, cross[:, several]]).T,
        np.append(np.sqrt(sizes), np.zeros(several.sum()))[:, None].astype(complex),
    )
