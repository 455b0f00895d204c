"""Poles to start from, by subspace identification octave by octave.

The subspace method is canonical variate analysis (Larimore 1990) on each band's own Fourier lines,
which are the transform of a short complex series. It is generous, for the likelihood decides.
"""

from itertools import pairwise

import numpy as np
from scipy import linalg

from shm_lightning.arrays import Array
from shm_lightning.modal.lines import ZONES, Lines, Pole
from shm_lightning.modal.modes import LEAST_MPC
from shm_lightning.modal.shapes import mpc

_FIRST_BAND = 200  # lines; octaves any lower would have too few
_MARGIN = 0.2  # of a band's width on each side, where its edges' own poles fall
_MOST_COMPONENTS, _MOST_ROWS, _MOST_LAGS, _MOST_ORDER = 12, 60, 24, 32
_MOST_BINS = 512
_CACHED_LINES = 4096  # taken at a time, so that the copies stay small
MOST_DAMPING = 0.2
_CLEAR, _FAINT = 2.2, 1.3  # contrasts


def candidates(lines: Lines, low: float, high: float) -> tuple[list[Pole], list[Pole]]:
    """The poles between lines `low` and `high` that show as clear peaks, and as faint ones."""
    edges = [high]
    while edges[-1] > max(1.5 * _FIRST_BAND, 2 * low):
        edges.append(edges[-1] / 2)
    edges.append(0)

    clear, faint = [], []
    for top, bottom in pairwise(edges):
        margin = _MARGIN * max(top - bottom, _FIRST_BAND)
        start, stop = int(max(1, bottom - margin)), int(min(len(lines), top + margin))
        # The bands overlap a little, so that a pole on their border is not lost by both.
        for pole, contrast in _subspace_poles(lines, start, stop):
            if not max(low, 0.98 * bottom) <= pole.frequency <= min(high, 1.02 * top):
                continue
            if contrast > _CLEAR:
                clear.append(pole)
            elif contrast > _FAINT and mpc(pole.shape) > LEAST_MPC:
                faint.append(pole)
    return clear, faint


def _subspace_poles(lines: Lines, start: int, stop: int) -> list[tuple[Pole, float]]:
    """Each pole between two lines, with its contrast."""
    count = stop - start
    outputs, inputs = lines.outputs[start:stop], lines.inputs[start:stop]
    # A constant input is an impulse at time zero: it stands for the state at the record's ends.
    spectra, centres = _binned_products([outputs, inputs, np.ones((count, 1))])
    spectra, basis = _principal_components(spectra, outputs.shape[1], count)
    channels, signals = basis.shape[1], spectra.shape[1]
    lags = min(_MOST_LAGS, _MOST_ROWS // channels, count // (5 * signals))
    if lags < 2:
        return []

    delays = np.vander(np.exp(2j * np.pi * centres / count), 2 * lags, increasing=True).T
    correlations = (delays @ spectra.reshape(len(spectra), -1)).reshape(-1, signals, signals)
    observability, strengths = _canonical_variates(correlations, channels, count)
    if not len(strengths):
        return []
    transition = np.linalg.lstsq(observability[:-channels], observability[channels:])[0]
    steps, vectors = np.linalg.eig(transition)
    components = observability[:channels] @ vectors
    shapes = basis @ components
    sizes = np.linalg.norm(shapes, axis=0)
    powers = sizes**2 * (np.abs(np.linalg.pinv(vectors)) ** 2 @ strengths**2)

    decay = np.abs(np.log(np.abs(steps) + 1e-300)) * count / (2 * np.pi)
    place = np.angle(steps) % (2 * np.pi) * count / (2 * np.pi)
    frequency = np.hypot(start + place, decay)
    kept = np.flatnonzero((decay < MOST_DAMPING * frequency) & (sizes > 0))
    poles = [
        Pole(frequency[n], decay[n] / frequency[n], shapes[:, n] / sizes[n], powers[n])
        for n in kept
    ]
    if not poles:
        return []
    widths = np.maximum([pole.width for pole in poles], max(centres[1] - centres[0], 2))
    means, seen = _zone_means(spectra, centres, place[kept], widths)
    powers = powers[kept] / sizes[kept] ** 2
    contrasts = _contrasts(means, components.T[kept], powers, widths)
    return list(zip(poles, seen * contrasts, strict=True))


def _zone_means(
    spectra: Array, centres: Array, places: Array, widths: Array
) -> tuple[Array, Array]:
    """Mean products in the `ZONES`, (pole, zone, signal, signal), and whose are in the band."""
    middle, reach = np.transpose(ZONES)
    first = np.searchsorted(centres, places[:, None] + widths[:, None] * (middle - reach))
    stop = np.searchsorted(centres, places[:, None] + widths[:, None] * (middle + reach), "right")
    for flank in (1, 2):  # at the end of the band, one flank does for both
        empty = first[:, flank] == stop[:, flank]
        first[empty, flank], stop[empty, flank] = first[empty, 3 - flank], stop[empty, 3 - flank]
    seen = (stop > first).all(1)
    first[~seen], stop[~seen] = 0, len(centres)
    inside = (first[..., None] <= (bins := np.arange(len(centres)))) & (bins < stop[..., None])
    weights = inside / ((stop - first)[..., None] * (centres[1] - centres[0]))
    means = weights.reshape(-1, len(bins)) @ spectra.reshape(len(bins), -1).view(float)
    return means.view(complex).reshape(*first.shape, *spectra.shape[1:]), seen


def _contrasts(means: Array, shapes: Array, powers: Array, widths: Array) -> Array:
    """The power at each pole over that on its flanks, or 0 where chance would explain it.

    It is a quick look, to spare the likelihood the many poles that only follow the noise.

    Args:
        means: The products in its zones, (pole, zone, signal, signal), with the outputs first.
        shapes: Among the components, (pole, component).
        powers: Of the motion that multiplies each shape, (pole,).
        widths: Of the zones, in lines, (pole,).
    """
    channels = shapes.shape[1]
    outputs = means[..., :channels, :channels]
    flanks = outputs[:, 1] + outputs[:, 2]
    ridge = 0.03 * np.einsum("pii->p", flanks)[:, None, None] * np.eye(channels)
    weights = np.linalg.solve(flanks + ridge, shapes[..., None])[..., 0]
    peak, below, above = np.einsum("pi,pzij,pj->zp", weights.conj(), outputs, weights).real
    gain = np.abs(np.vecdot(weights, shapes)) ** 2
    height = gain * powers / (np.pi * widths) / peak

    contrast = peak / np.sqrt(below * above)
    if means.shape[2] > channels + 1:
        drive = np.einsum("pzii->zp", means[..., channels:-1, channels:-1]).real
        contrast *= np.maximum(1, np.sqrt(drive[1] * drive[2]) / drive[0])
    chance = np.exp(3 / np.sqrt(2 * widths))
    clear = contrast > np.maximum(chance, _CLEAR)
    clear &= (height > 0.3) & (height < np.maximum(6, contrast))
    # On a stronger peak's slope, only the lower flank tells.
    faint = peak / np.minimum(below, above) > np.maximum(2, chance**2)
    faint |= contrast > np.maximum(chance, _FAINT)
    # A pole that is far lower or higher than the peak is there to correct another.
    fits_the_peak = (height > 0.15) & (height < 30)
    return np.where(clear, contrast, _CLEAR * faint) * fits_the_peak


def _binned_products(parts: list[Array]) -> tuple[Array, Array]:
    """Σ z zᴴ over each bin's lines, (bin, signal, signal), and the bins' centres."""
    size = -(-len(parts[0]) // _MOST_BINS)
    bins, group = len(parts[0]) // size, max(1, _CACHED_LINES // size) * size
    products = []
    for start in range(0, bins * size, group):
        rows = slice(start, min(start + group, bins * size))
        signals = np.concatenate([part[rows].T for part in parts])
        signals = signals.reshape(len(signals), -1, size).transpose(1, 0, 2)
        products.append(signals @ signals.conj().mT)
    return np.concatenate(products), size * np.arange(bins) + (size - 1) / 2


def _principal_components(spectra: Array, channels: int, count: int) -> tuple[Array, Array]:
    """The products with the outputs cut to their main components, and the way back to channels."""
    outputs = spectra[:, :channels, :channels]
    power = np.einsum("bii->bi", outputs).real + 1e-30
    scale = np.exp(np.log(power).mean(0) / 2)
    # Each bin counts alike, so that a weak mode's shape is kept beside a strong one's.
    pooled = np.tensordot(1 / (power / scale**2).sum(1), outputs, 1) / np.outer(scale, scale)
    kept = min(channels, _MOST_COMPONENTS, max(1, count // 30))
    sizes, vectors = np.linalg.eigh(pooled)
    vectors = vectors[:, sizes > 1e-10 * sizes[-1]][:, -kept:]
    others = np.eye(spectra.shape[1] - channels)
    reduction = linalg.block_diag(vectors.conj().T / scale, others)
    # As two large products, since one for each bin is several times slower.
    reduced = np.tensordot(np.tensordot(spectra, reduction, (1, 1)), reduction.conj(), (1, 1))
    return reduced, scale[:, None] * vectors


def _canonical_variates(correlations: Array, channels: int, count: int) -> tuple[Array, Array]:
    """The observability matrix of the states that stand out, and their canonical correlations.

    Args:
        correlations: E[z(t + lag) z(t)ᴴ], (lag, signal, signal), with the outputs first.
        channels: How many of the signals are outputs.
        count: The series' length.
    """
    times, signals, _ = correlations.shape
    both_ways = np.concatenate([correlations[:0:-1].conj().mT, correlations])
    lag = np.subtract.outer(np.arange(times), np.arange(times)) + times - 1
    covariance = both_ways[lag].transpose(0, 2, 1, 3).reshape(times * signals, -1)
    covariance[np.diag_indices_from(covariance)] *= 1 + 1e-6  # a record may be free of noise

    past, ahead = np.arange(len(covariance)).reshape(2, -1, signals)
    order = np.concatenate([ahead[:, channels:], past, ahead[:, :channels]], axis=None)
    given, predicted = ahead[:, channels:].size, ahead[:, :channels].size
    factor = np.linalg.cholesky(covariance[np.ix_(order, order)])
    # The future outputs beyond what the future inputs explain: first the past's part, then news.
    future = factor[-predicted:, given:]
    root = np.linalg.cholesky(future @ future.conj().T)
    from_past = linalg.solve_triangular(root, future[:, :-predicted], lower=True)
    squares, vectors = np.linalg.eigh(from_past @ from_past.conj().T)

    # The largest canonical correlation that noise alone gives (Wachter 1980).
    a, b = past.size / (count - given), predicted / (count - given)
    chance = np.sqrt(a * (1 - b)) + np.sqrt(b * (1 - a))
    states = min(int(np.sum(squares > (0.9 * chance) ** 2)), _MOST_ORDER, predicted * 2 // 3)
    states = min(states, predicted - channels)
    kept = slice(predicted - states, None)
    return root @ vectors[:, kept], np.sqrt(squares[kept])
