"""Line charts as coordinates, which `templates/chart.html` turns into SVG.

They need no matplotlib, whose import alone would take a third of a quick command's time.
"""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from shm_lightning.arrays import Array

_LEFT, _RIGHT, _TOP, _BOTTOM = 50, 14, 24, 38  # margins


@dataclass(frozen=True)
class Axis:
    label: str
    low: float
    high: float
    ticks: list[tuple[float, str]]
    is_log: bool = False

    @classmethod
    def linear(cls, label: str, low: float, high: float, most_ticks: int = 6) -> "Axis":
        high = high if high > low else low + 1
        rough = (high - low) / most_ticks
        steps = np.array([1, 2, 5, 10]) * 10 ** np.floor(np.log10(rough))
        step = steps[steps >= rough][0]
        ticks = step * np.arange(np.ceil(low / step), np.floor(high / step) + 1)
        return cls(label, low, high, [(tick, f"{tick:zg}") for tick in ticks])

    def share(self, values: ArrayLike) -> Array:
        scale = np.log if self.is_log else np.asarray
        low, high = scale([self.low, self.high])
        return np.clip((scale(values) - low) / (high - low), 0, 1)


@dataclass
class Chart:
    """Each shape is an SVG element's name, its attributes and its text."""

    title: str
    x: Axis
    y: Axis
    width: int = 700
    height: int = 150
    shapes: list[tuple[str, dict[str, Any], str]] = field(default_factory=list)

    def __post_init__(self) -> None:
        x, y = self.x, self.y
        for tick, label in x.ticks:
            self.line([tick, tick], [y.low, y.high], "#e4e8ec")
            self.text(tick, y.low, label, dy=15)
        for tick, label in y.ticks:
            self.line([x.low, x.high], [tick, tick], "#e4e8ec")
            self.text(x.low, tick, label, "end", dx=-5, dy=4)
        self.text(x.high, y.low, x.label, "end", dy=31)
        self.text(x.low, y.high, f"{self.title}{y.label and ': '}{y.label}", "start", -_LEFT, -10)

    def line(
        self, x: ArrayLike, y: ArrayLike, colour: str, width: float = 1, dash: int = 0
    ) -> None:
        style = {"fill": "none", "stroke": colour, "stroke-width": width, "stroke-dasharray": dash}
        self.shapes.append(("polyline", {"points": self._points(x, y), **style}, ""))

    def history(self, time: Array, values: Array, colour: str) -> None:
        """A long series, by its extremes in each pixel, so that no peak is lost."""
        pixels = np.array_split(np.arange(len(values)), min(len(values), self.width))
        rows = np.unique([(p[values[p].argmin()], p[values[p].argmax()]) for p in pixels])
        self.line(time[rows], values[rows], colour)

    def box(self, x: tuple[float, float], y: tuple[float, float], colour: str) -> None:
        points = self._points(np.repeat(x, 2), [*y, *y[::-1]])
        self.shapes.append(("polygon", {"points": points, "fill": colour, "opacity": 0.2}, ""))

    def dot(self, x: float, y: float, colour: str) -> None:
        cx, cy = self._pixels(x, y)
        self.shapes.append(("circle", {"cx": cx, "cy": cy, "r": 3, "fill": colour}, ""))

    def text(
        self, x: float, y: float, text: str, anchor: str = "middle", dx: int = 0, dy: int = 0
    ) -> None:
        across, down = self._pixels(x, y)
        self.shapes.append(
            ("text", {"x": across + dx, "y": down + dy, "text-anchor": anchor}, text)
        )

    def _pixels(self, x: ArrayLike, y: ArrayLike) -> tuple[Array, Array]:
        across = _LEFT + self.x.share(x) * (self.width - _LEFT - _RIGHT)
        down = _TOP + (1 - self.y.share(y)) * (self.height - _TOP - _BOTTOM)
        return across.round(1), down.round(1)

    def _points(self, x: ArrayLike, y: ArrayLike) -> str:
        across, down = self._pixels(x, y)
        return " ".join(map("{},{}".format, across.tolist(), down.tolist()))
