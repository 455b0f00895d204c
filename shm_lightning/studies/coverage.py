"""How often a method's intervals and verdicts are right, on random simulated frames."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from shm_lightning.arrays import Array
from shm_lightning.identify.methods import identify
from shm_lightning.studies.random_frames import Trial, random_trial


class Outcome(NamedTuple):
    """One trial. An unreliable one covers nothing and finds nothing.

    Attributes:
        covered: Whether each storey's interval holds its planted loss, (storey,).
        found: Whether each damaged storey was called so; empty without a baseline and all floors.
        widths: Of each storey's interval, (storey,).
        alarm: Whether any member was called damaged or stiffer; None unless the frame is healthy.
        misplaced: Whether a sound storey of a damaged frame was called damaged; likewise.
    """

    seed: int
    kind: str
    load: str
    unreliable: bool
    covered: Array
    found: Array
    widths: Array
    alarm: bool | None
    misplaced: bool | None


class Share(NamedTuple):
    hits: int
    total: int

    @property
    def rate(self) -> float:
        return self.hits / self.total if self.total else np.nan

    def __str__(self) -> str:
        return f"{self.rate:.1%} ({self.hits} of {self.total})"


def run_trial(
    seed: int, make: Callable[[int], Trial] = random_trial, method: str = "spectral"
) -> Outcome:
    trial = make(seed)
    survey, loss, estimate = trial.survey, trial.loss, identify(trial.survey, method)
    low, high = np.array([(storey.low, storey.high) for storey in estimate.storeys]).T
    damaged = np.array([storey.verdict == "damaged" for storey in estimate.storeys])
    changed = any(m.verdict in ("damaged", "stiffer") for m in estimate.storeys + estimate.beams)
    healthy = not (loss.any() or trial.beam_loss.any())
    full = bool(survey.baselines) and len(survey.records[0].floors) == len(loss)
    return Outcome(
        seed=seed,
        kind=trial.kind,
        load=trial.load,
        unreliable=bool(estimate.reasons),
        covered=(low <= loss) & (loss <= high) & (not estimate.reasons),
        found=damaged[(loss >= 0.1) & full],
        widths=high - low,
        alarm=changed if healthy else None,
        misplaced=None if healthy else bool(damaged[loss == 0].any()),
    )


def share(outcomes: Sequence[Outcome], field: str) -> Share:
    """How often a field of the outcomes is true, where it applies."""
    values = [
        v
        for o in outcomes
        if getattr(o, field) is not None
        for v in np.atleast_1d(getattr(o, field))
    ]
    return Share(int(sum(values)), len(values))
