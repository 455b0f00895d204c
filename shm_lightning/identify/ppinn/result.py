"""From the trained networks and unknowns to an estimate."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import torch

from shm_lightning.identify.comparison import RecordFit, compare_states
from shm_lightning.identify.estimate import Estimate
from shm_lightning.identify.measurement import Measurement, borrowed
from shm_lightning.identify.pointwise import misfit_of, verified
from shm_lightning.identify.ppinn.equation import Equation
from shm_lightning.identify.ppinn.problem import Problem
from shm_lightning.identify.ppinn.response import Response
from shm_lightning.identify.spectral.survey_fit import fit_survey
from shm_lightning.records.filtering import noise_share
from shm_lightning.records.record import Record
from shm_lightning.structures.modal import forced_acceleration

_UNEXPLAINED = 0.1  # of a record's RMS, beyond its noise


def estimate_of(
    problem: Problem,
    equation: Equation,
    traces: Sequence[dict[str, Record]],
    reasons: Sequence[str],
    response_of: Callable[[int], Response],
) -> Estimate:
    """`traces` has each record as `measured` and as `fitted`, and `reasons` are the training's."""
    survey, fits, custom_notes = problem.survey, [], []
    if equation.custom is not None:
        reasons = [*reasons, *_unexplained(problem, equation, traces)]
        linear = [_linear_part(response_of(n)) for n in range(len(survey.all_records))]
        healthy = len(survey.baselines)
        survey = replace(survey, baselines=linear[:healthy], records=linear[healthy:])
        problem, custom_notes = replace(problem, likeliest=None), [_custom_note(equation)]
    for record, unknowns, versions in zip(
        survey.all_records, equation.by_record, traces, strict=True
    ):
        frame = equation.building(unknowns)
        damping = equation.damping(unknowns).clamp(min=0).cpu().numpy()
        if survey.excitation == "ground" and record.ground is None:
            fit = RecordFit("ppinn", frame, damping, misfit_of(**versions))
        else:
            measurement = Measurement(problem.frame, record)
            fit = verified("ppinn", measurement, frame, damping, equation.given_damping is None)
        notes = (*custom_notes, borrowed(survey), *_unknowable(problem.unknowable), *fit.notes)
        fit = replace(fit, reasons=tuple(reasons), notes=notes, blind=problem.unknowable)
        fits.append(replace(fit, traces=versions if custom_notes else versions | fit.traces))
    return compare_states(survey, fits, problem.likeliest or fit_survey(survey))


def _linear_part(response: Response) -> Record:
    """The record less the frame's response to the forces that a user's equation adds.

    If that equation is right, the linear frame explains what is left, and its checks apply.
    """
    record, equation, unknowns = response.record, response.equation, response.unknowns
    time = record.start + torch.arange(record.samples).to(unknowns) / record.rate
    motion = response.scaled(time).permute(2, 1, 0)
    added = equation.departure(unknowns, equation.frame_matrices(unknowns), motion)
    load = -added.T.cpu().numpy() * equation.scales.force
    frame, damping = equation.building(unknowns), equation.damping(unknowns).cpu().numpy()
    omega, shapes = frame.modes()
    modal = forced_acceleration(omega, damping.clip(min=0), record.rate, load @ shapes)
    seen = frame.floor_matrix[record.sensor_rows] @ shapes
    return replace(record, acceleration=record.acceleration - modal @ seen.T)


def _unexplained(
    problem: Problem, equation: Equation, traces: Sequence[dict[str, Record]]
) -> list[str]:
    """A linear frame stands in well for many a nonlinear one, so its checks are not enough."""
    reasons = []
    for record, versions in zip(problem.survey.all_records, traces, strict=True):
        noise = noise_share(record, problem.frame.frequencies_hz[-1]) % 1  # 1 stands for unknown
        if (left := max(0, misfit_of(**versions) ** 2 - noise) ** 0.5) > _UNEXPLAINED:
            reasons.append(
                f"The equation leaves {left:.0%} of {record.source} unexplained, beyond its noise. "
                "Check the equation and its starting values, or train longer."
            )
    for name, value in equation.custom_values().items():
        if equation.custom is not None and equation.custom.is_at_start(name, value):
            reasons.append(f"The equation's {name} has not moved. Check that the forces use it.")
    return reasons


def _custom_note(equation: Equation) -> str:
    assert equation.custom is not None
    found = "".join(
        f", with {name} = {' '.join(f'{entry:.4g}' for entry in value.flatten())}"
        for name, value in equation.custom_values().items()
    )
    return (
        f"The equation of motion is {type(equation.custom.module).__name__}{found}. The losses, "
        "modes and checks are those of its linear part, and the intervals take the rest as known."
    )


def _unknowable(storeys: int) -> list[str]:
    note = (
        "The ground's motion was not recorded, so it was learned too. That leaves the stiffness "
        f"below floor {storeys} unknowable: it is held, and the frequencies are only rough."
    )
    return [note] if storeys else []
