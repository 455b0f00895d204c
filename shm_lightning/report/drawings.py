"""The coordinates of the report's drawings, which the template turns into SVG."""

from typing import Any

import numpy as np
from matplotlib.ticker import MaxNLocator

from shm_lightning.identify.estimate import Estimate

_LEFT, _RIGHT = 190, 520  # of the losses' axis
_MOST_MODES = 6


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
