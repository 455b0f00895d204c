"""The coordinates of the report's drawings, which the template turns into SVG."""

from typing import Any

import numpy as np
from matplotlib.ticker import MaxNLocator

from shm_lightning.identify.estimate import Estimate
from shm_lightning.modal.spectrum import singular_values
from shm_lightning.records.record import Record
from shm_lightning.report.charts import Axis, Chart

_LEFT, _RIGHT = 190, 520  # of the losses' axis
_MOST_MODES = 6
_BEFORE, _AFTER = "#9aa4ae", "#1565c0"
_DECIBELS = 70


def frame_drawing(estimate: Estimate) -> dict[str, Any]:
    """The frame, and beside each storey its loss and interval on a common axis."""
    storeys, beams = estimate.storeys, estimate.beams
    pitch = max(17, min(40, 300 // len(storeys)))
    ends = np.clip([v for s in storeys for v in (s.loss, s.low, s.high)], -0.5, 1)
    # At least 10% wide, so that a healthy frame's scatter does not look like damage.
    ticks = np.array(
        MaxNLocator(6, steps=[1, 2, 5, 10]).tick_values(min(0, ends.min()), max(0.1, ends.max()))
    )

    def across(loss: float) -> float:
        return round(float(np.interp(loss, ticks[[0, -1]], [_LEFT, _RIGHT])), 1)

    rows = [
        {
            "number": n + 1,
            "top": 10 + pitch * (len(storeys) - 1 - n),
            "found": found,
            "at": [across(value) for value in (found.low, found.loss, found.high)],
            "in_damaged_span": any(
                n + 1 in span.storeys and span.finding.verdict == "damaged"
                for span in estimate.spans
            ),
            "beams": beams[n].verdict if beams else None,
        }
        for n, found in enumerate(storeys)
    ]
    axis = [(across(tick), f"{tick:z.0%}") for tick in ticks]
    return {
        "rows": rows,
        "pitch": pitch,
        "ground": 10 + pitch * len(storeys),
        "ticks": axis,
        "zero": across(0),
    }


def mode_shapes(estimate: Estimate) -> list[list[str]]:
    """The points of the lowest modes' shapes, before and after, in a 100 × 160 box."""
    modes = estimate.modes
    before, after = modes.before_shapes[:_MOST_MODES], modes.after_shapes[:_MOST_MODES]
    levels = 155 - 150 * np.array([0, *modes.floors]) / len(estimate.storeys)
    pairs = []
    for old, new in zip(before, after, strict=True):
        old, new = old / np.linalg.norm(old), new / np.linalg.norm(new)
        scale = 42 / max(abs(old).max(), abs(new).max()) * np.sign(old[0] or 1)
        shapes = (50 + scale * np.append(0, shape) for shape in (old, new * np.sign(old @ new)))
        pairs.append([" ".join(map("{:.1f},{:.1f}".format, shape, levels)) for shape in shapes])
    return pairs


def histories(states: dict[str, Record]) -> list[Chart]:
    """Each record's highest sensor, and the ground where it was recorded."""
    charts = []
    for state, record in states.items():
        signals = {
            f"floor {record.floors[-1]}": record.acceleration[:, -1],
            "ground": record.ground,
        }
        for place, values in signals.items():
            if values is not None:
                values = values - values.mean()
                time = Axis.linear("Time (s)", record.time[0], record.time[-1], 10)
                size = Axis.linear("m/s²", -abs(values).max(), abs(values).max(), 4)
                charts.append(Chart(f"{state}, {place}", time, size, height=125))
                charts[-1].history(record.time, values, _BEFORE if state == "Before" else _AFTER)
    return charts


def spectra(states: dict[str, Record], estimate: Estimate) -> Chart:
    """The largest singular value of each record's spectral matrix, from its own highest point."""
    highest = min(
        1.3 * estimate.modes.before_hz[:_MOST_MODES].max(), *(r.rate / 2 for r in states.values())
    )
    level = Axis.linear("dB from the highest", -_DECIBELS, 0)
    chart = Chart("Spectra", Axis.linear("Frequency (Hz)", 0, highest, 10), level, height=240)
    for state, record in states.items():
        hz, values = singular_values(record.rate, record.acceleration)
        power = values[hz <= highest, 0] + 1e-300
        style = (_BEFORE, 3) if state == "Before" else (_AFTER, 1)
        chart.line(hz[hz <= highest], 10 * np.log10(power / power.max(initial=1e-300)), *style)
    return chart
