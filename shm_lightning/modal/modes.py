"""What a search for modes gives."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from shm_lightning.arrays import Array

LEAST_MPC = 0.8  # below it, a mode is flagged as far from real
_VAGUE_DAMPING = 0.4  # standard error over the estimate


@dataclass(frozen=True, eq=False)
class Mode:
    """One mode. The errors are standard errors.

    Attributes:
        frequency_hz: Undamped.
        damping: The ratio ζ. It may be a little below zero where there is next to none.
        shape: Real, with a largest entry of 1, (channel,), in the outputs' own units.
        complex_shape: As fitted, turned and scaled so that its real part is `shape`, (channel,).
        shape_error: Of each entry, as if the shape's scale were known, (channel,).
        mpc: Modal phase collinearity of the complex shape: 1 for a real mode.
        amplitude: The root mean square of its motion in the channel where `shape` is 1.
    """

    frequency_hz: float
    frequency_error: float
    damping: float
    damping_error: float
    shape: Array
    complex_shape: Array
    shape_error: Array
    mpc: float
    amplitude: float

    @property
    def far_from_real(self) -> bool:
        return self.mpc < LEAST_MPC

    @property
    def damping_is_vague(self) -> bool:
        """Whether the damping's 95% interval spans a factor of ten or so."""
        return self.damping_error > max(_VAGUE_DAMPING * self.damping, 0.001)

    def to_json(self) -> dict[str, Any]:
        fields = {name: np.asarray(value).tolist() for name, value in vars(self).items()}
        del fields["complex_shape"]
        flags = {"far_from_real": self.far_from_real, "damping_is_vague": self.damping_is_vague}
        return fields | flags


class Rejected(NamedTuple):
    """A peak that is no mode."""

    frequency_hz: float
    reason: str


@dataclass(frozen=True, eq=False)
class ModeSet:
    """A record's modes, lowest first, with all else that the search found.

    Attributes:
        harmonics_hz: Lines of machines and mains.
        rejected: Peaks that were tried and are not modes.
        band_hz: What was searched.
        notes: In plain words: why there are no modes, or what to mistrust in them.
        doubts: Why the list as a whole is unreliable, if it is.
    """

    modes: tuple[Mode, ...]
    harmonics_hz: tuple[float, ...]
    rejected: tuple[Rejected, ...]
    band_hz: tuple[float, float]
    notes: tuple[str, ...]
    doubts: tuple[str, ...] = ()

    @property
    def frequencies_hz(self) -> Array:
        return np.array([mode.frequency_hz for mode in self.modes])

    @property
    def damping(self) -> Array:
        return np.array([mode.damping for mode in self.modes])

    @property
    def shapes(self) -> Array:
        """(mode, channel)."""
        return np.array([mode.shape for mode in self.modes])
