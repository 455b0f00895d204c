"""Following modes from record to record, by frequency and shape."""

import hashlib
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime
from importlib.metadata import version
from typing import NamedTuple

import numpy as np

from shm_lightning.arrays import Array
from shm_lightning.modal.shapes import pair_modes
from shm_lightning.monitor.entries import (
    DAMPING,
    ERROR,
    FREQUENCY,
    SCALARS,
    SHAPE,
    SHAPE_ERROR,
    Entry,
)
from shm_lightning.monitor.sensors import level_faults, mend_shapes
from shm_lightning.monitor.series import FEWEST_HEALTHY, SensorFault, Series, Skipped
from shm_lightning.monitor.statistics import median, scatter, steps

_MOST_LEARNED = 240  # healthy records that the tracks are learned from
_OFTEN = 0.15  # of the commonest track's records, for another to be followed
_ERRATIC = 0.06  # from record to record, in log frequency: such peaks are not one mode
_MEMORY = 0.7  # of the shift that the modes share, from one record to the next
_LEAST_MISFIT = 0.001


class Tracks(NamedTuple):
    """The healthy structure's modes.

    Attributes:
        shapes: Of unit length, (track, channel); NaN for a channel that is in none.
        misfit: The 1 − MAC that a sound record's shape may have, (track,).
    """

    hz: Array
    shapes: Array
    misfit: Array


@dataclass
class Pairing:
    """How far the records have been paired with the tracks. The next run goes on from there.

    Attributes:
        digest: Of all that it depends on.
        modes: For each record, its mode's number on each track, or -1.
        faults: Each with its record's row.
        shift: Of all log frequencies, lately.
    """

    digest: str = ""
    modes: list[list[int]] = field(default_factory=list)
    faults: list[tuple[int, Sequence[str], str]] = field(default_factory=list)
    shift: float = 0.0


def track(
    entries: Sequence[Entry], times: list[datetime], healthy: Array, known: Pairing | None = None
) -> tuple[Series, Pairing]:
    """The entries are in order of time. Only the past and the healthy period enter any row."""
    trained = [entries[row] for row in np.flatnonzero(healthy).tolist()]
    names, inputs = Counter((e.channels, e.inputs) for e in trained).most_common(1)[0][0]
    aligned = [_aligned(entry, names) for entry in entries]
    levels = np.array([own for own, _ in aligned])
    by_level, amplitude = level_faults(levels, healthy, names, np.isin(names, inputs))
    sound = [row for row in np.flatnonzero(healthy) if row not in by_level]
    tracks = _learn([aligned[row][1] for row in sound[:: 1 + len(sound) // _MOST_LEARNED]], names)

    if known is None or known.digest != _digest(trained, entries[: len(known.modes)]):
        known = Pairing()
    follower = _Follower(tracks, names, inputs, known.shift)
    chosen, seen = [*known.modes], [*known.faults]
    for row in range(len(chosen), len(entries)):
        numbers, own = follower.follow(aligned[row][1], by_level.get(row))
        missing = [SensorFault((n,), "is missing") for n in names if n not in entries[row].channels]
        chosen.append(numbers)
        seen += [(row, *fault) for fault in (*entries[row].faults, *missing, *own)]
    pairing = Pairing(_digest(trained, entries), chosen, seen, follower.shift)

    faults: dict[int, list[SensorFault]] = {}
    for row, channels, fault in seen:
        faults.setdefault(row, []).append(SensorFault(tuple(channels), fault))
    found = _gathered([modes for _, modes in aligned], np.array(chosen, int))
    foreign = [entry for entry in entries if set(names).isdisjoint(entry.channels)]
    series = Series(
        times,
        [f"f{n + 1}" for n in range(len(tracks.hz))],
        found[:, :, FREQUENCY],
        np.nan_to_num(found[:, :, ERROR] / found[:, :, FREQUENCY], posinf=1),
        [Skipped(entry.name, "It has none of the usual channels.") for entry in foreign],
        [entry.name for entry in entries],
        amplitude,
        found[:, :, DAMPING],
        faults,
        _sound_shapes(found[:, :, SHAPE], tracks, names, faults),
        found[:, :, SHAPE_ERROR].clip(max=1),
    )
    return series, pairing


def _digest(trained: Sequence[Entry], paired: Sequence[Entry]) -> str:
    digest = hashlib.sha256(f"{version('shm-lightning')} {len(trained)}".encode())
    for entry in (*trained, *paired):
        digest.update(ascii((entry.channels, entry.inputs, entry.faults)).encode())
        digest.update(entry.levels.tobytes() + entry.modes.tobytes())
    return digest.hexdigest()


def _gathered(records: Sequence[Array], chosen: Array) -> Array:
    """Each track's mode, (row, track, column), with NaN where it was missed."""
    modes = np.vstack([*records, np.full(records[0].shape[1], np.nan)])
    starts = np.cumsum([0, *map(len, records[:-1])])
    return modes[np.where(chosen < 0, -1, starts[:, None] + chosen)]


def _sound_shapes(
    shapes: Array, tracks: Tracks, names: Sequence[str], faults: dict[int, list[SensorFault]]
) -> Array:
    """Without the channels at fault, and with the tracks' signs, (row, track, channel)."""
    sound = np.ones((len(shapes), 1, len(names)))
    for row, own in faults.items():
        blamed = {name for fault in own for name in fault.channels}
        sound[row] = [np.nan if name in blamed else 1 for name in names]
    shapes = _unit(shapes * sound)
    return shapes * np.copysign(1, np.nansum(shapes * tracks.shapes, axis=2, keepdims=True))


def _aligned(entry: Entry, names: tuple[str, ...]) -> tuple[Array, Array]:
    """Its levels and modes on the usual channels, which are NaN where it lacks them."""
    if entry.channels == names:
        return entry.levels, entry.modes
    order = np.array([entry.channels.index(n) if n in entry.channels else -1 for n in names])
    shapes = np.where(order < 0, np.nan, entry.modes[:, SHAPE][:, order])
    levels = np.where(order < 0, np.nan, entry.levels[order])
    return levels, np.hstack([entry.modes[:, :SCALARS], shapes])


@dataclass
class _Follower:
    """Pairs each record's modes with the tracks, moved by the shift that they lately share."""

    tracks: Tracks
    names: tuple[str, ...]
    inputs: tuple[str, ...]
    shift: float

    def follow(
        self, modes: Array, by_level: SensorFault | None
    ) -> tuple[list[int], list[SensorFault]]:
        """The number of each track's mode, or -1, and the faults that the record shows."""
        hz, shapes, tracks = modes[:, FREQUENCY], modes[:, SHAPE], self.tracks
        numbers, faults = np.full(len(tracks.hz), -1), [by_level] if by_level else []
        wrong_load = by_level and not set(by_level.channels).isdisjoint(self.inputs)
        if wrong_load or not len(modes) or not len(tracks.hz):
            return numbers.tolist(), faults
        expected = tracks.hz * np.exp(self.shift)
        used = np.flatnonzero(np.isfinite(shapes[0] + tracks.shapes[0]))
        shapes, reference = _unit(shapes[:, used]), _unit(tracks.shapes[:, used])
        names = [self.names[n] for n in used]
        apart = np.abs(np.log(expected[:, None] / hz))
        if mended := mend_shapes(shapes, reference, apart, tracks.misfit, names):
            shapes, faults = mended.shapes, [mended.fault]
        elif by_level and not (blamed := np.isin(names, by_level.channels)).all():
            shapes = np.where(blamed, np.nan, shapes)
        if pairs := _pair(expected, reference, hz, shapes):
            ours, theirs = np.array(pairs).T
            numbers[ours] = theirs
            shifts = sorted(np.log(hz[theirs] / tracks.hz[ours]).tolist())
            self.shift = _MEMORY * self.shift + (1 - _MEMORY) * shifts[len(shifts) // 2]
        return numbers.tolist(), faults


def _unit(shapes: Array) -> Array:
    return shapes / np.sqrt(np.nansum(shapes**2, axis=-1, keepdims=True) + 1e-300)


def _pair(hz: Array, shapes: Array, other_hz: Array, others: Array) -> list[tuple[int, int]]:
    """On the channels that both have."""
    if not len(hz) or not len(other_hz):
        return []
    used = np.isfinite(shapes.sum(0) + others.sum(0))
    if not used.any():
        return []
    return pair_modes(hz, shapes[:, used] + 1e-12, other_hz, others[:, used] + 1e-12)


def _learn(records: Sequence[Array], names: Sequence[str]) -> Tracks:
    """Group the healthy records' modes, and keep the groups that are often found."""
    channels = [np.isfinite(modes[0, SHAPE]).tobytes() for modes in records if len(modes)]
    usual = Counter(channels).most_common(1)[0][0] if channels else None
    records = [m for m in records if len(m) and np.isfinite(m[0, SHAPE]).tobytes() == usual]
    groups: list[list[Array]] = []
    centres = np.empty((0, SCALARS + len(names)))
    for modes in records:
        left = np.column_stack([modes[:, :SCALARS], _unit(modes[:, SHAPE])])
        sizes = np.array([len(group) for group in groups])
        common = 2 * sizes >= sizes.max(initial=0)
        # Common groups choose first, so that a peak that once split cannot halve a track.
        for some in (np.flatnonzero(common), np.flatnonzero(~common)):
            hz, shapes = centres[some, FREQUENCY], centres[some, SHAPE]
            pairs = _pair(hz, shapes, left[:, FREQUENCY], left[:, SHAPE])
            for ours, theirs in pairs:
                mode, centre, group = left[theirs].copy(), centres[some[ours]], groups[some[ours]]
                mode[SHAPE] *= np.sign(np.nansum(mode[SHAPE] * centre[SHAPE]))
                group.append(mode)
                centre[:] = np.median(group[-15:], axis=0)
            left = np.delete(left, [theirs for _, theirs in pairs], axis=0)
        groups += [[mode] for mode in left]
        centres = np.vstack([centres, left])

    fewest = max(FEWEST_HEALTHY, _OFTEN * max(map(len, groups), default=0))
    kept = [np.array(group) for group in groups if len(group) >= fewest]
    kept = [group for group in kept if scatter(steps(np.log(group[:, :1])))[0] < _ERRATIC]
    kept.sort(key=lambda group: np.median(group[:, FREQUENCY]))
    centres = np.array([median(group) for group in kept]).reshape(len(kept), SCALARS + len(names))
    shapes = _unit(centres[:, SHAPE])
    misfits = [
        np.quantile(1 - np.nansum(group[:, SHAPE] * shape, axis=1) ** 2, 0.75)
        for group, shape in zip(kept, shapes, strict=True)
    ]
    return Tracks(centres[:, FREQUENCY], shapes, 2 * np.array(misfits) + _LEAST_MISFIT)
