"""A file's traces and spectra, for `shm inspect --plot`."""

import numpy as np
from matplotlib.figure import Figure
from scipy import signal

from shm_lightning.records.inspection import Inspection
from shm_lightning.report.encoding import as_png

_MOST_CHANNELS = 32
_POINTS = 1500


def traces_png(file: Inspection) -> bytes:
    readable = [(c, c.values) for c in file.channels if c.values is not None]
    shown, rate = readable[:_MOST_CHANNELS], file.rate or 1.0
    figure = Figure(figsize=(12, 1 + 1.1 * len(shown)), layout="constrained")
    grid = figure.subplots(len(shown), 2, sharex="col", squeeze=False, width_ratios=(3, 2))
    starts = np.arange(0, file.samples, max(1, file.samples // _POINTS))
    for (trace, spectrum), (channel, values) in zip(grid, shown, strict=True):
        # Each stretch's lowest and highest value, so that no peak is lost.
        extremes = np.column_stack([f.reduceat(values, starts) for f in (np.minimum, np.maximum)])
        trace.plot(starts.repeat(2) / rate, extremes.ravel(), linewidth=0.5)
        unit = f" ({channel.unit})" if channel.name != channel.column.label and channel.unit else ""
        trace.set_title(f"{channel.name:.80}{unit}", loc="left", size=9, parse_math=False)
        frequency, density = signal.welch(values, rate, nperseg=min(len(values), 4096))
        if density.any():
            spectrum.plot(
                frequency[1:], 10 * np.log10(density[1:] + 1e-16 * density.max()), linewidth=0.7
            )
        spectrum.set_ylabel("dB")
    grid[-1, 0].set_xlabel("Time (s)" if file.rate else "Sample")
    grid[-1, 1].set_xlabel("Frequency (Hz)" if file.rate else "Cycles a sample")
    some = f": the first {len(shown)} of {len(readable)} channels" * (len(shown) < len(readable))
    figure.suptitle(file.source + some, parse_math=False)
    return as_png(figure)
