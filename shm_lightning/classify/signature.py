"""What the structure puts into a window, as opposed to the load or the day, and each class's own.

A signature has three parts, all free of the overall amplitude: the resonances' frequencies, less
the shift that they share, as temperature gives; their shapes; and each channel's coarse spectrum.
"""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from scipy import fft

from shm_lightning.arrays import Array
from shm_lightning.classify.resonances import Resonances
from shm_lightning.classify.windows import Windows

SHORTEST_WINDOW = 64
_BANDS = 40
_TAPER = 0.02  # of a window, at each end: Tukey's
_TAILS = 4.0  # Student's ν: a mode that a strike happened to miss must not decide
_BY_CHANCE = 3.0  # times the spread of the class centres that sampling alone gives
_SEARCHED = 100  # windows, to find the resonances in
_FOLDS = 4
_FINEST = (1e-4, 2e-3, 0.05)  # the least scatter that each part is credited with


def spectrum(window: Array) -> Array:
    """(time, channel) → (line, channel), of unit power. The taper is slight, to keep any strike."""
    time = np.linspace(0, 1, len(window), dtype=np.float32)
    rise = np.minimum(np.minimum(time, time[::-1]) / _TAPER, 1)
    lines = fft.rfft((window - window.mean(0)).T * np.sin(np.pi / 2 * rise) ** 2).T
    return lines / (np.linalg.norm(lines) + np.float32(1e-30))


@dataclass(frozen=True, eq=False)
class Signatures:
    """Each class's usual signature, with the scatter about it.

    Attributes:
        peaks: The resonances' frequencies, (resonance,).
        shapes: Their shapes, (resonance, channel).
        trust: Each one's weight in the shift that they share, (resonance,).
        centres: (class, feature). Where the classes differ only by chance, they are the same.
        scatter: Within a class, (feature,).
    """

    peaks: Array
    shapes: Array
    trust: Array
    centres: Array
    scatter: Array

    @classmethod
    def fit(cls, windows: Windows) -> tuple["Signatures", list[Array]]:
        """Also gives some of the records' mean distances, (class, part), each as if unseen."""
        every = [windows[n] for n in range(len(windows))]
        some = every[:: -(-len(every) // _SEARCHED)]
        found = Resonances.find(np.stack([spectrum(window) for window in some]))
        blank = cls(found.centres, found.shapes, np.ones(len(found.centres)), *np.empty((2, 0)))
        measured, labels = blank._measure(every), np.array([e.label for e in windows.examples])
        spans = np.array([example.samples / windows.length for example in windows.examples])

        def fitted_to(records: Array) -> Signatures:
            kept, independent = records[windows.owners], np.bincount(labels, spans * records)
            return blank._centred(measured[kept], windows.labels[kept], independent)

        # Each fold leaves out one record of every class that keeps two, to show its scatter.
        ranks = np.array([np.sum(labels[:n] == label) for n, label in enumerate(labels)])
        spare = np.bincount(windows.labels[np.unique(windows.owners, return_index=True)[1]]) > 2
        unseen = []
        for fold in range(min(_FOLDS, ranks.max() + 1)):
            left_out = (ranks == fold) & spare[labels]
            others = fitted_to(~left_out)
            for record in np.intersect1d(np.flatnonzero(left_out), windows.owners):
                unseen.append(others._distances(measured[windows.owners == record]).mean(0))
        return fitted_to(np.full(len(labels), True)), unseen

    def _centred(self, measured: Array, labels: Array, independent: Array) -> Self:
        """`independent` is how many windows of each class would not overlap, (class,)."""
        fitted, count = self, len(self.peaks)
        finest = np.repeat(
            _FINEST, [count + 1, self.shapes.size, measured.shape[1] - count - self.shapes.size]
        )
        for _ in range(3):
            features = fitted._features(measured)
            centres = np.array(
                [np.median(features[labels == k], axis=0) for k in range(len(independent))]
            )
            scatter = _scale(features - centres[labels]) * np.sqrt(1 + 2 / independent.mean())
            scatter = np.hypot(scatter, finest)
            # Modes that damage moves are no measure of the day.
            trust = 1 / (
                scatter[:count] ** 2
                + centres[:, :count].var(0)
                + scatter[:count].min(initial=1) ** 2
            )
            last, fitted = fitted, replace(fitted, trust=trust)
        middle = centres.mean(0)
        chance = _BY_CHANCE * scatter**2 * np.mean(np.pi / 2 / independent)  # of a median
        kept = np.maximum(0, 1 - chance / (centres.var(0, ddof=1) + 1e-300))
        return replace(last, centres=middle + kept * (centres - middle), scatter=scatter)

    def distances(self, windows: Iterable[Array]) -> Array:
        """The mean negative log-likelihood of each part's features: (window, class, part)."""
        return self._distances(self._measure(windows))

    def _distances(self, measured: Array) -> Array:
        scores = (self._features(measured)[:, None] - self.centres) / self.scatter
        costs = (_TAILS + 1) / 2 * np.log1p(scores**2 / _TAILS)
        parts = np.split(costs, np.cumsum(self.sizes)[:-1], axis=2)
        return np.stack([part.sum(2) for part in parts], axis=2) / np.maximum(self.sizes, 1)

    @property
    def sizes(self) -> Array:
        """How many features each part has."""
        first = [len(self.peaks) + 1, self.shapes.size]
        return np.array([*first, len(self.scatter) - sum(first)])

    @cached_property
    def _resonances(self) -> Resonances:
        return Resonances(self.peaks, self.shapes)

    def _measure(self, windows: Iterable[Array]) -> Array:
        """The shifts, shapes and levels, (window, measure)."""
        rows = []
        for lines in map(spectrum, windows):
            starts = np.unique(np.geomspace(4, len(lines), _BANDS, endpoint=False).astype(int))
            power = (
                np.add.reduceat(np.abs(lines) ** 2, starts)
                / np.diff(starts, append=len(lines))[:, None]
            )
            levels = np.log(power.astype(float) + 1e-20)
            shifts, shapes = self._resonances.measure(lines)
            rows.append(np.concatenate([shifts, shapes.ravel(), (levels - levels.mean()).ravel()]))
        return np.array(rows)

    def _features(self, measured: Array) -> Array:
        """With the shared shift taken out of the frequencies, and put after them."""
        shifts, rest = np.split(measured, [len(self.peaks)], axis=1)
        shared = np.zeros((len(shifts), 1))
        if len(self.peaks):
            shared = np.median(shifts, axis=1, keepdims=True)
            for _ in range(5):
                weights = self.trust / (1 + self.trust * (shifts - shared) ** 2 / _TAILS)
                shared = np.average(shifts, 1, weights, keepdims=True)
        return np.hstack([shifts - shared, shared, rest])


def _scale(residuals: Array) -> Array:
    """Of Student's t, by maximum likelihood: (window, feature) → (feature,)."""
    variance = np.mean(residuals**2, axis=0) + 1e-300
    for _ in range(10):
        variance = (
            np.mean((_TAILS + 1) * residuals**2 / (_TAILS + residuals**2 / variance), axis=0)
            + 1e-300
        )
    return np.sqrt(variance)
