"""One record's frame, damping and noise, and the cost that they are to minimise."""

import copy
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from shm_lightning.arrays import Array, block_diagonal
from shm_lightning.identify.priors import Gaussian, Prior
from shm_lightning.identify.spectral.likelihood import Likelihood
from shm_lightning.identify.spectral.lines import Lines, Segment
from shm_lightning.identify.spectral.modes import Modes, damping_ratios, damping_unknown
from shm_lightning.identify.spectral.noise import Noise
from shm_lightning.structures.building import Building

_FIRST_DAMPING = 0.05  # broad peaks, which overlap the record's from afar
_USUAL_DAMPING, _DAMPING_SPREAD = 0.02, 1.5  # the prior; the spread is of its logarithm


@dataclass(frozen=True, eq=False)
class Fit:
    """A record and its unknowns.

    Attributes:
        prior: Which of the frame's parameters are unknown.
        nuisances: The damping unknowns, (mode,), then the noise's values.
        cost: Of the descent that ended here, priors included.
        converged: Whether that descent did.
    """

    lines: Lines
    noise: Noise
    frame: Building
    prior: Prior
    nuisances: Array
    cost: float = np.inf
    converged: bool = False

    @classmethod
    def start(cls, lines: Lines, frame: Building, prior: Prior) -> Self:
        noise = Noise(lines)
        damping = np.full(frame.freedoms, damping_unknown(_FIRST_DAMPING))
        return cls(lines, noise, frame, prior, np.append(damping, noise.start))

    @cached_property
    def parameters(self) -> Array:
        return self.frame.logs(self.prior.unknowns)

    @property
    def unknowns(self) -> Array:
        return np.append(self.parameters, self.nuisances)

    @property
    def damping(self) -> Array:
        return damping_ratios(self.nuisances[: self.frame.freedoms])

    @property
    def noise_levels(self) -> Array:
        return self.nuisances[self.frame.freedoms :]

    def moved(self, step: Array) -> Self:
        count, modes = len(self.parameters), self.frame.freedoms
        frame = self.frame.with_logs(self.prior.unknowns, self.parameters + step[:count])
        # The equation of motion is linear in the damping, so its step is taken as a straight one.
        now, rise = self.nuisances[:modes], np.maximum(step[count : count + modes], -1)
        damping = np.arcsinh(np.sinh(now) + np.cosh(now) * rise)
        levels = self.noise_levels + step[count + modes :]
        return replace(self, frame=frame, nuisances=np.append(damping, levels))

    @cached_property
    def modes(self) -> Modes:
        return Modes(self.frame, self.prior.unknowns, self.nuisances[: self.frame.freedoms])

    def likelihoods(self) -> Iterable[Likelihood]:
        """One a segment. A long record's are made again each time, and not all held in memory."""
        segments = self.lines.segments
        return [self._only] if len(segments) == 1 else map(self._likelihood, segments)

    @cached_property
    def _only(self) -> Likelihood:
        return self._likelihood(self.lines.segments[0])

    def _likelihood(self, segment: Segment) -> Likelihood:
        return Likelihood(self.lines, segment, self.modes, self.noise, self.noise_levels)

    def ended(self, cost: float, converged: bool) -> Self:
        """As a descent leaves it. Unlike `replace`, this keeps what has been worked out."""
        fit = copy.copy(self)
        vars(fit).update(cost=cost, converged=converged)
        return fit


class Posterior:
    """The unknowns of several records whose frames are tied by one prior.

    The unknowns run record by record.

    Attributes:
        parameters: Where the frames' parameters are among them.
        kinds: Of each: 0 for those, 1 for damping and 2 for noise.
    """

    def __init__(self, fits: Sequence[Fit], prior: Gaussian) -> None:
        count, modes = len(fits[0].parameters), fits[0].frame.freedoms
        self.starts = np.cumsum([0, *(len(fit.unknowns) for fit in fits)])
        self.parameters = (self.starts[:-1, None] + np.arange(count)).ravel()
        usual = np.full(modes, damping_unknown(_USUAL_DAMPING))
        means, precisions, kinds = [], [], []
        for fit in fits:
            means += [np.zeros(count), usual, fit.noise.start]
            precisions += [np.eye(count), np.eye(modes) / _DAMPING_SPREAD**2, fit.noise.precision]
            kinds += [0] * count + [1] * modes + [2] * len(fit.noise.start)
        self.mean, self.precision = np.concatenate(means), block_diagonal(*precisions)
        self.mean[self.parameters] = prior.mean
        self.precision[np.ix_(self.parameters, self.parameters)] = prior.precision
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
            at = slice(start, start + len(fit.unknowns))
            for likelihood in fit.likelihoods():
                information[at, at] += likelihood.information()[0]
        return information
