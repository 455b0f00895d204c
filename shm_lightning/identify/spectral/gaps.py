"""Floors without a sensor. Between sensors, several frames may explain a record equally well."""

import numpy as np

from shm_lightning.arrays import Array
from shm_lightning.identify.spectral.descent import descend
from shm_lightning.identify.spectral.diagnosis import diagnose
from shm_lightning.identify.spectral.fit import Fit
from shm_lightning.identify.spectral.search import Found
from shm_lightning.identify.survey import Survey

_STARTS = 6
_SCATTER = 0.3  # of each column's log stiffness at a start
_STEPS = 30
_AS_GOOD = 6.0  # cost above the best
_HOPELESS = 200.0  # the same, once the frequencies hold still
_BLIND_STOREYS = 4  # below the lowest sensor


def blind_storeys(survey: Survey) -> int:
    """How many storeys, from the lowest, have equivalents that no search can be trusted to find.

    One sensor gives little but the frequencies. Below the lowest sensor it is the same, since the
    whole stretch is seen from its top alone, as a chain that has many equivalents.
    """
    storeys = survey.structure.storeys
    if storeys > 1 and any(len(record.floors) == 1 for record in survey.all_records):
        return storeys
    lowest = max(record.floors[0] for record in survey.all_records)
    return lowest if lowest >= _BLIND_STOREYS else 0


def with_rivals(found: Found) -> tuple[Found, Array]:
    """The best fit from several starts, and how far others as good lie: (rival, parameter)."""
    first, frame, prior = found.fit, found.fit.frame, found.fit.prior
    gaps = np.diff([0, *first.lines.record.floors, frame.storeys + 1]) - 1
    rng, gaussian = np.random.default_rng(0), prior.one_record()
    best, tried = first, [(first.cost, first.parameters)]  # not the fits, which are large
    for _ in range(_STARTS if gaps.max() > 1 else 0):
        scattered = prior.centre.damaged(-np.expm1(_SCATTER * rng.standard_normal(frame.storeys)))
        start = Fit.start(first.lines, scattered.tuned(frame.frequencies_hz[0]), prior)
        (fit,) = descend([start], gaussian, _STEPS, rough=True)
        if not fit.converged and fit.cost < best.cost + _HOPELESS:
            (fit,) = descend([fit], gaussian, _STEPS)
        tried.append((fit.cost, fit.parameters))
        best = min(best, fit, key=lambda fit: fit.cost)
    if best is not first:
        found = Found(best, diagnose(best))
    rivals = [parameters for cost, parameters in tried if cost < best.cost + _AS_GOOD]
    return found, np.array(rivals) - best.parameters


def rivalry(distances: Array, variance: Array) -> Array:
    """The variance to add for rivals that the standard errors do not reach, (member,)."""
    apart = (distances**2 > 9 * variance).any(1, keepdims=True)
    return np.max(apart * distances**2, axis=0) / 2
