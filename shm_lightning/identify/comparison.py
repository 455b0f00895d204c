"""The comparison of two states, from any method's fits to an estimate with intervals."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from shm_lightning.arrays import Array
from shm_lightning.identify import checks, notes
from shm_lightning.identify.estimate import Estimate
from shm_lightning.identify.priors import CHANGE_SPREAD
from shm_lightning.identify.spectral.gaps import blind_storeys
from shm_lightning.identify.spectral.survey_fit import SurveyFit
from shm_lightning.identify.survey import Survey
from shm_lightning.identify.verdicts import bound_as_deviation, common_shift
from shm_lightning.records.record import Record
from shm_lightning.structures.building import Building


@dataclass(frozen=True, eq=False)
class RecordFit:
    """What a method makes of one record.

    Attributes:
        damping: Ratios, (mode,).
        misfit: RMS of what the frame leaves unexplained, noise included, over the record's.
        reasons: The method's own grounds for doubt.
        notes: What else it has to say.
        traces: The record, and the method's versions of it.
        blind: How many storeys, from the lowest, the method cannot know.
    """

    method: str
    frame: Building
    damping: Array
    misfit: float
    reasons: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()
    traces: dict[str, Record] = field(default_factory=dict)
    blind: int = 0


def compare_states(survey: Survey, fits: Sequence[RecordFit], likeliest: SurveyFit) -> Estimate:
    """The losses are those of `fits`, which are of `survey.all_records`.

    An estimate's mean squared error is the variance of the likeliest one, plus the square of its
    distance from that. So one account of error serves every method, however it found its answer.
    """
    healthy, structure = len(survey.baselines), survey.structure
    before, after = _states(survey, [fit.frame for fit in fits])
    likely_before, likely_after = _states(survey, [fit.frame for fit in likeliest.fits])
    judged = ["stiffness"]
    if healthy and "beams" in after.members and "beams" in likely_after.members:
        judged.append("beams")
    change = after.logs(judged) - before.logs(judged)
    distance = change - (likely_after.logs(judged) - likely_before.logs(judged))
    likely_variance = likeliest.variance[: len(change)]

    storeys = slice(structure.storeys)
    blind = max(blind_storeys(survey), *(fit.blind for fit in fits))
    is_blind = np.resize(np.arange(structure.storeys) < blind, len(change))
    likely_variance = likely_variance + is_blind * CHANGE_SPREAD**2
    variance = likely_variance + distance**2
    allowed = bound_as_deviation(structure.variation) ** 2
    if not healthy:
        allowed += bound_as_deviation(structure.tolerance) ** 2

    reasons = [reason for fit in fits for reason in fit.reasons]
    reasons += checks.of_records(survey, likeliest)
    reasons += checks.of_scale(survey, likely_after.stiffness / likely_before.stiffness)
    if likeliest.explains:  # or else it is no measure of another fit
        reasons += checks.of_distance(distance[storeys], np.sqrt(likely_variance[storeys]))
        if not blind:
            reasons += checks.of_frequency(after, likely_after)
    shift = None if reasons else common_shift(change[storeys], np.sqrt(variance[storeys]))
    deviation = np.sqrt(variance + allowed)
    remarks = notes.of_model(survey, after, likeliest)
    remarks += [note for fit in fits for note in fit.notes] + notes.of_records(survey)
    if not reasons:
        remarks += notes.of_change(survey, change[storeys], deviation[storeys], shift)
    return Estimate(
        method=fits[0].method,
        before=before,
        after=after,
        damping=fits[healthy].damping.clip(min=0),
        deviation=deviation,
        misfit=fits[healthy].misfit,
        reasons=_once(reasons),
        notes=_once(remarks),
        records=tuple(record.source for record in survey.records),
        simulated=any(record.simulated for record in survey.all_records),
        baselines=tuple(record.source for record in survey.baselines),
        baseline_damping=fits[0].damping.clip(min=0) if healthy else None,
        common_shift=shift,
        traces=fits[healthy].traces,
    )


def _states(survey: Survey, frames: Sequence[Building]) -> tuple[Building, Building]:
    """The healthy building and the one in question, each the geometric mean of its records'."""

    def mean(some: Sequence[Building]) -> Building:
        names = list(some[0].parameters)
        return some[0].with_logs(names, np.mean([frame.logs() for frame in some], axis=0))

    after = mean(frames[len(survey.baselines) :])
    if survey.baselines:
        return mean(frames[: len(survey.baselines)]), after
    return after.with_parameters(stiffness=np.array(survey.structure.stiffness)), after


def _once(texts: list[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(texts))
