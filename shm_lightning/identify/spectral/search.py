"""Finding a record's frame from nothing: the starting point, the band and the model."""

import logging
import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy import special

from shm_lightning.arrays import Array
from shm_lightning.errors import InputError
from shm_lightning.identify.priors import Gaussian, Prior
from shm_lightning.identify.record_modes import first_mode_candidates
from shm_lightning.identify.spectral.descent import descend
from shm_lightning.identify.spectral.diagnosis import Diagnosis, diagnose
from shm_lightning.identify.spectral.fit import Fit, Point, Posterior
from shm_lightning.identify.spectral.lines import FEWEST_LINES, Lines
from shm_lightning.identify.spectral.uncertainty import covariance
from shm_lightning.identify.survey import Survey
from shm_lightning.modal.estimator import FEWEST_PERIODS
from shm_lightning.records.record import Record
from shm_lightning.structures.building import Building
from shm_lightning.structures.column_mass import with_column_mass
from shm_lightning.structures.kinds.moment_frame import moment_frame

_BELOW, _ABOVE = 0.4, 1.12  # the band's ends, over the lowest and the highest mode
_USABLE = 0.45  # of the rate: loggers filter what lies above
_SLIGHT = 1e-4  # the size of an effect that is being tested for
_USUAL_COLUMN_SHARE = 0.1
_SIGNIFICANT = 3.0  # standard errors
_CHANCE = 1e-3
_FEW_STEPS = 30
_CLEAR = 0.15  # standard error of a logarithm: no effect at all is then far out of reach

_log = logging.getLogger(__name__)


class Found(NamedTuple):
    """A fit, and how well it explains its record."""

    fit: Fit
    diagnosis: Diagnosis


class Search:
    """The fits of one record. Starts are tried in turn until one explains it.

    `candidates` is how many of the record's likeliest first modes are tried.
    """

    def __init__(self, survey: Survey, record: Record, candidates: int) -> None:
        self.survey, self.record, self.candidates = survey, record, candidates
        _log.info("Finding the frame in %s", record.source)
        if record.samples < 4 * FEWEST_LINES:
            raise InputError(
                f"{record.source}: only {record.samples} samples. Give a longer record."
            )

    def first(self, start: Building | None = None) -> Found:
        """Of the survey's kind, with as much detail in its masses as the record shows."""
        survey, starts = self.survey, self.survey.starts()
        if survey.chooses_model:
            found = self._shear_or_moment_frame(starts[0], start)
        else:
            known = start is not None or (survey.nominal is not None and len(starts) == 1)
            found = self._best(self._starts([start] if start else starts, known))
        return self._with_column_mass(found)

    def like(self, first: Fit) -> Found:
        """For another record of a frame that has been found, with the same masses."""
        return self._best(self._starts([first.frame], known=True, may_free_mass=False))

    def _shear_or_moment_frame(self, shear: Building, near: Building | None) -> Found:
        """A shear frame, unless the record shows the beams."""
        near = near or (None if self.survey.nominal is None else shear)
        if near and near.model == "shear" and (quick := self._as_shear(near, near)):
            return quick
        known = [near] if near and near.model == "moment_frame" else []
        found = self._best(self._starts(known or self.survey.starts("moment_frame"), bool(known)))
        if _beams_are_clear(found):
            return found
        start = shear.with_parameters(stiffness=found.fit.frame.drift_stiffness)
        return self._as_shear(shear.tuned(start.frequencies_hz[0]), start, found.diagnosis) or found

    def _as_shear(
        self, centre: Building, start: Building, rival: Diagnosis | None = None
    ) -> Found | None:
        if rival is None and not self._in_view(start):
            return None
        found, height = self._finish(centre, start), self.survey.height

        def nearly_rigid(frame: Building) -> Building:
            beams = frame.stiffness * height**2 / _SLIGHT
            return moment_frame(frame.mass, frame.stiffness, height, beams)

        if found.diagnosis.severity > max(1, rival.severity if rival else 0):
            return None
        return None if _shows(found.fit, nearly_rigid, "beams", power=-1) else found

    def _with_column_mass(self, found: Found) -> Found:
        """The fit with the columns' own mass, where a frame that explains the record shows it."""
        fit, height = found.fit, self.survey.height
        if fit.frame.model != "moment_frame" or found.diagnosis.problems or self.survey.building:
            return found
        if not _shows(fit, lambda f: with_column_mass(f, height, _SLIGHT), "column_share", power=1):
            return found
        healthy = fit.frame.stiffness  # the sections that the site file's masses include
        if (nominal := self.survey.nominal) is not None and not self.survey.baselines:
            healthy = nominal * np.median(healthy / nominal)
        centre = fit.prior.centre.with_parameters(stiffness=healthy)
        centre = with_column_mass(centre, height, _USUAL_COLUMN_SHARE)
        start = centre.with_parameters(**fit.frame.parameters | {"mass": centre.mass})
        other = _completed(replace(fit, frame=start, prior=Prior(centre), converged=False))
        # It also takes up other errors of the model, so it must stand clear of what they leave.
        variance = covariance([other.fit], other.fit.prior.one_record(), compared=False)[0][-1, -1]
        return other if variance < _CLEAR**2 and not other.diagnosis.problems else found

    def _starts(
        self, frames: Sequence[Building], known: bool, may_free_mass: bool = True
    ) -> Iterator[Found]:
        if known and self._in_view(frames[0]):
            yield self._finish(frames[0], frames[0], may_free_mass)
        for first_hz in first_mode_candidates(self.record, self.survey.mass, self.candidates):
            for frame in frames:
                centre = frame.tuned(first_hz)
                yield self._finish(centre, self._grow(centre), may_free_mass)

    @staticmethod
    def _best(starts: Iterator[Found]) -> Found:
        best: list[Found] = []
        for found in starts:
            if found.diagnosis.severity < 1:
                return found
            best = [min([*best, found], key=lambda found: found.diagnosis.severity)]
        return best[0]

    def _grow(self, centre: Building) -> Building:
        """Fit the lowest modes first, so that each new one starts near its peak."""
        frame, modes = centre, 2
        while modes < frame.freedoms:
            hz = frame.frequencies_hz
            lines = self._lines(_BELOW * hz[0], hz[modes - 1 : modes + 1].mean())
            frame = _descended(Fit.start(lines, frame, Prior(centre)), _FEW_STEPS, rough=True).frame
            modes = math.ceil(1.6 * modes)
        return frame

    def _finish(self, centre: Building, frame: Building, may_free_mass: bool = True) -> Found:
        """Fit the whole band, and again if the modes have moved so far that it no longer suits."""
        band = self._band(frame)
        for _ in range(3):
            start = Fit.start(self._lines(*band), frame, Prior(centre))
            fit = _descended(start, _FEW_STEPS, rough=True)
            frame, last, band = fit.frame, band, self._band(fit.frame)
            if 0.6 < band[0] / last[0] < 1.7 and 0.75 < band[1] / last[1] < 1.05:
                break
        return _completed(fit, may_free_mass)

    def _band(self, frame: Building) -> tuple[float, float]:
        hz = frame.frequencies_hz
        return self.survey.band or (
            _BELOW * hz[0],
            min(_ABOVE * hz[-1], _USABLE * self.record.rate),
        )

    def _in_view(self, frame: Building) -> bool:
        record = self.record
        return bool(
            FEWEST_PERIODS / record.duration < frame.frequencies_hz[0] < _USABLE * record.rate
        )

    def _lines(self, low: float, high: float) -> Lines:
        """Of a long record, the strongest segment is enough to search on."""
        record, least = self.record, (FEWEST_LINES + 1) / self.record.duration
        high = min(max(high, low + least), _USABLE * record.rate)
        band = max(min(low, high - least), 0.5 / record.duration), high
        return Lines(record, self.survey.mass, self.survey.excitation, band).strongest()


def _descended(fit: Fit, most_steps: int = 100, rough: bool = False) -> Fit:
    return descend([fit], fit.prior.one_record(), most_steps, rough)[0]


def _completed(fit: Fit, may_free_mass: bool = True) -> Found:
    """At its minimum, with the masses refined if the record asks for that."""
    if not fit.converged:
        fit = _descended(fit, _FEW_STEPS // 2)
    free_mass = may_free_mass and _masses_show(fit)
    if free_mass or not fit.converged:
        fit = _descended(replace(fit, prior=replace(fit.prior, free_mass=free_mass)))
    return Found(fit, diagnose(fit))


def _score(fit: Fit, name: str, prior: Gaussian) -> tuple[Array, Array, Array]:
    """The cost's gradient and information, and which unknowns are the named parameters."""
    point = Point(Posterior([fit], prior), [fit])
    named = np.zeros(len(point.gradient), bool)
    named[np.flatnonzero(fit.prior.labels == name)] = True
    return point.gradient, point.information(), named


def _shows(fit: Fit, extend: Callable[[Building], Building], name: str, power: int) -> bool:
    """A score test of an effect that `extend` adds slightly, and that goes as a parameter's power.

    It is true where the effect's best size lies significantly above zero.
    """
    prior = replace(fit.prior, centre=extend(fit.prior.centre))
    gaussian = prior.one_record()
    gaussian.precision[prior.labels == name] = 0
    extended = replace(fit, frame=extend(fit.frame), prior=prior)
    gradient, information, named = _score(extended, name, gaussian)
    # The named parameters move as one, and come first.
    tied = np.column_stack([named, np.eye(len(gradient))[:, ~named]])
    covariance = np.linalg.inv(tied.T @ information @ tied)
    size = 1 - power * covariance[0] @ tied.T @ gradient
    return bool(size > _SIGNIFICANT * math.sqrt(abs(covariance[0, 0])))


def _beams_are_clear(found: Found) -> bool:
    """Whether a moment frame's beams are so well known that a shear frame need not be tried."""
    fit = found.fit
    _, information, beams = _score(fit, "beams", fit.prior.one_record())
    mean = beams / beams.sum()
    error = math.sqrt(abs(mean @ np.linalg.solve(information, mean)))
    matter = np.median(fit.frame.drift_stiffness / fit.frame.stiffness) < 0.8
    return bool(found.diagnosis.severity < 1 and matter and error < _CLEAR)


def _masses_show(fit: Fit) -> bool:
    """A score test: whether other masses than the site file's would fit significantly better."""
    prior = replace(fit.prior, free_mass=True)
    gradient, information, masses = _score(replace(fit, prior=prior), "mass", prior.one_record())
    step = np.linalg.solve(information, gradient)[masses]
    chi_square = step @ np.linalg.solve(np.linalg.inv(information)[np.ix_(masses, masses)], step)
    return bool(chi_square > special.chdtri(masses.sum(), _CHANCE))
