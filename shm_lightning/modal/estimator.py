"""From arrays to modes."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial

import numpy as np
from numpy.typing import ArrayLike
from threadpoolctl import ThreadpoolController

from shm_lightning.arrays import Array
from shm_lightning.errors import InputError
from shm_lightning.modal.assessment import Assessment
from shm_lightning.modal.band import passband_end, start_of_decay
from shm_lightning.modal.envelope import is_uneven
from shm_lightning.modal.harmonics import bridge
from shm_lightning.modal.lines import Lines, Pole
from shm_lightning.modal.listing import EXCLUDED, as_mode, mode_set
from shm_lightning.modal.modes import Mode, ModeSet
from shm_lightning.modal.peaks import Smoothed
from shm_lightning.modal.search import Search
from shm_lightning.modal.window import Window

_FEWEST_SAMPLES = 64
FEWEST_PERIODS = 3
_BEYOND_BAND = 1.3  # modes this far outside a chosen band are fitted too, as neighbours
_MOST_MOTION, _LITTLE_MOTION = 0.5, 0.05  # shares of the power that the modes hold
_UNEXPLAINED = (
    "The shaking is short and uneven, and its strongest motion could not be told from the load's "
    "own, so the main modes may be missing. Name the ground's channel or the force in a site file."
)
# On matrices this small, threads only wait for each other: tenfold, on a busy machine.
_on_one_thread = ThreadpoolController().wrap(limits=1, user_api="blas")


@_on_one_thread
def find_modes(
    rate: float,
    outputs: ArrayLike,
    inputs: ArrayLike | None = None,
    *,
    band: tuple[float, float] | None = None,
    exclude: Sequence[float] = (),
    harmonics: bool = True,
) -> ModeSet:
    """A structure's modes from its accelerations, as many as the evidence supports.

    Args:
        rate: Hz.
        outputs: The response, (time, channel), under any load or none.
        inputs: The measured ground accelerations or forces, (time, input). With the ground as
            input, the modes are those on a fixed foundation, and their shapes are relative to it.
        band: The lowest and highest frequency to report, Hz.
        exclude: Frequencies to leave out, with 1% on each side, Hz.
        harmonics: Whether steady sinusoids come from machines. Turn it off where there are none
            and the modes may be undamped, as in a simulated free vibration.
    """
    response, drive = _checked(rate, outputs, inputs)
    _check_frequencies(rate, band, exclude)
    search = partial(_search, rate, band=band, exclude=exclude, harmonics=harmonics)
    if drive.shape[1]:
        return search(response, drive)[0]
    start = start_of_decay(response)
    found, share = search(response[start:], drive[start:])
    if share > _MOST_MOTION or len(response) < _FEWEST_SAMPLES or not is_uneven(response):
        return found

    # An earthquake that was not measured, in which the modes that matter are still missing.
    with suppress(InputError):  # the whole record's passband may end below the user's band
        evened, evened_share = search(response, drive, uneven=True)
        if evened_share > 2 * share:
            found, share = evened, evened_share
    if share < _LITTLE_MOTION:
        return replace(found, doubts=(_UNEXPLAINED,))
    return found


def _search(
    rate: float,
    response: Array,
    drive: Array,
    *,
    band: tuple[float, float] | None,
    exclude: Sequence[float],
    harmonics: bool,
    uneven: bool = False,
) -> tuple[ModeSet, float]:
    """The modes, and their share of the motion in the band."""
    if len(response) < _FEWEST_SAMPLES or not (moving := _moving(response)).any():
        why = f"it has under {_FEWEST_SAMPLES} samples of motion"
        return ModeSet((), (), (), (0, rate / 2), (f"The record shows no modes: {why}.",)), 0

    lines = Lines.of(rate, response if moving.all() else response[:, moving], drive)
    lines = lines.below(passband_end(lines))
    low, high = (FEWEST_PERIODS, len(lines)) if band is None else np.multiply(band, lines.duration)
    low, high = max(low, FEWEST_PERIODS), min(high, len(lines))
    if low >= high:
        raise InputError(
            f"The band lies outside what the record holds, {FEWEST_PERIODS / lines.duration:.3g} "
            f"to {len(lines) / lines.duration:.3g} Hz. Widen it, or leave it out."
        )
    excluded = [hz * lines.duration for hz in exclude]
    for line in excluded:
        bridge(lines, int(line * (1 - EXCLUDED)) - 1, int(line * (1 + EXCLUDED)) + 2)
    wider = max(low / _BEYOND_BAND, FEWEST_PERIODS), min(high * _BEYOND_BAND, len(lines))
    search = Search(lines, *wider, harmonics, uneven)
    modal = sum(pole.power for pole in search.modes if low <= pole.frequency <= high)
    share = modal / (np.linalg.norm(lines.outputs[int(low) : int(high) + 1]) ** 2 + 1e-300)
    for pole in list(search.modes):
        if any(abs(pole.frequency - line) < max(EXCLUDED * line, 1) for line in excluded):
            del search.modes[pole]
    return mode_set(search, lines, moving, (low, high), exclude), float(share)


@_on_one_thread
def fit_mode(
    rate: float, outputs: ArrayLike, inputs: ArrayLike | None = None, *, near_hz: float
) -> Mode | None:
    """The one mode near a given frequency, by the same likelihood, or None if the fit leaves it.

    It is for a mode that is known to be there, in a piece of record too short for a search: the
    state at both ends is free, and no evidence is asked for. The arguments are `find_modes`'.
    """
    response, drive = _checked(rate, outputs, inputs)
    _check_frequencies(rate, None, [near_hz])
    if len(response) < _FEWEST_SAMPLES or not (moving := _moving(response)).any():
        return None
    lines = Lines.of(rate, response[:, moving], drive)
    guess = near_hz * lines.duration
    lines = lines.below(max(int(2 * guess), 8 * (drive.shape[1] + 1)))
    around = lines.outputs[max(1, int(0.8 * guess)) : int(1.2 * guess) + 2]
    shape = np.linalg.svd(around, full_matrices=False)[2][0]
    pole = Pole(guess, 0.08, shape, 1.0)
    for _ in range(2):  # the second time with its own window and shape
        found = Assessment(Window.around(pole, [], lines))
        pole = found.pole
        if not (0.5 < pole.frequency / guess < 2 and abs(pole.damping) < 0.5):
            return None
    return as_mode(found, lines, moving)


def highest_peak(rate: float, outputs: ArrayLike, inputs: ArrayLike | None = None) -> float:
    """Where the response stands highest for its frequency, in Hz: a guess, with no test."""
    response, drive = _checked(rate, outputs, inputs)
    lines = Lines.of(rate, response[:, _moving(response)], drive)
    return max(Smoothed(lines).highest(), FEWEST_PERIODS) / lines.duration


def _checked(rate: float, outputs: ArrayLike, inputs: ArrayLike | None) -> tuple[Array, Array]:
    """Both as (time, channel), without the inputs that never move."""
    if not 0 < rate < np.inf:
        raise InputError(f"The rate must be above zero, not {rate}.")
    response = _columns("outputs", outputs)
    drive = response[:, :0] if inputs is None else _columns("inputs", inputs)
    if len(drive) != len(response):
        raise InputError(
            f"The inputs have {len(drive)} samples and the outputs {len(response)}. Give both as "
            "(time, channel), over the same time."
        )
    if response.shape[1] > len(response):
        raise InputError(f"The outputs are {response.shape}. Give them as (time, channel).")
    return response, drive[:, _moving(drive)]


def _columns(name: str, values: ArrayLike) -> Array:
    array = np.asarray(values)
    if array.dtype.kind not in "fiu" or array.ndim not in (1, 2) or not len(array):
        raise InputError(f"The {name} must be real numbers, as (time, channel).")
    if not np.isfinite(array).all():
        raise InputError(f"The {name} have missing or infinite values. Cut or fill the gaps.")
    return array if array.ndim == 2 else array[:, None]


def _moving(values: Array) -> Array:
    """Which channels are not constant. Most show it in their first two samples."""
    return np.array([c[0] != c[1 % len(c)] or c.min() < c.max() for c in values.T], bool)


def _check_frequencies(
    rate: float, band: tuple[float, float] | None, single: Sequence[float]
) -> None:
    if band is not None and not 0 <= band[0] < band[1]:
        raise InputError(f"The band is {band[0]:g} to {band[1]:g} Hz. Give its lower end first.")
    for hz in single:
        if not 0 < hz < rate / 2:
            raise InputError(f"{hz:g} Hz is not in the record, which holds 0 to {rate / 2:g} Hz.")
