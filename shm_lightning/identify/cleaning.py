"""Spikes and dropouts, which a logger adds and a building does not, cut out of a record."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from shm_lightning.arrays import Array
from shm_lightning.records.checks import channel_faults
from shm_lightning.records.clipping import resolution
from shm_lightning.records.record import Record
from shm_lightning.records.recording import Recording

_SPIKE, _ALONE = 6.0, 4.0  # times the channel's RMS roughness, and the most within _AROUND
_AROUND = 25  # samples
_SHORTEST_DROPOUT = 10  # samples
_MOVING = 10  # steps of the digitiser, beside a dropout
_LEAST_KEPT = 0.55  # of a record; with less, its channel is simply broken


class _Cleaned(NamedTuple):
    values: Array
    rows: slice
    remarks: tuple[str, ...]


def cleaned_recording(recording: Recording) -> Recording:
    """A force is left alone, since a blow looks like a spike and a pause like a dropout."""
    names = [repr(c.name) if c.quantity != "force" else None for c in recording.channels]
    values, rows, remarks = _cleaned(recording.values, names, recording.rate, recording.source)
    if not remarks:
        return recording
    source, rate = recording.source, recording.rate
    kept = replace(recording, values=values).between(rows.start / rate, rows.stop / rate)
    faults = channel_faults(list(kept.values.T), kept.channels, rate, source)
    return replace(kept, source=source, faults=faults, remarks=recording.remarks + remarks)


def cleaned_record(record: Record) -> Record:
    names, signals = [f"floor {floor}" for floor in record.floors], record.acceleration
    if record.ground is not None:
        names, signals = [*names, "the ground"], np.column_stack([signals, record.ground])
    values, rows, remarks = _cleaned(signals, names, record.rate, record.source)
    if not remarks:
        return record
    ground = None if record.ground is None else values[:, -1]
    mended = replace(record, acceleration=values[:, : len(record.floors)], ground=ground)
    kept = mended.between(rows.start / record.rate, rows.stop / record.rate)
    return replace(kept, source=record.source, remarks=record.remarks + remarks)


def _cleaned(values: Array, names: Sequence[str | None], rate: float, source: str) -> _Cleaned:
    mended, remarks, lost = values, [], np.zeros(len(values), bool)
    for n, name in enumerate(names):
        if name is None or len(values) < 4 * _AROUND:
            continue
        if spikes := _spikes(values[:, n]):
            mended = mended.copy() if mended is values else mended
            mended[spikes, n] = (
                mended[np.subtract(spikes, 1), n] + mended[np.add(spikes, 1), n]
            ) / 2
            remarks.append(f"Spikes were cut out of {name} in {source}: {len(spikes)}.")
        for rows in _dropouts(values[:, n]):
            lost[rows] = True
    whole = max(_runs(~lost), key=lambda rows: rows.stop - rows.start, default=slice(0, 0))
    if not lost.any() or whole.stop - whole.start < _LEAST_KEPT * len(values):
        return _Cleaned(mended, slice(0, len(values)), tuple(remarks))
    remarks.append(
        f"{source} has a dropout, so only its seconds {whole.start / rate:.4g} to "
        f"{whole.stop / rate:.4g} were used."
    )
    return _Cleaned(mended, whole, tuple(remarks))


def _spikes(signal: Array) -> list[int]:
    """Single samples that stand far from both neighbours, with no ringing after them."""
    rough = np.abs(np.pad(signal[1:-1] - (signal[:-2] + signal[2:]) / 2, 1))
    found = []
    for at in np.flatnonzero(rough > _SPIKE * np.sqrt(np.mean(rough**2))).tolist():
        before, after = rough[max(0, at - _AROUND) : at - 1], rough[at + 2 : at + _AROUND]
        peak = rough[at] > rough[at - 1] and rough[at] > rough[at + 1]
        if peak and rough[at] > _ALONE * np.append(before, after).max():
            found.append(at)
    return found


def _dropouts(signal: Array) -> list[slice]:
    """Stretches of one value inside the channel's range, with clear motion on both sides."""
    held, found = signal[1:] == signal[:-1], []
    if np.count_nonzero(held) < _SHORTEST_DROPOUT:
        return []
    least = _MOVING * resolution(signal)
    for rows in _runs(held):
        start, stop = rows.start, rows.stop + 1
        if stop - start < _SHORTEST_DROPOUT or start < _AROUND or stop > len(signal) - _AROUND:
            continue
        moves = min(np.ptp(signal[start - _AROUND : start]), np.ptp(signal[stop : stop + _AROUND]))
        if moves > least and signal.min() < signal[start] < signal.max():
            found.append(slice(start, stop))
    return found


def _runs(flags: Array) -> list[slice]:
    edges = np.flatnonzero(np.diff(flags, prepend=False, append=False)).tolist()
    return list(map(slice, edges[::2], edges[1::2]))
