"""Evening out an unmeasured load that swells and fades, as an earthquake's does.

The likelihood weighs all moments alike, so the few strongest seconds would decide alone, with too
little evidence for any mode. The record is therefore divided by the load's slow envelope.
"""

import numpy as np
from scipy import fft, ndimage

from shm_lightning.arrays import Array
from shm_lightning.modal.lines import Lines

_PARTS = 40  # of the record; the envelope is smoothed over one
_SAMPLED = 20_000
_UNEVEN = 2.5  # E[p²] / E[p]² of the power p in the parts
_PEAKS = 0.01  # of the highest power; what is above it is flattened, to leave the load's own
_QUIETEST = 0.05  # of the largest amplitude, so that silence is not raised to the same level
_BLOWS = 4.0  # kurtosis of the evened load's envelope; random shaking has 2


def is_uneven(outputs: Array) -> bool:
    """Whether a few parts of (time, channel) hold most of its power."""
    some = outputs[:: 1 + len(outputs) // _SAMPLED]
    parts = some[: len(some) // _PARTS * _PARTS].reshape(_PARTS, -1, some.shape[1])
    return _unevenness(parts.var(1).sum(1)) > _UNEVEN


def even_out(lines: Lines) -> float:
    """Divide the record by its load's envelope, in place, unless the load is a few blows.

    Returns:
        The root mean square of the decay rate that this takes from or adds to every mode, as a
        half-width in lines. It is 0 where the record is left alone.
    """
    size = fft.next_fast_len(len(lines) + _PARTS)  # the spare lines keep the ends from meeting
    power = np.sum(np.abs(lines.outputs) ** 2, axis=1)
    smooth = ndimage.uniform_filter1d(power, 9)
    load = lines.outputs / np.sqrt(np.maximum(smooth, _PEAKS * smooth.max()))[:, None]
    load_power = np.sum(np.abs(fft.ifft(load, size, axis=0)) ** 2, axis=1)
    level = load_power
    for _ in range(3):  # nearly a Gaussian kernel
        level = ndimage.uniform_filter1d(level, max(3, 2 * size // _PARTS))
    level = level + _QUIETEST**2 * level.max()
    if _unevenness(level) < _UNEVEN or _unevenness(load_power / level) > _BLOWS:
        return 0.0

    envelope = np.sqrt(level)
    evened = fft.fft(fft.ifft(lines.outputs, size, axis=0) / envelope[:, None], axis=0)[
        : len(lines)
    ]
    lines.outputs[:] = evened * np.sqrt(power.sum()) / np.linalg.norm(evened)
    rates = np.diff(np.log(envelope)) * size / (2 * np.pi)
    return float(np.sqrt(np.mean(rates**2)))


def _unevenness(power: Array) -> float:
    return float(np.mean(power**2) / (np.mean(power) ** 2 + 1e-300))
