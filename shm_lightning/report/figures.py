"""Figures of an estimate."""

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from shm_lightning.arrays import Array
from shm_lightning.identify.estimate import Estimate, Spectra

_MOST_FLOORS = 8
_SPECTRUM_POINTS = 500
_DETAIL_PERIODS = 3  # of the first mode
_COLOURS = {
    "damaged": "#c62828",
    "undetermined": "#e0a030",
    "stiffer": "#1565c0",
    "unchanged": "0.7",
}
_STYLES = (("0.7", 2.2, "-"), ("tab:blue", 0.8, "-"), ("tab:orange", 0.8, "--"))


def damage_figure(estimate: Estimate, true_loss: Array | None) -> Figure:
    """Each storey's loss, lowest storey at the bottom, with the planted one where it is known."""
    storeys = np.arange(1, len(estimate.loss) + 1)
    figure = Figure(figsize=(6, 2.2 + 0.25 * len(storeys)), layout="constrained")
    axes = figure.subplots()
    ends = np.zeros((2, 1))
    if estimate.reasons:
        axes.text(0.5, 0.5, "No losses can be given", ha="center", transform=axes.transAxes)
    else:
        ends = np.array([[s.low, s.high] for s in estimate.storeys]).T
        ends = ends.clip(min=min(-0.5, estimate.loss.min()))
        reach = np.abs(ends - estimate.loss)
        colours = [_COLOURS[storey.verdict] for storey in estimate.storeys]
        bars = axes.barh(storeys, estimate.loss, xerr=reach, color=colours)
        axes.bar_label(bars, [f"{s.loss:z.1%} {s.verdict}" for s in estimate.storeys], padding=6)
    if true_loss is not None:
        axes.plot(true_loss, storeys, "k|", markersize=16, markeredgewidth=2, label="planted")
        figure.legend(loc="outside lower center", ncols=2, frameon=False)
    axes.axvline(0, color="black", linewidth=0.8)
    # At least 10% wide, so that a healthy frame's scatter does not look like damage.
    low, high = min(0, ends.min()), max(0.1, ends.max())
    room = 0.18 * (high - low)
    axes.set(xlabel="Loss of stiffness", ylabel="Storey", yticks=storeys)
    axes.set(xlim=(low - 2 * room, high + 3 * room), title=_title("Damage by storey", estimate))
    axes.xaxis.set_major_formatter(PercentFormatter(1))
    return figure


def acceleration_figure(estimate: Estimate) -> Figure:
    """Measured against fitted acceleration: the whole record, and close up around its peak."""
    measured = estimate.traces["measured"]
    sensors = _some_sensors(len(measured.floors))
    figure = Figure(figsize=(11, 1.3 + 1.2 * len(sensors)), layout="constrained")
    grid = figure.subplots(len(sensors), 2, sharex="col", squeeze=False, width_ratios=(3, 2))
    span = _DETAIL_PERIODS / estimate.frequencies_hz[0]
    peak = measured.time[np.abs(measured.acceleration).max(1).argmax()]
    start = max(measured.start, min(peak - span / 2, measured.time[-1] - span))
    for (whole, detail), sensor in zip(grid, sensors, strict=True):
        for (name, trace), (colour, width, dash) in zip(
            estimate.traces.items(), _STYLES, strict=False
        ):
            time, values = trace.time, trace.acceleration[:, sensor]
            close = (time >= start) & (time <= start + span)
            whole.plot(time, values, dash, color=colour, linewidth=width, label=name)
            detail.plot(time[close], values[close], dash, color=colour, linewidth=width)
        whole.set_ylabel(f"Floor {measured.floors[sensor]}")
        for axes in (whole, detail):
            axes.yaxis.set_major_locator(MaxNLocator(3, symmetric=True))
    for axes in grid[-1]:
        axes.set_xlabel("Time (s)")
        axes.xaxis.set_major_locator(MaxNLocator(6))
    figure.suptitle(_title("Absolute acceleration (m/s²)", estimate))
    handles, names = grid[0, 0].get_legend_handles_labels()
    figure.legend(handles, names, loc="outside lower center", ncols=3, frameon=False)
    return figure


def spectra_figure(spectra: Spectra) -> Figure:
    """Measured against fitted power density, by floor."""
    sensors = _some_sensors(len(spectra.floors))
    height = 0.9 + 0.85 * len(sensors)
    figure = Figure(figsize=(8, height))
    margins = {"left": 0.1, "right": 0.98, "bottom": 0.5 / height, "top": 1 - 0.35 / height}
    column = figure.subplots(len(sensors), sharex=True, squeeze=False, gridspec_kw=margins)[:, 0]
    starts = np.arange(
        0, len(spectra.frequency), max(1, len(spectra.frequency) // _SPECTRUM_POINTS)
    )

    def averaged(values: Array) -> Array:
        return np.add.reduceat(values, starts) / np.diff(starts, append=len(values))

    for axes, sensor in zip(column, sensors, strict=True):
        for name, (colour, width, _) in zip(("measured", "fitted"), _STYLES, strict=False):
            level = 10 * np.log10(averaged(getattr(spectra, name)[:, sensor]) + 1e-30)
            axes.plot(averaged(spectra.frequency), level, color=colour, linewidth=width, label=name)
        axes.set_ylabel(f"Floor {spectra.floors[sensor]}")
        axes.yaxis.set_major_locator(MaxNLocator(3))
    column[-1].set_xlabel("Frequency (Hz)")
    figure.text(0.1, 1 - 0.25 / height, "Power density, dB re 1 (m/s²)²/Hz")
    figure.legend(*column[0].get_legend_handles_labels(), loc="upper right", ncols=2, frameon=False)
    return figure


def _some_sensors(count: int) -> Array:
    """Spread over the frame, highest first."""
    return np.linspace(count - 1, 0, min(count, _MOST_FLOORS)).round().astype(int)


def _title(subject: str, estimate: Estimate) -> str:
    simulated = ", simulated record" if estimate.simulated else ""
    return subject + simulated + (": UNRELIABLE" if estimate.reasons else "")
