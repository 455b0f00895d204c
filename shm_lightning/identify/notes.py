"""What a reader must know beside the numbers, whatever the method."""

import math

import numpy as np

from shm_lightning.arrays import Array
from shm_lightning.identify.checks import largest_mass_change
from shm_lightning.identify.spectral.gaps import blind_storeys
from shm_lightning.identify.spectral.survey_fit import SurveyFit
from shm_lightning.identify.survey import Survey
from shm_lightning.identify.verdicts import Z95
from shm_lightning.structures.building import Building

_NOTED_WIDENING = 1.5
_NOTED_GAIN = 0.1


def of_model(survey: Survey, frame: Building, likeliest: SurveyFit) -> list[str]:
    chosen = "chosen by the evidence" if survey.chooses_model else "as given"
    notes = [f"The model is a {frame.name}, {chosen}."]
    if survey.structure.height is None and frame.storeys > 1:
        notes.append(
            "The storeys are taken to be equally high. If they are not, give structure.height."
        )
    if survey.structure.mass is None:
        notes.append("The floors are taken to be alike. If they are not, give structure.mass.")
    if not survey.baselines:
        notes.append(
            "Losses are relative to the nominal stiffness: any error in that reads as loss."
        )
    if likeliest.prior.free_mass:
        floor, heavier = largest_mass_change(survey, frame)
        notes.append(
            "The masses were refined, since the site file's fit significantly worse. The largest "
            f"change is {heavier:+.0%}, on floor {floor}."
        )
    if "column_share" in frame.parameters:
        notes.append(
            f"The columns are {frame.parameters['column_share'][0]:.0%} of the mass, and a weaker "
            "one is taken to be thinner, and so lighter."
        )
    if likeliest.widening > _NOTED_WIDENING:
        notes.append(
            "The model does not fit exactly, so the standard errors are widened "
            f"{likeliest.widening:.1f} times."
        )
    return notes


def of_records(survey: Survey) -> list[str]:
    notes = [remark for record in survey.all_records for remark in record.remarks]
    if blind := blind_storeys(survey):
        notes.append(
            f"The sensors cannot tell storeys 1 to {blind} apart. Measure another of their floors."
        )
    return notes


def of_change(survey: Survey, change: Array, deviation: Array, shift: float | None) -> list[str]:
    """From each storey's change of log stiffness and its standard error, and any common shift."""
    notes = [] if shift is None else [_of_shift(survey, shift)]
    storey = int(np.argmax(change - Z95 * deviation))
    gain, clear = math.expm1(change[storey]), change[storey] > Z95 * deviation[storey]
    if survey.baselines and clear:
        notes.append(
            f"Storey {storey + 1} is {gain:.0%} stiffer than in the baseline, which damage does "
            "not cause. Check that the record and the baseline are not exchanged."
        )
    elif not survey.baselines and gain > _NOTED_GAIN:
        notes.append(
            f"Storey {storey + 1} is {gain:.0%} stiffer than nominal. If the other storeys were "
            "too, damage could hide in the difference."
        )
    return notes


def _of_shift(survey: Survey, shift: float) -> str:
    way = "softer" if shift > 0 else "stiffer"
    found = f"The storeys share a common shift: all are about {abs(shift):.1%} {way}"
    if abs(shift) <= survey.structure.variation:
        return f"{found}, as temperature can cause; it is within structure.variation."
    record, nominal = survey.records[0], "" if survey.baselines else "a wrong nominal stiffness, "
    return (
        f"{found}, more than structure.variation allows. Damage throughout can cause that, and so "
        f"can a change of temperature, mass or load level, {nominal}"
        f"or a wrong rate: it would vanish if {record.source} were sampled at "
        f"{record.rate / math.sqrt(1 - shift):.4g} Hz, and not at {record.rate:.4g} Hz."
    )
