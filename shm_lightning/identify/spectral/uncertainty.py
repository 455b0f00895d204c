"""The covariance of the members, widened where the records disagree with the model."""

from collections.abc import Sequence

import numpy as np
from scipy import fft

from shm_lightning.arrays import Array, block_diagonal
from shm_lightning.identify.spectral.fit import Fit, Posterior, Prior

_BY_CHANCE = 2.0  # standard errors


def covariance(fits: Sequence[Fit], prior: Prior, compared: bool) -> tuple[Array, float]:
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
    members = posterior.members
    return np.linalg.inv(information)[np.ix_(members, members)], float(np.sqrt(widening))


def _by_mode(fit: Fit) -> tuple[Array, Array, Array]:
    """The members' gradient and information from the lines nearest each mode, and all information.

    The shapes are (mode, member), (mode, member, member) and (unknown, unknown).
    """
    count, size, modes = len(fit.parameters), len(fit.unknowns), fit.frame.storeys
    gradients, parts = np.zeros((modes, count)), np.zeros((modes, count, count))
    information, bursts = np.zeros((size, size)), []
    nearest, starts = fit.lines.split(fit.frame.frequencies_hz)
    for likelihood in fit.likelihoods():
        gradients[nearest] += np.add.reduceat(likelihood.gradient[:count].T, starts)
        near_each = likelihood.information(starts)
        parts[nearest] += near_each[:, :count, :count]
        information += near_each.sum(0)
        ground = likelihood.pull * np.sqrt(likelihood.variance)
        bursts.append(np.abs(fft.ifft(ground[:, likelihood.sensors])) ** 2)
    # An unmeasured load that comes in bursts, as an earthquake does, gives fewer independent lines.
    envelope = np.concatenate(bursts)
    burstiness = (
        max(1, np.mean(envelope**2) / np.mean(envelope) ** 2 / 2) if fit.lines.hidden_ground else 1
    )
    return gradients / burstiness, parts / burstiness, information / burstiness


def _disagreement(
    gradients: Sequence[Array], informations: Sequence[Array], prior: Prior, compared: bool
) -> float:
    """By what factor the modes disagree about the members, in variance, beyond what noise explains.

    Each mode's lines pull the members one way. Under a true model the pulls are noise, and their χ²
    equals its degrees of freedom. A model error pulls harder the better the record, so scaling the
    variance by the excess (Birge's ratio) keeps a long or clean record from claiming too much.
    """
    pulls = np.concatenate(gradients, axis=1)
    parts = np.stack([block_diagonal(*mode) for mode in zip(*informations, strict=True)])

    def chi_square(basis: Array) -> Array:
        held = basis.T @ prior.precision @ basis
        pull, part = pulls @ basis, basis.T @ parts @ basis
        each, whole = np.linalg.inv(part + held), np.linalg.inv(part.sum(0) + held)
        value = np.einsum("bi,bij,bj", pull, each, pull) - pull.sum(0) @ whole @ pull.sum(0)
        return np.array([value, np.sum(each * part) - np.sum(whole * part)])

    value, freedom = chi_square(np.eye(pulls.shape[1]))
    if compared:
        together = np.tile(np.eye(gradients[0].shape[1]), (len(gradients), 1))
        value, freedom = (value, freedom) - chi_square(together)
    return max(1.0, float(value / (freedom + np.sqrt(2 * abs(freedom)) + 1)))


def stiffening(change: Array, variance: Array, storeys: int) -> float:
    """By what factor to widen the standard errors, for beams that seem to have stiffened.

    Beams do not stiffen. Where two floors' seem to, beside the other members, they have taken up an
    error of the model, and the columns' errors are understated as theirs are. One floor's alone
    is too often chance, or a cut that weakens only one end of a column.

    Args:
        change: Of each log member, from the baselines to the records.
        variance: Of those.
        storeys: How many of them are columns.
    """
    scores = ((change - np.median(change)) / np.sqrt(variance))[storeys:]
    return float(np.max(np.sort(scores)[:-1] - _BY_CHANCE, initial=1))


def stiffer_than_nominal(change: Array, variance: Array, allowed: float, widening: float) -> float:
    """By what factor to widen the standard errors, for columns that seem stiffer than nominal.

    With no baseline an error of the model does not cancel. What it adds to one storey it could as
    well take from another, so the errors grow until the gain is within chance. The factor is at
    most the misfit's own, so a storey that the model explains well can still be called stiffer.

    Args:
        change: Of each storey's log stiffness, from the nominal.
        variance: Of those, by the records alone.
        allowed: The variance that the site file adds.
        widening: The factor for the misfit.
    """
    needed = ((change.clip(min=0) / _BY_CHANCE) ** 2 - allowed) / variance
    return min(widening, float(np.sqrt(np.max(needed, initial=1))))
