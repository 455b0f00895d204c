"""The default method: from a survey to an estimate, in the steps that its records support.

With a baseline, the change in the modes is judged first, since that needs no exact model. A frame
that is fitted to the whole spectrum is more precise, and tells columns from beams, but misleads
where the building is no such frame. So it gives the answer only where the modes bear it out.
"""

from dataclasses import replace

from threadpoolctl import ThreadpoolController

from shm_lightning.errors import InputError
from shm_lightning.identify.changes.agreement import disagreements
from shm_lightning.identify.changes.broad_model import fit_modes
from shm_lightning.identify.changes.comparison import Healthy, ModalComparison, NoModesError
from shm_lightning.identify.changes.result import estimate_of
from shm_lightning.identify.comparison import RecordFit, compare_states
from shm_lightning.identify.estimate import Estimate
from shm_lightning.identify.spectral.survey_fit import SurveyFit, fit_survey
from shm_lightning.identify.survey import Survey
from shm_lightning.structures.building import Building

_AS_GOOD = 10.0  # χ² above the broad model's
_UNMEASURED = 0.1  # of the power, that a frame may leave to loads beside the measured one


@ThreadpoolController().wrap(limits=1)  # the matrices are too small to gain from threads
def identify(survey: Survey) -> Estimate:
    """Whether the building is softer, and each span's and storey's loss, with their verdicts."""
    if not survey.baselines:
        return _by_frame(survey, fit_survey(survey))
    directions = 1 + bool(survey.along_y)
    estimate = _along_x(survey, directions)
    if survey.along_y is None:
        return estimate
    try:
        return estimate.beside(estimate_of(*_by_modes(survey.along_y), directions), "y")
    except NoModesError:
        unseen = "The records show no first mode along y in common, so only x was judged."
        return replace(estimate, notes=(*estimate.notes, unseen))


def _along_x(survey: Survey, directions: int) -> Estimate:
    try:
        compared, reasons = _by_modes(survey)
    except NoModesError:  # the frame's checks say what is wrong, if anything is
        return _by_frame(survey, fit_survey(survey))
    by_modes = estimate_of(compared, reasons, directions)
    if by_modes.reasons or (start := _as_a_frame(compared)) is None:
        return by_modes
    try:
        likeliest = fit_survey(survey, start)
    except InputError:
        return by_modes
    frame = _by_frame(survey, likeliest, disagreeing=[])
    if not _holds(frame, likeliest, compared):
        return by_modes
    return replace(frame, overall=by_modes.overall) if directions > 1 else frame


def _by_modes(survey: Survey) -> tuple[ModalComparison, list[str]]:
    """With the reasons to doubt that the records are whole and belong together."""
    healthy = Healthy(survey, survey.baselines)
    records = list(map(healthy.observe, survey.records))
    reasons = healthy.faults(records) or disagreements(healthy, [healthy.observed, records])
    return ModalComparison(healthy, healthy.observed, records), reasons


def _by_frame(
    survey: Survey, likeliest: SurveyFit, disagreeing: list[str] | None = None
) -> Estimate:
    fits = [
        RecordFit("spectral", fit.frame, fit.damping, diagnosis.misfit)
        for fit, diagnosis in zip(likeliest.fits, likeliest.diagnoses, strict=True)
    ]
    first = len(survey.baselines)
    low, high = likeliest.fits[first].lines.band
    return replace(
        compare_states(survey, fits, likeliest, disagreeing),
        band_hz=(float(low), float(high)),
        spectra=likeliest.diagnoses[first].spectra,
    )


def _as_a_frame(compared: ModalComparison) -> Building | None:
    """A frame that has the healthy modes, if enough of it was seen and all else stayed the same."""
    healthy, explained = compared.healthy, compared.explained
    survey = healthy.survey
    seen = min(len(set(compared.numbers)), len(healthy.floors))
    if healthy.twists or 2 * seen < explained.storeys:
        return None
    nuisances = (explained.chances(kind, explained.storeys) for kind in ("soil", "mass", "gain"))
    disturbed = any(chances.sum() > 0.5 for chances in nuisances)
    disturbed |= any(one.notes for one in (*healthy.observed, *compared.records))  # lines, clocks
    starts = survey.starts() + (survey.starts("moment_frame") if survey.chooses_model else [])
    for start in starts:
        fit = fit_modes(start, healthy.fullest, healthy.floors)
        if fit.cost < healthy.fit.cost + _AS_GOOD:
            # The broad model has no beams, and takes a loss in them for one of its nuisances.
            # Without beams, a frame adds only precision, and little under ambient loads.
            tried = "beams" in start.members or not (disturbed or survey.excitation == "ambient")
            return fit.building.with_parameters(mass=start.mass) if tried else None
    return None


def _holds(frame: Estimate, likeliest: SurveyFit, compared: ModalComparison) -> bool:
    """Whether the frame explains the records, and the change in their modes."""
    pairs = zip(likeliest.fits, likeliest.diagnoses, strict=True)
    unmeasured = max(diagnosis.unmeasured * bool(fit.lines.measured) for fit, diagnosis in pairs)
    stiffer = any(found.verdict == "stiffer" for found in (*frame.storeys, *frame.beams))
    return (
        not frame.reasons
        and unmeasured < _UNMEASURED
        and (not stiffer or any(span.finding.verdict == "stiffer" for span in compared.spans))
        and compared.bears_out(frame.before, frame.after)
    )
