"""Whether an identified frame can be trusted, judged by simulating it afresh.

Nothing here changes an estimate. The simulation shares no approximation with the methods, so a
fit that satisfied its own loss in a wrong way is caught.
"""

import math
from dataclasses import dataclass, replace

import numpy as np
from scipy import fft, signal

from shm_lightning.arrays import Array
from shm_lightning.identify.measurement import Measurement
from shm_lightning.identify.replay import replay_misfit
from shm_lightning.records.filtering import band_limit
from shm_lightning.records.record import Record
from shm_lightning.structures.frame import Frame

_SAMPLES_PER_CYCLE = 6  # of the highest mode
_STRETCH_PERIODS = 10  # of the first mode
_SENSOR_MISFIT = 0.12  # RMS beyond the noise, over the sensor's RMS
_MODE_MISFIT = 0.25  # the same, over the frequencies nearest one mode
_RECORD_MISFIT = 0.7  # RMS with the noise, over the record's RMS
_LOSS_STEP = 0.01
_MASS_STEP = 0.08
_LOSS_DOUBT = 0.05  # two standard errors


@dataclass(frozen=True, eq=False)
class Verification:
    """The simulated response, its relative RMS misfit, and any grounds for doubt."""

    response: Record
    misfit: float
    reasons: tuple[str, ...]


def verify(
    measurement: Measurement, frame: Frame, damping: Array, damping_learned: bool
) -> Verification:
    """Check an identified `frame` and its `damping`, (mode,), against the record."""
    storeys, nominal = frame.storeys, measurement.frame
    nominal_hz = nominal.frequencies_hz
    record = band_limit(measurement.record, nominal_hz[-1], _SAMPLES_PER_CYCLE)
    stretches = max(1, int(record.duration * nominal_hz[0] / _STRETCH_PERIODS))
    # Beams move in flexibility, or one that a fit has made rigid would seem to have no say.
    beams = frame.members[storeys:] ** 2 / nominal.members[storeys:]
    scale = np.append(nominal.stiffness, beams)

    def replay(changes: Array) -> Array:
        heavier, losses, damper = np.split(changes, [storeys, -storeys])
        # The total mass is held: no ground motion can tell it from a change in every stiffness.
        mass = frame.mass * (1 + heavier - heavier.mean())
        changed = replace(frame.with_members(frame.members - losses * scale), mass=mass)
        return replay_misfit(changed, damping + damper, record, stretches)

    count = 2 * storeys + len(scale)
    misfit = replay(np.zeros(count))
    measured = record.acceleration[: misfit.shape[0] * misfit.shape[1]].reshape(misfit.shape)
    lines = _Lines(misfit.shape[1], record.rate, frame.frequencies_hz, nominal_hz[-1])
    share = math.sqrt(np.sum(misfit**2) / np.sum((measured - measured.mean(1, keepdims=True)) ** 2))

    reasons = _unexplained(lines, misfit, measured, share, record.floors)
    if not reasons:
        nudges = 1e-6 * np.eye(count)[: None if damping_learned else -storeys]
        slopes = [lines.spectrum(misfit - replay(nudge)) / 1e-6 for nudge in nudges]
        by_mass, by_loss, others = (
            slopes[:storeys],
            slopes[storeys : 2 * storeys],
            slopes[2 * storeys :],
        )
        by_mass = list(by_mass - np.mean(by_mass, axis=0))  # their sum is rounding error alone
        reasons = [
            *_wrong_mass(*_newton_step(lines, misfit, by_mass, by_loss + others)),
            *_unsettled(*_newton_step(lines, misfit, by_loss, others)),
        ]
    # One sensor gives little but the frequencies, which several frames share. Only on the lowest
    # floor, under a known ground motion, does it single one out.
    if len(record.floors) == 1 < storeys and (record.floors != (1,) or record.ground is None):
        reasons.append("One sensor cannot tell the storeys apart. Measure a second floor.")
    response = record.with_response((measured - misfit).reshape(-1, len(record.floors)))
    return Verification(response, share, tuple(reasons))


class _Lines:
    """A stretch's frequency lines within the frame's band, grouped by the nearest mode."""

    def __init__(self, length: int, rate: float, modes_hz: Array, highest_hz: float) -> None:
        frequency = fft.rfftfreq(length, 1 / rate)
        self.kept = (frequency > modes_hz[0] / 2) & (frequency < 1.15 * highest_hz)
        nearest = np.abs(frequency[self.kept, None] - modes_hz).argmin(1)
        # The highest modes of a tall frame lie closer than the lines, so they share a group.
        starts = [0]
        for line in np.flatnonzero(np.diff(nearest)) + 1:
            if min(line - starts[-1], len(nearest) - line) >= 8:
                starts.append(int(line))
        self.groups = np.split(np.arange(len(nearest)), starts[1:])
        self.modes_hz = [modes_hz[nearest[group[len(group) // 2]]] for group in self.groups]
        self.taper = signal.windows.tukey(length, 0.1)[:, None]

    def spectrum(self, values: Array) -> Array:
        """(stretch, time, sensor) → (stretch, line, sensor)."""
        centred = values - values.mean(1, keepdims=True)
        return fft.rfft(centred * self.taper, axis=1)[:, self.kept]

    def by_group(self, power: Array) -> Array:
        """(stretch, line, sensor) → the mean in each (group, sensor)."""
        return np.stack([power[:, group].mean((0, 1)) for group in self.groups])


def _unexplained(
    lines: _Lines, misfit: Array, measured: Array, share: float, floors: tuple[int, ...]
) -> list[str]:
    """Misfit that noise cannot account for. Noise is flat, and a wrong frame errs at its modes."""
    left, whole = (np.abs(lines.spectrum(values)) ** 2 for values in (misfit, measured))
    noise = np.median(left, axis=(0, 1)) / math.log(2)  # the mean of an exponential variable

    def excess(left_power: Array, noise_power: Array, whole_power: Array, count: Array) -> Array:
        chance = noise_power * (1 + 5 / np.sqrt(count))
        return np.sqrt(np.maximum(left_power - chance, 0) / (whole_power + np.finfo(float).tiny))

    counts = len(left) * np.array([len(group) for group in lines.groups])
    by_sensor = excess(left.mean((0, 1)), noise, whole.mean((0, 1)), counts.sum())
    by_mode = excess(lines.by_group(left).sum(1), noise.sum(), lines.by_group(whole).sum(1), counts)
    if share > _RECORD_MISFIT:
        where = f"by {share:.0%} of its RMS"
    elif by_sensor.max() > _SENSOR_MISFIT:
        where = f"by {by_sensor.max():.0%} beyond the noise on floor {floors[by_sensor.argmax()]}"
    elif by_mode.max() > _MODE_MISFIT:
        mode_hz = lines.modes_hz[by_mode.argmax()]
        where = f"by {by_mode.max():.0%} beyond the noise near {mode_hz:.3g} Hz"
    else:
        return []
    return [
        f"The identified frame does not explain the record: simulated afresh, it misses {where}. "
        "Check the order, signs and units of the columns, the masses, the damping and "
        "sensors.relative; or the frame may not behave as structure.model does."
    ]


def _newton_step(
    lines: _Lines, misfit: Array, wanted: list[Array], others: list[Array]
) -> tuple[Array, Array]:
    """How far the simulation's own best fit lies from the estimate, and its standard error.

    Each sensor and group of lines is weighted by the misfit left in it, so that weak modes count
    and model error widens the standard errors. `wanted` and `others` are the response's slopes by
    the unknowns to report and by those that are free beside them.
    """
    slopes, left = wanted + others, lines.spectrum(misfit)
    level = lines.by_group(np.abs(left) ** 2)
    level = np.repeat(level + 1e-9 * level.max(), [len(group) for group in lines.groups], axis=0)
    jacobian = np.stack([(slope / np.sqrt(level)).ravel() for slope in slopes])
    information = 2 * (jacobian.conj() @ jacobian.T).real
    covariance = np.linalg.inv(information + np.eye(len(slopes)))  # no unknown exceeds about 1
    pull = 2 * (jacobian.conj() @ (left / np.sqrt(level)).ravel()).real
    count = len(wanted)
    return (covariance @ pull)[:count], np.sqrt(np.abs(covariance.diagonal()))[:count]


def _unsettled(step: Array, error: Array) -> list[str]:
    reasons = []
    if len(vague := np.flatnonzero(2 * error > _LOSS_DOUBT)):
        reasons.append(
            f"The record does not determine the loss of storey {', '.join(map(str, vague + 1))}: "
            f"it could be off by {2 * error.max():.2f}. Measure more floors, or give a longer or "
            "less noisy record that excites the higher modes."
        )
    overshoot = np.abs(step) - np.maximum(_LOSS_STEP, 3 * error)
    if overshoot.max() > 0:
        storey = int(overshoot.argmax())
        reasons.append(
            f"The fit did not converge on the frame that best explains the record: simulation asks "
            f"for a change of {step[storey]:+.3f} in the loss of storey {storey + 1}. Train longer "
            "or from another seed; if it remains, check the masses and the sensors' gains."
        )
    return reasons


def _wrong_mass(step: Array, error: Array) -> list[str]:
    """A wrong mass on one floor fits almost as well as the right one, but with other losses."""
    # A change common to all floors has no effect, so its prior variance, 1 / floors, is no doubt.
    step, error = step - step.mean(), np.sqrt(np.maximum(error**2 - 1 / len(step), 0))
    overshoot = np.abs(step) - np.maximum(_MASS_STEP, 4 * error)
    if overshoot.max() <= 0:
        return []
    floor = int(overshoot.argmax())
    return [
        f"The record disagrees with the masses: it asks for {step[floor]:+.0%} on floor "
        f"{floor + 1}. Check that floor's mass and its sensor's gain."
    ]
