"""One record's frame, damping and noise, and the descent that finds them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np
from scipy import linalg

from shm_lightning.arrays import Array
from shm_lightning.identify.spectral.likelihood import Likelihood
from shm_lightning.identify.spectral.lines import Lines
from shm_lightning.identify.spectral.modes import Modes, damping_ratios, damping_unknown
from shm_lightning.identify.spectral.noise import Noise
from shm_lightning.structures.frame import Frame

_FIRST_DAMPING = 0.05  # broad peaks, which overlap the record's from afar
_USUAL_DAMPING, _DAMPING_SPREAD = 0.02, 1.5  # the prior; the spread is of its logarithm
# About the longest step of each kind of unknown.
_MEMBER_STEP, _DAMPING_STEP, _LEVEL_STEP = 0.4, 1.5, 4.0
_RIDGE = 0.25
_COUPLING = 0.5  # of the frame with the noise: in full it makes both overshoot together
_SETTLED = 0.1  # the members' step, in standard errors
_SMALL_GAIN, _NO_GAIN = 2.0, 0.02  # of the cost; a step of one standard error changes it by 0.5


def parameters(frame: Frame, weighed: bool) -> Array:
    """The logarithms of a frame's members and, if `weighed`, of its masses."""
    return np.log(np.append(frame.members, frame.mass if weighed else []))


class Prior(NamedTuple):
    """A Gaussian on the parameters of every frame in a fit, one after another."""

    mean: Array
    precision: Array


@dataclass(frozen=True, eq=False)
class Fit:
    """A record and its unknowns.

    Attributes:
        weighed: Whether the frame's masses are unknowns too.
        own: The damping unknowns, (mode,), then the noise's values.
        cost: Of the descent that ended here, priors included.
        settled: Whether that descent converged.
    """

    lines: Lines
    noise: Noise
    frame: Frame
    own: Array
    weighed: bool = False
    cost: float = np.inf
    settled: bool = False

    @classmethod
    def start(cls, lines: Lines, frame: Frame) -> Self:
        noise = Noise(lines)
        damping = np.full(frame.storeys, damping_unknown(_FIRST_DAMPING))
        return cls(lines, noise, frame, np.append(damping, noise.start))

    @property
    def parameters(self) -> Array:
        return parameters(self.frame, self.weighed)

    @property
    def unknowns(self) -> Array:
        return np.append(self.parameters, self.own)

    @property
    def damping(self) -> Array:
        return damping_ratios(self.own[: self.frame.storeys])

    def moved(self, step: Array) -> Self:
        ends = np.cumsum(
            [len(self.frame.members), self.weighed * self.frame.storeys, self.frame.storeys]
        )
        members, mass, damping, levels = np.split(step, ends)
        frame = self.frame.with_members(self.frame.members * np.exp(members))
        if self.weighed:
            frame = replace(frame, mass=frame.mass * np.exp(mass))
        # The equation of motion is linear in the damping, so its step is taken as a straight one.
        now = self.own[: frame.storeys]
        damping = np.arcsinh(np.sinh(now) + np.cosh(now) * np.maximum(damping, -1))
        return replace(
            self, frame=frame, own=np.append(damping, self.own[frame.storeys :] + levels)
        )

    def likelihoods(self) -> Iterator[Likelihood]:
        damping, levels = np.split(self.own, [self.frame.storeys])
        modes = Modes(self.frame, self.weighed, damping)
        for segment in self.lines.segments:
            yield Likelihood(self.lines, segment, modes, self.noise, levels)

    def terms(self) -> tuple[float, Array, Array]:
        """The record's cost, its gradient and the information matrix, with no prior."""
        size = len(self.unknowns)
        cost, gradient, information = 0.0, np.zeros(size), np.zeros((size, size))
        for likelihood in self.likelihoods():
            by_line, jacobian = likelihood.slopes()
            jacobian = jacobian.reshape(size, -1)
            cost += likelihood.cost
            gradient += by_line.sum(1)
            information += 2 * (jacobian @ jacobian.T)
        return cost, gradient, information


class Posterior:
    """The cost of several records whose frames are tied by one prior, and its slopes.

    The unknowns run record by record.

    Attributes:
        members: Where the frames' parameters are among them.
    """

    def __init__(self, fits: Sequence[Fit], prior: Prior) -> None:
        count, storeys = len(fits[0].parameters), fits[0].frame.storeys
        self.starts = np.cumsum([0, *(len(fit.unknowns) for fit in fits)])
        self.members = (self.starts[:-1, None] + np.arange(count)).ravel()
        usual = np.full(storeys, damping_unknown(_USUAL_DAMPING))
        means, precisions, limits = [], [], []
        for fit in fits:
            means += [np.zeros(count), usual, fit.noise.start]
            precisions += [np.eye(count), np.eye(storeys) / _DAMPING_SPREAD**2, fit.noise.precision]
            limits += [_MEMBER_STEP] * count + [_DAMPING_STEP] * storeys
            limits += [_LEVEL_STEP] * len(fit.noise.start)
        self.mean, self.precision = np.concatenate(means), linalg.block_diag(*precisions)
        self.mean[self.members] = prior.mean
        self.precision[np.ix_(self.members, self.members)] = prior.precision
        self.limits = np.array(limits)
        self.of_noise = self.limits == _LEVEL_STEP

    def terms(self, fits: Sequence[Fit]) -> tuple[float, Array, Array]:
        offset = np.concatenate([fit.unknowns for fit in fits]) - self.mean
        gradient, information = self.precision @ offset, self.precision.copy()
        cost = float(offset @ gradient / 2)
        for fit, at in zip(fits, map(slice, self.starts, self.starts[1:]), strict=True):
            own_cost, own_gradient, own_information = fit.terms()
            cost += own_cost
            gradient[at] += own_gradient
            information[at, at] += own_information
        return cost, gradient, information


def descend(
    fits: Sequence[Fit], prior: Prior, most_steps: int = 60, haste: float = 1.0
) -> list[Fit]:
    """Move every unknown to the nearest minimum of the cost, by damped Newton steps.

    `haste` widens the tolerances, for a fit that only leads to another.
    """
    posterior = Posterior(fits, prior)
    members, limits = posterior.members, posterior.limits
    coupling = np.where(posterior.of_noise == posterior.of_noise[:, None], 1, _COUPLING)
    cost, gradient, information = posterior.terms(fits)
    length, settled = 1.0, False
    for _ in range(most_steps):
        # The ridge keeps a step near its limit, and fades as the minimum nears.
        inverse = np.linalg.inv(
            information * coupling + np.diag(_RIDGE * np.abs(gradient) / limits)
        )
        step = -inverse @ gradient
        gain = -gradient @ step / 2 / haste**2
        still = (step[members] ** 2 < (haste * _SETTLED) ** 2 * inverse[members, members]).all()
        if settled := bool(length * gain < _NO_GAIN or (still and gain < _SMALL_GAIN)):
            break
        step *= length / max(1, np.abs(step / limits).max() / 2)
        trial = list(map(Fit.moved, fits, np.split(step, posterior.starts[1:-1])))
        terms = posterior.terms(trial)
        if terms[0] < cost:
            fits, (cost, gradient, information), length = trial, terms, min(1, 2 * length)
        else:
            length /= 3
    return [replace(fit, cost=cost, settled=settled) for fit in fits]
