"""One pole's fit, and what follows from it: standard errors, evidence and the shape.

Each is worked out when first asked for, since most poles fall at one of the first tests.
"""

from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import fft, ndimage

from shm_lightning.arrays import Array
from shm_lightning.modal.likelihood import Likelihood
from shm_lightning.modal.lines import ZONES, Pole, half_width
from shm_lightning.modal.window import Window

_GROUPS = 24  # of lines, in which the fitted spectrum is checked
_MODEL_ERROR = 0.005  # of a half-width, since polynomials only approximate the distant modes
_PER_LINE = 2.0  # evidence beyond doubt: without the pole, the misfit is e² times as large
_IN_TIME = 2048  # lines around a pole that are ample to show how uneven it is


class _InTime(NamedTuple):
    overlap: float  # of the residual's power with the motion's; 1 under a steady load
    bursts: float  # half the residual's kurtosis; 1 for steady noise
    kurtosis: float  # of the motion


class Assessment:
    """What a window says of its first pole.

    Attributes:
        frequency: In lines.
        damping: ζ.
        explained: The pole's motion that the inputs and the end states account for, (row,).
        gain: From a row's residual to each pole's motion under unmeasured loads, (row, pole).
        motion: The pole's whole motion, (row,).
    """

    def __init__(self, window: Window) -> None:
        self.window, self.likelihood = window, Likelihood(window)
        self.fit = fit = self.likelihood.maximise()
        self.frequency, self.damping = float(fit.frequency[0]), float(fit.damping[0])
        self.explained = fit.transfer[:, 0] * (window.loads @ fit.coefficients[0])
        self.gain = fit.shares * fit.transfer / fit.skewed * np.sqrt(fit.variance)[:, None]
        self.motion = self.explained + self.gain[:, 0] * fit.residual

    @property
    def width(self) -> float:
        return half_width(self.frequency, self.damping)

    @cached_property
    def pole(self) -> Pole:
        """The pole as fitted."""
        size = float(np.linalg.norm(self.shape[0])) + 1e-150
        power = size**2 * float(np.sum(np.abs(self.motion) ** 2)) + 1e-300
        return Pole(self.frequency, self.damping, self.shape[0] / size, power)

    @cached_property
    def _variances(self) -> Array:
        """Of the free unknowns, if the lines obey the model."""
        _, information, reach = self.likelihood.scaled_score(self.fit)
        information += np.diag(1e-3 + 1e-12 * information.diagonal())
        return np.abs(np.linalg.inv(information).diagonal()) * reach**2

    @cached_property
    def errors(self) -> tuple[float, float]:
        """The standard errors of log frequency and of ζ."""
        variances = self.dispersion * self._variances + (_MODEL_ERROR * self.damping) ** 2
        return float(np.sqrt(variances[0])), float(np.sqrt(variances[self.window.free]))

    @cached_property
    def dispersion(self) -> float:
        """How many lines are worth one independent line that obeys the model."""
        return self._over_few_moments(self._in_time.overlap) * self.excess_misfit

    def has_evidence(self, needed: float, roughness: float) -> bool:
        """Whether the pole raises the log-likelihood by `needed`, over the dispersion.

        Under an unmeasured load, its spectrum's `roughness` is the least that the dispersion can
        be. The window's own misfit may not show it, since false poles take the roughness up.

        A pole in a notch of a measured input's spectrum passes the input on without ringing, so it
        fits any burst that the residual has. With inputs, the bursts therefore discount it too,
        and it takes more to be beyond doubt the less the response peaks there.
        """
        least, beyond_doubt = roughness, _PER_LINE * len(self.window.signal)
        if self.window.has_inputs:
            least = self._over_few_moments(self._in_time.bursts)
            beyond_doubt /= min(np.sqrt(self.contrast) + 1e-9, 2)
        discount = max(self.dispersion, least)
        needed = min(needed * discount, max(needed, beyond_doubt))
        # Wald's statistic of the pole's level understates the evidence, and needs no second fit.
        level = -self.fit.terms.shape[1]
        if self.fit.unknowns[level] ** 2 / self._variances[level] / 2 > needed:
            return True
        limit = self.fit.cost + needed
        without = Likelihood(self.window, without_first=True)
        return bool(without.maximise(good_enough=limit).cost > limit)

    def _over_few_moments(self, unevenness: float) -> float:
        """The dispersion that uneven shaking causes, where the fit has spent some of the lines."""
        unevenness = max(1, unevenness)
        spent = unevenness * (self.fit.basis.shape[1] + len(self.likelihood.free) / 2)
        return unevenness / max(1 - spent / len(self.window.signal), 1 / 3)

    @cached_property
    def share(self) -> float:
        """The pole's part of all channels' power around its frequency."""
        peak = (1 + ((self.window.frequency - self.frequency) / self.width) ** 2) ** -2
        own = np.sum(np.abs(self.shape[0]) ** 2) * (peak @ np.abs(self.motion) ** 2)
        return float(own / (peak @ np.sum(np.abs(self.window.outputs) ** 2, axis=1)))

    @cached_property
    def contrast(self) -> float:
        """The power at the pole over that on its higher flank, or 2 if the window shows neither."""
        window = self.window
        power = np.abs(window.filtered) ** 2
        offset = (window.frequency - self.frequency) / max(self.width, 1)
        zones = np.array([np.abs(offset - middle) <= reach for middle, reach in ZONES])
        peak, *flanks = (zones @ power) / (zones @ window.count + 1e-9)
        return float(peak / max(flanks)) if max(flanks) else 2.0

    @property
    def random(self) -> float:
        """The part of the pole's power that unmeasured loads cause."""
        power = np.sum(np.abs(self.motion) ** 2) + 1e-300
        return float(np.sum(np.abs(self.motion - self.explained) ** 2) / power)

    @property
    def kurtosis(self) -> float:
        """E|x|⁴ / (E|x|²)² of the pole's motion: 1 for a sinusoid, 2 under a random load."""
        return self._in_time.kurtosis

    @cached_property
    def driven(self) -> float:
        """The evidence that the measured inputs move the pole: half Wald's statistic."""
        inputs, basis = self.window.loads.shape[1] - 1, self.fit.basis
        if not inputs:
            return 0.0
        own = basis[:, :inputs] @ self.fit.coefficients[0, :inputs]
        others = basis[:, inputs:] / np.linalg.norm(basis[:, inputs:], axis=0)
        left = own - others @ np.linalg.lstsq(others, own)[0]
        return float(np.sum(np.abs(left) ** 2)) / self.dispersion

    @cached_property
    def shape(self) -> tuple[Array, Array]:
        """Each channel's regression on the pole's motion, and its real part's sandwich error.

        The other columns take up the neighbours and the background, whether measured loads move
        them or the same unmeasured load as moves the pole.
        """
        window, fit = self.window, self.fit
        deviation = np.sqrt(fit.variance)[:, None]
        parts = self.gain * fit.residual[:, None]
        load = parts[:, :1] / fit.transfer[:, :1]
        background = fit.residual[:, None] * deviation - parts.sum(1, keepdims=True)
        measured = fit.basis[:, window.loads.shape[1] :] * deviation
        unmeasured = [parts[:, 1:], background, load, load * fit.transfer[:, 1:]]
        columns = np.column_stack([self.motion, measured, *unmeasured])

        weight = np.ones((len(columns), 1))
        order = np.argsort(window.frequency, kind="stable")
        for _ in range(2):  # the second time, weighted by what the first left
            sizes = np.linalg.norm(columns * weight, axis=0) + 1e-150
            weighted, data = columns * weight / sizes, window.outputs * weight
            products = weighted.conj().T @ weighted + 1e-9 * np.eye(len(sizes))
            solver = np.linalg.inv(products) @ weighted.conj().T
            coefficients = solver @ data
            misfit = np.abs(data - weighted @ coefficients) ** 2
            level = ndimage.uniform_filter1d((misfit / weight**2).sum(1)[order], 15)
            weight[order, 0] = (np.abs(level) + 1e-9 * level.max() + 1e-300) ** -0.5
        leverage = np.einsum("rc,cr->r", weighted, solver).real.clip(0, 0.9)
        variance = (np.abs(solver[0]) ** 2 / (1 - leverage)) @ misfit / 2
        return coefficients[0] / sizes[0], np.sqrt(
            variance * max(1, self._in_time.overlap)
        ) / sizes[0]

    @cached_property
    def _in_time(self) -> _InTime:
        """How uneven the window's signal is in time.

        The pole's score is a sum over time of the residual times the motion before it. Where both
        are large together, as in an earthquake's strong part, few moments carry the whole sum.
        """
        window, fit = self.window, self.fit
        bins = np.flatnonzero(window.loads[:, -1])  # the rows that are means
        root, deviation = window.loads[bins, -1].real, np.sqrt(fit.variance[bins])
        mean = (window.filtered[bins] - fit.residual[bins] * deviation) / root
        by_bin = [mean, 1 / deviation, self.explained[bins] / root, self.gain[bins, 0]]
        by_bin.append(fit.transfer[bins, 0] / deviation)
        sizes = np.rint(root**2).astype(int)
        first = max(0, int(self.frequency) - window.start - _IN_TIME // 2)
        near = slice(min(first, max(0, len(window.signal) - _IN_TIME)), first + _IN_TIME)
        of_line = np.arange(len(sizes)).repeat(sizes)[near]
        mean, weight, explained, gain, slope = np.array(by_bin, np.complex64)[:, of_line]

        residual = (window.signal[near].astype(np.complex64) - mean) * weight
        motion = explained + gain * residual
        taper = np.sin(np.linspace(0, np.pi, len(motion), dtype=np.float32))
        series = fft.ifft([residual * taper, motion * slope, motion], fft.next_fast_len(len(taper)))
        power = np.abs(series).astype(float) ** 2 + 1e-300
        news, before, own = power / power.mean(1, keepdims=True)
        # Two samples back, so that one blow does not meet the ringing that it starts.
        overlap = float(np.mean(news[2:] * before[:-2]))
        return _InTime(overlap, float(np.mean(news**2) / 2), float(np.mean(own**2)))

    @cached_property
    def excess_misfit(self) -> float:
        """χ² a degree of freedom of the residual's power in groups, beyond unevenness."""
        window = self.window
        place = np.arcsinh((window.frequency - self.frequency) / max(self.width, 2))
        groups = min(_GROUPS, len(window.signal) // 8 + 1)
        group = ((place - place.min()) / np.ptp(place) * (groups - 1e-9)).astype(int)
        count = np.bincount(group, window.count)
        power = np.bincount(group, np.abs(self.fit.residual) ** 2)[count > 0] + 1e-300
        count = count[count > 0]
        ratio = power / count / (power.sum() / count.sum())
        # From the mean deviation, so that one far group does not decide.
        deviations = np.sqrt(2 * count * np.abs(ratio - 1 - np.log(ratio)))
        return max(1, float(np.pi / 2 * deviations.mean() ** 2) / max(1, self._in_time.overlap))
