"""From a survey to an estimate, by the spectral method."""

from dataclasses import replace

import numpy as np

from shm_lightning.identify.estimate import Estimate
from shm_lightning.identify.spectral import priors
from shm_lightning.identify.spectral.diagnosis import diagnose
from shm_lightning.identify.spectral.fit import descend
from shm_lightning.identify.spectral.search import Search
from shm_lightning.identify.spectral.uncertainty import covariance
from shm_lightning.identify.survey import Survey
from shm_lightning.identify.verdicts import bound_as_deviation


def identify(survey: Survey) -> Estimate:
    """Each storey's loss of stiffness, with its interval and verdict."""
    first, *others = survey.all_records
    healthy, structure = len(survey.baselines), survey.structure
    found = [Search(survey, first).first()]
    found += [Search(survey, record).like(found[0].fit.frame) for record in others]
    weighed = found[0].fit.weighed
    prior = priors.two_states(found[0].centre, weighed, healthy, len(survey.records))
    fits, diagnoses = [f.fit for f in found], [f.diagnosis for f in found]
    if others or fits[0].lines.whole is not fits[0].lines:
        fits = descend(
            [replace(fit, lines=fit.lines.whole, weighed=weighed) for fit in fits], prior
        )
        diagnoses = [diagnose(fit) for fit in fits]
    spread, widening = covariance(fits, prior, compared=healthy > 0)

    logs = np.array([np.log(fit.frame.members) for fit in fits])
    after = fits[0].frame.with_members(np.exp(logs[healthy:].mean(0)))
    weights = np.array(
        [-1 / max(1, healthy)] * healthy + [1 / len(survey.records)] * len(survey.records)
    )
    contrast = np.kron(weights, np.eye(logs.shape[1], len(fits[0].parameters)))
    variance = np.einsum("ij,jk,ik->i", contrast, spread, contrast)
    variance += bound_as_deviation(structure.variation) ** 2
    if healthy:
        before = after.with_members(np.exp(logs[:healthy].mean(0)))
    else:
        before = replace(after, stiffness=np.array(structure.stiffness))
        variance = variance[: after.storeys] + bound_as_deviation(structure.tolerance) ** 2
    reasons = [p for d in diagnoses for p in d.problems]
    return Estimate(
        method="spectral",
        before=before,
        after=after,
        damping=fits[-1].damping,
        misfit=diagnoses[-1].misfit,
        reasons=tuple(reasons),
        notes=(
            widening,
            [round(d.severity, 2) for d in diagnoses],
            [f.settled for f in fits],
            [weighed],
        ),
        records=(),
        simulated=False,
        baselines=tuple(r.source for r in survey.baselines),
        deviation=np.sqrt(variance),
        band_hz=fits[-1].lines.band,
        spectra=diagnoses[-1].spectra,
    )
