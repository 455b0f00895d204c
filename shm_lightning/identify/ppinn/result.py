"""From the trained networks and unknowns to an estimate."""

from collections.abc import Sequence
from dataclasses import replace

from shm_lightning.identify.comparison import RecordFit, compare_states
from shm_lightning.identify.estimate import Estimate
from shm_lightning.identify.measurement import Measurement, borrowed
from shm_lightning.identify.pointwise import misfit_of, verified
from shm_lightning.identify.ppinn.equation import Equation
from shm_lightning.identify.ppinn.problem import Problem
from shm_lightning.identify.spectral.survey_fit import fit_survey
from shm_lightning.records.record import Record


def estimate_of(
    problem: Problem,
    equation: Equation,
    traces: Sequence[dict[str, Record]],
    reasons: Sequence[str],
) -> Estimate:
    """`traces` has each record as `measured` and as `fitted`, and `reasons` are the training's."""
    survey, fits = problem.survey, []
    for record, unknowns, own in zip(survey.all_records, equation.by_record, traces, strict=True):
        frame = equation.building(unknowns)
        damping = equation.damping(unknowns).clamp(min=0).cpu().numpy()
        if survey.excitation == "ground" and record.ground is None:
            fit = RecordFit("ppinn", frame, damping, misfit_of(**own))
        else:
            measurement = Measurement(problem.frame, record)
            fit = verified("ppinn", measurement, frame, damping, equation.given_damping is None)
        notes = (borrowed(survey), *_unknowable(problem.unknowable), *fit.notes)
        fit = replace(fit, reasons=tuple(reasons), notes=notes, blind=problem.unknowable)
        fits.append(replace(fit, traces=own | fit.traces))
    return compare_states(survey, fits, problem.likeliest or fit_survey(survey))


def _unknowable(storeys: int) -> list[str]:
    note = (
        "The ground's motion was not recorded, so it was learned too. That leaves the stiffness "
        f"below floor {storeys} unknowable: it is held, and the frequencies are only rough."
    )
    return [note] if storeys else []
