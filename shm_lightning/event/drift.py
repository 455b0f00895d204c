"""The peak inter-storey drift between two levels, and an interval for it."""

from dataclasses import dataclass

import numpy as np

from shm_lightning.arrays import Array
from shm_lightning.event.integration import USUAL_GAIN_ERROR, USUAL_LEAD, Integration
from shm_lightning.event.signals import arias_rows

_OTHER_CORNERS = (1 / 1.5, 1.5)  # times the chosen one
_HINTED, _PROVEN = 1.5, 4  # standard errors of a mismatch of gain or clock; proven, it is taken out
_BEFORE_CODA, _FEWEST_SAMPLES = 0.9, 200  # a share of the shaking's energy; in the coda
_MOST_LEAD = 0.1  # s, that the interval allows for
_SCALE_ERROR = 0.01  # that the sensors share, with that of the height
_LEAST_YIELD_DRIFT = 0.003
_RATCHET = 0.15  # deviation of the permanent offset at the peak, over the drift beyond yield


@dataclass(frozen=True, eq=False)
class Drift:
    """Relative displacement over height. It holds no permanent offset.

    Attributes:
        history: (time,).
        low: With `high`, a 95% interval for the true peak, permanent offset included.
        corner_hz: Of the high-pass.
        lead: By how much the upper level's clock was found to lead, and was set back, s.
        gain: By how much its gain was found to be the greater, and was lowered.
    """

    history: Array
    low: float
    high: float
    corner_hz: float
    lead: float
    gain: float

    @property
    def peak(self) -> float:
        return float(np.abs(self.history).max())


def measure_drift(rate: float, upper: Array, lower: Array, height: float, mode_hz: float) -> Drift:
    """From two accelerations, (time,) in m/s², the height between them in m, and the first mode."""
    found = Integration.of(rate, upper, lower, mode_hz)
    gain, lead = _proven_mismatch(found, rate, upper, lower, mode_hz)
    if gain or lead:
        mean = (upper + lower) / 2
        half = (gain * mean + lead * rate * np.gradient(mean)) / 2
        found = Integration.of(rate, upper - half, lower + half, mode_hz)

    def history(lines: Array, factor: float = 1.0) -> Array:
        return found.history(lines, factor * found.corner_hz) / height

    drift, common = history(found.relative), history(found.common)
    peak = np.abs(drift).max()

    def changes(variants: list[Array]) -> Array:
        """How far the peak may fall, and rise."""
        peaks = [peak, *(np.abs(variant).max() for variant in variants)]
        return np.array([peak - min(peaks), max(peaks) - peak])

    def mismatch(value: float, error: float, usual: float, effect: Array) -> Array:
        if abs(value) < _HINTED * error:  # the usual size then bounds it too
            shrink = usual**2 / (usual**2 + error**2)
            value, error = shrink * value, np.sqrt(shrink) * error
        return changes([drift - (value + side * 2 * error) * effect for side in (-1, 0, 1)])

    # The filter removes the offset that yielding leaves. What shows of it below the mode bounds it,
    # and where noise hides that, the drift beyond any storey's elastic range does.
    shown = np.abs(history(found.inelastic)).max()
    offset = 2 * np.hypot(shown, _RATCHET * max(0, peak - _LEAST_YIELD_DRIFT))
    # A large clock error hides in the slow motion, but adds the floors' velocity to their drift.
    velocity = rate * np.gradient(common)
    likeness = np.clip(drift @ velocity / (velocity @ velocity + 1e-300), -_MOST_LEAD, _MOST_LEAD)
    without = changes([drift - likeness * velocity])[0]
    parts = [
        mismatch(*found.gain_error, USUAL_GAIN_ERROR, common),
        np.maximum(mismatch(*found.lead, USUAL_LEAD, velocity), [without, 0]),
        np.full(2, 2 * np.hypot(found.noise_deviation / height, _SCALE_ERROR * peak)),
        np.array([shown / 2, offset]),
    ]
    by_filter = changes([history(found.relative, factor) for factor in _OTHER_CORNERS])
    fall, rise = by_filter + np.linalg.norm(parts, axis=0)
    low, high = max(0.0, float(peak - fall)), float(peak + rise)
    return Drift(drift, low, high, found.corner_hz, lead, gain)


def _proven_mismatch(
    found: Integration, rate: float, upper: Array, lower: Array, mode_hz: float
) -> tuple[float, float]:
    """Of gain and of clock, or else 0. Yielding mimics both, so the coda must show the same."""
    values, errors = np.transpose([found.gain_error, found.lead])
    proven = np.abs(values) > _PROVEN * errors
    coda = slice(arias_rows(upper - lower, 0, _BEFORE_CODA).stop, None)
    if not proven.any() or len(upper[coda]) < _FEWEST_SAMPLES:
        return 0.0, 0.0
    late = Integration.of(rate, upper[coda], lower[coda], mode_hz)
    again, errors = np.transpose([late.gain_error, late.lead])
    proven &= (np.abs(again) > 2 * errors) & (np.abs(again - values) < np.abs(values) / 2)
    gain, lead = np.where(proven, values, 0.0).tolist()
    return gain, lead
