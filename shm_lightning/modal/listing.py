"""From a search's poles, in lines, to what the user is told, in hertz."""

from collections.abc import Sequence

import numpy as np

from shm_lightning.arrays import Array
from shm_lightning.modal.assessment import Assessment
from shm_lightning.modal.lines import Lines
from shm_lightning.modal.modes import Mode, ModeSet, Rejected
from shm_lightning.modal.peaks import Smoothed
from shm_lightning.modal.search import Search
from shm_lightning.modal.shapes import mpc, turned_to_real

EXCLUDED = 0.01  # on each side of an excluded frequency
_EVENED = (
    "The shaking swells and fades, and was evened out to find the modes. That blurs their damping, "
    "and a peak of the load can pass for one. Name the ground's channel in a site file."
)


def as_mode(found: Assessment, lines: Lines, moving: Array, blur: float = 0) -> Mode:
    """In hertz, and in the channels' own units. `blur` is `Search`'s."""
    shape, error = np.zeros(len(moving), complex), np.zeros(len(moving))
    shape[moving], error[moving] = (part * lines.scale for part in found.shape)
    shape = turned_to_real(shape)
    largest = shape.real[np.abs(shape.real).argmax()]
    real, imaginary = shape.real / largest, shape.imag / largest
    hz = found.frequency / lines.duration
    return Mode(
        frequency_hz=hz,
        frequency_error=hz * found.errors[0],
        damping=found.damping,
        damping_error=float(np.hypot(found.errors[1], blur / found.frequency)),
        shape=real,
        complex_shape=real + 1j * imaginary,
        shape_error=error / abs(largest),
        mpc=mpc(shape),
        amplitude=float(abs(largest) * np.sqrt(2 * np.sum(np.abs(found.motion) ** 2))),
    )


def mode_set(
    search: Search,
    lines: Lines,
    moving: Array,
    band: tuple[float, float],
    exclude: Sequence[float],
) -> ModeSet:
    low, high = band
    kept = sorted(search.modes, key=lambda pole: pole.frequency)
    inside = [search.modes[pole] for pole in kept if low <= pole.frequency <= high]
    modes = [as_mode(found, lines, moving, search.blur) for found in inside]
    harmonics = _apart([line for line in search.harmonics if low <= line <= high])

    reasons = dict(search.rejected)
    if lines.inputs.size:
        own = dict.fromkeys(Smoothed(lines).input_peaks(), "a peak of the input's own spectrum")
        reasons = own | reasons
    rejected = [
        Rejected(float(line / lines.duration), reasons[line])
        for line in _apart(list(reasons))
        if low <= line <= high
        and not any(abs(line - pole.frequency) < 2 * pole.width for pole in kept)
        and not any(abs(line / harmonic - 1) < EXCLUDED for harmonic in harmonics)
    ]
    rejected += [Rejected(float(hz), "excluded by the user") for hz in exclude]
    band_hz = float(low / lines.duration), float(high / lines.duration)
    notes = _notes(modes, band_hz, lines.duration) + [_EVENED] * bool(modes and search.blur)
    return ModeSet(
        tuple(modes),
        tuple(float(line / lines.duration) for line in harmonics),
        tuple(sorted(rejected)),
        band_hz,
        tuple(notes),
    )


def _apart(frequencies: list[float]) -> list[float]:
    """In order, and only the first found of any that are within 0.3% or a line of each other."""
    kept: list[float] = []
    for line in frequencies:
        if all(abs(line - other) > max(1, 0.003 * line) for other in kept):
            kept.append(line)
    return sorted(kept)


def _notes(modes: list[Mode], band_hz: tuple[float, float], duration: float) -> list[str]:
    if not modes:
        return [
            f"The record shows no modes: from {band_hz[0]:.3g} to {band_hz[1]:.3g} Hz no resonance "
            f"stands clear of the noise in its {duration:.4g} s. A longer record, or sensors "
            "higher up, may show them."
        ]
    notes = []
    if vague := [f"{mode.frequency_hz:.4g}" for mode in modes if mode.damping_is_vague]:
        notes.append(
            f"At {duration:.4g} s, the record is too short for the damping at {', '.join(vague)} "
            "Hz to mean anything."
        )
    if unreal := [f"{mode.frequency_hz:.4g}" for mode in modes if mode.far_from_real]:
        notes.append(
            f"The shape at {', '.join(unreal)} Hz is far from real: the channels do not move in "
            "step. Two modes in one peak, a damper or a clock error can do that."
        )
    return notes
