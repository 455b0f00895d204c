"""The Whittle likelihood of a few poles in one window, and its maximum by Fisher scoring.

Each filtered line x is complex Gaussian, with mean m and variance v:

    m = Σ_r h_r bᵣᵀu + p(f)ᵀu        v = exp(c f) Σ_r exp(a_r) |h_r + β_r|² + exp(q(f))

h_r is pole r's transfer function. u holds the measured inputs and a constant, which stands for the
state at the record's ends, so a free decay is all mean. The a_r are the levels of the unmeasured
loads, and c is their slope. The polynomials p and q stand for noise and for distant modes.
The cost is Σ log v + |x − m|² / v, with the linear unknowns b and p solved for at each step.
"""

from dataclasses import dataclass

import numpy as np
from scipy import special
from scipy.linalg import lapack

from shm_lightning.arrays import Array
from shm_lightning.modal.transfer import modal_response, modal_transfer
from shm_lightning.modal.window import Window

_MOST_STEPS = 20
_SETTLED = 0.05  # fall in the cost; one standard error is 0.5
_LARGEST_STEP = 2.0  # of a log level
_MOST_HUMP = 0.7
_SKEW_PRIOR = 0.2  # deviation of each slope and curvature of a log spectrum, over half a window


@dataclass(frozen=True, eq=False)
class Fit:
    """The model at one value of its unknowns.

    Attributes:
        unknowns: Each pole's log frequency, ζ, a_r and β_r, kind by kind; c; q's coefficients.
        cost: The negative log-likelihood.
        transfer: h, (row, pole).
        coefficients: b, (pole, load).
        basis: The columns that m is made of, over √v, (row, column).
        gram: The Cholesky factor of their products.
        residual: (x − m) / √v, (row,).
        random: Each pole's part of v, (row, pole).
        variance: v, (row,).
    """

    unknowns: Array
    cost: float
    transfer: Array
    coefficients: Array
    basis: Array
    gram: Array
    residual: Array
    random: Array
    response: Array
    variance: Array

    @property
    def frequency(self) -> Array:
        return np.exp(self.unknowns[: len(self.coefficients)])

    @property
    def damping(self) -> Array:
        return self.unknowns[len(self.coefficients) : 2 * len(self.coefficients)]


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
        count, free = len(self.poles), window.free - without_first
        lines, loads = len(window.signal), window.loads.shape[1]
        self.s = 1j * window.frequency
        position = np.log(window.frequency + lines / 10)
        position = 2 * (position - position.min()) / np.ptp(position) - 1
        linear = 2 * (window.frequency - window.start) / lines - 1
        self.powers = position[:, None] ** np.arange(3)
        # A short window cannot afford a quadratic for every load.
        terms = int(np.clip(lines // (3 * loads) - len(window.poles), 1, 3))
        self.smooth = _products(linear[:, None] ** np.arange(terms), window.loads)
        self.free = np.r_[:free, count : count + free, 2 * count : 4 * count + 4]
        self.skew = np.array([_SKEW_PRIOR * p.frequency / (2 * p.width) for p in self.poles])
        self.precision = np.r_[np.zeros(3 * count), self.skew**-2, 1, 0, 1 / 9, 1 / 4]

    def start(self) -> Array:
        """The poles as they stand, with levels that match what the mean leaves unexplained."""
        count = len(self.poles)
        poles = [[np.log(p.frequency) for p in self.poles], [p.damping for p in self.poles]]
        unknowns = np.concatenate([*poles, np.full(count, -np.inf), np.zeros(count + 4)])
        fit = self.at(unknowns)
        power = np.abs(fit.residual) ** 2 + 1e-30
        floor = np.exp(np.average(np.log(power / self.window.count), weights=self.window.count))
        gain = np.abs(fit.transfer) ** 2
        levels = (power @ gain) / (self.window.count @ gain**2)
        unknowns[2 * count : 3 * count], unknowns[-3] = np.log(levels / 2), np.log(floor / 2)
        return unknowns

    def at(self, unknowns: Array) -> Fit:
        window, count = self.window, len(self.poles)
        log_frequency, damping, levels, skews = unknowns[:-4].reshape(4, count)
        transfer = modal_response(self.s, np.exp(log_frequency), damping)
        load = np.exp(levels + unknowns[-4] * self.powers[:, 1:2])
        response = transfer + skews
        random = load * (response.real**2 + response.imag**2)
        level, slope, bend = unknowns[-3:]
        background = np.exp(self.powers @ [level, slope, np.logaddexp(bend, 0) - _MOST_HUMP])
        variance = random.sum(1) + background + 1e-28

        weight = variance**-0.5
        basis = np.hstack([_products(transfer, window.loads), self.smooth]) * weight[:, None]
        adjoint, data = basis.conj().T, window.filtered * weight
        products = adjoint @ basis
        products.flat[:: len(products) + 1] *= 1 + 1e-11
        gram, linear, _ = lapack.zposv(products, adjoint @ data)
        residual = data - basis @ linear
        cost = window.count @ np.log(variance) + np.vdot(residual, residual).real
        cost += self.precision[3 * count :] @ unknowns[3 * count :] ** 2 / 2
        loads = window.loads.shape[1]
        coefficients = linear[: count * loads].reshape(count, loads)
        return Fit(
            unknowns,
            cost,
            transfer,
            coefficients,
            basis,
            gram,
            residual,
            random,
            response,
            variance,
        )

    def score(self, fit: Fit) -> tuple[Array, Array]:
        """The log-likelihood's gradient by the free unknowns, and their Fisher information."""
        window, free = self.window, (len(self.free) - 2 * len(self.poles) - 4) // 2
        _, by_frequency, by_damping = modal_transfer(
            self.s, fit.frequency[:free], fit.damping[:free]
        )
        share = fit.random / fit.variance[:, None]
        by_response = 2 * share / fit.response
        all_poles = share.sum(1, keepdims=True)
        of_variance = np.hstack(  # the Jacobian of log v
            [
                (by_response[:, :free] * by_frequency).real,
                (by_response[:, :free] * by_damping).real,
                share,
                by_response.real,
                all_poles * self.powers[:, 1:2],
                (1 - all_poles) * self.powers * [1, 1, special.expit(fit.unknowns[-1])],
            ]
        )
        gradient = (np.abs(fit.residual) ** 2 - window.count) @ of_variance
        information = (of_variance.T * window.count) @ of_variance

        if free:
            drive = window.loads @ fit.coefficients[:free].T / np.sqrt(fit.variance)[:, None]
            of_mean = np.hstack([by_frequency * drive, by_damping * drive])
            # What the linear unknowns can take up tells nothing of the poles.
            of_mean -= fit.basis @ lapack.zpotrs(fit.gram, fit.basis.conj().T @ of_mean)[0]
            gradient[: 2 * free] += 2 * (fit.residual.conj() @ of_mean).real
            information[: 2 * free, : 2 * free] += 2 * (of_mean.conj().T @ of_mean).real

        gradient -= (self.precision * fit.unknowns)[self.free]
        information.flat[:: len(information) + 1] += self.precision[self.free]
        return gradient, information

    def maximise(self, good_enough: float = -np.inf) -> Fit:
        """Fisher scoring with Levenberg's damping, until the cost settles or is `good_enough`."""
        fit, restraint = self.at(self.start()), 0.1
        for _ in range(_MOST_STEPS):
            if fit.cost < good_enough:
                break
            gradient, information = self.score(fit)
            reach = self.reach(fit)
            gradient, information = gradient * reach, information * np.outer(reach, reach)
            for _ in range(6):
                step = _bounded_step(gradient, information, restraint)
                unknowns = fit.unknowns.copy()
                unknowns[self.free] += step * reach
                trial = self.at(unknowns)
                if trial.cost < fit.cost + _SETTLED / 10:
                    break
                restraint = 4 * restraint + 2 * np.abs(gradient @ step) / (step @ step)
            else:
                break
            fall, fit, restraint = fit.cost - trial.cost, trial, max(restraint / 5, 0.01)
            if fall < _SETTLED or fit.cost - 20 * fall > good_enough > -np.inf:
                break
        return fit

    def reach(self, fit: Fit) -> Array:
        """How far each free unknown may move in one step: a pole by less than its own width."""
        width = 0.7 * np.clip(np.abs(fit.damping), 0.5 / fit.frequency, 0.2)
        levels = np.full(len(width), _LARGEST_STEP)
        return np.concatenate([width, width, levels, self.skew, np.full(4, _LARGEST_STEP)])[
            self.free
        ]


def _bounded_step(gradient: Array, information: Array, restraint: float) -> Array:
    """The scoring step, restrained further in each unknown that would move by more than 1."""
    added = np.full(len(gradient), restraint) + 1e-12 * information.diagonal()
    for _ in range(4):
        step = lapack.dposv(information + np.diag(added), gradient)[1]
        excess = np.abs(step)
        if excess.max() < 1.5:
            break
        added += np.maximum(excess - 1, 0) * (added + np.abs(gradient) / (excess + 1e-9) / 2)
    return step / max(1, np.abs(step).max() / 1.5)


def _products(factors: Array, loads: Array) -> Array:
    """Each factor times each load: (row, factor), (row, load) → (row, factor × load)."""
    return (factors[:, :, None] * loads[:, None, :]).reshape(len(loads), -1)
