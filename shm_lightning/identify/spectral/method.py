"""From a survey to an estimate, by the spectral method."""

import logging
from dataclasses import replace

import numpy as np
from threadpoolctl import ThreadpoolController

from shm_lightning.errors import InputError
from shm_lightning.identify.estimate import Estimate
from shm_lightning.identify.spectral import gaps, priors, remarks
from shm_lightning.identify.spectral.descent import descend
from shm_lightning.identify.spectral.diagnosis import diagnose
from shm_lightning.identify.spectral.search import Search
from shm_lightning.identify.spectral.uncertainty import covariance, stiffening, stiffer_than_nominal
from shm_lightning.identify.survey import Survey
from shm_lightning.identify.verdicts import bound_as_deviation, common_shift

_log = logging.getLogger(__name__)


@ThreadpoolController().wrap(limits=1)  # the matrices are too small to gain from threads
def identify(survey: Survey) -> Estimate:
    """Each storey's loss of stiffness, with its interval and verdict."""
    try:
        return _identify(survey)
    except np.linalg.LinAlgError as error:
        raise InputError(
            f"{survey.records[0].source}: no frame can be fitted. Check that the records are long "
            "enough, and sampled fast enough, to hold the frame's modes."
        ) from error


def _identify(survey: Survey) -> Estimate:
    first, *others = survey.all_records
    healthy, structure = len(survey.baselines), survey.structure
    searches = [gaps.with_rivals(Search(survey, first).first())]
    searches += [gaps.with_rivals(Search(survey, r).like(searches[0][0].fit.frame)) for r in others]
    found, rivals = zip(*searches, strict=True)
    weighed = found[0].fit.weighed
    prior = priors.two_states(found[0].centre, weighed, healthy, len(survey.records))
    fits, diagnoses = [f.fit for f in found], [f.diagnosis for f in found]
    if others or fits[0].lines.whole is not fits[0].lines:
        _log.info("Fitting the whole of every record")
        fits = descend([replace(f, lines=f.lines.whole, weighed=weighed) for f in fits], prior)
        diagnoses = [diagnose(fit) for fit in fits]
    spread, widening = covariance(fits, prior, compared=healthy > 0)

    # The change of each log member is the records' mean less the baselines'.
    logs = np.array([np.log(fit.frame.members) for fit in fits])
    after = fits[0].frame.with_members(np.exp(logs[healthy:].mean(0)))
    weights = [-1 / max(1, healthy)] * healthy + [1 / len(survey.records)] * len(survey.records)
    contrast = np.kron(weights, np.eye(logs.shape[1], len(fits[0].parameters)))
    variance = np.abs(np.einsum("ij,ij->i", contrast @ spread, contrast))
    variance += gaps.rivalry(np.concatenate(rivals), variance)
    variance += np.resize(gaps.blind_storeys(survey), len(variance)) * priors.CHANGE_SPREAD**2
    allowed = bound_as_deviation(structure.variation) ** 2
    if healthy:
        before = after.with_members(np.exp(logs[:healthy].mean(0)))
        excess = stiffening(np.log(after.members / before.members), variance, after.storeys)
    else:
        before = replace(after, stiffness=np.array(structure.stiffness))
        variance = variance[: after.storeys]
        allowed += bound_as_deviation(structure.tolerance) ** 2
        gain = np.log(after.stiffness / before.stiffness)
        excess = stiffer_than_nominal(gain, variance, allowed, widening)
    variance, widening = variance * excess**2, widening * excess
    change = np.log(after.stiffness / before.stiffness)
    reasons = [fault for record in survey.all_records for fault in record.faults]
    reasons += [p for d in diagnoses for p in d.problems] or remarks.doubts(survey, fits, change)
    shift = None if reasons else common_shift(change, np.sqrt(variance[: after.storeys]))
    return Estimate(
        method="spectral",
        before=before,
        after=after,
        damping=fits[healthy].damping.clip(min=0),
        misfit=diagnoses[healthy].misfit,
        reasons=tuple(reasons),
        notes=(*survey.notes(after), *remarks.notes(survey, fits[0], widening, shift)),
        records=tuple(record.source for record in survey.records),
        simulated=any(record.simulated for record in survey.all_records),
        baselines=tuple(record.source for record in survey.baselines),
        baseline_damping=fits[0].damping.clip(min=0) if healthy else None,
        deviation=np.sqrt(variance + allowed),
        common_shift=shift,
        band_hz=(float(fits[healthy].lines.band[0]), float(fits[healthy].lines.band[1])),
        spectra=diagnoses[healthy].spectra,
    )
