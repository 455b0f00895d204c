"""The Whittle likelihood of a segment's lines, with its slopes in closed form.

At each line the sensors read Y = H U + Φₛ τ + noise, where H = Φₛ diag(t) Φᵀ patterns + direct takes
the sources U to the sensors and τ holds the modes' free decays. With the sources' mean u and
variance v, and the sensors' noise r,

    e = Y − H u − Φₛ τ,    S = diag(r) + H diag(v) Hᴴ,    cost = Σ eᴴ S⁻¹ e + log det S.

The gradient is exact. The curvature is Gauss–Newton's with every unmeasured source at its likeliest
value. That is close to Fisher's information and needs no derivative of S as a matrix.
"""

import math

import numpy as np

from shm_lightning.arrays import Array
from shm_lightning.identify.spectral.lines import Lines, Segment
from shm_lightning.identify.spectral.modes import Modes
from shm_lightning.identify.spectral.noise import Noise, trusted_share

_FLOOR = 1e-11  # of a line's power: no model is that exact, and S stays safely invertible


class Likelihood:
    """One segment under one frame and one noise. The decays' amplitudes are solved for.

    Attributes:
        cost: The negative log-likelihood, less a constant.
        forced: H u, (line, sensor).
        mean: That and the decays.
        covariance: S, (line, sensor, sensor).
        residual: e whitened, (line, sensor).
        variance: r, then v: (line, channel).
        pull: [I, H]ᴴ S⁻¹ e, (line, channel).
        likely: Each channel's likeliest unmeasured part, (line, channel).
        share: κ of each measured input, (line, input).
    """

    def __init__(
        self, lines: Lines, segment: Segment, modes: Modes, noise: Noise, levels: Array
    ) -> None:
        self.lines, self.modes, self.noise = lines, modes, noise
        self.sensors = sensors = segment.response.shape[1]
        self.inputs = slice(sensors, sensors + lines.measured)
        seen = modes.shapes[lines.record.sensor_rows]
        self.loads = modes.shapes.T @ lines.patterns
        if lines.shaken:
            self.loads[:, 0] = -modes.mass @ modes.shapes
        self.transfer = modes.transfer(lines.s)
        gains = _times(seen * self.transfer[0][:, None], self.loads) + lines.direct

        self.variance = variance = noise.power(levels)
        self.share, self.share_slope = trusted_share(variance[:, self.inputs], segment.input_power)
        variance[:, self.inputs] *= self.share
        self.known = self.share * segment.inputs
        self.covariance = (gains * variance[:, None, sensors:]) @ gains.conj().mT
        diagonal = np.einsum("lii->li", self.covariance)
        diagonal += variance[:, :sensors] + _FLOOR * (0.01 + diagonal.real.sum(1, keepdims=True))
        factor = np.linalg.cholesky(self.covariance)
        whitener = np.linalg.inv(factor)
        self.seen = _times(whitener, seen)
        self.channels = np.concatenate([whitener, whitener @ gains], axis=2)

        self.forced = _apply(gains[..., : lines.measured], self.known)
        residual = _apply(whitener, segment.response - self.forced)
        decays = modes.decays(lines.s, lines.record.rate)
        self.decay_rows = _as_real(decays[0].transpose(1, 2, 0)[:, :, None] * self.seen.T)
        gram = self.decay_rows @ self.decay_rows.T
        ridge = 1e-12 * gram.diagonal() + 1e-20 * gram.trace()
        self.decay_inverse = np.linalg.inv(gram + np.diag(ridge))
        amplitudes = self.decay_inverse @ (self.decay_rows @ _as_real(residual.T)[0])
        amplitudes = amplitudes.reshape(2, -1)
        self.decay = [(part * amplitudes).sum(1) for part in decays]
        self.mean = self.forced + self.decay[0] @ seen.T
        self.residual = residual - _apply(self.seen, self.decay[0])
        self.pull = _apply(self.channels.mT, self.residual.conj()).conj()
        self.likely = variance * self.pull
        log_determinant = 2 * np.log(np.einsum("lii->li", factor).real).sum()
        self.cost = float(np.vdot(self.residual, self.residual).real + log_determinant)

    def slopes(self) -> tuple[Array, Array]:
        """By each of the modes' parameters, each damping unknown, and each of the noise's values.

        Returns:
            The cost's gradient at each line, (unknown, line); and J, (unknown, sensor, 2 × line),
            with real and imaginary parts side by side. The information matrix is 2 Σ J Jᵀ.
        """
        by_frame, moves = self._frame_slopes()
        count, shape = len(by_frame), self.residual.T.shape
        jacobian = np.empty((count + len(self.noise.start), *shape), complex)
        jacobian[:count] = moves.T
        rows = _as_real(jacobian[:count])
        rows -= rows @ self.decay_rows.T @ self.decay_inverse @ self.decay_rows  # the decays follow

        power = np.einsum("lic,lic->lc", self.channels, self.channels.conj()).real
        by_level = self.variance * (power - np.abs(self.pull) ** 2)
        swell = math.sqrt(0.5) * self.likely
        # An input's noise also lowers the trust in it, which moves the mean.
        inputs, growth, shrink = self.inputs, 1 + self.share_slope, self.share_slope * self.known
        by_level[:, inputs] = by_level[:, inputs] * growth
        by_level[:, inputs] -= 2 * (self.pull[:, inputs].conj() * shrink).real
        swell[:, inputs] = swell[:, inputs] * growth + shrink
        np.multiply(self.channels.T, swell.T[:, None], out=jacobian[count : count + len(swell.T)])
        self.noise.fill_knots(jacobian[count:])
        gradient = np.empty((len(jacobian), 1, shape[1]))
        gradient[: count + len(swell.T), 0] = np.vstack([by_frame, by_level.T])
        self.noise.fill_knots(gradient[count:])
        return gradient[:, 0], jacobian.view(float)

    def _frame_slopes(self) -> tuple[Array, Array]:
        """Of the cost, (unknown, line), and of the whitened mean, (line, sensor, unknown)."""
        modes, sensors, (transfer, *transfer_slopes) = self.modes, self.sensors, self.transfer
        count, floors = modes.omega_slopes.shape
        sources, variance = self.channels[..., sensors:], self.variance[:, sensors:]
        drive = self.likely[:, sensors:].copy()
        drive[:, : self.lines.measured] += self.known
        load, felt = drive @ self.loads.T, _apply(self.seen.mT, self.residual.conj())

        # The cost changes by 2 Re tr(∂T Γ) − 2 Re felt·∂τ, where T = diag(t) in the present modes.
        weighted = sources.conj() * variance[:, None]
        gamma = _times(weighted, self.loads.T).mT @ self.seen - load[:, :, None] * felt[:, None]
        by_mixing = (gamma + gamma.mT) * transfer[:, None] - felt[..., None] * self.decay[0][
            :, None
        ]
        pairs = list(zip(transfer_slopes, self.decay[1:], strict=True))
        by_omega, by_damping = (np.einsum("lrr->lr", gamma) * t - felt * tau for t, tau in pairs)
        by_frame = modes.mixing.reshape(count, -1) @ by_mixing.real.reshape(len(felt), -1).T
        by_frame += modes.omega_slopes @ by_omega.real.T

        def mixed(modal: Array, order: tuple[int, ...]) -> Array:
            return (modal @ modes.mixing.transpose(order).reshape(floors, -1)).reshape(
                -1, floors, count
            )

        with_omega, with_damping = (t * load + tau for t, tau in pairs)
        moves = self.seen @ (
            mixed(transfer * load + self.decay[0], (2, 1, 0))
            + transfer[..., None] * mixed(load, (1, 2, 0))
            + with_omega[..., None] * modes.omega_slopes.T
        )
        if modes.weighed and self.lines.shaken:
            # A heavier floor also takes more of the ground's load, just as a force on it would.
            weight = -modes.mass / self.lines.patterns[:, -floors:].diagonal()
            change = sources[..., -floors:] * weight
            moves[..., -floors:] += change * drive[:, :1, None]
            pushed = weighted[..., 0] - self.residual.conj() * drive[:, :1]
            by_frame[-floors:] += _apply(change.mT, pushed).real.T
        damped = self.seen * (with_damping * modes.damping_slopes)[:, None]
        gradient = 2 * np.vstack([by_frame, (by_damping.real * modes.damping_slopes).T])
        return gradient, np.concatenate([moves, damped], axis=2)


def _times(stack: Array, matrix: Array) -> Array:
    """stack @ matrix as one product, which is several times faster than one a line."""
    return (stack.reshape(-1, stack.shape[-1]) @ matrix).reshape(*stack.shape[:-1], -1)


def _apply(matrices: Array, vectors: Array) -> Array:
    return np.einsum("lij,lj->li", matrices, vectors)


def _as_real(rows: Array) -> Array:
    """Complex (..., sensor, line) → real (row, sensor × 2 × line); a view where it can be."""
    return np.ascontiguousarray(rows).view(float).reshape(-1, 2 * rows.shape[-2] * rows.shape[-1])
