"""From a survey to an estimate, by the spectral method."""

from dataclasses import replace

from shm_lightning.identify.comparison import RecordFit, compare_states
from shm_lightning.identify.estimate import Estimate
from shm_lightning.identify.spectral.survey_fit import fit_survey
from shm_lightning.identify.survey import Survey


def identify(survey: Survey) -> Estimate:
    """Each storey's loss of stiffness, with its interval and verdict."""
    likeliest, first = fit_survey(survey), len(survey.baselines)
    fits = [
        RecordFit("spectral", fit.frame, fit.damping, diagnosis.misfit)
        for fit, diagnosis in zip(likeliest.fits, likeliest.diagnoses, strict=True)
    ]
    low, high = likeliest.fits[first].lines.band
    return replace(
        compare_states(survey, fits, likeliest),
        band_hz=(float(low), float(high)),
        spectra=likeliest.diagnoses[first].spectra,
    )
