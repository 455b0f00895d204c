"""Signs of a broken channel. Files, arrays and `shm inspect` all get these same checks."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import combinations

import numpy as np

from shm_lightning.arrays import Array
from shm_lightning.records.channels import Channel
from shm_lightning.records.clipping import is_clipped, resolution

_LONG_SHARE, _LONG_SECONDS, _LONG_SAMPLES = 0.05, 5.0, 20  # a long stretch of one value
_MOVING = 0.2  # of a channel's usual standard deviation
_VISIBLE = 3  # steps of the digitiser; less motion may round to one value
# Correlations. Twist, too, moves sensors against each other, the more so at different places.
_OPPOSED_TOGETHER, _OPPOSED_APART = -0.3, -0.8


def channel_faults(
    signals: Sequence[Array], channels: Sequence[Channel], rate: float | None, source: str
) -> tuple[str, ...]:
    """Name the dead, copied, frozen, clipped or opposed channels. Each signal is (time,)."""
    faults = []
    first_alike: dict[bytes, int] = {}
    for n, (values, channel) in enumerate(zip(signals, channels, strict=True)):
        is_force = channel.quantity == "force"
        twin = first_alike.setdefault(values[:: max(1, len(values) // 500)].tobytes(), n)
        extremes = values.min(), values.max()
        if extremes[0] == extremes[1]:
            fault = "is dead: it never changes"
        elif marks := [abs(value) for value in extremes if _is_no_reading(value, values)]:
            fault = (
                f"holds ±{marks[0]:g}, a logger's mark for no reading, far from its other values"
            )
        elif twin != n and not is_force and np.array_equal(signals[twin], values):
            fault = f"is a copy of {channels[twin].name!r}"
        elif frozen := _frozen_stretch(n, signals, channels, rate):
            fault = _describe_frozen(frozen, len(values), rate)
        elif is_clipped(values, is_force):
            fault = "is clipped"
        else:
            continue
        faults.append(f"{_subject(channel.name)}{source} {fault}.")
    return (*faults, *_opposed(signals, channels, source))


def _is_no_reading(extreme: float, values: Array) -> bool:
    if not (abs(extreme) > 1e30 or re.fullmatch(r"9{3,}(\.9+)?", f"{abs(extreme):.7g}")):
        return False
    others = values[values != extreme]
    return bool(np.abs(others - extreme).min() > np.ptp(others))


def concerns(fault: str, names: Iterable[str]) -> bool:
    """Whether a fault is that of one of the named channels."""
    return any(fault.startswith(_subject(name)) for name in names)


def _subject(name: str) -> str:
    return f"Channel {name!r} of "


def _describe_frozen(rows: slice, samples: int, rate: float | None) -> str:
    if rows.stop == samples:
        return "is dead at the end, while the structure still moves"
    step, unit = (1 / rate, "second") if rate else (1, "sample")
    return (
        f"is frozen from {unit} {rows.start * step:.6g} to {rows.stop * step:.6g}, while the "
        "structure moves"
    )


def _frozen_stretch(
    n: int, signals: Sequence[Array], channels: Sequence[Channel], rate: float | None
) -> slice | None:
    """A long stretch in which channel `n` holds one value, though it should have moved."""
    values, channel = signals[n], channels[n]
    long = min(_LONG_SHARE * len(values), _LONG_SECONDS * rate if rate else np.inf)
    shortest = max(_LONG_SAMPLES, int(long))
    stretches = _held_stretches(values, shortest)
    if not stretches:
        return None
    responses = [
        other
        for k, other in enumerate(signals)
        if k != n and not channels[k].is_input and len(other) == len(values) and np.ptp(other)
    ]
    least_motion = _VISIBLE * resolution(values)
    for rows in stretches:
        outside = np.delete(values, rows)
        activity = _usual_activity(responses, rows)
        # Its motion had it kept pace with the others, judged overall and beside the stretch.
        first = max(0, rows.start - shortest) if rows.start else rows.stop - 1
        beside = slice(first, first + shortest + 1)
        pace = values[beside].std() / (_usual_activity(responses, beside) or np.inf)
        others_move = activity > _MOVING and activity * min(outside.std(), pace) > least_motion
        if channel.is_input:
            # An input may come to rest, and the response then rings on but cannot grow.
            held = values[rows.start]
            rests = held == 0 or abs(held - outside.mean()) < 0.05 * outside.std()
            may_ring = channel.quantity == "force" or (rests and rows.start > 0)
            if others_move and _growth(responses, rows) > (2.0 if may_ring else 0.7):
                return rows
            continue
        before = values[max(0, rows.start - _LONG_SAMPLES) : rows.start + 1]
        stops_at_once = before.std() > max(_MOVING * outside.std(), least_motion)
        if others_move or (stops_at_once and rows.start >= _LONG_SAMPLES):
            return rows
    return None


def _held_stretches(values: Array, shortest: int) -> list[slice]:
    """The longest few runs of one value."""
    repeats = values[1:] == values[:-1]
    if np.count_nonzero(repeats) < shortest - 1:
        return []
    edges = np.flatnonzero(np.diff(repeats, prepend=False, append=False))
    starts, ends = edges[::2], edges[1::2] + 1
    longest = np.argsort(starts - ends)[:5]
    return [slice(int(starts[k]), int(ends[k])) for k in longest if ends[k] - starts[k] >= shortest]


def _activity(values: Array, rows: slice) -> float:
    """A channel's motion in a stretch, as a share of its motion overall."""
    return float(values[rows].std() / values.std())


def _usual_activity(responses: Sequence[Array], rows: slice) -> float:
    return float(np.median([_activity(r, rows) for r in responses])) if responses else 0.0


def _growth(responses: Sequence[Array], rows: slice) -> float:
    """The motion in a stretch's second half, over that in its first."""
    middle = (rows.start + rows.stop) // 2
    early = sum(_activity(r, slice(rows.start, middle)) for r in responses)
    late = sum(_activity(r, slice(middle, rows.stop)) for r in responses)
    return late / early if early else np.inf


def _opposed(signals: Sequence[Array], channels: Sequence[Channel], source: str) -> Iterator[str]:
    """Two sensors on one floor and axis that move against each other would cancel in its mean."""
    placed = [
        (channel.name, channel.place, values)
        for channel, values in zip(channels, signals, strict=True)
        if channel.place and channel.place.direction != "z" and channel.quantity != "force"
    ]
    for (name, place, values), (other, other_place, others) in combinations(placed, 2):
        if (place.floor, place.direction) != (other_place.floor, other_place.direction):
            continue
        if len(values) != len(others) or not (np.ptp(values) and np.ptp(others)):
            continue
        limit = _OPPOSED_TOGETHER if place.at == other_place.at else _OPPOSED_APART
        by_chance = -4 / np.sqrt(len(values))
        if np.corrcoef(values, others)[0, 1] < min(limit, by_chance):
            yield (
                f"{_subject(other)}{source} moves against {name!r} on the same floor, so one is "
                "reversed or misplaced. Give it -1 in sensors.scale, or its true floor and `at`."
            )
