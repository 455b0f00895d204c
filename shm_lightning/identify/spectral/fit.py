"""One record's frame, damping and noise, and the cost that they are to minimise."""

import copy
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from shm_lightning.arrays import Array, block_diagonal
from shm_lightning.identify.spectral.likelihood import Likelihood
from shm_lightning.identify.spectral.lines import Lines, Segment
from shm_lightning.identify.spectral.modes import Modes, damping_ratios, damping_unknown
from shm_lightning.identify.spectral.noise import Noise
from shm_lightning.structures.frame import Frame

_FIRST_DAMPING = 0.05  # broad peaks, which overlap the record's from afar
_USUAL_DAMPING, _DAMPING_SPREAD = 0.02, 1.5  # the prior; the spread is of its logarithm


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

    @cached_property
    def modes(self) -> Modes:
        return Modes(self.frame, self.weighed, self.own[: self.frame.storeys])

    def likelihoods(self) -> Iterable[Likelihood]:
        """One a segment. A long record's are made again each time, and not all held in memory."""
        segments = self.lines.segments
        return [self._only] if len(segments) == 1 else map(self._likelihood, segments)

    @cached_property
    def _only(self) -> Likelihood:
        return self._likelihood(self.lines.segments[0])

    def _likelihood(self, segment: Segment) -> Likelihood:
        levels = self.own[self.frame.storeys :]
        return Likelihood(self.lines, segment, self.modes, self.noise, levels)

    def ended(self, cost: float, settled: bool) -> Self:
        """As a descent leaves it. Unlike `replace`, this keeps what has been worked out."""
        fit = copy.copy(self)
        vars(fit).update(cost=cost, settled=settled)
        return fit


class Posterior:
    """The unknowns of several records whose frames are tied by one prior.

    The unknowns run record by record.

    Attributes:
        members: Where the frames' parameters are among them.
        kinds: Of each: 0 for those, 1 for damping and 2 for noise.
    """

    def __init__(self, fits: Sequence[Fit], prior: Prior) -> None:
        count, storeys = len(fits[0].parameters), fits[0].frame.storeys
        self.starts = np.cumsum([0, *(len(fit.unknowns) for fit in fits)])
        self.members = (self.starts[:-1, None] + np.arange(count)).ravel()
        usual = np.full(storeys, damping_unknown(_USUAL_DAMPING))
        means, precisions, kinds = [], [], []
        for fit in fits:
            means += [np.zeros(count), usual, fit.noise.start]
            precisions += [np.eye(count), np.eye(storeys) / _DAMPING_SPREAD**2, fit.noise.precision]
            kinds += [0] * count + [1] * storeys + [2] * len(fit.noise.start)
        self.mean, self.precision = np.concatenate(means), block_diagonal(*precisions)
        self.mean[self.members] = prior.mean
        self.precision[np.ix_(self.members, self.members)] = prior.precision
        self.kinds = np.array(kinds)

    def moved(self, fits: Sequence[Fit], step: Array) -> list[Fit]:
        return list(map(Fit.moved, fits, np.split(step, self.starts[1:-1])))


class Point:
    """The cost at some fits, and its slopes when they are asked for."""

    def __init__(self, posterior: Posterior, fits: Sequence[Fit]) -> None:
        self.posterior, self.fits = posterior, fits
        offset = np.concatenate([fit.unknowns for fit in fits]) - posterior.mean
        self.cost = float(offset @ posterior.precision @ offset / 2)
        self.gradient = posterior.precision @ offset
        for fit, start in zip(fits, posterior.starts, strict=False):
            for likelihood in fit.likelihoods():
                self.cost += likelihood.cost
                self.gradient[start : start + len(fit.unknowns)] += likelihood.gradient.sum(1)

    def information(self) -> Array:
        """The Gauss–Newton matrix, the priors' included."""
        information = self.posterior.precision.copy()
        for fit, start in zip(self.fits, self.posterior.starts, strict=False):
            own = slice(start, start + len(fit.unknowns))
            for likelihood in fit.likelihoods():
                information[own, own] += likelihood.information()[0]
        return information
