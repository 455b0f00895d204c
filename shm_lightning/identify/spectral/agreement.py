"""Whether the records that were given as one state, and each one's parts, show one building.

A fit to a mixture lands between its parts, with an interval that covers neither.
"""

import math
from collections.abc import Sequence
from itertools import combinations, pairwise
from statistics import NormalDist
from typing import NamedTuple

import numpy as np
from scipy import special

from shm_lightning.arrays import Array
from shm_lightning.identify.priors import CHANGE_SPREAD, SHIFT_SPREAD, Prior
from shm_lightning.identify.spectral.descent import descend
from shm_lightning.identify.spectral.diagnosis import Diagnosis
from shm_lightning.identify.spectral.fit import Fit
from shm_lightning.identify.spectral.lines import Lines
from shm_lightning.identify.spectral.uncertainty import covariance
from shm_lightning.identify.survey import Survey
from shm_lightning.identify.verdicts import Z95, bound_as_deviation
from shm_lightning.records.record import Record

_MOST_PARTS = 5
_PART_PERIODS = 8  # of the first mode, at least
_STEPS = 25
_FALSE_ALARMS = 1e-3  # for a state
# A change during a record leaves more than this share of its power to unmeasured loads.
_STEADY = 1e-3
_WEAK = 0.1  # of the strongest part's RMS: such a part has no say in the fit, and little signal


class _Part(NamedTuple):
    """A stretch of a record, with its storeys' log stiffness and the variance of that."""

    record: Record
    name: str
    logs: Array
    variance: Array


def disagreements(survey: Survey, fits: Sequence[Fit], diagnoses: Sequence[Diagnosis]) -> list[str]:
    """The worst in each state, in words. `fits` are the records', baselines first."""
    healthy, found = len(survey.baselines), []
    for state in (slice(healthy), slice(healthy, None)):
        pairs = zip(fits[state], diagnoses[state], strict=True)
        parts = [part for fit, diagnosis in pairs for part in _parts(survey, fit, diagnosis)]
        found += _worst(parts, survey.structure.variation)
    return found


def _parts(survey: Survey, fit: Fit, diagnosis: Diagnosis) -> list[_Part]:
    """Each fitted alone, with all but the storeys' stiffness as in the whole record."""
    record, frame = fit.lines.record, fit.frame
    if diagnosis.unmeasured < _STEADY:
        return [_Part(record, record.source, np.log(frame.stiffness), np.zeros(frame.storeys))]
    count = min(_MOST_PARTS, int(record.duration * frame.frequencies_hz[0] / _PART_PERIODS))
    if count < 2 and max(len(survey.records), len(survey.baselines)) == 1:
        return []
    prior, parts = Prior(frame), []
    ends = np.linspace(0, record.duration, max(1, count) + 1)
    stretches = {times: record.between(*times) for times in pairwise(ends)}
    strongest = max(stretch.acceleration.std(0).max() for stretch in stretches.values())
    for (start, end), stretch in stretches.items():
        moves = all(np.ptp(signal, axis=0).any() for signal in stretch.signals.values())
        if not moves or stretch.acceleration.std(0).max() < _WEAK * strongest:
            continue
        lines = Lines(stretch, survey.mass, survey.excitation, fit.lines.band).strongest()
        # The noise is fitted first, or a mode that has died away would seek a peak in it.
        (held,) = descend([Fit.start(lines, frame, prior)], prior.around(0), _STEPS)
        (alone,) = descend([held], prior.around(CHANGE_SPREAD), _STEPS)
        variance = covariance([alone], prior.around(CHANGE_SPREAD), compared=False)[0].diagonal()
        if held.cost - alone.cost < special.chdtri(frame.storeys, _FALSE_ALARMS) / 2:
            alone = held
        name = f"{record.source} from {start:.3g} to {end:.3g} s"
        parts.append(_Part(record, name, np.log(alone.frame.stiffness), variance[: frame.storeys]))
    return parts


def _worst(parts: list[_Part], variation: float) -> list[str]:
    """A shift that all storeys share is allowed, as far as temperature or amplitude gives it."""
    pairs, worst, found = list(combinations(parts, 2)), 1.0, []
    wandering = 2 * bound_as_deviation(variation) ** 2
    for first, second in pairs:
        change, variance = second.logs - first.logs, first.variance + second.variance + wandering
        most = max(Z95 * SHIFT_SPREAD * math.sqrt(2), variation)
        beyond = change - np.clip(np.median(change), -most, most)
        critical = NormalDist().inv_cdf(1 - _FALSE_ALARMS / (2 * len(pairs) * len(change)))
        scores = np.array([beyond, change]) / np.sqrt(variance + 1e-12)
        storey = int(np.abs(scores[0]).argmax())
        # Damage moves storeys one way only, so those that move the other way measure the error.
        contrary = (-np.sign(scores[0, storey]) * scores).max(1).min()
        excess = abs(scores[0, storey]) / max(1, contrary) / critical
        if excess > worst:
            worst = excess
            found = [_in_words(first, second, storey + 1, -math.expm1(change[storey]))]
    return found


def _in_words(first: _Part, second: _Part, storey: int, loss: float) -> str:
    difference = f"storey {storey} is {abs(loss):.0%} {'softer' if loss > 0 else 'stiffer'}"
    if first.record is second.record:
        return (
            f"The frame changed during a record: {difference} in {second.name} than in "
            f"{first.name}. Give a stretch of one state, as RECORD@START:END."
        )
    return (
        f"Records that were given as one state disagree: {difference} in {second.name} than in "
        f"{first.name}. Give each healthy record a --baseline of its own, and list only the "
        "records of one later state."
    )
