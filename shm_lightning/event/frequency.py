"""The first mode's frequency through a record: `fit_mode` in windows.

The top floor's acceleration in the first mode stands for the base shear, and marks the strong
motion. It levels off when a building yields, so a share of its peak is still within the elastic
range. The start and the end are each the median of several windows, whose scatter also shows
where one fit's standard error is too small.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from shm_lightning.arrays import Array
from shm_lightning.event.onset import fit_from_rest
from shm_lightning.event.signals import band_pass, envelope, stands_above_noise
from shm_lightning.modal.estimator import find_modes, fit_mode

_ONSETS = (0.12, 0.2, 0.33, 0.5)  # shares of the peak at which the windows of the start stop
_FROM_REST = (0.6, 0.85, 1.2, 1.7, 2.4, 3.4, 4.8)  # the end's cycles after the arrival
_ELASTIC, _ALWAYS_TRIED = 0.7, 3  # the share of the peak at which they stop, but for the first few
_ARRIVED, _FAINT = 2.5, 0.003  # times the level before the shaking, and a share of its peak
_QUIET = 0.1  # of the peak: a record that begins below it holds the whole earthquake
_CALM = 0.5  # of the envelopes' peaks: below it the strong motion is over
_FEWEST_CYCLES_BEFORE, _CYCLES = 3, 6  # in a window
_DRIVEN_CYCLES = 4  # which will do to follow the mode where the ground was recorded
_SHORTEST = 80  # samples in a window
_END_WINDOWS, _SHORTER = 4, 1.5  # how many of the latest count, and the ratio of their lengths
_GUESSES = (1, 1.45, 2.1)  # the start's frequency, over the end's
_SECOND_MODE = 2.2  # over the first, at least
_MOST_ERROR, _MOST_DAMPING = 0.1, 0.4
_BROAD = 0.15  # damping, above which a peak may be the unrecorded ground's own
_LEAST_ERROR = 0.01  # with which a window is weighted: real ones differ by this much
_MOST_WINDOWS = 10  # that fit side by side in the strong motion


class Frequency(NamedTuple):
    """The first mode between two times.

    Attributes:
        start: s from the record's first sample; and so is `end`.
        error: The standard error, as a share of `hz`.
        amplitude: The root mean square of the mode's acceleration, m/s².
    """

    start: float
    end: float
    hz: float
    error: float
    amplitude: float


@dataclass(frozen=True)
class Track:
    """Frequency through time. Whatever the record does not show is None.

    Attributes:
        strong: When the strong motion began and ended, s from the record's first sample.
    """

    windows: tuple[Frequency, ...] = ()
    start: Frequency | None = None
    lowest: Frequency | None = None
    end: Frequency | None = None
    strong: tuple[float, float] | None = None


@dataclass(frozen=True, eq=False)
class _Motion:
    rate: float
    floors: Array
    ground: Array | None
    arrival: int

    def fit(self, first: int, stop: int, near_hz: float) -> Frequency | None:
        """The mode in a window, if it is clear there."""
        found = self.best_fit(first, stop, near_hz)
        return found if found and self.is_seen(found) else None

    def best_fit(self, first: int, stop: int, near_hz: float) -> Frequency | None:
        if stop - first < _SHORTEST or near_hz >= self.rate / 2:
            return None
        # One filter on the ground and the floors alike keeps their relation, and in a short window
        # holds back the second mode. It sees a margin, so that the window's ends are unharmed.
        margin = int(_CYCLES * self.rate / near_hz)
        rows = slice(max(0, first - margin), stop + margin)
        inside = slice(first - rows.start, stop - rows.start)

        def filtered(values: Array) -> Array:
            return band_pass(self.rate, values[rows], near_hz / 4, 2 * near_hz)[inside]

        ground = None if self.ground is None else filtered(self.ground)
        mode = fit_mode(self.rate, filtered(self.floors), ground, near_hz=near_hz)
        if mode is None or abs(mode.damping) > _MOST_DAMPING or not _is_first(mode.shape):
            return None
        error = mode.frequency_error / mode.frequency_hz
        if not error < _MOST_ERROR:
            return None
        times = first / self.rate, stop / self.rate
        return Frequency(*times, mode.frequency_hz, error, mode.amplitude)

    def confirmed(self, found: Frequency) -> Frequency | None:
        """With no input, one fit takes any peak of the shaking for the mode. A search does not."""
        floors = self.floors[self._rows(found)]
        # At an even level, since a search expects that of a load that it cannot see.
        level = envelope(floors[:, -1], _CYCLES * self.rate / found.hz)
        even = floors / (level + 1e-3 * level.max())[:, None]
        modes = find_modes(
            self.rate, even, band=(found.hz / 2, found.hz * 2), harmonics=False
        ).modes
        first = next((m for m in modes if m.damping < _BROAD and _is_first(m.shape)), None)
        if first is None or (apart := abs(np.log(first.frequency_hz / found.hz))) > _MOST_ERROR:
            return None
        return found._replace(error=max(found.error, first.frequency_error / found.hz, apart))

    def lags_the_ground(self, found: Frequency) -> bool:
        """The top lags the ground by a quarter cycle at the first mode, and leads at the second."""
        if self.ground is None:
            return False
        rows = self._rows(found)
        pair = np.c_[self.floors[rows, -1], self.ground[rows]]
        top, ground = band_pass(self.rate, pair, found.hz / 1.2, found.hz * 1.2).T
        return bool(np.gradient(top) @ ground > 0)

    def from_rest(self, stop: int, end_hz: float) -> Frequency | None:
        """The mode from just before the arrival up to `stop`."""
        first = max(0, self.arrival - int(2 * self.rate / end_hz))
        if self.ground is None or stop > len(self.floors):
            return None
        pair = np.c_[self.floors[:, -1], self.ground]
        top, ground = (pair[first:stop] - pair[first : self.arrival + 1].mean(0)).T
        fitted = fit_from_rest(self.rate, top, ground, end_hz)
        if fitted is None or fitted[1] > _MOST_ERROR:
            return None
        return Frequency(first / self.rate, stop / self.rate, *fitted, float(top.std()))

    def sways_before_arrival(self, first: int, hz: float) -> bool:
        """Whether enough of the mode shows there, as P waves or the wind make it."""
        cycle = self.rate / hz
        if self.arrival - first < _FEWEST_CYCLES_BEFORE * cycle:
            return False
        # A slow rise is under way a little before it is noticed.
        top = self.floors[first : self.arrival - int(1.5 * cycle), -1]
        return stands_above_noise(self.rate, top, hz)

    def is_seen(self, found: Frequency) -> bool:
        """A fit finds a sharp mode in mere noise, and in one jolt after it."""
        rows = self._rows(found)
        first = rows.start
        if first < self.arrival < rows.stop and not self.sways_before_arrival(first, found.hz):
            first = self.arrival
        is_long = (rows.stop - first) * found.hz / self.rate >= _FEWEST_CYCLES_BEFORE
        top = self.floors[first : rows.stop, -1]
        return is_long and stands_above_noise(self.rate, top, found.hz)

    def _rows(self, found: Frequency) -> slice:
        return slice(round(found.start * self.rate), round(found.end * self.rate))


def track_frequency(rate: float, floors: Array, ground: Array | None, rough_hz: float) -> Track:
    """Follow the first mode through a record.

    Args:
        rate: Hz.
        floors: Accelerations, (time, floor), lowest floor first.
        ground: Its acceleration, (time,), where it was recorded.
        rough_hz: Near the mode's frequency at the record's end.
    """
    cycle = rate / rough_hz
    shear = np.abs(band_pass(rate, floors[:, -1], rough_hz / 4, 2.5 * rough_hz))
    onsets = sorted({int(np.argmax(shear > share * shear.max())) for share in _ONSETS})
    arrival, begins_quietly = _arrival(floors[:, -1], onsets[0], cycle)
    motion = _Motion(rate, floors, ground, arrival)
    onsets.insert(0, max(0, onsets[0] - int(cycle)))
    levels = [shear] if ground is None else [shear, band_pass(rate, ground, rough_hz / 4, rate)]
    loud = [envelope(level, 2 * cycle) for level in levels]
    calm = 1 + max(int(np.flatnonzero(level >= _CALM * level.max())[-1]) for level in loud)

    end = _end(motion, calm, rough_hz)
    end_hz = end.hz if end else rough_hz
    start = _start(motion, onsets, end_hz)
    if begins_quietly and not (start and motion.sways_before_arrival(0, start.hz)):
        yields = int(np.argmax(shear > _ELASTIC * shear.max()))
        start = _sudden_start(motion, yields, end_hz, start)
    if ground is None:
        start, end = (found and motion.confirmed(found) for found in (start, end))
    strong = slice(onsets[-1], calm)
    windows = _windows(motion, strong, start.hz if start else end_hz, end_hz)
    # Medians of three neighbours, so that one stray window does not set the lowest.
    steady = [_median(windows[n : n + 3]) for n in range(len(windows) - 2)]
    surest = min(filter(None, steady), key=lambda f: f.hz * (1 + f.error), default=None)
    lowest = min(filter(None, (start, surest, end)), key=lambda f: f.hz, default=None)
    return Track(tuple(windows), start, lowest, end, (strong.start / rate, calm / rate))


def _arrival(top: Array, onset: int, cycle: float) -> tuple[int, bool]:
    """The sample at which the shaking sets in, and whether the record begins before that."""
    reach = max(2, round(cycle / 2))
    level = envelope(top, reach)
    before = level[: onset + 1]
    limit = max(_ARRIVED * np.quantile(before, 0.2), _FAINT * level.max())
    last_quiet = int(np.flatnonzero(before <= limit)[-1])
    return last_quiet + reach // 2, bool(level[0] < _QUIET * level.max())


def _is_first(shape: Array) -> bool:
    """Whether all floors sway to one side."""
    return bool(shape.min() > -0.3 and shape[-1] > 0.5)


def _end(motion: _Motion, calm: int, near_hz: float) -> Frequency | None:
    """From the latest windows in which the mode still stands above the noise."""
    samples, lengths = len(motion.floors), []
    length = float(samples - calm)
    while length >= max(_CYCLES * motion.rate / near_hz, _SHORTEST):
        lengths.append(int(length))
        length /= _SHORTER
    found: list[Frequency] = []
    for count in reversed(lengths):
        if (fitted := motion.fit(samples - count, samples, near_hz)) is not None:
            found.append(fitted)
        if sum(f.error < 2 * _LEAST_ERROR for f in found) == _END_WINDOWS:
            break
    return _median(found)


def _start(motion: _Motion, onsets: list[int], end_hz: float) -> Frequency | None:
    """From the windows that stop before the strong motion. It may lie far above `end_hz`."""
    for onset in reversed(onsets):
        tried = [motion.best_fit(0, onset, ratio * end_hz) for ratio in _GUESSES]
        possible = [
            found
            for found in tried
            if found and (found.hz < _SECOND_MODE * end_hz or motion.lags_the_ground(found))
        ]
        # The first mode moves the building furthest, and so is the best determined too. Its cycles
        # are counted after the choice, which would otherwise favour too high a frequency.
        best = max(
            possible, key=lambda f: f.amplitude / f.hz**2 / (f.error + _LEAST_ERROR), default=None
        )
        if best and motion.is_seen(best):
            fits = [motion.fit(0, stop, best.hz) for stop in onsets]
            return _median([found for found in fits if found] or [best])
    return None


def _sudden_start(
    motion: _Motion, yields: int, end_hz: float, estimated: Frequency | None
) -> Frequency | None:
    """From rest, unless that only confirms the `estimated` start. `yields` is a sample."""
    stops = [motion.arrival + int(cycles * motion.rate / end_hz) for cycles in _FROM_REST]
    stops = [stop for n, stop in enumerate(stops) if n < _ALWAYS_TRIED or stop <= yields]
    fits = filter(None, (motion.from_rest(stop, end_hz) for stop in stops))
    # Longer windows are surer, but softening may already have lowered them.
    found = max(fits, key=lambda f: f.hz * np.exp(-2 * f.error), default=None)
    if found and estimated and abs(np.log(estimated.hz / found.hz)) < found.error:
        return min(found, estimated, key=lambda f: f.error)
    return found or estimated


def _windows(motion: _Motion, strong: slice, start_hz: float, end_hz: float) -> list[Frequency]:
    """Half-overlapping windows, which lengthen with their distance from the strong motion.

    They are fitted from the last to the first, each from the one after it, since a building's
    frequency recovers slowly but falls at once.
    """
    found: list[Frequency] = []
    stop, near_hz = len(motion.floors), end_hz
    cycles = _CYCLES if motion.ground is None else _DRIVEN_CYCLES
    while True:
        if stop - cycles * motion.rate / near_hz / 2 < strong.start:  # centred before it
            near_hz = start_hz
        distance = max(stop - strong.stop, strong.start - stop)
        least = max(_SHORTEST, distance / 2, (strong.stop - strong.start) / _MOST_WINDOWS)
        length = int(max(cycles * motion.rate / near_hz, least))
        first = max(0, stop - length)
        fitted = motion.fit(first, stop, near_hz)
        if fitted and fitted.hz < 1.2 * max(start_hz, end_hz):
            found.append(fitted)
            near_hz = float(np.sqrt(fitted.hz * end_hz))
        if first == 0:
            return sorted(found, key=lambda window: window.start + window.end)
        stop -= length // 2


def _median(windows: list[Frequency]) -> Frequency | None:
    """The weighted median, with an error that allows for the windows' scatter."""
    if not windows:
        return None
    ordered = sorted(windows, key=lambda found: found.hz)
    weight = np.array([1 / np.hypot(found.error, _LEAST_ERROR) for found in ordered])
    middle = ordered[int(np.searchsorted(np.cumsum(weight), weight.sum() / 2))]
    apart = np.abs(np.log([found.hz / middle.hz for found in ordered]))
    scatter = 1.25 * np.average(apart, weights=weight**2)
    usual = np.average([found.error for found in ordered], weights=weight**2)
    return middle._replace(error=float(max(usual, scatter)))
