"""Each class's linear predictor, which tells the classes apart in a fraction of a second.

A spectrum needs many periods of a mode, and a predictor only the next sample.
"""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from shm_lightning.arrays import Array
from shm_lightning.classify.autoregression import lagged, principal_axes, ridged

_AXES, _STATES, _ORDERS = 16, 128, (8, 16, 32)
_ROWS = 8000  # of a class's samples, to fit its predictor to
_AT_ONCE = 50_000  # samples


class Predictors(NamedTuple):
    """A vector autoregression for each class.

    Attributes:
        axes: The combinations of channels that are used, (channel, axis).
        filters: From lagged samples to white errors, (class, (order + 1) × axis, axis).
    """

    axes: Array
    filters: Array

    @classmethod
    def candidates(cls, records: Sequence[Sequence[Array]], window: int) -> list[Self]:
        """One of each order that suits the window, from each class's records."""
        axes = principal_axes([values for own in records for values in own], _AXES)
        longest = max(1, min(window // 2, _STATES // axes.shape[1]))
        return [
            cls(axes, np.stack([_whitening_filter(own, axes, order) for own in records]))
            for order in sorted({min(order, longest) for order in _ORDERS})
        ]

    @property
    def order(self) -> int:
        return self.filters.shape[1] // self.filters.shape[2] - 1

    def scores(self, windows: Array) -> Array:
        """The log-likelihood a sample, whatever its amplitude: (window, time, channel) → class."""
        scores, order = np.zeros((len(windows), len(self.filters))), self.order
        for n, window in enumerate(windows):
            rows = lagged(window @ self.axes, order)
            for start in range(0, len(rows), _AT_ONCE):
                errors = np.ascontiguousarray(rows[start : start + _AT_ONCE]) @ self.filters
                scores[n] -= np.log(np.sum(errors**2, axis=2) + 1e-300).sum(1) / len(rows)
        return scores * self.axes.shape[1] / 2


def _whitening_filter(records: Sequence[Array], axes: Array, order: int) -> Array:
    """W, for which `lagged(record @ axes) @ W` is white.

    Its last block has a determinant of 1, so that the errors of two such filters compare as
    likelihoods. Samples are weighted as under Cauchy's law, or a strike would outweigh its ringing.
    """
    count, step = axes.shape[1], -(-sum(map(len, records)) // _ROWS)
    rows = np.vstack([lagged(values @ axes, order)[::step].copy() for values in records])
    weighted = rows
    for _ in range(3):
        whitening = np.linalg.inv(np.linalg.cholesky(ridged(weighted.T @ weighted)))[-count:].T
        squares = np.sum((rows @ whitening) ** 2, axis=1, keepdims=True)
        weighted = rows / np.sqrt(squares + squares.mean() / 10 + 1e-300)
    return whitening / np.exp(np.log(np.abs(np.diag(whitening[-count:]))).mean())
