"""The charts of `shm event`. None uses a placard's colours."""

import numpy as np

from shm_lightning.event.result import Event, Response
from shm_lightning.event.spectrum import PERIODS
from shm_lightning.report.charts import Axis, Chart
from shm_lightning.report.event_wording import storeys

BLUE, PURPLE, GREY = "#1565c0", "#8e44ad", "#57606a"
_COLOURS = {"x": BLUE, "y": PURPLE}
_HALF_PAGE = 325
_MOST_HISTORIES = 6  # a direction
_MOST_FLOOR_TICKS = 12


def drift_profile(event: Event, response: Response) -> Chart:
    """Each span's peak drift up the height, with its interval, its worse edge and the limits."""
    elevation = np.cumsum([0, *(event.structure.height or ())])
    limits = response.limits.drifts if response.limits else {}
    most = max(max(span.drift.high, span.worst_drift) for span in response.spans)
    next_limit = min((limit for limit in limits.values() if limit > most), default=0)
    most = max(most, next_limit if next_limit < 2 * most else min(limits.values()))
    every = 1 + len(elevation) // _MOST_FLOOR_TICKS
    floors = [(height, str(n)) for n, height in enumerate(elevation) if n % every == 0]
    chart = Chart(
        f"Along {response.direction}",
        Axis.linear("Peak drift (%)", 0, 110 * most),
        Axis("floor", 0, elevation[-1], floors),
        _HALF_PAGE,
        300,
    )
    for n, (state, limit) in enumerate(limits.items()):
        if limit <= most:
            chart.line([100 * limit] * 2, elevation[[0, -1]], GREY, dash=4)
            anchor, dx = ("start", 3) if limit < 0.8 * most else ("end", -3)
            chart.text(100 * limit, elevation[-1], state, anchor, dx, 12 + 13 * n)
    for span in response.spans:
        ends = elevation[span.storeys[0] - 1], elevation[span.storeys[-1]]
        if not span.doubtful:
            chart.box((100 * span.drift.low, 100 * span.drift.high), ends, BLUE)
        if edge := span.worst_edge:
            chart.line([100 * edge.drift.peak] * 2, ends, PURPLE, 2)
        chart.line([100 * span.drift.peak] * 2, ends, GREY if span.doubtful else BLUE, 3)
    return chart


def histories(event: Event, response: Response) -> list[Chart]:
    """The drifts of the worst spans, highest first and on one scale, and then the ground."""
    worst = sorted(response.spans, key=lambda span: -span.drift.peak)[:_MOST_HISTORIES]
    series = [
        (storeys(span.storeys).capitalize(), "drift (%)", 100 * span.drift.history, BLUE)
        for span in sorted(worst, key=lambda span: -span.storeys[0])
    ]
    scales = [100 * worst[0].drift.peak for _ in series]
    if response.ground is not None:
        series.append(("Ground", "acceleration (m/s²)", response.ground, GREY))
        scales.append(np.abs(response.ground).max())
    charts = []
    for (name, label, values, colour), scale in zip(series, scales, strict=True):
        y = Axis.linear(label, -1.05 * scale, 1.05 * scale, 5)
        charts.append(Chart(f"{name}, along {response.direction}", _time(event), y, height=130))
        charts[-1].history(event.recording.time, values, colour)
    return charts


def frequency_chart(event: Event, response: Response) -> Chart:
    track, offset = response.track, event.recording.start
    ends = [found for found in (track.start, track.end) if found]
    hz = [found.hz for found in (*track.windows, *ends)]
    y = Axis.linear("first mode (Hz)", 0.75 * min(hz), 1.12 * max(hz))
    chart = Chart(f"Along {response.direction}", _time(event), y, height=210)
    if track.strong:
        chart.box((offset + track.strong[0], offset + track.strong[1]), (y.low, y.high), GREY)
    for found in ends:
        chart.line([offset + found.start, offset + found.end], [found.hz] * 2, PURPLE, 2)
    for window in track.windows:
        middle = offset + (window.start + window.end) / 2
        chart.line([middle] * 2, window.hz * np.exp([-2 * window.error, 2 * window.error]), BLUE)
        chart.dot(middle, window.hz, BLUE)
    return chart


def spectrum_charts(event: Event) -> list[Chart]:
    """One, if the ground was recorded, with each direction's period at the start and the end."""
    spectra = [(r, r.spectrum) for r in event.directions.values() if r.spectrum is not None]
    if not spectra:
        return []
    ticks = [(period, f"{period:g}") for period in (0.05, 0.1, 0.2, 0.5, 1, 2, 5)]
    x = Axis("Period (s)", PERIODS[0], PERIODS[-1], ticks, is_log=True)
    y = Axis.linear("pseudo-acceleration (m/s²)", 0, 1.1 * max(s.max() for _, s in spectra))
    chart = Chart("Ground, at 5% damping", x, y, height=240)
    for response, spectrum in spectra:
        colour = _COLOURS[response.direction]
        chart.line(PERIODS, spectrum, colour, 2)
        chart.text(PERIODS[spectrum.argmax()], spectrum.max(), response.direction, dy=-6)
        for found in filter(None, (response.track.start, response.track.end)):
            period = 1 / found.hz
            chart.dot(period, float(np.interp(period, PERIODS, spectrum)), colour)
    return [chart]


def _time(event: Event) -> Axis:
    start = event.recording.start
    return Axis.linear("Time (s)", start, start + event.recording.duration, 12)
