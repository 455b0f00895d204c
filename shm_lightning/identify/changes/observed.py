"""A record's modes as the comparison takes them, with the sensors' clocks set right."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from shm_lightning.arrays import Array
from shm_lightning.identify.record_modes import first_mode_candidates, loads_of
from shm_lightning.modal.estimator import find_modes, fit_mode
from shm_lightning.modal.modes import Mode
from shm_lightning.modal.shapes import pair_modes, turned_to_real
from shm_lightning.records.record import Record

_LONGEST_DELAY, _DELAYS = 0.25, 2001  # in periods of the first mode, either way
_SET_RIGHT = 0.3  # a delay must leave less than this of a sensor's imaginary part, in power
_NOTED_DELAY = 1e-3  # s
_COMPLEX = 0.25  # of a shape's imaginary part, which counts as error in its real one
_ORDER = 0.1  # how much less a higher floor may seem to move in the first mode
_BELOW_SECOND = 0.6
_SAME_MODE = 0.2  # in log frequency, beside any shift that all modes share


@dataclass(frozen=True, eq=False)
class Observed:
    """Modes, lowest first. The errors are standard errors.

    Attributes:
        hz_error: Of log frequency, (mode,).
        shapes: Real and of unit length, (mode, sensor).
        notes: What was found and allowed for.
    """

    record: Record
    hz: Array
    hz_error: Array
    damping: Array
    shapes: Array
    shape_errors: Array
    notes: tuple[str, ...] = ()

    @classmethod
    def of(cls, record: Record, mass: Array, band: tuple[float, float] | None) -> Self | None:
        """From the first sway on; None where the record shows no such mode."""
        signals = record.rate, record.acceleration, loads_of(record)
        found = find_modes(*signals, band=band)
        modes = list(found.modes)
        if modes and not any(map(_is_first_sway, modes[:2])):
            # Two close sways can hide each other, but higher modes prove that one is there.
            near_hz = first_mode_candidates(record, mass, 1)[0]
            lowest = fit_mode(*signals, near_hz=near_hz)
            if lowest and lowest.frequency_hz < _BELOW_SECOND * modes[0].frequency_hz:
                modes.insert(0, lowest)
        for n, mode in enumerate(modes[:2]):
            if _is_first_sway(mode):
                return cls._of_modes(record, modes[n:], found.harmonics_hz)
        if record.ground_across is not None:  # a short record cannot afford a second input
            return cls.of(replace(record, ground_across=None), mass, band)
        return None

    @classmethod
    def _of_modes(cls, record: Record, modes: list[Mode], harmonics_hz: Sequence[float]) -> Self:
        hz = np.array([mode.frequency_hz for mode in modes])
        shapes = np.array([mode.complex_shape for mode in modes])
        errors = np.array([mode.shape_error for mode in modes])
        delays = _delays(hz, shapes, errors)
        shapes = shapes * np.exp(2j * np.pi * np.outer(hz, delays))
        shapes = np.array([turned_to_real(shape) for shape in shapes])
        real, imaginary = shapes.real, shapes.imag
        length = np.linalg.norm(real, axis=1, keepdims=True)
        notes = [
            f"In {record.source} the clock of floor {floor} is {abs(delay) * 1e3:.0f} ms "
            f"{'late' if delay > 0 else 'early'} against the others, which was allowed for."
            for floor, delay in zip(record.floors, delays, strict=True)
            if abs(delay) > _NOTED_DELAY
        ]
        if harmonics_hz:
            lines = ", ".join(f"{line:.3g}" for line in harmonics_hz)
            notes.append(f"Steady lines in {record.source} were left out: {lines} Hz.")
        return cls(
            record=record,
            hz=hz,
            hz_error=np.array([mode.frequency_error / mode.frequency_hz for mode in modes]),
            damping=np.array([mode.damping for mode in modes]),
            shapes=real / length,
            shape_errors=np.hypot(errors, _COMPLEX * imaginary) / length,
            notes=tuple(notes),
        )

    def only(self, modes: Array | slice) -> Self:
        names = "hz", "hz_error", "damping", "shapes", "shape_errors"
        return replace(self, **{name: getattr(self, name)[modes] for name in names})

    def at_floors(self, floors: tuple[int, ...]) -> Self:
        columns = [self.record.floors.index(floor) for floor in floors]
        shapes, errors = self.shapes[:, columns], self.shape_errors[:, columns]
        length = np.linalg.norm(shapes, axis=1, keepdims=True) + 1e-300
        return replace(self, shapes=shapes / length, shape_errors=errors / length)

    def pairs(self, other: "Observed") -> list[tuple[int, int]]:
        """Which of its modes are which of the other's. All may have moved by one factor."""

        def paired(factor: float) -> list[tuple[int, int]]:
            ours = self.hz * factor, self.shapes
            return pair_modes(*ours, other.hz, other.shapes, within=_SAME_MODE)

        return max(paired(1), paired(other.hz[0] / self.hz[0]), key=len)


def _is_first_sway(mode: Mode) -> bool:
    """Whether each floor moves the same way as the one below it, and further."""
    rise = np.diff(mode.shape, prepend=0)
    return bool((rise > -_ORDER - np.minimum(4 * mode.shape_error, _ORDER)).all())


def _delays(hz: Array, shapes: Array, errors: Array) -> Array:
    """How late each sensor's clock is, in s: what makes its part in every mode most nearly real."""
    delays = np.zeros(shapes.shape[1])
    if len(hz) < 2 or len(delays) < 3:
        return delays
    trials = np.linspace(-_LONGEST_DELAY, _LONGEST_DELAY, _DELAYS) / hz[0]
    turns = np.exp(2j * np.pi * np.outer(trials, hz))
    weights = 1 / (errors**2 + 0.01**2)
    for _ in range(len(delays) // 2):
        now = shapes * np.exp(2j * np.pi * np.outer(hz, delays))
        others = np.sum(now**2, axis=1, keepdims=True) - now**2
        aligned = now * np.exp(-0.5j * np.angle(others))
        left = np.sum(weights * (turns[..., None] * aligned).imag ** 2, axis=1)  # (trial, sensor)
        before = left[_DELAYS // 2]
        gain = (before - left.min(0)) * (left.min(0) < _SET_RIGHT * before)
        sensor = int(gain.argmax())
        if gain[sensor] < 25:  # χ², so five standard errors
            break
        delays[sensor] += trials[left[:, sensor].argmin()]
    return delays
