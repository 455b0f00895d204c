"""Finding the minimum of the cost, by damped Gauss–Newton steps with two corrections."""

from collections import deque
from collections.abc import Sequence

import numpy as np

from shm_lightning.arrays import Array
from shm_lightning.identify.priors import Gaussian
from shm_lightning.identify.spectral.fit import Fit, Point, Posterior

_LONGEST_STEPS = np.array([0.4, 1.5, 4.0])  # about, for a member, a damping and a noise unknown
_RIDGE = 0.25
_FADE = 3.0
_COUPLING = 0.5  # of the frame with the noise: in full it makes both overshoot together
_CONVERGED = 0.2  # the members' step, in standard errors
_SMALL_GAIN, _NO_GAIN = 2.0, 0.02  # of the cost; a step of one standard error changes it by 0.5
_NEAR = 5.0  # a gain below which the curvature hardly changes from step to step
_IN_VALLEY = 30.0  # a gain below which a failed step is first taken back to the floor
_RETURNS = 2
_MEMORY = 20
_REFRESH = 4  # steps between two curvatures, once near
_STRAIGHT = 0.003  # a step of the members too short to leave the valley
_ROUGH = 0.003  # change of log frequency


def descend(
    fits: Sequence[Fit], prior: Gaussian, most_steps: int = 100, rough: bool = False
) -> list[Fit]:
    """Go to the nearest minimum or, if `rough`, until the frequencies hold still."""
    posterior = Posterior(fits, prior)
    members, limits = posterior.parameters, _LONGEST_STEPS[posterior.kinds]
    of_noise = posterior.kinds == 2
    coupling = np.where(of_noise == of_noise[:, None], 1, _COUPLING)
    here, history = Point(posterior, fits), deque[tuple[Array, Array]](maxlen=_MEMORY)
    length, converged, age, path = 1.0, False, _REFRESH, [_frequencies(fits)]
    still, gain = 0, np.inf
    for _ in range(most_steps):
        if age >= _REFRESH:
            information, age = here.information() * coupling, 0
        # The ridge keeps a step near its limit. It fades with the gain too, since the slightest
        # slope across a narrow valley would otherwise hold back the step along it.
        ridge = np.minimum(_RIDGE * np.abs(here.gradient) / limits, _FADE * gain / limits**2)
        inverse = np.linalg.inv(information + np.diag(ridge))
        step = -_remembering(inverse, history, here.gradient)
        gain = -here.gradient @ step / 2
        # Absent kinds of noise sink without end, long after the members have stopped.
        still = (still + 1) * (step[members] ** 2 < _CONVERGED**2 * inverse[members, members]).all()
        if converged := bool(length * gain < _NO_GAIN or gain < still * _SMALL_GAIN):
            break
        if rough and len(path) > 5 and np.ptp(path[-4:], axis=0).max() < _ROUGH:
            break
        step *= length / max(1, np.abs(step / limits).max() / 2)
        trial = Point(posterior, posterior.moved(here.fits, step))
        for _ in range(_RETURNS if gain < _IN_VALLEY else 0):
            if trial.cost > here.cost and np.abs(step[members]).max() > _STRAIGHT:
                back = _to_the_floor(trial)
                step, trial = step + back, Point(posterior, posterior.moved(trial.fits, back))
        if trial.cost < here.cost:
            change, age = trial.gradient - here.gradient, age + 1
            if here.cost - trial.cost > _NEAR:
                history.clear()
                age = _REFRESH
            elif step @ change > 0:
                history.append((step, change))
            here, length = trial, min(1, 2 * length)
            path.append(_frequencies(here.fits))
        else:
            length, age = length / 3, age and _REFRESH
    return [fit.ended(here.cost, converged) for fit in here.fits]


def _to_the_floor(point: Point) -> Array:
    """The members' step back down the valley's side.

    The records fix the frequencies far more tightly than any member, so the cost's valley is narrow
    and curved, and a straight step along it climbs the side.
    """
    members, step = point.posterior.parameters, np.zeros_like(point.gradient)
    slope, curvature = point.gradient[members], point.information()[np.ix_(members, members)]
    ridge = _RIDGE * np.abs(slope).max() / _LONGEST_STEPS[0] * np.eye(len(slope))
    step[members] = -np.linalg.solve(curvature + ridge, slope)
    return step


def _frequencies(fits: Sequence[Fit]) -> Array:
    """The logarithm of every fit's ω."""
    return np.log(np.concatenate([fit.modes.omega for fit in fits]))


def _remembering(inverse: Array, history: Sequence[tuple[Array, Array]], gradient: Array) -> Array:
    """H⁻¹ g by L-BFGS from `inverse`. The last steps show what Gauss–Newton misses."""
    weights = []
    for step, change in reversed(history):
        weights.append(step @ gradient / (step @ change))
        gradient = gradient - weights[-1] * change
    result = inverse @ gradient
    for (step, change), weight in zip(history, reversed(weights), strict=True):
        result += (weight - change @ result / (step @ change)) * step
    return result
