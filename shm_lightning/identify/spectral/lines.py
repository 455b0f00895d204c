"""A record's Fourier lines within a band, and the loads that may have caused them."""

import copy
import math
from typing import NamedTuple

import numpy as np
from scipy import fft, ndimage

from shm_lightning.arrays import Array
from shm_lightning.records.record import Record
from shm_lightning.records.site import Excitation

FEWEST_LINES = 12
_MOST_LINES = 2500  # in a segment: hundreds of periods of the first mode, in little memory
_INPUT_SMOOTHING = 31  # lines


class Segment(NamedTuple):
    """A stretch of a record, transformed with no window.

    Attributes:
        response: The floors' absolute acceleration, (line, sensor).
        inputs: The measured loads, as accelerations, (line, input).
        input_power: Their smoothed power, (line, input).
    """

    response: Array
    inputs: Array
    input_power: Array


class Lines:
    """A record in the band, scaled to unit mean power.

    A source is a pattern of load with an amplitude at each line. The measured ones come first, then
    any unmeasured ground motion, then an unknown force on each floor. Those forces stand for wind
    and footfall, and for whatever the model leaves out.

    Attributes:
        s: iω, (line,), rad/s.
        patterns: Each source's load on the floors for an amplitude of 1 m/s², (floor, source), kg.
        direct: What the sensors read of each source besides the frame's sway, (source,).
        scale: What the lines were divided by, m/s².
        whole: The same with all its segments.
    """

    def __init__(
        self, record: Record, mass: Array, excitation: Excitation, band: tuple[float, float]
    ) -> None:
        self.record, self.band, self.whole = record, band, self
        count = math.ceil(record.duration * (band[1] - band[0]) / _MOST_LINES)
        length = record.samples // count
        frequency = fft.rfftfreq(length, 1 / record.rate)
        kept = (frequency >= band[0]) & (frequency <= band[1])
        self.frequency = frequency[kept]
        self.s = 2j * np.pi * self.frequency

        inputs, patterns = np.zeros((record.samples, 0)), np.zeros((len(mass), 0))
        if record.force is not None:
            loaded = record.force.any(0)
            inputs = record.force[:, loaded] / mass.mean()
            patterns = mass.mean() * np.eye(len(mass))[:, loaded]
        if record.ground is not None:
            inputs = record.ground[:, None]
        shaken = excitation in ("ground", "ambient")
        if shaken:
            patterns = -mass[:, None]
        self.patterns = np.hstack([patterns, np.diag(np.sqrt(mass * mass.mean()))])
        self.direct = (np.arange(self.patterns.shape[1]) == 0) * float(shaken)
        self.shaken, self.measured = shaken, inputs.shape[1]
        self.hidden_ground = shaken and not self.measured

        def transform(values: Array) -> Array:
            pieces = values[: count * length].reshape(count, length, values.shape[1])
            return np.stack([fft.rfft(piece, axis=0, norm="ortho")[kept] for piece in pieces])

        response = transform(record.acceleration)
        self.scale = float(np.sqrt(np.mean(np.abs(response) ** 2)))
        loads = transform(inputs) / self.scale
        power = ndimage.uniform_filter1d(np.abs(loads) ** 2, _INPUT_SMOOTHING, axis=1)
        power = np.abs(power) + 1e-12 * power.mean((0, 1))
        self.segments = [
            Segment(*parts) for parts in zip(response / self.scale, loads, power, strict=True)
        ]

    def strongest(self) -> "Lines":
        """The same with only the segment of most power."""
        if len(self.segments) == 1:
            return self
        part = copy.copy(self)
        part.segments = [max(self.segments, key=lambda s: np.vdot(s.response, s.response).real)]
        return part

    def split(self, modes_hz: Array) -> tuple[Array, Array]:
        """Group the lines by nearest mode: the modes that get any, and where each group starts."""
        nearest = np.searchsorted((modes_hz[1:] + modes_hz[:-1]) / 2, self.frequency)
        return np.unique(nearest, return_index=True)
