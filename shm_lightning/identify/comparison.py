"""The comparison of two states, from any method's fits to an estimate with intervals."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from shm_lightning.arrays import Array
from shm_lightning.identify import checks, notes
from shm_lightning.identify.changes.agreement import disagreements_in
from shm_lightning.identify.estimate import Estimate, ModeTable
from shm_lightning.identify.frame_findings import FrameChange
from shm_lightning.identify.spectral.gaps import blind_storeys
from shm_lightning.identify.spectral.survey_fit import SurveyFit
from shm_lightning.identify.survey import Survey
from shm_lightning.records.record import Record
from shm_lightning.structures.building import Building

# A change during a record leaves more than this share of its power to unmeasured loads.
_STEADY = 1e-3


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


def compare_states(
    survey: Survey,
    fits: Sequence[RecordFit],
    likeliest: SurveyFit,
    disagreeing: Sequence[str] | None = None,
) -> Estimate:
    """The losses are those of `fits`, which are of `survey.all_records`.

    `disagreeing` are the records of one state that differ, where that has been checked already.
    """
    healthy = len(survey.baselines)
    blind = max(blind_storeys(survey), *(fit.blind for fit in fits))
    change = FrameChange(survey, [fit.frame for fit in fits], likeliest, blind)

    reasons = [reason for fit in fits for reason in fit.reasons] + checks.of_channels(survey)
    reasons += _disagreements(survey, likeliest) if disagreeing is None else disagreeing
    reasons += checks.of_frames(survey, likeliest)
    reasons += checks.of_scale(survey, change.likely_after)
    if likeliest.explains:  # or else it is no measure of another fit
        storeys = slice(survey.structure.storeys)
        reasons += checks.of_distance(change.distance[storeys], change.likely_error[storeys])
        if not blind:
            reasons += checks.of_frequency(change.after, change.likely_after)
    remarks = notes.of_model(survey, change.after, likeliest)
    remarks += [note for fit in fits for note in fit.notes] + notes.of_records(survey)
    if not reasons:
        remarks += notes.of_change(survey, change.storeys, change.shift)
    dampings = fits[0].damping.clip(min=0) if healthy else None, fits[healthy].damping.clip(min=0)
    return Estimate.of(
        survey,
        method=fits[0].method,
        before=change.before,
        after=change.after,
        overall=change.overall,
        spans=change.spans,
        storeys=change.storeys,
        beams=change.beams,
        modes=_modes(change.before, change.after, *dampings),
        misfit=fits[healthy].misfit,
        reasons=reasons,
        notes=remarks,
        common_shift=None if reasons else change.shift.as_loss,
        traces=fits[healthy].traces,
    )


def _disagreements(survey: Survey, likeliest: SurveyFit) -> list[str]:
    alone = max(len(survey.baselines), len(survey.records)) == 1
    steady = all(diagnosis.unmeasured < _STEADY for diagnosis in likeliest.diagnoses)
    return [] if alone and steady else disagreements_in(survey)


def _modes(before: Building, after: Building, healthy: Array | None, damping: Array) -> ModeTable:
    old, new = ((frame.floor_matrix @ frame.modes()[1]).T for frame in (before, after))
    numbers, floors = list(range(1, len(new) + 1)), tuple(range(1, after.storeys + 1))
    hz = before.frequencies_hz, after.frequencies_hz
    return ModeTable(numbers, floors, *hz, old, new, healthy, damping)
