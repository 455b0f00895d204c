"""The covariance of the members, widened where the records disagree with the model."""

from collections.abc import Sequence

import numpy as np
from scipy import fft

from shm_lightning.arrays import Array, block_diagonal
from shm_lightning.identify.priors import Gaussian
from shm_lightning.identify.spectral.fit import Fit, Posterior


def covariance(fits: Sequence[Fit], prior: Gaussian, compared: bool) -> tuple[Array, float]:
    """Of the log members of all the fits' frames, and the factor by which misfit has widened it.

    Args:
        fits: At the minimum of the cost.
        prior: That they were fitted with.
        compared: Whether only differences between the fits matter, in which a shared error cancels.
    """
    posterior = Posterior(fits, prior)
    gradients, by_mode, informations = zip(*map(_by_mode, fits), strict=True)
    widening = _disagreement(gradients, by_mode, prior, compared)
    information = block_diagonal(*informations) / widening + posterior.precision
    members = posterior.parameters
    return np.linalg.inv(information)[np.ix_(members, members)], float(np.sqrt(widening))


def _by_mode(fit: Fit) -> tuple[Array, Array, Array]:
    """The members' gradient and information from the lines nearest each mode, and all information.

    The shapes are (mode, member), (mode, member, member) and (unknown, unknown).
    """
    count, size, modes = len(fit.parameters), len(fit.unknowns), fit.frame.freedoms
    gradients, parts = np.zeros((modes, count)), np.zeros((modes, count, count))
    information, bursts = np.zeros((size, size)), []
    nearest, starts = fit.lines.split(fit.frame.frequencies_hz)
    for likelihood in fit.likelihoods():
        gradients[nearest] += np.add.reduceat(likelihood.gradient[:count].T, starts)
        near_each = likelihood.information(starts)
        parts[nearest] += near_each[:, :count, :count]
        information += near_each.sum(0)
        ground = likelihood.adjoint * np.sqrt(likelihood.variance)
        bursts.append(np.abs(fft.ifft(ground[:, likelihood.sensors])) ** 2)
    # An unmeasured load that comes in bursts, as an earthquake does, gives fewer independent lines.
    envelope = np.concatenate(bursts)
    burstiness = (
        max(1, np.mean(envelope**2) / np.mean(envelope) ** 2 / 2) if fit.lines.hidden_ground else 1
    )
    return gradients / burstiness, parts / burstiness, information / burstiness


def _disagreement(
    gradients: Sequence[Array], informations: Sequence[Array], prior: Gaussian, compared: bool
) -> float:
    """By what factor the modes disagree about the members, in variance, beyond what noise explains.

    Each mode's lines have a score of their own. Under a true model the scores are noise, and their
    χ² equals its degrees of freedom. A model error's grows as the record gets better, so scaling
    the variance by the excess (Birge's ratio) keeps a long or clean record from claiming too much.
    """
    scores = np.concatenate(gradients, axis=1)
    parts = np.stack([block_diagonal(*mode) for mode in zip(*informations, strict=True)])

    def chi_square(basis: Array) -> Array:
        held = basis.T @ prior.precision @ basis
        score, part = scores @ basis, basis.T @ parts @ basis
        each, whole = np.linalg.inv(part + held), np.linalg.inv(part.sum(0) + held)
        value = np.einsum("bi,bij,bj", score, each, score) - score.sum(0) @ whole @ score.sum(0)
        return np.array([value, np.sum(each * part) - np.sum(whole * part)])

    value, freedom = chi_square(np.eye(scores.shape[1]))
    if compared:
        together = np.tile(np.eye(gradients[0].shape[1]), (len(gradients), 1))
        value, freedom = (value, freedom) - chi_square(together)
    return max(1.0, float(value / (freedom + np.sqrt(2 * abs(freedom)) + 1)))


def log_bayes_factor(mean: Array, spread: Array, prior: Array, rival: Array) -> float:
    """The evidence for a `rival` prior over the one that was used, in Laplace's approximation.

    Args:
        mean: The posterior's, (parameter,), from that of both priors.
        spread: Its covariance.
        prior: The covariance of the prior that was used.
        rival: That of the other.
    """
    score = np.linalg.solve(spread, mean)
    information = np.linalg.inv(spread) - np.linalg.inv(prior)
    shrinkage = np.eye(len(mean)) + rival @ information
    fit = score @ np.linalg.solve(shrinkage, rival @ score) - score @ mean
    volumes = [np.linalg.slogdet(matrix)[1] for matrix in (prior, spread, shrinkage)]
    return float(fit + volumes[0] - volumes[1] - volumes[2]) / 2
