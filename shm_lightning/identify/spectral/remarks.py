"""What a reader must know beside the numbers: grounds for doubt, and notes."""

from collections.abc import Sequence

import numpy as np

from shm_lightning.arrays import Array
from shm_lightning.identify.spectral.fit import Fit
from shm_lightning.identify.spectral.gaps import blind_storeys
from shm_lightning.identify.spectral.peaks import FEWEST_PERIODS
from shm_lightning.identify.survey import Survey

_WRONG_SCALE = 3.0  # of most storeys' stiffness, up or down
_WRONG_MASS = 0.25
_NOTED_WIDENING = 1.5


def doubts(survey: Survey, fits: Sequence[Fit], change: Array) -> list[str]:
    """Why frames that explain their records may still be wrong. `change` is of log stiffness."""
    reasons = []
    for fit in fits:
        record, first_hz = fit.lines.record, fit.frame.frequencies_hz[0]
        if record.duration * first_hz < FEWEST_PERIODS:
            reasons.append(
                f"{record.source} holds fewer than {FEWEST_PERIODS} periods of the first mode, at "
                f"{first_hz:.3g} Hz. Give a longer record."
            )
    if not fits[0].settled:
        reasons.append(
            "The fit did not converge. Give longer records, or narrow the site file's band."
        )
    if abs(np.median(change)) > np.log(_WRONG_SCALE):
        reasons.append(
            f"The whole frame is {np.exp(np.median(change)):.3g} times as stiff as "
            + (
                "in the baseline. Check that both are of the same frame, at the same rate."
                if survey.baselines
                else (
                    "the site file says. Check the rate, and that mass is in kg and "
                    "stiffness in N/m."
                )
            )
        )
    floor, heavier = _heaviest_change(survey, fits[0])
    if abs(heavier) > _WRONG_MASS:
        reasons.append(
            f"The records disagree with the masses: they ask for {heavier:+.0%} on floor {floor}. "
            "Check that floor's mass and its sensor's gain."
        )
    return reasons


def notes(survey: Survey, fit: Fit, widening: float, shift: float | None) -> list[str]:
    found = []
    if shift is not None:
        cause = (
            "as temperature can cause; it is within structure.variation"
            if abs(shift) <= survey.structure.variation
            else "more than structure.variation allows: a change of temperature, mass or load "
            "level can cause that, and so can damage throughout"
        )
        way = "softer" if shift > 0 else "stiffer"
        found.append(
            f"The storeys share a common shift: all are about {abs(shift):.1%} {way}, {cause}."
        )
    if blind := np.count_nonzero(blind_storeys(survey)):
        found.append(
            f"The sensors cannot tell storeys 1 to {blind} apart. Measure another of their floors."
        )
    if fit.weighed:
        floor, heavier = _heaviest_change(survey, fit)
        found.append(
            "The masses were refined, since the site file's fit significantly worse. The largest "
            f"change is {heavier:+.0%}, on floor {floor}."
        )
    if widening > _NOTED_WIDENING:
        found.append(
            "The model does not fit exactly, so the standard errors are widened "
            f"{widening:.1f} times."
        )
    return found


def _heaviest_change(survey: Survey, fit: Fit) -> tuple[int, float]:
    heavier = fit.frame.mass / survey.mass - 1
    floor = int(np.abs(heavier).argmax())
    return floor + 1, float(heavier[floor])
