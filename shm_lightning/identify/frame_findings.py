"""From the frames that a method fitted to each record, to the findings.

An estimate's mean squared error is the variance of the likeliest one, plus the square of its
distance from that. So one account of error serves every method, however it found its answer.
"""

import math
from collections.abc import Sequence

import numpy as np

from shm_lightning.arrays import Array
from shm_lightning.identify import verdicts
from shm_lightning.identify.changes.damage import drawn, stiffness_causes
from shm_lightning.identify.changes.inference import Selection, draw_sizes
from shm_lightning.identify.changes.wandering import Wandering
from shm_lightning.identify.notes import Shift
from shm_lightning.identify.priors import CHANGE_SPREAD
from shm_lightning.identify.spectral.modes import Modes
from shm_lightning.identify.spectral.survey_fit import SurveyFit
from shm_lightning.identify.survey import Survey
from shm_lightning.identify.verdicts import Z95, Finding, Span, bound_as_deviation, judge
from shm_lightning.structures.building import Building

_DRAWS = 1000
_SOUND = 0.95 * Z95  # standard errors from zero, at most


class FrameChange:
    """Of the storeys, and then of any beams that both states show.

    Args:
        survey: Whose records the frames are of.
        frames: The method's, baselines first.
        likeliest: The spectral fit.
        blind: How many storeys, from the lowest, cannot be known.

    Attributes:
        distance: The method's changes of log stiffness, less the likeliest.
        likely_error: The standard errors of those.
    """

    def __init__(
        self, survey: Survey, frames: Sequence[Building], likeliest: SurveyFit, blind: int
    ) -> None:
        self.survey, count = survey, survey.structure.storeys
        self.before, self.after = _states(survey, frames)
        self.likely_before, self.likely_after = _states(survey, [f.frame for f in likeliest.fits])
        judged = ["stiffness"]
        if survey.baselines and "beams" in set(self.after.members) & set(self.likely_after.members):
            judged.append("beams")
        lost = self.before.logs(judged) - self.after.logs(judged)
        self.distance = self.likely_before.logs(judged) - self.likely_after.logs(judged) - lost
        is_blind = np.resize(np.arange(count) < blind, len(lost))
        likely_variance = likeliest.variance[: len(lost)] + is_blind * CHANGE_SPREAD**2
        self.likely_error = np.sqrt(likely_variance)
        covariance = likeliest.covariance[: len(lost), : len(lost)].copy()
        np.fill_diagonal(covariance, likely_variance + self.distance**2)

        if survey.baselines:
            healthy_hz = [frame.frequencies_hz[0] for frame in frames[: len(survey.baselines)]]
            variation = survey.structure.variation
            wandering = Wandering.between(survey.baselines, survey.records, healthy_hz, variation)
            lost, covariance = self._beyond_wandering(lost, covariance, wandering)
        else:  # the nominal stiffness is all there is, so nothing tells wandering from loss
            bounds = survey.structure.variation, survey.structure.tolerance
            common, alone = map(bound_as_deviation, bounds)
            wandering = Wandering(0, math.hypot(common, alone), 0, 0)
            covariance += common**2 + alone**2 * np.eye(len(lost))
            self.shift = Shift(0, 0, -math.expm1(-np.median(lost)))

        chances = verdicts.chances(count, len(lost) - count)
        if survey.baselines:  # the prior on damage has allowed for the number of storeys
            chances[:count] = verdicts.chances(1, 0) * count
        numbers = (-np.expm1(-lost)).tolist(), np.sqrt(covariance.diagonal()).tolist(), chances
        members = list(map(judge, *numbers))
        self.storeys, self.beams = members[:count], members[count:]
        floors = set.intersection(*(set(record.floors) for record in survey.all_records))
        self.spans = [
            Span(storeys, self._in_series(storeys, lost, covariance, verdicts.chances(count, 0)[0]))
            for storeys in verdicts.spans_between(sorted(floors))
        ]
        self.overall = self._overall(likeliest, wandering)

    def _beyond_wandering(
        self, lost: Array, covariance: Array, wandering: Wandering
    ) -> tuple[Array, Array]:
        """The losses less the common shift, which sound storeys show, and their covariance."""
        count = self.after.storeys
        causes = stiffness_causes(count, wandering, lambda loss: loss)
        errors = covariance[:count, :count] + wandering.covariance(count) + 1e-12 * np.eye(count)
        selection = Selection(lost[:count] - wandering.expected, errors, causes)
        shift, error = selection.nuisance(np.ones(count), wandering.common)
        shift += wandering.expected
        taken = shift * (abs(shift) > Z95 * error)
        lost = lost - taken
        self.shift = Shift(shift, error, -math.expm1(shift - taken - np.median(lost[:count])))
        covariance = covariance + error**2 + (shift - taken) ** 2
        covariance += wandering.storey**2 * np.eye(len(lost))

        # Where wandering explains a storey's change better than damage, its interval holds zero.
        sizes = draw_sizes([selection], _DRAWS)
        damage = drawn(sizes, causes, "storey", count)[:, 1:] + drawn(
            sizes, causes, "all storeys", 0
        )
        sound = np.flatnonzero((damage != 0).mean(0) < 0.5)
        covariance[sound, sound] = np.maximum(covariance[sound, sound], (lost[sound] / _SOUND) ** 2)
        return lost, covariance

    def _in_series(
        self, storeys: tuple[int, ...], lost: Array, covariance: Array, chance: float
    ) -> Finding:
        if len(storeys) == 1:
            return self.storeys[storeys[0] - 1]
        rows = np.array(storeys) - 1
        shares = 1 / self.after.stiffness[rows] / np.sum(1 / self.after.stiffness[rows])
        error = math.sqrt(shares @ covariance[np.ix_(rows, rows)] @ shares)
        loss = verdicts.in_series(lost[rows], self.before.stiffness[rows])
        return judge(-math.expm1(-loss), error, chance)

    def _overall(self, likeliest: SurveyFit, wandering: Wandering) -> Finding:
        states = (self.before, self.after), (self.likely_before, self.likely_after)
        found, likely = (2 * math.log(b.frequencies_hz[0] / a.frequencies_hz[0]) for a, b in states)
        frame = self.likely_after
        slopes = 2 * Modes(frame, frame.members, np.zeros(frame.freedoms)).omega_slopes[:, 0]
        variance = slopes @ likeliest.covariance @ slopes + (found - likely) ** 2
        variance += wandering.common**2 + wandering.gradient**2 / 12
        return verdicts.judge_whole(found, wandering.expected, math.sqrt(abs(variance)), 1)


def _states(survey: Survey, frames: Sequence[Building]) -> tuple[Building, Building]:
    """The healthy building and the one in question, each the geometric mean of its records'."""

    def mean(some: Sequence[Building]) -> Building:
        names = list(some[0].parameters)
        return some[0].with_logs(names, np.mean([frame.logs() for frame in some], axis=0))

    after = mean(frames[len(survey.baselines) :])
    if survey.baselines:
        return mean(frames[: len(survey.baselines)]), after
    return after.with_parameters(stiffness=np.array(survey.structure.stiffness)), after
