"""What changed the modes: damage, or the nuisances, each weighed by its evidence.

Every nuisance is allowed a little. Any one may also be large, at its odds. The errors of the
modes and of the model are not known either, so several sizes of each are averaged over.
"""

import math
from functools import cached_property

import numpy as np

from shm_lightning.arrays import Array
from shm_lightning.identify.changes.damage import drawn, stiffness_causes
from shm_lightning.identify.changes.features import Predictor, State
from shm_lightning.identify.changes.inference import Cause, Selection, draw_sizes
from shm_lightning.identify.changes.wandering import Wandering

# Each nuisance's usual deviation, its deviation where it is large, and the odds of that anywhere.
_MASS = 0.007, 0.08, 0.1  # of a floor's log mass
_GAIN = 0.003, 0.06, 0.1  # of a sensor's log gain
_SOIL = 0.004, 0.06, 0.1  # in the first mode's flexibility
_LEAK = 0.15  # of a neighbouring mode's shape in an observed one, where that is large
# Factors on the modes' standard errors, with the model's error as a share of the change.
_ERRORS = ((1, 0.04), (1, 0.15), (2, 0.15), (2, 0.4), (5, 0.4))
_LEAST_ERROR = 0.001
_REWEIGHTINGS, _DISTRUST = 3, 1.5
_OUTLYING = 1.5  # χ² a feature, past which a mode's frequency or shape is trusted less
_TWISTING_SHARE = 0.6  # the error of a change in frequency, where sway and twist share a mode
# The mean and deviation of the error in a storey's loss, in logarithm. A mode that twists strains
# each side differently, so a loss on one side can seem half or twice what it is.
_SCALE_ERROR, _TWISTING_SCALE_ERROR = (0, 0.1), (0.1, 0.5)
_DRAWS = 4000
_NUDGE = 0.01


class Explained:
    """The posterior of all causes.

    Args:
        before: The healthy state, in the modes that both show.
        after: The other.
        predictor: For those modes.
        soils: The flexibility in sway and rocking that each way of softening the soil adds.
        wandering: Between the states.
        twists: Whether sway and twist share modes, which the plane model then only approximates.
    """

    def __init__(
        self,
        before: State,
        after: State,
        predictor: Predictor,
        soils: list[Array],
        wandering: Wandering,
        twists: bool,
    ) -> None:
        self.predictor, self.wandering, self.twists = predictor, wandering, twists
        self.storeys = predictor.building.storeys
        change = after.features - before.features
        change[:, 0] += wandering.expected
        self.change, self.variances = change, before.variances + after.variances
        self.causes, self.nuisances = self._causes(soils)
        self._add_leaks(np.maximum(before.damping, after.damping))
        doubt = self._doubt()
        self.selections = [self._select(doubt * self._error_variances(*e)) for e in _ERRORS]
        self.best = max(self.selections, key=lambda selection: selection.evidence)

    def _select(self, variances: Array) -> Selection:
        covariance = self.nuisances + np.diag(variances.ravel())
        return Selection(self.change.ravel(), covariance, self.causes)

    def _doubt(self) -> Array:
        """Factors on the variances of frequencies and shapes that no cause explains (Student's t).

        Two modes in one peak, or a wrong pairing, then spoil that mode alone.
        """
        variances, doubt = self._error_variances(*_ERRORS[1]), np.ones_like(self.change)
        for _ in range(_REWEIGHTINGS):
            errors = doubt * variances
            left = errors * self._select(errors).residual().reshape(errors.shape)
            squares = left**2 / variances
            squares[:, 1:] = squares[:, 1:].mean(1, keepdims=True)
            doubt = np.maximum(1, squares / _OUTLYING) ** _DISTRUST
            if doubt.max() < 1.5:
                break
        return doubt

    def _causes(self, soils: list[Array]) -> tuple[list[Cause], Array]:
        """The large ones, and the covariance that the usual ones give the features."""
        predictor, building = self.predictor, self.predictor.building
        nudges = _NUDGE * np.eye(self.storeys)
        heavier = [building.with_parameters(mass=building.mass * np.exp(n)) for n in nudges]
        flexibility = 1 / building.parameters["soil"]
        softer = [building.with_parameters(soil=1 / (flexibility + _NUDGE * s)) for s in soils]
        kinds = {
            "mass": (_MASS, [predictor.change_to(other) / _NUDGE for other in heavier]),
            "gain": (_GAIN, list(map(predictor.by_gain, range(len(predictor.sensors))))),
            "soil": (_SOIL, [predictor.change_to(other) / _NUDGE for other in softer]),
        }
        causes = stiffness_causes(self.storeys, self.wandering, predictor.change_by)
        by_storey = np.array([predictor.change_by(nudge) / _NUDGE for nudge in nudges])
        uneven = self.wandering._replace(common=0).covariance(self.storeys)
        covariance = by_storey.T @ uneven @ by_storey
        covariance += self.wandering.common**2 * np.outer(predictor.common, predictor.common)
        for kind, ((usual, large, odds), signatures) in kinds.items():
            for n, signature in enumerate(signatures):
                place = 0 if kind == "soil" else n + 1
                causes.append(Cause(kind, place, signature, 0, large, odds / len(signatures)))
                covariance += usual**2 * np.outer(signature, signature)
        return causes, covariance

    def _add_leaks(self, damping: Array) -> None:
        """A shape errs mostly towards its neighbours', and at times by much where peaks overlap."""
        for n, (mode, gap, signature) in enumerate(self.predictor.by_leaks(), start=1):
            self.nuisances += self.variances[mode, 1:].sum() / 2 * np.outer(signature, signature)
            overlap = 2 * max(damping[mode], _LEAST_ERROR) / max(gap, _LEAST_ERROR)
            self.causes.append(Cause("leak", n, signature, 0, _LEAK, min(overlap**2, 0.5)))

    def _error_variances(self, factor: float, model_error: float) -> Array:
        """(mode, feature). The model errs in proportion to the change, but for a common shift."""
        uneven = self.change.copy()
        uneven[:, 0] -= np.median(uneven[:, 0])
        squares = uneven**2
        squares[:, 0] += squares[:, 0].mean()
        squares[:, 1:] += squares[:, 1:].mean(1, keepdims=True)
        variances = factor**2 * (self.variances + _LEAST_ERROR**2) + model_error**2 * squares / 2
        if self.twists:
            variances[:, 0] += _TWISTING_SHARE**2 * (
                squares[:, 0] + np.mean(self.change[:, 0] ** 2)
            )
        return variances

    @cached_property
    def unexplained(self) -> Array:
        """What the likeliest causes and the usual nuisances leave: (mode, feature)."""
        left = self.change.ravel() - self.best.explained - self.nuisances @ self.best.residual()
        return left.reshape(self.change.shape)

    @cached_property
    def sizes(self) -> Array:
        """(draw, cause)."""
        return draw_sizes(self.selections, _DRAWS)

    @cached_property
    def damage(self) -> Array:
        """Draws of each storey's loss of log stiffness, zero where it is sound: (draw, storey)."""
        mean, spread = _TWISTING_SCALE_ERROR if self.twists else _SCALE_ERROR
        scale = np.random.default_rng(1).lognormal(mean, spread, (_DRAWS, 1))
        alone = drawn(self.sizes, self.causes, "storey", self.storeys)[:, 1:]
        return scale * alone + drawn(self.sizes, self.causes, "all storeys", 0)

    def chances(self, kind: str, places: int) -> Array:
        """That a kind of cause is there, by place from 0."""
        return (drawn(self.sizes, self.causes, kind, places) != 0).mean(0)

    def if_damaged(self, storey: int) -> tuple[float, float]:
        """The loss of log stiffness that a storey, from 1, would have, and its standard error."""
        smallest = next(n for n, c in enumerate(self.causes) if c[:2] == ("storey", storey))
        size, error = self.best.if_present(smallest)
        understated = math.exp(sum(_TWISTING_SCALE_ERROR)) if self.twists else 1
        return understated * size, understated * error

    @property
    def common_shift(self) -> tuple[float, float]:
        """The loss of log stiffness that all storeys share as wandering, and its standard error."""
        shift, error = self.best.nuisance(self.predictor.common, self.wandering.common)
        return shift + self.wandering.expected, error
