"""Zero-phase filters, envelopes and smoothed spectra. Time runs along the first axis."""

import numpy as np
from scipy import fft, ndimage

from shm_lightning.arrays import Array

FILTER_ORDER = 4  # of the Butterworth filters, which are applied forwards and backwards
_SMOOTHING, _FEWEST_LINES = 0.15, 3  # on each side, in log frequency and in lines
_STEP = 0.03  # between a smoothed spectrum's points, in log frequency
_NEAR = 1.25  # times a frequency: the end of its band
_OCTAVES = (1.5, 3, 6, 12, 24)  # likewise: where those above it begin
_UNFILTERED_HZ = 25  # agencies' low-pass filters leave the noise whole up to about here
_BY_CHANCE = 6  # standard deviations of a band's mean power


def high_pass(frequency: Array, corner_hz: float | Array) -> Array:
    """The filter's gain, which is a half at the corner."""
    ratio = (frequency / corner_hz) ** (2 * FILTER_ORDER)
    return ratio / (1 + ratio)


def band_pass(rate: float, values: Array, low_hz: float, high_hz: float) -> Array:
    """On cosine lines (the DCT), so that the record's two ends do not meet."""
    frequency = np.arange(len(values)) * rate / (2 * len(values))
    gain = high_pass(frequency, low_hz) * (1 - high_pass(frequency, high_hz))
    return fft.idct(fft.dct(values.T) * gain).T


def envelope(values: Array, samples: float) -> Array:
    """The moving root mean square."""
    power = ndimage.uniform_filter1d(values**2, max(1, round(samples)), axis=0)
    return np.sqrt(np.abs(power))


def arias_rows(acceleration: Array, first: float, last: float) -> slice:
    """The samples between two shares of the shaking's energy, ∫a² dt."""
    energy = np.cumsum((acceleration - np.median(acceleration)) ** 2)
    start, stop = np.searchsorted(energy, np.multiply([first, last], energy[-1]))
    return slice(int(start), int(stop) + 1)


def smoothed_spectra(rate: float, values: Array) -> tuple[Array, Array]:
    """Frequencies evenly spaced in logarithm, and (time, channel)'s power at each."""
    samples = len(values)
    from_ends = np.minimum(np.arange(samples), np.arange(samples)[::-1]) / (0.025 * samples)
    taper = np.sin(np.pi / 2 * from_ends.clip(max=1)) ** 2
    power = np.abs(fft.rfft((values - values.mean(0)) * taper[:, None], axis=0)) ** 2
    centres = np.exp(np.arange(np.log(_FEWEST_LINES), np.log(0.8 * len(power)), _STEP))
    smoothed = np.empty((len(centres), values.shape[1]))
    for n, centre in enumerate(centres):
        reach = max(_SMOOTHING * centre, _FEWEST_LINES)
        lines = np.arange(max(1, int(centre - reach) + 1), min(len(power), int(centre + reach) + 1))
        weight = 1 - np.abs(lines - centre) / reach
        smoothed[n] = weight @ power[lines] / weight.sum()
    return centres * rate / samples, smoothed + 1e-12 * smoothed.max(0) + 1e-300


def noise_floor(values: Array) -> float:
    """The variance of white noise in (time,), at most: that of its quietest band."""
    power = fft.dct(values, norm="ortho")[1:] ** 2
    bands = np.array_split(power, int(np.clip(len(power) // 200, 1, 20)))
    return float(min(band.mean() for band in bands))


def stands_above_noise(rate: float, values: Array, hz: float) -> bool:
    """Whether (time,) has more power near `hz` than white noise would by chance.

    The noise is at most the power in the quietest octave above it. P waves fill the nearest.
    """
    power = fft.dct(values, norm="ortho") ** 2
    ratio = np.arange(len(values)) * rate / (2 * len(values) * hz)
    near = power[(ratio >= 1 / _NEAR) & (ratio <= _NEAR)]
    highest = max(2 * _OCTAVES[1], min(_UNFILTERED_HZ, rate / 3) / hz)
    octaves = [power[(ratio >= low) & (ratio < min(2 * low, highest))] for low in _OCTAVES]
    noise = min((lines.mean() for lines in octaves if len(lines) > len(near)), default=0)
    return bool(len(near) and near.mean() > noise * (1 + _BY_CHANCE * np.sqrt(2 / len(near))))
