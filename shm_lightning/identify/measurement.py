"""One record and its undamaged frame: what the methods that work in time are fitted to."""

from dataclasses import dataclass

from shm_lightning.errors import InputError
from shm_lightning.identify.spectral.survey_fit import SurveyFit, fit_survey
from shm_lightning.identify.survey import Survey
from shm_lightning.modal.estimator import FEWEST_PERIODS
from shm_lightning.records.filtering import FILTER_CYCLES, LOWEST_RATE
from shm_lightning.records.record import Record
from shm_lightning.structures.building import Building


@dataclass(frozen=True, eq=False)
class Measurement:
    """The undamaged frame, and a record that is long and fine enough for it."""

    frame: Building
    record: Record

    def __post_init__(self) -> None:
        record, (lowest, highest) = self.record, self.frame.frequencies_hz[[0, -1]]
        units = "or check that mass is in kg and stiffness in N/m"
        if record.rate < LOWEST_RATE * highest:
            raise InputError(
                f"{record.source}: a rate of {record.rate:.4g} Hz is too coarse for a frame whose "
                f"highest mode is at {highest:.4g} Hz. Sample at {LOWEST_RATE * highest:.4g} Hz "
                f"or more, {units}."
            )
        shortest = FEWEST_PERIODS / lowest + FILTER_CYCLES / highest
        if record.duration < shortest:
            raise InputError(
                f"{record.source}: {record.duration:.4g} s is too short for a frame whose first "
                f"mode is at {lowest:.4g} Hz. Give at least {shortest:.3g} s, {units}."
            )


def undamaged_frame(survey: Survey) -> tuple[Building, SurveyFit]:
    """The frame that a method in time starts from, and the spectral fit that it is taken from.

    That fit supplies the kind of building and all that a site file leaves out, such as the beams.
    The storeys' stiffness is the nominal one or, with a baseline, the healthy frame's.
    """
    if not survey.baselines:
        for record in survey.records:  # before a search that such a record would mislead
            Measurement(survey.starts()[0], record)
    likeliest = fit_survey(survey)
    first = likeliest.fits[0]
    if survey.baselines:
        frame = likeliest.prior.centre if likeliest.diagnoses[0].problems else first.frame
    elif likeliest.explains:
        frame = first.frame.with_parameters(stiffness=survey.starts()[0].stiffness)
    else:
        frame = survey.starts()[0]
    for record in survey.all_records:
        Measurement(frame, record)
    return frame, likeliest


def borrowed(survey: Survey) -> str:
    """What a method in time takes from the spectral one, for its result to say."""
    start = "its model and its healthy frame" if survey.baselines else "its model"
    return (
        f"The losses are this method's own. It starts from the spectral method's fit for {start}, "
        "and its intervals and checks measure it against that fit."
    )
