"""Figures of a structure through time. Their margins are fixed, since fitting them is slow."""

import numpy as np
from matplotlib import dates
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from shm_lightning.arrays import Array
from shm_lightning.monitor.judging import Judgement
from shm_lightning.monitor.times import first_zone

_MOST_MODES = 12
_BAND = 2.0  # standard deviations
_BAND_POINTS = 700  # about one a pixel
_HEALTHY, _LATER, _BEYOND, _ALARM = "#2e7d32", "#1565c0", "#b26a00", "#c62828"


def chart_figure(judged: Judgement) -> Figure:
    """Each record's distance over its limit, and below it the lasting change's."""
    figure = Figure(figsize=(8, 4))
    margins = {"left": 0.09, "right": 0.98, "bottom": 0.11, "top": 0.92, "hspace": 0.08}
    single, lasting = figure.subplots(2, sharex=True, gridspec_kw=margins)
    chart = judged.chart
    ratios = chart.score / chart.limit
    _points(single, judged, judged.days, ratios)
    lasting.plot(*_broken(judged.days, chart.lasting), color="black", linewidth=0.8)
    for axes, name, values in ((single, "One record", ratios), (lasting, "Lasting", chart.lasting)):
        axes.axhline(1, color=_ALARM, linewidth=1)
        axes.set(ylabel=name, ylim=(0, 1.05 * np.nanmax(values, initial=1.3)))
        _periods(axes, judged)
    _dates(lasting, judged)
    _legend(figure, single)
    return figure


def frequency_figure(judged: Judgement) -> Figure:
    """Each frequency through time with its expected band, and against its main condition."""
    hz = judged.series.frequencies[:, judged.watched][:, :_MOST_MODES]
    against = _main_condition(judged, hz)
    height = 0.9 + 1.15 * hz.shape[1]
    figure = Figure(figsize=(8, height))
    margins = {"left": 0.1, "right": 0.98, "bottom": 0.55 / height, "top": 1 - 0.35 / height}
    grid = figure.subplots(
        hz.shape[1],
        2 if against else 1,
        sharex="col",
        sharey="row",
        squeeze=False,
        width_ratios=(3, 1) if against else None,
        gridspec_kw=margins | {"hspace": 0.1, "wspace": 0.04},
    )
    for n, row in enumerate(grid):
        reach = np.exp(_BAND * judged.chart.deviation[:, n])
        _band(row[0], judged.days, judged.expected[:, n] / reach, judged.expected[:, n] * reach)
        _points(row[0], judged, judged.days, hz[:, n])
        _periods(row[0], judged)
        low, high = np.nanquantile(hz[:, n], [0.001, 0.999])
        room = 0.15 * (high - low) + 1e-3 * high
        row[0].set_ylim(low - room, high + room)
        row[0].set_ylabel(judged.names[n][:16], parse_math=False)
        row[0].yaxis.set_major_locator(MaxNLocator(3))
        if against:
            _points(row[1], judged, against[1], hz[:, n])
    _dates(grid[-1, 0], judged)
    if against:
        grid[-1, 1].set_xlabel(against[0][:24], parse_math=False)
        grid[-1, 1].xaxis.set_major_locator(MaxNLocator(3))
    _legend(figure, grid[0, 0])
    return figure


def _main_condition(judged: Judgement, hz: Array) -> tuple[str, Array] | None:
    """The one that goes most closely with the frequencies, or else the shaking's amplitude."""
    if (conditions := judged.conditions) is None:
        amplitude = judged.series.amplitude
        return None if amplitude is None else ("log₁₀ relative amplitude", np.log10(amplitude))
    both = np.hstack([conditions.values, hz])[judged.healthy]
    z = np.nan_to_num((both - np.nanmean(both, axis=0)) / (np.nanstd(both, axis=0) + 1e-300))
    count = len(conditions.names)
    best = int(np.square(z[:, :count].T @ z[:, count:]).sum(1).argmax())
    return conditions.names[best], conditions.values[:, best]


def _points(axes: Axes, judged: Judgement, x: Array, y: Array) -> None:
    calm = ~judged.healthy & ~judged.in_alarm
    kinds = {
        "healthy period": (judged.healthy, _HEALTHY),
        "later": (calm & ~judged.beyond, _LATER),
        "in unseen conditions": (calm & judged.beyond, _BEYOND),
        "in alarm": (judged.in_alarm, _ALARM),
    }
    size = 1.5 if len(x) > 500 else 4
    for name, (rows, colour) in kinds.items():
        if rows.any():
            axes.plot(x[rows], y[rows], ".", color=colour, markersize=size, mew=0.5, label=name)


def _band(axes: Axes, days: Array, low: Array, high: Array) -> None:
    """The envelope of each few records, with the gaps left open."""
    gaps = np.flatnonzero(_after_gap(days))
    starts = np.union1d(np.arange(0, len(days), 1 + len(days) // _BAND_POINTS), gaps)
    ends = np.fmin.reduceat(low, starts), np.fmax.reduceat(high, starts)
    breaks = np.searchsorted(starts, gaps)
    x, lower, upper = (np.insert(values, breaks, np.nan) for values in (days[starts], *ends))
    axes.fill_between(x, lower, upper, color="0.8", linewidth=0.5, label="expected")


def _broken(days: Array, values: Array) -> tuple[Array, Array]:
    gaps = np.flatnonzero(_after_gap(days))
    return np.insert(days, gaps, np.nan), np.insert(values, gaps, np.nan)


def _after_gap(days: Array) -> Array:
    steps = np.diff(days, prepend=days[0])
    return steps > max(10 * np.median(steps), np.ptp(days) / 200)


def _periods(axes: Axes, judged: Judgement) -> None:
    days = judged.days
    axes.axvline(days[judged.healthy][-1], color=_HEALTHY, linewidth=1, linestyle="--")
    for start, end in judged.alarms:
        axes.axvspan(days[start], days[end or -1], color=_ALARM, alpha=0.08, linewidth=0)


def _dates(axes: Axes, judged: Judgement) -> None:
    """Matplotlib, too, counts days since 1970."""
    zone = first_zone(judged.series.times)
    locator = dates.AutoDateLocator(zone, minticks=3, maxticks=7)
    axes.xaxis.set_major_locator(locator)
    axes.xaxis.set_major_formatter(dates.ConciseDateFormatter(locator, zone))


def _legend(figure: Figure, axes: Axes) -> None:
    handles, names = axes.get_legend_handles_labels()
    figure.legend(handles, names, loc="upper center", ncols=5, frameon=False, markerscale=3)
