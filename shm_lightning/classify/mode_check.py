"""Whether a record has the modes of the class that it was given.

Slight damage of a new kind is nearer to the healthy class than to any other, so no comparison
between classes can find it. It shows only as a departure from that class's own scatter.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from scipy import fft

from shm_lightning.arrays import Array
from shm_lightning.classify.autoregression import Poles, find_poles, principal_axes
from shm_lightning.classify.calibration import prediction_limit
from shm_lightning.classify.class_modes import ClassModes, Departure, Tracks

_STATES, _AXES, _LONGEST_ORDER = 96, 16, 40  # of the autoregression
_SAMPLES_A_STATE = 8  # in the known records; half as many will do in a new one
_TOP = 0.1  # cycles a sample: a record is decimated until its highest mode lies here
_RECORDS = 30  # of a class
_FALSE_ALARMS = 0.005
_LEAST_DISTANCE = 1.5  # for the limit, where a record of the class has about 1
_WANDERING, _DEVIATIONS = 0.03, 3.5  # the shift that is always allowed; times the known ones' RMS


class Limits(NamedTuple):
    """Of a `Departure`'s fields."""

    distance: float
    missing: float
    shift: float


@dataclass(frozen=True, eq=False)
class ModeCheck:
    """Each class's modes, and how far a record's may lie from them.

    Attributes:
        axes: The combinations of channels that are used, (channel, axis).
        band: The share of the spectrum that is kept.
        order: Of the autoregression.
        rescaled: Whether each record's channels come in scales of their own, which are taken out.
    """

    axes: Array
    band: float
    order: int
    rescaled: bool
    classes: Sequence[ClassModes]
    limits: Limits

    @classmethod
    def fit(cls, records: Sequence[Sequence[Array]], rescaled: bool) -> Self:
        """From each class's records, (time, channel). Each is left out in turn for the limits."""
        records = [own[:_RECORDS] if len(own) > 1 else np.array_split(own[0], 2) for own in records]
        if rescaled:
            records = [list(map(_standardised, own)) for own in records]
        every = [values for own in records for values in own]
        axes, shortest = principal_axes(every, _AXES), min(map(len, every))
        states = min(_STATES, shortest // _SAMPLES_A_STATE)
        order = int(np.clip(states // axes.shape[1], 2, _LONGEST_ORDER))

        def follow(band: float) -> tuple[list[list[Poles]], list[Tracks]]:
            poles = [[_poles(values, axes, band, order) for values in own] for own in records]
            return poles, [Tracks.steady(own) for own in poles]

        band, (poles, tracks) = 1.0, follow(1.0)
        top = max(np.nanmax(own.frequencies, initial=-np.inf) for own in tracks)
        if (narrow := max(np.exp(top) / _TOP, _SAMPLES_A_STATE * states / shortest)) < 0.5:
            band, (poles, tracks) = float(narrow), follow(narrow)
        left_out = [
            ClassModes.fit(own.without(n)).departure(record)
            for own, found in zip(tracks, poles, strict=True)
            if own.frequencies.size
            for n, record in enumerate(found)
        ]
        classes = [ClassModes.fit(own) for own in tracks]
        return cls(axes, band, order, rescaled, classes, _limits(left_out))

    def obstacle(self, samples: int, label: int) -> str | None:
        """Why a record of that length and class cannot be checked; None where it can."""
        if not len(self.classes[label].frequencies):
            return "A class's records share no mode to check."
        needed = round(_SAMPLES_A_STATE / 2 * self.order * self.axes.shape[1] / self.band)
        return f"Checking the modes takes {needed} samples." if samples < needed else None

    def objection(self, values: Array, label: int, rate: float) -> str | None:
        """How a record's modes differ from that class's; None where they do not."""
        modes, limits = self.classes[label], self.limits
        values = _standardised(values) if self.rescaled else values
        departure = modes.departure(_poles(values, self.axes, self.band, self.order))
        if departure.distance > limits.distance or departure.missing > limits.missing:
            return _worst(departure, np.exp(modes.frequencies) * self.band * rate)
        if abs(departure.shift) > limits.shift:
            return f"all its frequencies are {_change(departure.shift)}"
        return None

    def pack(self) -> dict[str, Array]:
        packed = {"axes": self.axes, "counts": np.array([len(c.formal) for c in self.classes])}
        packed["settings"] = np.array([self.band, self.order, self.rescaled, *self.limits])
        stacked = map(np.concatenate, zip(*self.classes, strict=True))
        return packed | dict(zip(ClassModes._fields, stacked, strict=True))

    @classmethod
    def unpack(cls, packed: Mapping[str, Array]) -> Self:
        ends = np.cumsum(packed["counts"])[:-1]
        parts = [np.split(packed[name], ends) for name in ClassModes._fields]
        classes = [ClassModes(*own) for own in zip(*parts, strict=True)]
        band, order, rescaled, *limits = packed["settings"].tolist()
        return cls(packed["axes"], band, int(order), bool(rescaled), classes, Limits(*limits))


def _standardised(values: Array) -> Array:
    return values / (values.std(0) + 1e-30)


def _poles(values: Array, axes: Array, band: float, order: int) -> Poles:
    values = values @ axes
    if band < 1:  # the cosine transform puts no step at the record's ends
        kept = round(band * len(values))
        poles = find_poles(fft.idct(fft.dct(values, axis=0)[:kept], axis=0), order)
        return poles._replace(frequencies=poles.frequencies + np.log(kept / band / len(values)))
    return find_poles(values, order)


def _limits(left_out: Sequence[Departure]) -> Limits:
    if not left_out:
        return Limits(np.inf, np.inf, np.inf)
    distances, missing, shifts = np.array([(d.distance, d.missing, d.shift) for d in left_out]).T
    return Limits(
        max(_LEAST_DISTANCE, float(prediction_limit(distances, _FALSE_ALARMS))),
        float(1 + missing.max()) / 2,  # halfway from the worst known record to one with no mode
        max(_WANDERING, _DEVIATIONS * float(np.sqrt(np.mean(shifts**2)))),
    )


def _worst(departure: Departure, hz: Array) -> str:
    missing = np.isnan(departure.changes)
    costs = np.where(missing[:, None], 0, departure.costs)
    if costs.sum() <= departure.costs.sum() / 2:
        return f"it lacks {missing.sum()} of that class's {len(hz)} modes"
    mode, part = np.unravel_index(costs.argmax(), costs.shape)
    how = "has another shape" if part else f"is {_change(departure.changes[mode])} against the rest"
    return f"its modes differ, most of all the one at {hz[mode]:.3g} Hz, which {how}"


def _change(logarithm: float) -> str:
    return f"{abs(np.expm1(logarithm)):.1%} {'higher' if logarithm > 0 else 'lower'}"
