"""What a reader must know beside the numbers, whatever the method."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from shm_lightning.identify.checks import largest_mass_change
from shm_lightning.identify.spectral.gaps import blind_storeys
from shm_lightning.identify.spectral.survey_fit import SurveyFit
from shm_lightning.identify.survey import Survey
from shm_lightning.identify.verdicts import Z95, Finding
from shm_lightning.structures.building import Building

_NOTED_WIDENING = 1.5
_NOTED_GAIN = 0.1
_MOST_STOREYS = 0.6


class Shift(NamedTuple):
    """What all storeys share.

    Attributes:
        size: The loss of log stiffness that wandering explains.
        error: Its standard error.
        beyond: The median storey's loss, beside that.
    """

    size: float
    error: float
    beyond: float

    @property
    def as_loss(self) -> float | None:
        """The wandering, where it is significant."""
        return -math.expm1(-self.size) if abs(self.size) > Z95 * self.error else None


def of_site(survey: Survey) -> list[str]:
    notes = []
    if survey.structure.height is None and survey.structure.storeys > 1:
        notes.append(
            "The storeys are taken to be equally high. If they are not, give structure.height."
        )
    if survey.structure.mass is None:
        notes.append("The floors are taken to be alike. If they are not, give structure.mass.")
    return notes


def of_model(survey: Survey, frame: Building, likeliest: SurveyFit) -> list[str]:
    chosen = "chosen by the evidence" if survey.chooses_model else "as given"
    notes = [f"The model is a {frame.name}, {chosen}.", *of_site(survey)]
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
    if blind := blind_storeys(survey):
        notes.append(
            f"The sensors cannot tell storeys 1 to {blind} apart. Measure another of their floors."
        )
    return notes


def of_records(survey: Survey) -> list[str]:
    return [remark for record in survey.all_records for remark in record.remarks]


def of_change(survey: Survey, storeys: Sequence[Finding], shift: Shift) -> list[str]:
    notes = []
    if (wandered := shift.as_loss) is not None:
        notes.append(
            f"All storeys are about {abs(wandered):.1%} {'softer' if wandered > 0 else 'stiffer'}, "
            "as temperature or the shaking's strength can make a sound building. That common shift "
            "is no part of the losses."
        )
    moved = [found.low > 0 if shift.beyond > 0 else found.high < 0 for found in storeys]
    if sum(moved) >= max(2, _MOST_STOREYS * len(storeys)):
        notes.append(_of_shared_loss(survey, 1 - (1 - shift.beyond) * math.exp(-shift.size)))
    number, found = min(enumerate(storeys, start=1), key=lambda pair: pair[1].high)
    if survey.baselines and found.high < 0:
        notes.append(
            f"Storey {number} is {-found.loss:.0%} stiffer than in the baseline, which damage does "
            "not cause. Check that the record and the baseline are not exchanged."
        )
    elif not survey.baselines and -found.loss > _NOTED_GAIN:
        notes.append(
            f"Storey {number} is {-found.loss:.0%} stiffer than nominal. If the other storeys were "
            "too, damage could hide in the difference."
        )
    return notes


def _of_shared_loss(survey: Survey, loss: float) -> str:
    record, nominal = survey.records[0], "" if survey.baselines else "a wrong nominal stiffness, "
    return (
        f"Most storeys are about {abs(loss):.1%} {'softer' if loss > 0 else 'stiffer'}, more than "
        "a sound building wanders. Damage throughout can cause that, and so can a change of mass, "
        f"{nominal}or a wrong rate: it would vanish if {record.source} were sampled at "
        f"{record.rate / math.sqrt(1 - loss):.4g} Hz, and not at {record.rate:.4g} Hz."
    )
