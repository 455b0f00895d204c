"""What the P-PINN is given: a survey, the frame to start from, and which parameters to learn."""

from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from shm_lightning.arrays import Array
from shm_lightning.errors import InputError
from shm_lightning.identify.measurement import undamaged_frame
from shm_lightning.identify.priors import Prior
from shm_lightning.identify.spectral.survey_fit import SurveyFit
from shm_lightning.identify.survey import Survey
from shm_lightning.records.filtering import LOWEST_RATE
from shm_lightning.structures.building import Building

_EXACT_LOAD = 1e-5  # share of the response's power that the load's noise causes
_HARMONICS = 3  # a nonlinear frame's equation outlasts the filter only if these pass it
_LEAST_LOAD_NOISE = 1e-4  # in variance, over the floor sensors'


@dataclass(frozen=True, eq=False)
class Problem:
    """A survey, set up for the networks. The spectral fit decides all but the losses.

    Attributes:
        frame: The undamaged one, from which the indices count.
        free_mass: Whether the floors' masses are learned.
        only_storeys_change: Whether the beams are sound in both states.
        highest_hz: The top of the band that the networks follow.
        load_weights: Of each load's own misfit, (record, load): a floor sensor's noise variance
            over that of the load's, with forces divided by the mean mass. It is zero where the load
            was not recorded. None where the loads can be taken as exact.
        record_alone: Whether any baselines are left out, as in a checkpoint of format 1.
        likeliest: The spectral fit; None until it is needed, for a stored problem.
    """

    survey: Survey
    frame: Building
    free_mass: bool
    only_storeys_change: bool
    highest_hz: float
    load_weights: Array | None
    record_alone: bool = False
    likeliest: SurveyFit | None = field(default=None, repr=False)

    @classmethod
    def of(cls, survey: Survey, linear: bool = True) -> Self:
        if survey.excitation == "ambient":
            raise InputError(
                f"{survey.source}: the P-PINN needs the loads on the floors to be known. Set the "
                "excitation to ground, force or free, or use the default method of `shm identify`."
            )
        frame, likeliest = undamaged_frame(survey)
        frames = [frame, *(fit.frame for fit in likeliest.fits if likeliest.explains)]
        highest = max(one.frequencies_hz[-1] for one in frames)
        slowest = min(record.rate for record in survey.all_records)
        if not linear:
            return cls._beyond_linear(
                survey, frame, min(_HARMONICS * highest, slowest / LOWEST_RATE)
            )
        return cls(
            survey=survey,
            frame=frame,
            free_mass=likeliest.explains and likeliest.prior.free_mass,
            only_storeys_change=likeliest.prior.only_storeys_change,
            highest_hz=float(min(highest, slowest / LOWEST_RATE)),
            load_weights=_load_weights(survey, likeliest),
            likeliest=likeliest,
        )

    @classmethod
    def _beyond_linear(cls, survey: Survey, frame: Building, highest: float) -> Self:
        """The spectral fit takes what a user's equation adds for noise and wrong masses."""
        if _ground_is_unrecorded(survey) or frame.freedoms != frame.storeys:
            raise InputError(
                f"{survey.source}: an equation of your own needs a recorded load, and a frame with "
                "one freedom a floor."
            )
        frame = frame.with_parameters(mass=survey.starts()[0].mass)
        return cls(survey, frame, False, False, float(highest), None)

    @property
    def prior(self) -> Prior:
        centre = self.frame.with_parameters(mass=self.survey.starts()[0].mass)
        return Prior(centre, self.free_mass, self.only_storeys_change)

    @property
    def ground_is_unrecorded(self) -> bool:
        return _ground_is_unrecorded(self.survey)

    @property
    def unknowable(self) -> int:
        """How many storeys, from the lowest, an unrecorded ground motion hides.

        Some ground motion gives the lowest sensor's, whatever the stiffness beneath it.
        """
        hidden = [r.floors[0] for r in self.survey.all_records if r.ground is None]
        return max(hidden) if self.ground_is_unrecorded else 0

    def for_survey(self, survey: Survey) -> Self:
        """With a survey of the same frame and records, whose other settings may differ."""
        if self.record_alone and survey.baselines and survey.nominal is not None:
            survey = replace(survey, baselines=())
        ours, theirs = _numbers(self.survey), _numbers(survey)
        if len(ours) != len(theirs) or not all(map(_same, ours, theirs)):
            raise InputError(
                "The checkpoint was fitted to another record or frame, and its losses say nothing "
                "of this one. Give its run's config.yaml as --config, or fit this record afresh."
            )
        return self if survey is self.survey else replace(self, survey=survey, likeliest=None)


def loaded_floors(survey: Survey) -> Array:
    """The rows of the floors on which any record has a force."""
    forces = [record.force.any(0) for record in survey.all_records if record.force is not None]
    return np.flatnonzero(np.any(forces, axis=0))


def _ground_is_unrecorded(survey: Survey) -> bool:
    return survey.excitation == "ground" and any(r.ground is None for r in survey.all_records)


def _load_weights(survey: Survey, likeliest: SurveyFit) -> Array | None:
    noisy = any(d.unmeasured > d.misfit**2 / 2 + _EXACT_LOAD for d in likeliest.diagnoses)
    if survey.excitation == "free" or not (noisy or _ground_is_unrecorded(survey)):
        return None
    floors = loaded_floors(survey)
    weights = np.zeros((len(likeliest.fits), max(1, len(floors))))
    for row, fit in zip(weights, likeliest.fits, strict=True):
        record = fit.lines.record
        noise = np.median(fit.noise.power(fit.noise_levels), axis=0)
        sensors, loads = np.split(noise, [len(record.floors)])
        ratios = 1 / np.maximum(loads[: fit.lines.measured] / sensors.mean(), _LEAST_LOAD_NOISE)
        if record.force is not None:
            row[:] = 1 / _LEAST_LOAD_NOISE  # a force that this record lacks is known to be zero
            row[record.force[:, floors].any(0)] = ratios
        elif record.ground is not None:
            row[:] = ratios
    return weights


def _numbers(survey: Survey) -> list[Array]:
    numbers = [survey.mass, np.array([len(survey.baselines)])]
    if survey.nominal is not None and not survey.baselines:
        numbers.append(survey.nominal)
    for record in survey.all_records:
        numbers += [np.array([record.rate, *record.floors]), *record.signals.values()]
    return numbers


def _same(ours: Array, theirs: Array) -> bool:
    """But for rounding."""
    return ours.shape == theirs.shape and np.abs(ours - theirs).max() <= 1e-7 * np.abs(ours).max()
