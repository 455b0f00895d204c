"""The spans between levels with sensors: drift at the plan's centre and at its edges."""

from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from shm_lightning.event.drift import Drift, measure_drift
from shm_lightning.event.levels import Level, Sensor, levels, offset_of, point_at
from shm_lightning.records.recording import Direction
from shm_lightning.records.structure import Structure

_COMPASS = ["north", "north-east", "east", "south-east"]
_COMPASS += ["south", "south-west", "west", "north-west"]


class Edge(NamedTuple):
    """The drift along one side of the plan, which is named by the compass where that is known."""

    side: str
    at: tuple[float, float]
    drift: Drift


@dataclass(frozen=True, eq=False)
class Span:
    """The storeys between two neighbouring levels with sensors. Its drift is their mean.

    Attributes:
        channels: Those that its drift at the centre comes from.
        at_centre: False where the twist is unknown, and the drift is that at the sensors.
        doubtful: Whether a channel of its own has a fault, so that no interval holds.
        edges: Both, where the sensors show the twist.
    """

    direction: Direction
    storeys: range
    height: float
    drift: Drift
    channels: tuple[str, ...]
    at_centre: bool
    doubtful: bool
    edges: tuple[Edge, ...]

    @property
    def worst_edge(self) -> Edge | None:
        return max(self.edges, key=lambda edge: edge.drift.peak, default=None)

    @property
    def worst_drift(self) -> float:
        return max([self.drift.peak, *(edge.drift.peak for edge in self.edges)])

    @property
    def twist(self) -> float | None:
        """The peak rotation in plan of its top against its bottom, rad."""
        if not self.edges:
            return None
        one, other = self.edges
        width = np.linalg.norm(np.subtract(one.at, other.at))
        return float(np.abs(one.drift.history - other.drift.history).max() * self.height / width)


def measure_spans(
    rate: float, sensors: list[Sensor], direction: Direction, structure: Structure, mode_hz: float
) -> tuple[Span, ...]:
    """Lowest first. `mode_hz` is roughly the first mode's frequency."""
    elevation = np.cumsum([0, *(structure.height or ())])

    def drift(lower: Level, upper: Level) -> Drift:
        height = elevation[upper.floor] - elevation[lower.floor]
        return measure_drift(rate, upper.acceleration, lower.acceleration, height, mode_hz)

    points = _edge_points(sensors, direction, structure)
    at_edges = [list(pairwise(levels(sensors, direction, point))) for point in points]
    spans = []
    for n, (lower, upper) in enumerate(pairwise(levels(sensors, direction))):
        ends = [level for pairs in at_edges for level in pairs[n]]
        own = lower.sensors + upper.sensors
        doubtful = any(sensor.doubtful for sensor in own)
        shown = all(level.exact and not any(s.doubtful for s in level.sensors) for level in ends)
        edges = [
            Edge(_side(point, direction, structure.azimuth), point, drift(*pairs[n]))
            for point, pairs in zip(points, at_edges, strict=True)
            if shown
        ]
        spans.append(
            Span(
                direction=direction,
                storeys=range(lower.floor + 1, upper.floor + 1),
                height=float(elevation[upper.floor] - elevation[lower.floor]),
                drift=drift(lower, upper),
                channels=tuple(sensor.name for sensor in own),
                at_centre=lower.exact and upper.exact,
                doubtful=doubtful,
                edges=tuple(edges),
            )
        )
    return tuple(spans)


def _edge_points(
    sensors: list[Sensor], direction: Direction, structure: Structure
) -> list[tuple[float, float]]:
    """The middle of each side that runs along `direction`; with no plan, the outermost sensors."""
    if structure.plan:
        width = structure.plan[1 if direction == "x" else 0]
        offsets = [-width / 2, width / 2]
    else:
        given = [offset_of(s) for s in sensors if s.place.direction == direction]
        offsets = [min(given), max(given)] if len(set(given)) > 1 else []
    return [point_at(offset, direction) for offset in offsets]


def _side(point: tuple[float, float], direction: Direction, azimuth: float | None) -> str:
    axis, offset = ("y", point[1]) if direction == "x" else ("x", point[0])
    if azimuth is None or not offset:
        return f"{axis} = {offset:+z.3g} m"
    bearing = azimuth - 90 * (axis == "y") + 180 * (offset < 0)
    return _COMPASS[round(bearing / 45) % 8]
