"""The figures of `shm modes`: the spectrum, and the coordinates of the shapes' drawings."""

from collections import defaultdict
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from shm_lightning.arrays import Array
from shm_lightning.modal.analysis import ModalAnalysis
from shm_lightning.modal.modes import Mode
from shm_lightning.modal.spectrum import singular_values
from shm_lightning.records.recording import Place
from shm_lightning.records.structure import Structure
from shm_lightning.report.traces import decibels, log_frequency_axis

_RANGE = 80  # dB
_LOWEST = 0.25  # of the first mode's frequency
_PEAK = np.linspace(-5, 5, 81)  # half-widths that a mode is drawn over
_MIDDLE, _SWING, _BOTTOM, _TOP = 50, 42, 150, 8  # of a shape's box, which is 100 × 160
_COLOURS = {"x": "#1565c0", "y": "#c62828", "z": "#2e7d32"}


def spectrum_figure(analysis: ModalAnalysis) -> Figure:
    """The singular values of the response's spectral matrix, with all that was found on them."""
    found, recording = analysis.found, analysis.recording
    hz, values = singular_values(recording.rate, analysis.response)
    figure = Figure(figsize=(9, 4.4))
    axes = figure.subplots(gridspec_kw={"left": 0.09, "right": 0.98, "top": 0.9, "bottom": 0.12})
    levels = decibels(values)
    for level, grey in zip(levels.T, ("0.2", "0.6", "0.8"), strict=False):
        axes.plot(hz, level, color=grey, linewidth=0.8, label="singular values" * (grey == "0.2"))
    for number, mode in enumerate(found.modes, start=1):
        around, density = _peak(mode, recording.duration)
        level = decibels(density)
        axes.plot(around, level, color="tab:blue", label="fitted modes" * (number == 1))
        top = mode.frequency_hz, max(level.max(), np.interp(mode.frequency_hz, hz, levels[:, 0]))
        axes.annotate(str(number), top, (0, 4), textcoords="offset points", ha="center")
    rejected = [peak.frequency_hz for peak in found.rejected]
    for name, where, style in (
        ("harmonics", found.harmonics_hz, "rv"),
        ("rejected", rejected, "yx"),
    ):
        if where:
            axes.plot(where, np.interp(where, hz, levels[:, 0]), style, markersize=5, label=name)

    low, high = found.band_hz
    if found.modes:
        low = max(low, _LOWEST * found.modes[0].frequency_hz)
    low = max(low, min(hz[0], high / 2))
    log_frequency_axis(axes, low, high)
    if (shown := levels[(low <= hz) & (hz <= high)]).size:
        axes.set_ylim(max(shown.max() - _RANGE, shown.min()) - 1, shown.max() + 8)
    units = {channel.unit for channel in analysis.channels}
    unit = "m/s²" if units == {"m/s2"} else "the file's unit"
    axes.set(xlabel="Frequency (Hz)", ylabel=f"dB re 1 ({unit})²/Hz")
    figure.legend(loc="upper center", ncols=4, frameon=False)
    return figure


def _peak(mode: Mode, duration: float) -> tuple[Array, Array]:
    """A mode's own density around its frequency: a Lorentzian that holds all of its power."""
    width = max(abs(mode.damping) * mode.frequency_hz, 0.5 / duration)
    power = mode.amplitude**2 * np.sum(mode.shape**2)
    return mode.frequency_hz + width * _PEAK, power / (np.pi * width * (1 + _PEAK**2))


def shape_drawings(analysis: ModalAnalysis, structure: Structure | None) -> dict[str, Any]:
    """Each mode's shape: up the building where the sensors have places, and else by channel.

    Returns:
        `levels`, the heights of the floors or of the channels' rows; `colours` by direction, empty
        without places; and `modes`, each a list of lines with a colour, a path and named points.
    """
    channels = analysis.channels
    places = [channel.place for channel in channels if channel.place]
    if len(places) < len(channels):
        places = []
    levels = _floor_levels(places, structure) if places else _row_levels(len(channels))
    fixed_base = any(channel.place and channel.place.floor == 0 for channel in analysis.inputs)

    # Sensors that stand above one another and point the same way make one line.
    columns: dict[tuple[str, tuple[float, float]], list[int]] = defaultdict(list)
    for n in sorted(range(len(places)), key=lambda n: places[n].floor):
        columns[places[n].direction, places[n].at].append(n)

    def line(colour: str, members: list[int], shape: Array, start: list[tuple]) -> dict[str, Any]:
        heights = [levels[places[n].floor if places else n] for n in members]
        points = list(zip((_MIDDLE + _SWING * shape[members]).round(1), heights, strict=True))
        return {
            "colour": colour,
            "path": " ".join(f"{x},{y}" for x, y in start + points),
            "points": zip(points, [channels[n].name for n in members], strict=True),
        }

    def lines(shape: Array) -> list[dict[str, Any]]:
        if not places:
            return [line("#1565c0", [n], shape, [(_MIDDLE, y)]) for n, y in enumerate(levels)]
        foot = [(_MIDDLE, _BOTTOM)] * fixed_base
        return [line(_COLOURS[way], members, shape, foot) for (way, _), members in columns.items()]

    return {
        "levels": levels,
        "colours": {way: _COLOURS[way] for way in sorted({place.direction for place in places})},
        "modes": [lines(mode.shape) for mode in analysis.found.modes],
    }


def _floor_levels(places: list[Place], structure: Structure | None) -> list[float]:
    storeys = structure.storeys if structure else max(place.floor for place in places)
    heights = np.cumsum([0, *((structure and structure.height) or [1] * storeys)])
    return list((_BOTTOM + (_TOP - _BOTTOM) * heights / heights[-1]).round(1))


def _row_levels(count: int) -> list[float]:
    return list(np.linspace(_TOP, _BOTTOM, count + 2)[1:-1].round(1))
