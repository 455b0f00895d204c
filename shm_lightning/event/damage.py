"""Structural damage states from peak drift, by Hazus's thresholds or the engineer's own."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import special

from shm_lightning.records import hazus
from shm_lightning.records.structure import Structure


@dataclass(frozen=True)
class Limits:
    """The drift at which each state begins, in rising order.

    Attributes:
        table: Where the limits come from.
        dispersion: Of each limit's logarithm. None for limits that come without one.
    """

    table: str
    drifts: dict[str, float]
    dispersion: float | None = None

    @classmethod
    def of(cls, structure: Structure, direction: str) -> Self | None:
        for given, name in (structure.hazus or {}).items():
            if given == direction:
                drifts = dict(zip(hazus.STATES, hazus.MEDIAN_DRIFTS[name], strict=True))
                return cls(f"{hazus.TABLE}, {name}", drifts, hazus.DISPERSION)
        own = (structure.drift_limits or {}).get(direction)
        return cls("the site file's drift limits", own) if own else None

    def state(self, drift: float) -> str:
        return ["none", *(state for state, limit in self.drifts.items() if drift >= limit)][-1]

    def chances(self, drift: float) -> dict[str, float] | None:
        """Of each state, from P(that state or worse) = Φ(ln(drift / limit) / dispersion)."""
        if self.dispersion is None:
            return None
        ratios = max(drift, 1e-12) / np.array(list(self.drifts.values()))
        reached = np.r_[1, special.ndtr(np.log(ratios) / self.dispersion), 0]
        return dict(zip(["none", *self.drifts], (reached[:-1] - reached[1:]).tolist(), strict=True))
