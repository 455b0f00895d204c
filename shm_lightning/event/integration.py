"""Relative displacement from two accelerations, behind a high-pass that their noise decides.

The work is done on cosine lines (the DCT), in which integrating twice is division by −ω², and a
filter has no phase. Well below the first mode, a line of the relative acceleration is

    A = (v₁ (−1)ᵏ − v₀) + ε U + τ U′ + (κ₂ ω² + κ₄ ω⁴) U + κ₃ ω² U′ + e

U is the two sensors' mean acceleration. v₀ and v₁ are the velocities at the record's ends, ε the
mismatch of the sensors' gains, τ that of their clocks, and the κ the elastic response. What is
left has the variance n₀ + n₂ / ω² + b ω² + c ω⁶: white noise, a wandering baseline, steps of
permanent displacement, and the mode's flank. All are fitted by the Whittle likelihood.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import fft, optimize

from shm_lightning.arrays import Array
from shm_lightning.event.signals import arias_rows, high_pass, noise_floor

_LOWEST_CORNER_HZ = 0.1  # below it, gravity on a floor's slight tilt outweighs its motion
_FEWEST_CYCLES = 2.5  # of the corner, in the record
_BELOW_MODE = 0.5  # of the first mode's frequency: the lines that are fitted
_FEWEST_LINES, _MOST_LINES = 20, 4000
_WIDE_GAIN_ERROR, _WIDE_LEAD = 0.04, 0.02  # deviations of the priors of ε and of τ, s
USUAL_GAIN_ERROR, USUAL_LEAD = 0.014, 0.004  # between two sound channels
_PASSES = 8


@dataclass(frozen=True, eq=False)
class Integration:
    """The difference of two accelerations, ready to be integrated behind any corner.

    Attributes:
        frequency: Of the cosine lines, Hz, from the first above zero.
        relative: The displacement's lines, m.
        common: The same of the two sensors' mean.
        noise: The variance that noise gives each of `relative`'s lines, m².
        corner_hz: The corner with the least expected error.
        gain_error: ε and its standard error.
        lead: τ and its standard error, s.
        inelastic: The part of `relative` below the mode that is no elastic response, m.
    """

    frequency: Array
    relative: Array
    common: Array
    noise: Array
    corner_hz: float
    gain_error: tuple[float, float]
    lead: tuple[float, float]
    inelastic: Array

    @classmethod
    def of(cls, rate: float, upper: Array, lower: Array, mode_hz: float) -> Self:
        """From two accelerations, (time,) in m/s², and roughly the first mode's frequency."""
        samples, mean = len(upper), (upper + lower) / 2
        series = [upper - lower, mean, np.gradient(mean) * rate]
        relative, common, jerk = fft.dct(series, norm="ortho")[:, 1:]
        frequency = np.arange(1, samples) * rate / (2 * samples)
        omega = 2 * np.pi * frequency
        ends = np.column_stack([np.ones(samples - 1), (-1.0) ** np.arange(samples - 1)])
        ends *= np.cos(omega / (2 * rate))[:, None]

        count = np.searchsorted(frequency, _BELOW_MODE * mode_hz)
        low = slice(0, int(np.clip(count, _FEWEST_LINES, _MOST_LINES)))
        x = frequency[low] / frequency[low][-1]
        common = common - ends @ _end_velocities(common[low], ends[low], x)
        elastic = np.column_stack([common[low] * x**2, jerk[low] * x**2, common[low] * x**4])
        terms = np.column_stack([ends[low], common[low], jerk[low], elastic])
        shapes = x[:, None] ** [0, -2, 2, 6]
        prior = np.array([0, 0, _WIDE_GAIN_ERROR**-2, _WIDE_LEAD**-2, 0, 0, 0])
        floor = noise_floor(upper - lower)
        fitted, errors, levels = _whittle_fit(relative[low], terms, prior, shapes, floor)

        noise = levels[0] + levels[1] * (frequency[low][-1] / frequency) ** 2
        signal = (elastic @ fitted[4:]) ** 2 + shapes[:, 2:] @ levels[2:]
        # Noise is spread over the record, and only its part in the strong motion harms the peak.
        strong = arias_rows(upper - lower, 0.05, 0.75)
        unwanted = noise[low] * (strong.stop - strong.start) / samples
        unwanted += (min(errors[2], USUAL_GAIN_ERROR) * common[low]) ** 2
        lowest = max(min(_LOWEST_CORNER_HZ, mode_hz / 5), _FEWEST_CYCLES * rate / samples)
        corner = _best_corner(frequency[low], signal, unwanted, min(lowest, mode_hz / 3), mode_hz)
        inelastic = np.zeros(samples - 1)
        inelastic[low] = relative[low] - terms @ fitted
        return cls(
            frequency=frequency,
            relative=-(relative - ends @ fitted[:2]) / omega**2,
            common=-common / omega**2,
            noise=noise / omega**4,
            corner_hz=corner,
            gain_error=(fitted[2], errors[2]),
            lead=(fitted[3], errors[3]),
            inelastic=-inelastic / omega**2,
        )

    def history(self, lines: Array, corner_hz: float) -> Array:
        """`relative` or `common` in time, (time,), m."""
        return fft.idct(np.append(0, lines * high_pass(self.frequency, corner_hz)), norm="ortho")

    @property
    def noise_deviation(self) -> float:
        """The standard deviation that noise gives the history, m."""
        passed = self.noise * high_pass(self.frequency, self.corner_hz) ** 2
        return float(np.sqrt(passed.mean()))


def _end_velocities(lines: Array, ends: Array, x: Array) -> Array:
    """The ends' terms that leave the least displacement in the lowest lines."""
    weight = 1 / np.maximum(x, x[min(3, len(x) - 1)]) ** 2
    return np.linalg.lstsq(ends * weight[:, None], lines * weight)[0]


def _whittle_fit(
    lines: Array, terms: Array, prior: Array, shapes: Array, floor: float
) -> tuple[Array, Array, Array]:
    """Fit the mean `terms @ β` and the variance `shapes @ levels`, by Fisher scoring.

    Args:
        lines: (line,).
        terms: (line, term).
        prior: The precision of each β about zero, (term,).
        shapes: (line, level). The first is constant.
        floor: The least that the first level may be.

    Returns:
        β, its standard errors, and the levels, of which none is below zero.
    """
    tiny = 1e-16 * np.mean(lines**2) + 1e-100
    variance = np.mean(lines**2) * (shapes[:, 2] + 0.01) + tiny
    for _ in range(_PASSES):
        weighted = terms / np.sqrt(variance)[:, None]
        information = weighted.T @ weighted + np.diag(prior)
        scale = np.outer(*[(information.diagonal() + 1e-100) ** -0.5] * 2)
        covariance = np.linalg.pinv(information * scale, hermitian=True) * scale
        fitted = covariance @ (terms.T @ (lines / variance))
        # With what the mean's fit took from each line put back, as restricted likelihood does.
        power = (lines - terms @ fitted) ** 2 + np.sum(terms @ covariance * terms, axis=1)
        design = shapes / variance[:, None]
        sizes = np.linalg.norm(design, axis=0)
        levels = optimize.nnls(design / sizes, (power - floor) / variance)[0] / sizes
        levels[0] += floor
        variance = np.sqrt(variance * (shapes @ levels + tiny))  # half a step, lest it swing
    return fitted, np.sqrt(np.abs(covariance.diagonal())), levels


def _best_corner(
    frequency: Array, signal: Array, noise: Array, lowest_hz: float, mode_hz: float
) -> float:
    """The corner at which the noise let through, plus the motion cut off, is least."""
    corners = np.geomspace(lowest_hz, _BELOW_MODE * mode_hz, 40)
    gain = high_pass(frequency, corners[:, None])
    error = (gain**2 * noise + (1 - gain) ** 2 * signal) @ frequency**-4
    return float(f"{corners[error.argmin()]:.2g}")
