"""Roughly where the first mode lies, for the estimator to start from.

A search for modes takes a record as one linear system, and so passes over the first mode of a
building that yields. The peaks of a spectral ratio do not mind that, nor a sensor's sign or scale.
"""

import numpy as np
from scipy import ndimage

from shm_lightning.arrays import Array
from shm_lightning.event.signals import arias_rows, smoothed_spectra
from shm_lightning.modal.estimator import fit_mode
from shm_lightning.modal.modes import Mode

_PROMINENCE = 2.5  # of a peak's power, over the lowest within `_REACH` on each side
_REACH = 25  # points of the smoothed spectrum: a factor of two in frequency
_FAINT, _CLEAR = 1e-3, 10  # a peak's least power, over the strongest lines' and the weakest's
_LEAST_SHARE, _MAIN_SHARE = 0.1, 0.5  # of the top floor's motion
_BEFORE_CODA = 0.95  # of the shaking's energy
NEXT_MODE = 1.8  # times a mode's frequency, at least
_FEWEST_SAMPLES = 128
_MOST_TRIED = 4
_MOST_ERROR, _MOST_ERROR_IF_MAIN = 0.08, 0.16  # of the frequency


def first_resonance(rate: float, top: Array, ground: Array | None) -> float | None:
    """The first mode's frequency as the shaking dies away, or failing that over the whole record.

    Args:
        rate: Hz.
        top: The highest sensor's acceleration, (time,).
        ground: Its acceleration, (time,), where it was recorded.
    """
    coda = slice(arias_rows(top if ground is None else ground, 0, _BEFORE_CODA).stop, None)
    late = strongest_resonance(rate, top[coda], None if ground is None else ground[coda])
    whole = strongest_resonance(rate, top, ground)
    # With no ground to divide by, the whole record's peaks may be the earthquake's own.
    if late and whole and ground is not None and late > NEXT_MODE * whole:
        return whole
    return late or whole


def strongest_resonance(rate: float, top: Array, ground: Array | None) -> float | None:
    """Of the peaks that the estimator confirms, the one that drifts most, in Hz."""
    if len(top) < _FEWEST_SAMPLES:
        return None
    frequency, power = smoothed_spectra(rate, np.c_[top, top if ground is None else ground])
    response = power[:, 0]
    ratio = response if ground is None else response / power[:, 1]
    peaks = _peaks(ratio, _PROMINENCE ** (2 if ground is None else 1))
    peaks = peaks[response[peaks] > max(_FAINT * response.max(), _CLEAR * response.min())]
    weight = ratio[peaks] / frequency[peaks] ** (2 if ground is None else 4)
    tried = frequency[peaks[np.argsort(-weight)][:_MOST_TRIED]]
    modes = filter(None, (fit_mode(rate, top, ground, near_hz=hz) for hz in tried))
    confirmed = (mode for mode in modes if _is_confirmed(mode, top, ground is not None))
    if ground is None:  # a lower peak may be the earthquake's own
        best = next(confirmed, None)
    else:
        best = max(confirmed, key=lambda mode: mode.amplitude / mode.frequency_hz**2, default=None)
    return best.frequency_hz if best else None


def _is_confirmed(mode: Mode, top: Array, is_driven: bool) -> bool:
    """Heavy damage blurs the first mode, but leaves it most of the top floor's motion."""
    share = mode.amplitude / top.std()
    most_error = _MOST_ERROR_IF_MAIN if is_driven and share > _MAIN_SHARE else _MOST_ERROR
    return bool(share > _LEAST_SHARE and mode.frequency_error < most_error * mode.frequency_hz)


def sway_frequency(rate: float, motion: Array) -> float:
    """Where (time,) has the most velocity, of the lines that stand above the noise. Hz."""
    frequency, power = smoothed_spectra(rate, motion[:, None])
    loud = power[:, 0] >= 10 * _FAINT * power.max()
    return float(frequency[np.argmax(loud * power[:, 0] / frequency**2)])


def _peaks(power: Array, prominence: float) -> Array:
    tops = np.flatnonzero(power == ndimage.maximum_filter1d(power, 9))
    troughs = [
        max(power[max(0, n - _REACH) : n + 1].min(), power[n : n + _REACH + 1].min()) for n in tops
    ]
    return tops[power[tops] > prominence * np.array(troughs)]
