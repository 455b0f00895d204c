"""Charts of a structure through time."""

from datetime import datetime

import numpy as np
import pandas as pd

from shm_lightning.arrays import Array
from shm_lightning.monitor.judging import Judgement
from shm_lightning.monitor.times import first_zone, in_days
from shm_lightning.report.charts import Axis, Chart

MOST_MODES = 24
COLOURS = {
    "healthy period": "#2e7d32",
    "later": "#1565c0",
    "in unseen conditions": "#b26a00",
    "in alarm": "#c62828",
}
_BAND = 2.0  # standard deviations
_WIDTH, _SIDE, _HEIGHT = 730, 200, 160  # pixels
_MOST_TICKS = 6
# Steps between a time axis's ticks, by pandas' names, with their days and their labels.
_TICKS = [
    *((f"{n}h", n / 24, "%d %b %H:%M") for n in (1, 6)),
    *((f"{n}D", n, "%d %b") for n in (1, 2, 7, 14)),
    *((f"{n}MS", 30 * n, "%b %Y") for n in (1, 2, 3, 6)),
    *((f"{n}YS", 365 * n, "%Y") for n in (1, 2, 10, 2000)),
]


class _Plot(Chart):
    """A chart of many records."""

    def records(self, judged: Judgement, x: Array, y: Array) -> None:
        """A dot each, in its state's colour. Dots that fall on one another are drawn once."""
        states = np.select([judged.healthy, judged.in_alarm, judged.beyond], [0, 3, 2], 1)
        size = 2 if len(x) > 500 else 4
        style = {"stroke-width": size, "stroke-linecap": "round"}
        for state, colour in enumerate(COLOURS.values()):
            rows = (states == state) & np.isfinite(x + y)
            across, down = (v.round().astype(int).tolist() for v in self._pixels(x[rows], y[rows]))
            if dots := "".join(dict.fromkeys(map("M{} {}h0".format, across, down))):
                self.shapes.append(("path", {"d": dots, "stroke": colour, **style}, ""))

    def band(self, days: Array, low: Array, high: Array) -> None:
        """The envelope of each pixel's records."""
        for rows in _stretches(days, low):
            pixels = np.floor(self.x.share(days[rows]) * self.width)
            starts = np.unique(pixels, return_index=True)[1]
            x = days[rows][starts]
            lower = np.minimum.reduceat(low[rows], starts)
            upper = np.maximum.reduceat(high[rows], starts)
            points = self._points([*x, *x[::-1]], [*lower, *upper[::-1]])
            self.shapes.append(("polygon", {"points": points, "fill": "#ccc"}, ""))

    def periods(self, judged: Judgement) -> None:
        """The healthy period's end, and the alarms."""
        days, height = judged.days, (self.y.low, self.y.high)
        self.line([days[judged.healthy][-1]] * 2, height, COLOURS["healthy period"], dash=4)
        for start, end in judged.alarms:
            self.box((days[start], days[end or -1]), height, "#f3a0a0")


def control_charts(judged: Judgement) -> list[Chart]:
    """Each record's distance over its limit, the lasting change's, and the shapes' part in that."""
    time, days, chart = _time_axis(judged), judged.days, judged.chart

    def empty(title: str, values: Array) -> _Plot:
        # A wild record is drawn at the top, so that it does not flatten the others.
        top = np.quantile(np.append(values[np.isfinite(values)], 1), 0.998, method="lower")
        scale = Axis.linear("distance over its limit", 0, 1.1 * max(top, 1.2), 4)
        plot = _Plot(title, time, scale, _WIDTH, _HEIGHT)
        plot.periods(judged)
        plot.line([time.low, time.high], [1, 1], COLOURS["in alarm"])
        return plot

    single = empty("One record", ratios := chart.score / chart.limit)
    single.records(judged, days, ratios)
    plots: list[Chart] = [single]
    lasting = {"Lasting change": chart.lasting}
    if np.isfinite(chart.of_shapes).any():
        lasting["Lasting change in the mode shapes alone"] = chart.of_shapes
    for title, ratios in lasting.items():
        plots.append(plot := empty(title, ratios))
        for rows in _stretches(days, ratios):
            plot.line(days[rows], ratios[rows], "black")
    return plots


def frequency_charts(judged: Judgement) -> list[list[Chart]]:
    """For each mode: through time with its expected band, and against the main condition."""
    hz = judged.series.frequencies[:, judged.watched][:, :MOST_MODES]
    time, against = _time_axis(judged), _main_condition(judged, hz)
    charts: list[list[Chart]] = []
    for n, values in enumerate(hz.T):
        low, high = np.nanquantile(values, [0.001, 0.999])
        room = 0.15 * (high - low) + 1e-3 * high
        scale = Axis.linear("Hz", low - room, high + room, 4)
        plot = _Plot(judged.names[n][:60], time, scale, _WIDTH - _SIDE * bool(against), _HEIGHT)
        expected, reach = judged.expected[:, n], np.exp(_BAND * judged.chart.deviation[:, n])
        plot.periods(judged)
        plot.band(judged.days, expected / reach, expected * reach)
        plot.records(judged, judged.days, values)
        charts.append([plot])
        if against:
            name, causes = against
            cause = Axis.linear(name[:24], np.nanmin(causes), np.nanmax(causes), 4)
            charts[-1].append(side := _Plot(plot.title[:20], cause, scale, _SIDE, _HEIGHT))
            side.records(judged, causes, values)
    return charts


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


def _stretches(days: Array, values: Array) -> list[Array]:
    """The rows that have a value, cut where there is a long gap."""
    rows = np.flatnonzero(np.isfinite(values))
    if len(rows) < 2:
        return []
    steps = np.diff(days[rows])
    return np.split(
        rows, 1 + np.flatnonzero(steps > max(10 * np.median(steps), np.ptp(days) / 200))
    )


def _time_axis(judged: Judgement) -> Axis:
    zone, (low, high) = first_zone(judged.series.times), judged.days[[0, -1]]
    high = max(high, low + 1 / 24)
    step, _, layout = next(tick for tick in _TICKS if high - low <= _MOST_TICKS * tick[1])
    first, last = (datetime.fromtimestamp(86400 * day, zone) for day in (low, high))
    times = pd.date_range(pd.Timestamp(first).normalize(), last, freq=step).to_pydatetime()
    ticks = zip(in_days(list(times), zone).tolist(), times, strict=True)
    return Axis("", low, high, [(day, f"{time:{layout}}") for day, time in ticks if day >= low])
