"""Putting channels that each have a clock of their own on one clock. Every format ends here."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime, timedelta
from pathlib import Path

import numpy as np

from shm_lightning.arrays import Array
from shm_lightning.errors import InputError
from shm_lightning.records.clock import Clock
from shm_lightning.records.table import Column

MOST_RATE_RATIO = 8  # a channel slower than this would take most of the others' band
_SAME = 0.02  # of a step: a phase of 2° at half the Nyquist frequency
_LEAST_OVERLAP = 0.1  # of the shortest channel
_HALF_TAPS, _KAISER_BETA = 32, 8.0  # of the anti-alias filter, in steps of the slower rate


@dataclass(frozen=True)
class Timing:
    """One channel's samples, from `start`, which is in seconds after the common first sample."""

    start: float
    rate: float
    samples: int
    stamps: Array | None

    @property
    def end(self) -> float:
        return self.start + (self.samples - 1) / self.rate


@dataclass(frozen=True, eq=False)
class Alignment:
    """The clock that the channels share: the lowest rate, over the time that all of them cover."""

    rate: float
    samples: int
    date: datetime | None
    remarks: tuple[str, ...]
    timings: Mapping[Column, Timing]

    def read(self, column: Column, rows: slice) -> tuple[Array, Array]:
        """A column at the common clock's `rows`, (time,): interpolated, and its nearest samples.

        The second is for the checks, since interpolation would hide a clipped or frozen stretch.
        """
        own = self.timings[column]
        if (skip := _whole_shift(own, self.rate, self.samples)) is not None:
            values = column.numbers(slice(skip + rows.start, skip + rows.stop))
            return values, values
        from scipy.interpolate import make_interp_spline  # slow to import, and seldom needed

        values = column.numbers()
        wanted = np.arange(rows.start, rows.stop) / self.rate - own.start
        nearest = values[np.rint(wanted * own.rate).astype(int).clip(0, own.samples - 1)]
        even = np.arange(own.samples) / own.rate
        if own.stamps is not None:
            values = make_interp_spline(own.stamps, values, min(3, own.samples - 1))(even)
        if own.rate > 1.01 * self.rate:
            values = _low_passed(values, self.rate / own.rate)
        return make_interp_spline(even, values, min(5, own.samples - 1))(wanted), nearest


def align(path: Path, clocks: Mapping[Column, Clock], setting: str) -> Alignment:
    """`setting` is where the user can state a rate."""
    rates = {}
    for column, clock in clocks.items():
        if clock.rate is None:
            raise InputError(f"{column.path}: no time column. Give the rate in Hz as {setting}.")
        rates[column] = clock.rate
    slowest, fastest = (pick(rates, key=rates.__getitem__) for pick in (min, max))
    rate = rates[slowest]
    if rates[fastest] > MOST_RATE_RATIO * rate:
        raise InputError(
            f"{path}: {fastest.label!r} is sampled at {rates[fastest]:.6g} Hz and "
            f"{slowest.label!r} at only {rate:.6g} Hz. Leave one of them out."
        )
    starts = _starts(path, clocks, rates)
    latest = max(starts, key=starts.__getitem__)
    timings = {
        column: Timing(starts[column] - starts[latest], rates[column], clock.samples, clock.stamps)
        for column, clock in clocks.items()
    }
    ended = min(timings, key=lambda column: timings[column].end)
    shared = timings[ended].end
    if shared < _LEAST_OVERLAP * min(t.end - t.start for t in timings.values()):
        raise InputError(
            f"{path}: {latest.label!r} starts {-timings[ended].start:.6g} s after {ended.label!r}, "
            "so they hardly overlap, if at all. Give channels that were recorded together."
        )
    samples = math.floor(shared * rate + _SAME) + 1
    dates = [c.date - timedelta(seconds=timings[n].start) for n, c in clocks.items() if c.date]
    dates += [c.rough_date for c in clocks.values() if c.rough_date]
    remarks = list(dict.fromkeys(remark for clock in clocks.values() for remark in clock.remarks))
    if differences := _differences(timings, rate, samples, bool(dates)):
        remarks.append(
            f"The channels of {path} {differences}. They were aligned at "
            f"{rate:.6g} Hz, over the {samples / rate:.6g} s that they share."
        )
    return Alignment(rate, samples, dates[0] if dates else None, tuple(remarks), timings)


def _starts(
    path: Path, clocks: Mapping[Column, Clock], rates: Mapping[Column, float]
) -> dict[Column, float]:
    """Each first sample's time, s, from any one zero: by their dates, or else their time axes."""
    dates = {column: clock.date for column, clock in clocks.items() if clock.date}
    if len({date.tzinfo is None for date in dates.values()}) > 1:
        raise InputError(f"{path}: only some channels give a time zone. Give it for all or none.")
    by_date = {
        column: (date - min(dates.values())).total_seconds() for column, date in dates.items()
    }
    by_axis = {column: clock.start for column, clock in clocks.items() if clock.start is not None}
    step = 1 / min(rates.values())
    for known in (by_date, by_axis):
        if len(known) == len(clocks):
            return known
        if known and np.ptp(list(known.values())) > _SAME * step:
            unknown = next(column for column in clocks if column not in known)
            raise InputError(
                f"{path}: its channels start at different times, and {unknown.label!r} does not "
                "say when. Give it a time column like the others', or leave it out."
            )
    lengths = {column: clock.samples / rates[column] for column, clock in clocks.items()}
    short, long = (pick(lengths, key=lengths.__getitem__) for pick in (min, max))
    # One file is one acquisition, whereas several may each have been started by hand.
    is_one_file = len({column.path for column in clocks}) == 1
    if not is_one_file and lengths[long] - lengths[short] > (1 - _SAME) * step:
        raise InputError(
            f"{path}: {long.label!r} has {clocks[long].samples} samples and {short.label!r} has "
            f"{clocks[short].samples}, with no start times to align them by. Cut them to the "
            "same stretch."
        )
    return dict.fromkeys(clocks, 0.0)


def _differences(timings: Mapping[Column, Timing], rate: float, samples: int, dated: bool) -> str:
    fastest = max(t.rate for t in timings.values())
    early = -min(t.start for t in timings.values())
    late = float(np.ptp([t.start + t.samples / t.rate for t in timings.values()]))
    found = []
    if (fastest / rate - 1) * samples > _SAME:
        found.append(f"run at {rate:.7g} to {fastest:.7g} Hz")
    if early * rate > _SAME:
        found.append(f"start up to {early:.6g} s apart")
    elif late * rate > 0.5:
        found.append(f"end up to {late:.6g} s apart")
    if found and not dated and early * rate <= _SAME:
        return f"{' and '.join(found)}. No date is given, so they are taken to start together"
    return " and ".join(found)


def _whole_shift(own: Timing, rate: float, samples: int) -> int | None:
    """The samples to skip, where a channel's own fall on the common clock."""
    shift = -own.start * rate
    drift = (own.rate / rate - 1) * (shift + samples)
    fits = own.stamps is None and abs(shift - round(shift)) <= _SAME and drift <= _SAME
    return round(shift) if fits else None


def _low_passed(values: Array, ratio: float) -> Array:
    """Without what lies above `ratio` times the Nyquist frequency, and with no delay."""
    from scipy import signal

    half = math.ceil(_HALF_TAPS / ratio)
    kernel = signal.firwin(2 * half + 1, ratio, window=("kaiser", _KAISER_BETA))
    return signal.oaconvolve(np.pad(values, half, "reflect", reflect_type="odd"), kernel, "valid")
