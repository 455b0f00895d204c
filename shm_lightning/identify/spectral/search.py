"""Finding a record's frame from nothing: the starting point, the band and the model."""

import logging
import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy import special

from shm_lightning.arrays import Array
from shm_lightning.errors import InputError
from shm_lightning.identify.spectral import priors
from shm_lightning.identify.spectral.descent import descend
from shm_lightning.identify.spectral.diagnosis import Diagnosis, diagnose
from shm_lightning.identify.spectral.fit import Fit, Point, Posterior, Prior
from shm_lightning.identify.spectral.lines import FEWEST_LINES, Lines
from shm_lightning.identify.spectral.peaks import FEWEST_PERIODS, first_mode_candidates
from shm_lightning.identify.survey import Survey
from shm_lightning.records.record import Record
from shm_lightning.structures.frame import Frame
from shm_lightning.structures.moment_frame import MomentFrame
from shm_lightning.structures.shear_frame import ShearFrame

_BELOW, _ABOVE = 0.4, 1.12  # the band's ends, over the lowest and the highest mode
_USABLE = 0.45  # of the rate: loggers filter what lies above
_CANDIDATES = 3
_BEAM_RATIOS = (1.5, 0.3)  # to start from
_RIGID = 1e4  # a beam ratio
_SIGNIFICANT = 3.0  # standard errors
_CHANCE = 1e-3
_FEW_STEPS = 30
_CLEAR_BEAMS = 0.15  # standard error of their logarithm: rigid ones are then far out of reach

_log = logging.getLogger(__name__)


class Found(NamedTuple):
    """A fit, the prior's centre that it was made with, and how well it explains its record."""

    fit: Fit
    centre: Frame
    diagnosis: Diagnosis


class Search:
    """The fits of one record. Starts are tried in turn until one explains it."""

    def __init__(self, survey: Survey, record: Record) -> None:
        self.survey, self.record, self.may_weigh = survey, record, True
        _log.info("Finding the frame in %s", record.source)
        if record.samples < 4 * FEWEST_LINES:
            raise InputError(
                f"{record.source}: only {record.samples} samples. Give a longer record."
            )

    def first(self) -> Found:
        """With the site's model, or for `auto` a shear frame unless the record shows the beams."""
        survey, model = self.survey, self.survey.structure.model
        known = survey.nominal is not None
        columns = survey.nominal or ShearFrame(survey.mass, np.ones(len(survey.mass)))
        if model == "shear" or (model == "auto" and columns.storeys == 1):
            return self._best(self._starts([columns], known))
        if model == "auto" and known and (quick := self._as_shear(columns, columns)):
            return quick
        frames = [MomentFrame.of(columns, survey.height, ratio) for ratio in _BEAM_RATIOS]
        found = self._best(self._starts(frames, known=False))
        if model == "auto" and not _beams_are_clear(found):
            start = ShearFrame(survey.mass, found.fit.frame.drift_stiffness)
            centre = with_first_mode(columns, start.frequencies_hz[0])
            return self._as_shear(centre, start, found.diagnosis) or found
        return found

    def like(self, frame: Frame) -> Found:
        """For another record of a frame that has been found."""
        self.may_weigh = False
        return self._best(self._starts([frame], known=True))

    def _as_shear(
        self, centre: Frame, start: Frame, rival: Diagnosis | None = None
    ) -> Found | None:
        if rival is None and not self._in_view(start):
            return None
        found = self._finish(centre, start)
        worse = found.diagnosis.severity > max(1, rival.severity if rival else 0)
        return None if worse or self._beams_show(found) else found

    def _beams_show(self, found: Found) -> bool:
        """A score test: whether the best flexibility for the beams is significantly above zero."""
        fit, storeys = found.fit, found.fit.frame.storeys
        frame = MomentFrame.of(fit.frame, self.survey.height, _RIGID)
        nearly = replace(fit, frame=frame)
        prior = priors.near(MomentFrame.of(found.centre, self.survey.height, _RIGID), fit.weighed)
        prior.precision[storeys : 2 * storeys] = 0
        gradient, information = _slopes(nearly, prior)
        # The beams move as one, and come first.
        beams = np.arange(len(gradient)) // storeys == 1
        tied = np.column_stack([beams, np.eye(len(gradient))[:, ~beams]])
        covariance = np.linalg.inv(tied.T @ information @ tied)
        flexibility = 1 + covariance[0] @ tied.T @ gradient
        return bool(flexibility > _SIGNIFICANT * math.sqrt(abs(covariance[0, 0])))

    def _starts(self, frames: Sequence[Frame], known: bool) -> Iterator[Found]:
        if known and self._in_view(frames[0]):
            yield self._finish(frames[0], frames[0])
        for first_hz in first_mode_candidates(self.record, self.survey.mass, _CANDIDATES):
            for frame in frames:
                centre = with_first_mode(frame, first_hz)
                yield self._finish(centre, self._grow(centre))

    @staticmethod
    def _best(starts: Iterator[Found]) -> Found:
        best: list[Found] = []
        for found in starts:
            if found.diagnosis.severity < 1:
                return found
            best = [min([*best, found], key=lambda found: found.diagnosis.severity)]
        return best[0]

    def _grow(self, centre: Frame) -> Frame:
        """Fit the lowest modes first, so that each new one starts near its peak."""
        frame, modes = centre, 2
        while modes < frame.storeys:
            hz = frame.frequencies_hz
            lines = self._lines(_BELOW * hz[0], hz[modes - 1 : modes + 1].mean())
            frame = descend([Fit.start(lines, frame)], priors.near(centre), _FEW_STEPS, rough=True)[
                0
            ].frame
            modes = math.ceil(1.6 * modes)
        return frame

    def _finish(self, centre: Frame, frame: Frame) -> Found:
        """Fit the whole band, and again if the modes have moved so far that it no longer suits."""
        band = self._band(frame)
        for _ in range(3):
            start = Fit.start(self._lines(*band), frame)
            (fit,) = descend([start], priors.near(centre), _FEW_STEPS, rough=True)
            frame, last, band = fit.frame, band, self._band(fit.frame)
            if 0.6 < band[0] / last[0] < 1.7 and 0.75 < band[1] / last[1] < 1.05:
                break
        if not fit.settled:
            (fit,) = descend([fit], priors.near(centre), _FEW_STEPS // 2)
        weighed = self.may_weigh and _masses_show(fit, centre)
        if weighed or not fit.settled:
            (fit,) = descend([replace(fit, weighed=weighed)], priors.near(centre, weighed))
        return Found(fit, centre, diagnose(fit))

    def _band(self, frame: Frame) -> tuple[float, float]:
        hz = frame.frequencies_hz
        return self.survey.band or (
            _BELOW * hz[0],
            min(_ABOVE * hz[-1], _USABLE * self.record.rate),
        )

    def _in_view(self, frame: Frame) -> bool:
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


def _slopes(fit: Fit, prior: Prior) -> tuple[Array, Array]:
    point = Point(Posterior([fit], prior), [fit])
    return point.gradient, point.information()


def _beams_are_clear(found: Found) -> bool:
    """Whether a moment frame's beams are so well known that a shear frame need not be tried."""
    fit = found.fit
    information = _slopes(fit, priors.near(found.centre, fit.weighed))[1]
    beams = (np.arange(len(information)) // fit.frame.storeys == 1) / fit.frame.storeys
    error = math.sqrt(abs(beams @ np.linalg.solve(information, beams)))
    matter = np.median(fit.frame.drift_stiffness / fit.frame.stiffness) < 0.8
    return bool(found.diagnosis.severity < 1 and matter and error < _CLEAR_BEAMS)


def _masses_show(fit: Fit, centre: Frame) -> bool:
    """A score test: whether other masses than the site file's would fit significantly better."""
    gradient, information = _slopes(replace(fit, weighed=True), priors.near(centre, weighed=True))
    masses = np.arange(fit.frame.storeys) + len(fit.frame.members)
    step = np.linalg.solve(information, gradient)[masses]
    chi_square = step @ np.linalg.solve(np.linalg.inv(information)[np.ix_(masses, masses)], step)
    return bool(chi_square > special.chdtri(len(masses), _CHANCE))


def with_first_mode(frame: Frame, first_hz: float) -> Frame:
    return frame.with_members(frame.members * (first_hz / frame.frequencies_hz[0]) ** 2)
