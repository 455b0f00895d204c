"""Floors without a sensor. Between sensors, several frames may explain a record equally well."""

from dataclasses import replace

import numpy as np

from shm_lightning.arrays import Array
from shm_lightning.identify.spectral import priors
from shm_lightning.identify.spectral.descent import descend
from shm_lightning.identify.spectral.diagnosis import diagnose
from shm_lightning.identify.spectral.fit import Fit
from shm_lightning.identify.spectral.search import Found, with_first_mode
from shm_lightning.identify.survey import Survey

_STARTS = 6
_SCATTER = 0.3  # of each column's log stiffness at a start
_STEPS = 30
_AS_GOOD = 6.0  # cost above the best
_HOPELESS = 200.0  # the same, once the frequencies hold still
_BLIND_STOREYS = 4  # below the lowest sensor


def blind_storeys(survey: Survey) -> Array:
    """Where no search can be trusted to find every frame that fits: (storey,), true or false.

    One sensor gives little but the frequencies. Below the lowest sensor it is the same, since the
    whole stretch is seen from its top alone, as a chain that has many equivalents.
    """
    storey = np.arange(1, len(survey.mass) + 1)
    lowest = max(record.floors[0] for record in survey.all_records)
    lone = len(storey) > 1 and any(len(record.floors) == 1 for record in survey.all_records)
    return lone | ((storey <= lowest) & (lowest >= _BLIND_STOREYS))


def with_rivals(found: Found) -> tuple[Found, Array]:
    """The best fit from several starts, and how far others as good lie from it: (rival, member)."""
    first, frame = found.fit, found.fit.frame
    gaps = np.diff([0, *first.lines.record.floors, frame.storeys + 1]) - 1
    rng, prior = np.random.default_rng(0), priors.near(found.centre, first.weighed)
    best, tried = first, [(first.cost, frame.members)]  # not the fits, which are large
    for _ in range(_STARTS if gaps.max() > 1 else 0):
        scattered = found.centre.damaged(-np.expm1(_SCATTER * rng.standard_normal(frame.storeys)))
        start = Fit.start(first.lines, with_first_mode(scattered, frame.frequencies_hz[0]))
        (fit,) = descend([replace(start, weighed=first.weighed)], prior, _STEPS, rough=True)
        if not fit.settled and fit.cost < best.cost + _HOPELESS:
            (fit,) = descend([fit], prior, _STEPS)
        tried.append((fit.cost, fit.frame.members))
        best = min(best, fit, key=lambda fit: fit.cost)
    if best is not first:
        found = Found(best, found.centre, diagnose(best))
    rivals = [members for cost, members in tried if cost < best.cost + _AS_GOOD]
    return found, np.log(rivals / best.frame.members)


def rivalry(distances: Array, variance: Array) -> Array:
    """The variance to add for rivals that the standard errors do not reach, (member,)."""
    apart = (distances**2 > 9 * variance).any(1, keepdims=True)
    return np.max(apart * distances**2, axis=0) / 2
