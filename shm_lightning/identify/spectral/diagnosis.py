"""Whether a fit explains its record.

The noise model can absorb any misfit, so the likelihood alone does not tell. What it cannot fake is
how the floors move together near each mode.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from shm_lightning.arrays import Array
from shm_lightning.identify.estimate import Spectra
from shm_lightning.identify.spectral.causes import likely_cause
from shm_lightning.identify.spectral.fit import Fit
from shm_lightning.identify.spectral.likelihood import Likelihood
from shm_lightning.identify.spectral.lines import Segment

_SHAPE_MISFIT = 0.25  # sine of the angle between the measured and fitted spectral matrices
_CHANCE = 5.0  # times the squared misfit that sampling alone gives on average
_UNDRIVEN = 0.5  # share of the power that a measured load may leave unexplained
_INPUT_NOISE = 0.4  # share of a measured load's power that may be taken for noise
_LEAST_SIGNAL = 0.3  # share of the power near the clearest mode
_MOST_DAMPING = 0.3  # of the first mode
_UNDRIVEN_TEXT = "the measured load does not account for the floors' motion"


@dataclass(frozen=True, eq=False)
class Diagnosis:
    """The outcome of the checks.

    Attributes:
        severity: The worst check's value over its limit.
        problems: The checks past their limits and the likely cause, in words; empty if none.
        misfit: RMS of what the frame's sway leaves unexplained, over the record's, in the band.
        unmeasured: The share of the power that is neither noise nor due to a measured load.
    """

    severity: float
    problems: tuple[str, ...]
    misfit: float
    unmeasured: float
    spectra: Spectra


def diagnose(fit: Fit) -> Diagnosis:
    lines, modes_hz = fit.lines, fit.frame.frequencies_hz
    nearest, starts = lines.split(modes_hz)
    powers = np.mean([np.abs(segment.response) ** 2 for segment in lines.segments], axis=0)
    size = np.sqrt(powers.mean(0)) + 1e-12  # every sensor counts alike, whatever its gain

    parts = (
        _sums(*pair, size, starts) for pair in zip(lines.segments, fit.likelihoods(), strict=True)
    )
    total = _Sums(*(np.sum(values, axis=0) for values in zip(*parts, strict=True)))
    measured, fitted, chance, noise, model_power, left, undriven, driven, trusted = total

    whole = _inner(measured, measured)
    across = whole - _inner(measured, fitted) ** 2 / _inner(fitted, fitted)
    shape = np.sqrt(np.maximum(0, across / whole - _CHANCE * chance / _inner(fitted, fitted)))
    worst = int(shape.argmax())
    signal = (1 - noise / np.einsum("bii->b", fitted).real).max()
    checks = {
        f"near {modes_hz[nearest[worst]]:.3g} Hz the floors move together in "
        f"another way than the frame's, by {shape[worst]:.0%}": shape[worst] / _SHAPE_MISFIT,
        "no mode stands out of the noise": max(
            _LEAST_SIGNAL / max(signal, 0.1), abs(fit.damping[0]) / _MOST_DAMPING
        ),
    }
    if lines.measured:
        checks[_UNDRIVEN_TEXT] = max(
            undriven / driven / _UNDRIVEN, (1 - np.min(trusted) / driven) / _INPUT_NOISE
        )
    problems = [text for text, value in checks.items() if value >= 1]
    if problems:
        problems = [
            f"The identified frame does not explain {lines.record.source}: {'; '.join(problems)}. "
            + likely_cause(lines.record, fit.frame.mass, checks.get(_UNDRIVEN_TEXT, 0) >= 1)
        ]
    density, count = 2 * lines.scale**2 / lines.record.rate, len(lines.segments)
    spectra = Spectra(
        lines.frequency, lines.record.floors, density * powers, density * model_power / count
    )
    misfit = float(np.sqrt(left / powers.sum() / count))
    return Diagnosis(
        float(max(checks.values())), tuple(problems), misfit, float(undriven / driven), spectra
    )


class _Sums(NamedTuple):
    """Over a segment's lines; the first four by nearest mode.

    Attributes:
        measured: Y Yᴴ.
        fitted: Its expected value.
        chance: The variance of its direction.
        noise: The sensors' noise power.
        model_power: The expected power, (line, sensor).
        left: The power taken for sensor noise.
        undriven: The power that neither that nor the measured load explains.
        driven: All the power.
        trusted: The same, weighted by each input's trusted share.
    """

    measured: Array
    fitted: Array
    chance: Array
    noise: Array
    model_power: Array
    left: Array
    undriven: Array
    driven: Array
    trusted: Array


def _sums(segment: Segment, likelihood: Likelihood, size: Array, starts: Array) -> _Sums:
    response, mean = segment.response / size, likelihood.mean / size
    covariance = likelihood.covariance / np.outer(size, size)
    expected = covariance + _outer(mean)
    noise = likelihood.variance[:, : len(size)] / size**2
    weight = np.sum(np.abs(response) ** 2, axis=1)
    return _Sums(
        measured=np.add.reduceat(_outer(response), starts),
        fitted=np.add.reduceat(expected, starts),
        chance=np.add.reduceat(_scatter(mean, covariance, expected, starts), starts),
        noise=np.add.reduceat(noise.sum(1), starts),
        model_power=np.einsum("lii->li", expected).real * size**2,
        left=np.sum(np.abs(likelihood.likely[:, : len(size)]) ** 2),
        undriven=np.sum(np.abs(response - mean) ** 2) - noise.sum(),
        driven=weight.sum(),
        trusted=weight @ likelihood.share,
    )


def _outer(vectors: Array) -> Array:
    return vectors[:, :, None] * vectors[:, None].conj()


def _inner(first: Array, second: Array) -> Array:
    return np.einsum("bij,bij->b", first.conj(), second).real


def _scatter(mean: Array, covariance: Array, expected: Array, starts: Array) -> Array:
    """Each line's part in the variance of a mode's Σ Y Yᴴ, less that of its size: (line,)."""
    sums = np.add.reduceat(expected, starts)
    sums /= np.sqrt(_inner(sums, sums))[:, None, None]
    direction = np.repeat(sums, np.diff(starts, append=len(mean)), axis=0)
    spread, turned = np.einsum("lii->l", covariance).real, direction @ covariance
    whole = spread * (spread + 2 * np.sum(np.abs(mean) ** 2, axis=1))
    along = np.einsum("lij,lji->l", turned, turned + 2 * direction @ _outer(mean)).real
    return whole - along
