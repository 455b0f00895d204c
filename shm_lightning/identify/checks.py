"""Why a result is unreliable. Every method is held to these limits, in these words."""

import numpy as np

from shm_lightning.arrays import Array
from shm_lightning.identify.spectral.survey_fit import SurveyFit
from shm_lightning.identify.survey import Survey
from shm_lightning.modal.estimator import FEWEST_PERIODS
from shm_lightning.records.record import Record
from shm_lightning.structures.building import Building

_WRONG_SCALE = 3.0  # of most storeys' stiffness, up or down
_WRONG_MASS = 0.25
_FAR, _FAR_ERRORS = 0.05, 3.0  # from the likeliest log stiffness; and in its standard errors
_FAR_FREQUENCY = 0.02


def of_channels(survey: Survey) -> list[str]:
    return [
        fault for record in survey.all_records for fault in record.faults or record.find_faults()
    ]


def of_length(record: Record, first_hz: float) -> list[str]:
    reason = (
        f"{record.source} holds fewer than {FEWEST_PERIODS} periods of the first mode, at "
        f"{first_hz:.3g} Hz. Give a longer record."
    )
    return [reason] if record.duration * first_hz < FEWEST_PERIODS else []


def of_frames(survey: Survey, likeliest: SurveyFit) -> list[str]:
    """Records that no frame explains."""
    reasons = [problem for diagnosis in likeliest.diagnoses for problem in diagnosis.problems]
    for fit in likeliest.fits:
        reasons += of_length(fit.lines.record, fit.frame.frequencies_hz[0])
    if not likeliest.fits[0].converged:
        reasons.append(
            "The fit did not converge. Give longer records, or narrow the site file's band."
        )
    floor, heavier = largest_mass_change(survey, likeliest.fits[0].frame)
    if abs(heavier) > _WRONG_MASS:
        reasons.append(
            f"The records disagree with the masses: they ask for {heavier:+.0%} on floor {floor}. "
            "Check that floor's mass and its sensor's gain."
        )
    return reasons


def of_scale(survey: Survey, frame: Building) -> list[str]:
    """A nominal stiffness that is far from the frame's. A baseline's cannot be mistyped."""
    if survey.baselines or survey.nominal is None:
        return []
    ratio = float(np.median(frame.stiffness / survey.nominal))
    reason = (
        f"The whole frame is {ratio:.3g} times as stiff as the site file says. Check the rate, and "
        "that mass is in kg and stiffness in N/m."
    )
    return [] if 1 / _WRONG_SCALE < ratio < _WRONG_SCALE else [reason]


def of_distance(distance: Array, error: Array) -> list[str]:
    """A method's changes of log stiffness less the likeliest, and the standard errors of those."""
    excess = np.abs(distance) / np.maximum(_FAR, _FAR_ERRORS * error)
    if excess.max() <= 1:
        return []
    storey = int(excess.argmax())
    return [_astray(f"stiffness of storey {storey + 1}", np.expm1(distance[storey]))]


def of_frequency(frame: Building, likeliest: Building) -> list[str]:
    """The changes could be right by chance between two frames that are both wrong."""
    off = frame.frequencies_hz[0] / likeliest.frequencies_hz[0] - 1
    return [_astray("first frequency", off)] if abs(off) > _FAR_FREQUENCY else []


def _astray(quantity: str, off: float) -> str:
    return (
        f"The fit did not converge on the frame that best explains the records: its {quantity} is "
        f"{off:+.0%} from that frame's. Train longer or from another seed, check any damping that "
        "was given, or use the default method."
    )


def largest_mass_change(survey: Survey, frame: Building) -> tuple[int, float]:
    """The floor whose mass is furthest from the given one, and by what share."""
    heavier = frame.mass / survey.starts()[0].mass - 1
    floor = int(np.abs(heavier).argmax())
    return floor + 1, float(heavier[floor])
