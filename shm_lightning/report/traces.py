"""A file's traces and spectra, for `shm inspect --plot`."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, NullFormatter

from shm_lightning.arrays import Array
from shm_lightning.modal.spectrum import singular_values
from shm_lightning.records.inspection import Inspection
from shm_lightning.report.encoding import as_png

_MOST_CHANNELS = 32
_POINTS = 1500
_DECADES = 3  # of frequency, below half the rate
_BELOW_MEDIAN = 30  # dB; a filter's stopband would flatten the peaks


def traces_png(file: Inspection) -> bytes:
    readable = [(c, c.values) for c in file.channels if c.values is not None]
    shown = readable[:_MOST_CHANNELS]
    figure = Figure(figsize=(12, 1 + 1.1 * len(shown)), layout="constrained")
    grid = figure.subplots(len(shown), 2, sharex="col", squeeze=False, width_ratios=(3, 2))
    for (trace, spectrum), (channel, values) in zip(grid, shown, strict=True):
        rate = channel.clock.rate or 1.0
        starts = np.arange(0, len(values), max(1, len(values) // _POINTS))
        # Each stretch's lowest and highest value, so that no peak is lost.
        extremes = np.column_stack([f.reduceat(values, starts) for f in (np.minimum, np.maximum)])
        trace.plot(starts.repeat(2) / rate, extremes.ravel(), linewidth=0.5)
        unit = f" ({channel.unit})" if channel.name != channel.column.label and channel.unit else ""
        trace.set_title(f"{channel.name:.80}{unit}", loc="left", size=9, parse_math=False)
        frequency, density = singular_values(rate, values[:, None])
        shown_from = max(frequency[0], rate / 2 / 10**_DECADES)
        if density.any():
            seen = frequency >= shown_from
            level = decibels(density[seen])
            spectrum.plot(frequency[seen], level, linewidth=0.7)
            spectrum.set_ylim(bottom=max(level.min() - 1, np.median(level) - _BELOW_MEDIAN))
        spectrum.set_ylabel("dB")
        log_frequency_axis(spectrum, min(shown_from, rate / 4), rate / 2)
    grid[-1, 0].set_xlabel("Time (s)" if file.rate else "Sample")
    grid[-1, 1].set_xlabel("Frequency (Hz)" if file.rate else "Cycles a sample")
    some = f": the first {len(shown)} of {len(readable)} channels" * (len(shown) < len(readable))
    figure.suptitle(file.source + some, parse_math=False)
    return as_png(figure)


def decibels(density: Array) -> Array:
    return 10 * np.log10(density + 1e-16 * density.max() + 1e-300)


def log_frequency_axis(axes: Axes, low: float, high: float) -> None:
    """Logarithmic, since a building's modes lie in the lowest few hundredths of a logger's band."""
    axes.set(xscale="log", xlim=(low, high))
    axes.grid(axis="x", color="0.9")
    axes.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
    axes.xaxis.set_major_formatter("{x:g}")
    axes.xaxis.set_minor_formatter(NullFormatter())
