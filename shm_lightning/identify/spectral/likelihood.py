"""The Whittle likelihood of a segment's lines, with its slopes in closed form.

At each line the sensors read Y = H U + Φₛ τ + noise, where H = Φₛ diag(t) Φᵀ patterns + direct
takes the sources U to the sensors and τ holds the modes' free decays. With the sources' mean u and
variance v, and the sensors' noise r,

    e = Y − H u − Φₛ τ,    S = diag(r) + H diag(v) Hᴴ,    cost = Σ eᴴ S⁻¹ e + log det S.

The gradient is exact. The curvature is Gauss–Newton's with every unmeasured source at its likeliest
value. That is close to Fisher's information and needs no derivative of S as a matrix.
"""

import math
from collections.abc import Sequence
from functools import cached_property

import numpy as np

from shm_lightning.arrays import Array
from shm_lightning.identify.spectral.lines import Lines, Segment
from shm_lightning.identify.spectral.modes import Modes
from shm_lightning.identify.spectral.noise import Noise, trusted_share
from shm_lightning.modal.transfer import decay_transforms, modal_transfer

_CHUNK = 128  # lines at a time, whose slopes stay in the cache
# Noise that is always allowed for. Without it a noise-free simulation's rounding reads as misfit.
_LEAST_NOISE = 1e-6  # of the record's mean power
_ROUNDING = 1e-11  # of a line's own, so that S stays safely invertible


class Likelihood:
    """One segment under one frame and one noise. The decays' amplitudes are solved for.

    Attributes:
        cost: The negative log-likelihood, less a constant.
        forced: H u, (line, sensor).
        mean: That and the decays.
        covariance: S, (line, sensor, sensor).
        residual: e whitened, (line, sensor).
        variance: r, then v: (line, channel).
        adjoint: [I, H]ᴴ S⁻¹ e, (line, channel).
        likely: Each channel's likeliest unmeasured part, (line, channel).
        share: κ of each measured input, (line, input).
    """

    def __init__(
        self, lines: Lines, segment: Segment, modes: Modes, noise: Noise, levels: Array
    ) -> None:
        self.lines, self.modes, self.noise = lines, modes, noise
        self.sensors = sensors = segment.response.shape[1]
        self.inputs = slice(sensors, sensors + lines.measured)
        seen = modes.floors[lines.record.sensor_rows]
        self.loads = modes.floors.T @ lines.patterns
        if lines.shaken:
            self.loads[:, 0] = modes.participation
        self.load_varies = lines.shaken and modes.load_slopes.any()
        self.transfer = modal_transfer(lines.s, modes.omega, modes.damping)
        gains = _times(seen * self.transfer[0][:, None], self.loads) + lines.direct

        self.variance = variance = noise.power(levels)
        self.share, self.share_slope = trusted_share(variance[:, self.inputs], segment.input_power)
        variance[:, self.inputs] *= self.share
        self.known = self.share * segment.inputs
        self.covariance = (gains * variance[:, None, sensors:]) @ gains.conj().mT
        diagonal = np.einsum("lii->li", self.covariance)
        diagonal += _LEAST_NOISE + _ROUNDING * diagonal.real.sum(1, keepdims=True)
        diagonal += variance[:, :sensors]
        factor = np.linalg.cholesky(self.covariance)
        whitener = _invert_lower(factor)
        self.seen = _times(whitener, seen)
        self.channels = np.concatenate([whitener, whitener @ gains], axis=2)

        self.forced = np.matvec(gains[..., : lines.measured], self.known)
        residual = np.matvec(whitener, segment.response - self.forced)
        decays = decay_transforms(lines.s, modes.omega, modes.damping, lines.record.rate)
        self.decay_rows = _as_real(decays[0].mT[..., None] * self.seen.transpose(2, 0, 1))
        gram = self.decay_rows @ self.decay_rows.T
        ridge = 1e-12 * gram.diagonal() + 1e-20 * gram.trace()
        self.decay_inverse = np.linalg.inv(gram + np.diag(ridge))
        amplitudes = self.decay_inverse @ (self.decay_rows @ _as_real(residual)[0])
        self.decay = (decays * amplitudes.reshape(2, 1, -1)).sum(1)
        self.mean = self.forced + self.decay[0] @ seen.T
        self.residual = residual - np.matvec(self.seen, self.decay[0])
        self.adjoint = np.vecmat(self.residual, self.channels).conj()
        self.likely = variance * self.adjoint
        log_determinant = 2 * np.log(np.einsum("lii->li", factor).real).sum()
        self.cost = float(np.vdot(self.residual, self.residual).real + log_determinant)

    @cached_property
    def drive(self) -> Array:
        """Each source's likeliest amplitude, (line, source)."""
        drive = self.likely[:, self.sensors :].copy()
        drive[:, : self.lines.measured] += self.known
        return drive

    @cached_property
    def gradient(self) -> Array:
        """By the modes' parameters, the damping and the noise's values: (unknown, line)."""
        modes, sensors, (transfer, *transfer_slopes) = self.modes, self.sensors, self.transfer
        count = len(modes.omega_slopes)
        load, modal_residual = self.drive @ self.loads.T, np.vecmat(self.residual, self.seen)

        # The cost changes by 2 Re tr(∂T Γ) − 2 Re modal_residual·∂τ, where T = diag(t) in the
        # present modes.
        weighted = self.channels[..., sensors:].conj() * self.variance[:, None, sensors:]
        gamma = (
            _times(weighted, self.loads.T).mT @ self.seen
            - load[:, :, None] * modal_residual[:, None]
        )
        by_mixing = (gamma + gamma.mT) * transfer[:, None] - modal_residual[..., None] * self.decay[
            0
        ][:, None]
        by_omega, by_damping = (
            np.einsum("lrr->lr", gamma) * t - modal_residual * tau
            for t, tau in zip(transfer_slopes, self.decay[1:], strict=True)
        )
        by_frame = (
            modes.mixing.reshape(count, -1) @ by_mixing.real.reshape(len(modal_residual), -1).T
        )
        by_frame += modes.omega_slopes @ by_omega.real.T
        if self.load_varies:  # a heavier floor also takes more of the ground's load
            by_gain = weighted[..., 0] - self.residual.conj() * self.drive[:, :1]
            by_frame += modes.load_slopes @ (np.matvec(self.seen.mT, by_gain) * transfer).real.T

        parts = self.channels.view(float)
        power = np.einsum("lic,lic->lc", parts, parts)
        by_level = self.variance * (power[:, ::2] + power[:, 1::2] - np.abs(self.adjoint) ** 2)
        # An input's noise also lowers the trust in it, which moves the mean.
        by_level[:, self.inputs] *= 1 + self.share_slope
        by_level[:, self.inputs] -= (
            2 * (self.adjoint[:, self.inputs].conj() * self.share_slope * self.known).real
        )
        by_knot = (self.noise.groups @ by_level.T)[:, None] * self.noise.basis.T
        by_damping = by_damping.real * modes.damping_slopes
        return np.vstack([2 * by_frame, 2 * by_damping.T, by_level.T, *by_knot])

    def information(self, starts: Sequence[int] | Array = (0,)) -> Array:
        """2 Σ J Jᵀ over the lines from each start to the next: (start, unknown, unknown).

        J is the slope of the whitened mean. The decays' amplitudes follow the frame.
        """
        count, (lines, sensors) = sum(self.modes.omega_slopes.shape), self.residual.shape
        level_slopes = math.sqrt(0.5) * self.likely
        level_slopes[:, self.inputs] += self.share_slope * (
            level_slopes[:, self.inputs] + self.known
        )
        by_frame = _as_real(self._jacobian().transpose(2, 0, 1))
        by_frame -= by_frame @ self.decay_rows.T @ self.decay_inverse @ self.decay_rows
        by_frame = by_frame.view(complex).reshape(count, lines, sensors)
        size = count + len(self.noise.start)
        total = np.zeros((len(starts), size, size))
        cuts = np.union1d(starts, [*range(0, lines, _CHUNK), lines])
        for at in map(slice, cuts, cuts[1:]):
            by_level = (self.channels[at] * level_slopes[at, None]).transpose(2, 0, 1)
            by_group = np.tensordot(self.noise.groups, by_level, 1)
            # A line lies between two knots, so a chunk has no slope by most of them.
            knots = self.noise.basis[at].any(0)
            by_knot = by_group[:, None] * self.noise.basis[at, knots].T[..., None]
            rows = _as_real(np.concatenate([by_frame[:, at], by_level, *by_knot]))
            kept = np.flatnonzero(
                np.append(np.ones(count + len(by_level)), np.tile(knots, len(by_group)))
            )
            total[np.searchsorted(starts, at.start, "right") - 1, kept[:, None], kept] += 2 * (
                rows @ rows.T
            )
        return total

    def _jacobian(self) -> Array:
        """The whitened mean's slopes by the frame and the damping, (line, sensor, unknown)."""
        modes, (transfer, *transfer_slopes) = self.modes, self.transfer
        (count, freedoms), load = modes.omega_slopes.shape, self.drive @ self.loads.T
        with_omega, with_damping = (
            t * load + tau for t, tau in zip(transfer_slopes, self.decay[1:], strict=True)
        )
        outward, inward = (
            modes.mixing.transpose(order).reshape(freedoms, -1) for order in ((2, 1, 0), (1, 2, 0))
        )
        jacobian = np.empty((*self.residual.shape, count + freedoms), complex)
        for at in (slice(n, n + _CHUNK) for n in range(0, len(load), _CHUNK)):
            modal = (load[at] @ inward).reshape(-1, freedoms, count)
            if self.load_varies:
                modal += self.drive[at, :1, None] * modes.load_slopes.T
            modal *= transfer[at, :, None]
            modal += ((transfer[at] * load[at] + self.decay[0][at]) @ outward).reshape(modal.shape)
            modal += with_omega[at, :, None] * modes.omega_slopes.T
            np.matmul(self.seen[at], modal, out=jacobian[at, :, :count])
        jacobian[..., count:] = self.seen * (with_damping * modes.damping_slopes)[:, None]
        return jacobian


def _invert_lower(factor: Array) -> Array:
    """By substitution, over all lines at once. LAPACK would take them one at a time."""
    inverse, diagonal = np.zeros_like(factor), 1 / np.einsum("lii->li", factor).real
    for row in range(factor.shape[1]):
        inverse[:, row, :row] = (factor[:, row, None, :row] @ inverse[:, :row, :row])[
            :, 0
        ] * -diagonal[:, row, None]
        inverse[:, row, row] = diagonal[:, row]
    return inverse


def _times(stack: Array, matrix: Array) -> Array:
    """stack @ matrix as one product, which is several times faster than one a line."""
    return (stack.reshape(-1, stack.shape[-1]) @ matrix).reshape(*stack.shape[:-1], -1)


def _as_real(rows: Array) -> Array:
    """Complex (..., line, sensor) → real (row, line × sensor × 2); a view where it can be."""
    return np.ascontiguousarray(rows).view(float).reshape(-1, 2 * rows.shape[-2] * rows.shape[-1])
