"""The prior on damage: a few storeys or all of them, each by more than wandering could."""

from collections.abc import Callable, Sequence

import numpy as np

from shm_lightning.arrays import Array
from shm_lightning.identify.changes.inference import Cause
from shm_lightning.identify.changes.wandering import Wandering, heights

# A loss of log stiffness, as a mixture: each part's mean, spread and weight. Gains are rare.
_SIZES = (
    (0.07, 0.015, 0.15),
    (0.12, 0.03, 0.23),
    (0.2, 0.05, 0.24),
    (0.36, 0.09, 0.2),
    (0.7, 0.2, 0.1),
    (1.4, 0.45, 0.04),
    (-0.16, 0.05, 0.02),
    (-0.45, 0.2, 0.02),
)
_ONE_DAMAGED = 0.4  # odds against none; where one storey is, others are likelier to be
_ALL_DAMAGED = 0.03
_SUNSHINE, _SUNSHINE_ODDS = 3.0, 0.1  # times the usual gradient


def stiffness_causes(
    storeys: int, wandering: Wandering, change_by: Callable[[Array], Array]
) -> list[Cause]:
    """`change_by` gives the features' change for a loss of log stiffness, (storey,).

    A signature is the secant to its part's mean, since a large loss does not act in proportion.
    """

    def causes_of(
        kind: str, place: int, pattern: Array, odds: float, company: float
    ) -> list[Cause]:
        return [
            Cause(
                kind, place, change_by(mean * pattern) / mean, mean, spread, odds * weight, company
            )
            for mean, spread, weight in _SIZES
        ]

    causes = causes_of("all storeys", 0, np.ones(storeys), _ALL_DAMAGED, 0) if storeys > 1 else []
    for n, alone in enumerate(np.eye(storeys)):
        causes += causes_of("storey", n + 1, alone, _ONE_DAMAGED / storeys, 1 / _ONE_DAMAGED)
    if spread := _SUNSHINE * wandering.gradient:
        signature = change_by(spread * heights(storeys)) / spread
        causes.append(Cause("sunshine", 0, signature, 0, spread, _SUNSHINE_ODDS))
    return causes


def drawn(sizes: Array, causes: Sequence[Cause], kind: str, places: int) -> Array:
    """From draws of all the causes' sizes, those of one kind by place: (draw, 1 + places)."""
    at = np.array([[c.kind == kind and c.place == n for n in range(places + 1)] for c in causes])
    return sizes @ at
