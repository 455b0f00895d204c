"""The likeliest building in each of a survey's records, and how well its change is known."""

import logging
import math
from dataclasses import dataclass, replace

import numpy as np
from threadpoolctl import ThreadpoolController

from shm_lightning.arrays import Array
from shm_lightning.errors import InputError
from shm_lightning.identify.priors import Prior
from shm_lightning.identify.spectral import gaps
from shm_lightning.identify.spectral.descent import descend
from shm_lightning.identify.spectral.diagnosis import Diagnosis, diagnose
from shm_lightning.identify.spectral.fit import Fit
from shm_lightning.identify.spectral.search import Search
from shm_lightning.identify.spectral.uncertainty import covariance, log_bayes_factor
from shm_lightning.identify.survey import Survey
from shm_lightning.structures.building import Building

_CANDIDATES = 3
_VERY_STRONG = math.log(150)  # a Bayes factor, on Kass and Raftery's scale
_log = logging.getLogger(__name__)


@dataclass(frozen=True, eq=False)
class SurveyFit:
    """The Whittle likelihood's maximum. Every method's intervals and checks rest on it.

    Attributes:
        fits: One a record, baselines first.
        diagnoses: Likewise.
        prior: That they were fitted with.
        covariance: Of the change in the members' logarithms, from the baselines to the records.
            With no baseline, of the logarithms themselves.
        variance: Its diagonal, with the doubt that rival frames add.
        widening: The factor on the standard errors that the model's misfit has caused.
    """

    fits: list[Fit]
    diagnoses: list[Diagnosis]
    prior: Prior
    covariance: Array
    variance: Array
    widening: float

    @property
    def explains(self) -> bool:
        return not any(diagnosis.problems for diagnosis in self.diagnoses)


@ThreadpoolController().wrap(limits=1)  # the matrices are too small to gain from threads
def fit_survey(survey: Survey, start: Building | None = None) -> SurveyFit:
    """`start` is a frame that is known to be near the first record's."""
    try:
        return _fit_survey(survey, start)
    except np.linalg.LinAlgError as error:
        raise InputError(
            f"{survey.records[0].source}: no frame can be fitted. Check that the records are long "
            "enough, and sampled fast enough, to hold the frame's modes."
        ) from error


def _fit_survey(survey: Survey, start: Building | None) -> SurveyFit:
    first, *others = survey.all_records
    healthy, changed = len(survey.baselines), len(survey.records)
    tries = 1 if start else _CANDIDATES
    searches = [gaps.with_rivals(Search(survey, first, tries).first(start))]
    searches += [
        gaps.with_rivals(Search(survey, r, tries).like(searches[0][0].fit)) for r in others
    ]
    found, rivals = zip(*searches, strict=True)
    fits = [f.fit for f in found]
    prior = fits[0].prior
    gaussian = prior.two_states(healthy, changed)
    if others or fits[0].lines.whole is not fits[0].lines:
        _log.info("Fitting the whole of every record")
        fits = descend([replace(f, lines=f.lines.whole, prior=prior) for f in fits], gaussian)
    spread, widening = covariance(fits, gaussian, compared=healthy > 0)

    # The change of each log member is the records' mean less the baselines'.
    members = np.isin(prior.labels, prior.centre.members)
    weights = [-1 / max(1, healthy)] * healthy + [1 / changed] * changed
    contrast = np.kron(weights, np.eye(len(members))[members])
    spread = contrast @ spread @ contrast.T
    variance = np.abs(spread.diagonal())
    distances = np.concatenate([rival[:, : len(variance)] for rival in rivals])
    variance += gaps.rivalry(distances, variance)

    def change(fits: list[Fit]) -> Array:
        return contrast @ np.concatenate([fit.parameters for fit in fits])

    # Beams that may change take up the model's error and pass it on to the top storey. So they
    # are held on very strong evidence, and the doubt about that stays in the variance.
    if healthy and len(prior.centre.members) > 1:
        simpler = replace(prior, only_storeys_change=True)
        held = simpler.two_states(healthy, changed)
        spreads = (contrast @ np.linalg.solve(g.precision, contrast.T) for g in (gaussian, held))
        if log_bayes_factor(free := change(fits), spread, *spreads) > _VERY_STRONG:
            prior, fits = simpler, descend(fits, held)
            variance += (change(fits) - free) ** 2
    diagnoses = [
        f.diagnosis if f.fit is fit else diagnose(fit) for f, fit in zip(found, fits, strict=True)
    ]
    return SurveyFit(fits, diagnoses, prior, spread, variance, widening)
