"""The Whittle likelihood of a few poles in one window, and its maximum by Fisher scoring.

Each filtered line x is complex Gaussian, with mean m and variance v:

    m = Σ_r h_r bᵣᵀu + p(f)ᵀu        v = exp(c f) Σ_r a_r |h_r + β_r|² + q(f)

h_r is pole r's transfer function. u holds the measured inputs and a constant, which stands for the
state at the record's ends, so a free decay is all mean. The a_r are the levels of the unmeasured
loads and c is their slope. β_r skews a peak, as other modes do when one load moves them all. The
polynomials p and q stand for noise and for distant modes; q is a positive sum of Bernstein's.
The cost is Σ log v + |x − m|² / v, with the linear unknowns b and p solved for at each step.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import optimize
from scipy.linalg import lapack

from shm_lightning.arrays import Array
from shm_lightning.modal.transfer import modal_response, modal_transfer
from shm_lightning.modal.window import Window

_MOST_STEPS = 20
_SETTLED = 0.05  # promised fall in the cost; one standard error is 0.5
_LAST_FALL, _LAST_FALL_A_LINE = 0.3, 1e-4  # after so small a step, the next is far smaller
_LARGEST_FALL = 0.95  # of a level, in one step
_SKEW_PRIOR = 0.2  # deviation of β, over the peak's height
_BACKGROUND = np.arange(4)  # the powers in q's terms


@dataclass(frozen=True, eq=False)
class Fit:
    """The model at one value of its unknowns.

    Attributes:
        unknowns: Each pole's log frequency, ζ and β, kind by kind; c; each a_r; q's coefficients.
        cost: The negative log-likelihood.
        transfer: h, (row, pole).
        skewed: h + β, (row, pole).
        terms: What each a_r and each of q's coefficients multiplies in v, (row, term).
        variance: v, (row,).
        basis: The columns that m is made of, over √v, (row, column).
        gram: The Cholesky factor of their products.
        coefficients: b, (pole, load).
        residual: (x − m) / √v, (row,).
    """

    unknowns: Array
    cost: float
    transfer: Array
    skewed: Array
    terms: Array
    variance: Array
    basis: Array
    gram: Array
    coefficients: Array
    residual: Array

    @property
    def frequency(self) -> Array:
        return np.exp(self.unknowns[: len(self.coefficients)])

    @property
    def damping(self) -> Array:
        return self.unknowns[len(self.coefficients) : 2 * len(self.coefficients)]

    @cached_property
    def shares(self) -> Array:
        """Each pole's part of v, (row, pole)."""
        poles = len(self.coefficients)
        levels = self.unknowns[3 * poles + 1 : 4 * poles + 1]
        return self.terms[:, :poles] * levels / self.variance[:, None]


class Likelihood:
    """Of a window's poles, or with `without_first` of its neighbours alone."""

    def __init__(self, window: Window, without_first: bool = False) -> None:
        self.window = window
        self.poles = window.poles[without_first:]
        if without_first:
            # One of the same frequency and another shape would take over what the filter passes.
            first, held = window.poles[0], window.poles[window.free :]
            twins = [p for p in held if first.gap(p) < 1 and 1 / 3 < p.width / first.width < 3]
            self.poles = [pole for pole in self.poles if pole not in twins]
        count, self.moving = len(self.poles), window.free - without_first
        lines, loads = len(window.signal), window.loads.shape[1]
        self.s = 1j * window.frequency

        position = np.log(window.frequency + lines / 10)[:, None]
        self.position = 2 * (position - position.min()) / np.ptp(position) - 1
        rise = 0.5 + 0.38 * self.position  # short of 0 and 1, so that q is nowhere zero
        self.background = rise**_BACKGROUND * (1 - rise) ** _BACKGROUND[::-1]
        # A short window cannot afford a quadratic for every load.
        terms = min(max(lines // (3 * loads) - len(window.poles), 1), 3)
        linear = 2 * (window.frequency[:, None] - window.start) / lines - 1
        self.smooth = _products(linear ** np.arange(terms), window.loads)

        self.first_level = 3 * count + 1
        moving, size = np.arange(self.moving), 4 * count + 1 + len(_BACKGROUND)
        self.free = np.concatenate([moving, count + moving, np.arange(2 * count, size)])
        skews = [_SKEW_PRIOR * pole.frequency / (2 * pole.width) for pole in self.poles]
        self.prior_deviation = np.array([*skews, 1.0])
        self.precision = np.zeros(size)
        self.precision[2 * count : self.first_level] = self.prior_deviation**-2

    def start(self) -> Fit:
        """The poles as they stand, with levels that match what the mean leaves unexplained."""
        count, lines = len(self.poles), self.window.count
        unknowns = np.zeros(len(self.precision))
        unknowns[:count] = np.log([pole.frequency for pole in self.poles])
        unknowns[count : 2 * count] = [pole.damping for pole in self.poles]
        unknowns[-len(_BACKGROUND) :] = 1, 3, 3, 1  # so v = 1
        fit = self.at(unknowns)
        power = np.abs(fit.residual) ** 2 + 1e-30
        levels = (power / lines) @ fit.terms / np.sum(fit.terms**2, axis=0) / 3
        for _ in range(3):  # iteratively reweighted least squares
            weight = np.sqrt(lines) / (fit.terms @ levels)
            design = fit.terms * levels * weight[:, None]
            levels *= 0.03 + optimize.nnls(design, power / lines * weight, maxiter=999)[0]
        unknowns[self.first_level :] = levels
        return self.at(unknowns)

    def at(self, unknowns: Array) -> Fit:
        window, count = self.window, len(self.poles)
        log_frequency, damping, skews = unknowns[: 3 * count].reshape(3, count)
        transfer = modal_response(self.s, np.exp(log_frequency), damping)
        skewed = transfer + skews
        peaks = (skewed * skewed.conj()).real * np.exp(unknowns[3 * count] * self.position)
        terms = np.concatenate([peaks, self.background], axis=1)
        variance = terms @ unknowns[self.first_level :] + 1e-28

        weight = variance**-0.5
        basis = np.concatenate([_products(transfer, window.loads), self.smooth], axis=1)
        basis *= weight[:, None]
        adjoint, data = basis.conj().T, window.filtered * weight
        products = adjoint @ basis
        products.flat[:: len(products) + 1] *= 1 + 1e-11
        gram, linear, _ = lapack.zposv(products, adjoint @ data)
        residual = data - basis @ linear
        cost = window.count @ np.log(variance) + np.vdot(residual, residual).real
        cost += self.precision @ unknowns**2 / 2
        loads = window.loads.shape[1]
        b = linear[: count * loads].reshape(count, loads)
        return Fit(unknowns, cost, transfer, skewed, terms, variance, basis, gram, b, residual)

    def score(self, fit: Fit) -> tuple[Array, Array]:
        """The log-likelihood's gradient by the free unknowns, and their Fisher information."""
        window, moving, shares = self.window, self.moving, fit.shares
        _, by_frequency, by_damping = modal_transfer(
            self.s, fit.frequency[:moving], fit.damping[:moving]
        )
        by_skewed = 2 * shares / fit.skewed
        slopes = [
            (by_skewed[:, :moving] * by_frequency).real,
            (by_skewed[:, :moving] * by_damping).real,
            by_skewed.real,
            shares.sum(1, keepdims=True) * self.position,
            fit.terms / fit.variance[:, None],
        ]
        of_variance = np.concatenate(slopes, axis=1)  # the Jacobian of log v
        gradient = (np.abs(fit.residual) ** 2 - window.count) @ of_variance
        information = (of_variance.T * window.count) @ of_variance

        if moving:
            drive = window.loads @ fit.coefficients[:moving].T / np.sqrt(fit.variance)[:, None]
            of_mean = np.concatenate([by_frequency * drive, by_damping * drive], axis=1)
            # What the linear unknowns can take up tells nothing of the poles.
            of_mean -= fit.basis @ lapack.zpotrs(fit.gram, fit.basis.conj().T @ of_mean)[0]
            gradient[: 2 * moving] += 2 * (fit.residual.conj() @ of_mean).real
            information[: 2 * moving, : 2 * moving] += 2 * (of_mean.conj().T @ of_mean).real

        gradient -= (self.precision * fit.unknowns)[self.free]
        information.flat[:: len(information) + 1] += self.precision[self.free]
        return gradient, information

    def maximise(self, good_enough: float = -np.inf) -> Fit:
        """Fisher scoring, until the cost settles, is `good_enough` or plainly never will be."""
        fit, count = self.start(), self.window.count
        last_fall = max(_LAST_FALL, _LAST_FALL_A_LINE * len(self.window.signal))
        for _ in range(_MOST_STEPS):
            if fit.cost < good_enough:
                break
            step, promised = self._step(fit)
            # Where the model fits badly the standard errors are larger, and so is the tolerance.
            misfit = np.abs(np.abs(fit.residual) ** 2 - count) @ count**-0.5 / len(count)
            settled = _SETTLED * max(1, 2 * misfit**2)
            if promised < settled:
                break
            for fraction in (1, 0.4, 0.1, 0.02):
                unknowns = fit.unknowns.copy()
                unknowns[self.free] += fraction * step
                if (trial := self.at(unknowns)).cost < fit.cost:
                    break
            else:
                break
            fall, fit = fit.cost - trial.cost, trial
            if (
                fall < max(settled, last_fall)
                or fit.cost - 5 * (fall + promised) > good_enough > -np.inf
            ):
                break
        return fit

    def scaled_score(self, fit: Fit) -> tuple[Array, Array, Array]:
        """The score in units of each free unknown's reach, and those units.

        A pole's reach is most of its own width. A skew's is as far as its square is small in v.
        A level enters linearly, and may move by many of its standard errors.
        """
        gradient, information = self.score(fit)
        damping, frequency = fit.damping[: self.moving], fit.frequency[: self.moving]
        width = 0.7 * np.minimum(np.maximum(np.abs(damping), 0.5 / frequency), 0.2)
        levels = 1e3 / np.sqrt(information.diagonal()[-fit.terms.shape[1] :])
        skews = 0.4 / np.sqrt((fit.shares / np.abs(fit.skewed) ** 2).max(0) + 1e-300)
        bends = np.minimum(np.append(skews, 0.5), self.prior_deviation)
        reach = np.concatenate([width, width, bends, levels])
        return gradient * reach, information * reach * reach[:, None], reach

    def _step(self, fit: Fit) -> tuple[Array, float]:
        """The scoring step that keeps levels positive and all within reach, and its promise."""
        gradient, information, reach = self.scaled_score(fit)
        levels = fit.terms.shape[1]
        lowest = np.full(len(reach), -1.5)
        lowest[-levels:] = -_LARGEST_FALL * fit.unknowns[-levels:] / reach[-levels:]
        restraint = 0.3 + 1e-10 * information.diagonal()
        for _ in range(4):
            root = lapack.dpotrf(information + np.diag(restraint))[0]
            target = lapack.dtrtrs(root, gradient, trans=1)[0] - root @ lowest
            step = lowest + optimize.nnls(root, target, maxiter=999)[0]
            size = np.abs(step[:-levels])
            if size.max() < 1.4:
                break
            # Levenberg's damping, raised for each unknown that would go too far.
            restraint[:-levels] += (size > 1) * (
                restraint[:-levels] * size + np.abs(gradient[:-levels]) / 2
            )
        step /= max(1, size.max() / 1.5)
        return step * reach, float(gradient @ step - step @ information @ step / 2)


def _products(factors: Array, loads: Array) -> Array:
    """Each factor times each load: (row, factor), (row, load) → (row, factor × load)."""
    return (factors[:, :, None] * loads[:, None, :]).reshape(len(loads), -1)
