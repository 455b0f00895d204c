"""The output layers under a user's equation, by Gauss–Newton steps from the last motion."""

from collections.abc import Callable

import torch
from torch import Tensor

from shm_lightning.errors import InputError
from shm_lightning.identify.ppinn.collocation import Collocation
from shm_lightning.identify.ppinn.output_layers import RIDGE, with_bias

_MOST_BYTES = 2 * 1024**3


class LinearisedSystem:
    """`OutputLayerSystem` with the forces linearised, so that each window has an A of its own.

    Args:
        features: (network, 3, time, width).
        residual: From a motion to the equation's left side, (freedom, time, window).
        around: The motion to linearise at, (network, 3, time, window).
        points: The record.
        physics_weight: λ.
    """

    def __init__(
        self,
        features: Tensor,
        residual: Callable[[Tensor], Tensor],
        around: Tensor,
        points: Collocation,
        physics_weight: float,
    ) -> None:
        self.points, self.weight, self.basis = points, physics_weight, with_bias(features)
        unknowns = len(self.basis) * self.basis.shape[-1]
        jumps = 2 * points.freedoms * points.windows
        if 8 * (points.windows * unknowns**2 + jumps**2) > _MOST_BYTES:
            raise InputError(
                f"{points.record.source}: too long for an equation of your own on this frame. "
                "Give a stretch of it, as RECORD@START:END."
            )
        left, self.slopes = _with_slopes(residual, around)
        self.load = torch.einsum("inatw,natw->itw", self.slopes, around) - left
        seen = torch.einsum("acn,nats->ctns", points.observation, self.basis)
        if points.free_offsets:
            seen = seen - seen.mean(1, keepdim=True)
        self.seen = seen.flatten(2).flatten(0, 1)
        of_data = self.seen.T @ self.seen / physics_weight
        self.factor = of_data.new_empty(points.windows, unknowns, unknowns)
        for factor, slopes in zip(self.factor, self.slopes.unbind(-1), strict=True):
            rows = torch.einsum("inat,nats->itns", slopes, self.basis).reshape(-1, unknowns)
            normal = torch.addmm(of_data, rows.T, rows)
            normal.diagonal().add_(RIDGE * normal.diagonal().mean())
            factor.copy_(torch.linalg.cholesky(normal))
        self._factor_joints()

    def solve(self) -> Tensor:
        """The best output layers: (network, width + 1, window)."""
        data = self.points.measured.flatten(0, 1).T @ self.seen / self.weight
        half = self._forward(self._project(self.load[None]) + data[..., None])
        whole = torch.linalg.solve_triangular(self.factor.mT, self._joined(half), upper=True)
        return whole[..., 0].T.unflatten(0, (len(self.basis), -1))

    def curvature(self, changes: Tensor) -> Tensor:
        """Of the unknowns, from the left side's derivatives, (unknown, freedom, time, window)."""
        half = self._forward(self._project(changes))
        held = changes.flatten(1) @ changes.flatten(1).T
        return held - half.flatten(0, 1).T @ self._joined(half).flatten(0, 1)

    def _project(self, values: Tensor) -> Tensor:
        """Aᵀ f: (side, freedom, time, window) → (window, unknown, side)."""
        spread = torch.einsum("inatw,kitw->knatw", self.slopes, values)
        return torch.einsum("knatw,nats->wnsk", spread, self.basis).flatten(1, 2)

    def _forward(self, sides: Tensor) -> Tensor:
        return torch.linalg.solve_triangular(self.factor, sides, upper=False)

    def _factor_joints(self) -> None:
        """Factor I + E N⁻¹ Eᵀ, with one block row a joint."""
        size, joints = 2 * self.points.freedoms, self.points.windows - 1
        start, end = (
            self._forward(torch.block_diag(*self.basis[:, :2, at])[:size].T)
            for at in self.points.joints
        )
        self.start, self.end = start[1:], end[:-1]
        blocks = start.new_zeros(joints, joints, size, size)
        each = torch.arange(joints)
        blocks[each, each] = self.start.mT @ self.start + self.end.mT @ self.end
        blocks[each[1:], each[:-1]] = -self.end[1:].mT @ self.start[:-1]
        lower = blocks.transpose(1, 2).reshape(joints * size, joints * size)
        lower.diagonal().add_(1)
        self.joints = torch.linalg.cholesky(lower.tril() + lower.tril(-1).T)

    def _joined(self, half: Tensor) -> Tensor:
        """What `_forward` gave, less the joints' share."""
        jumps = self.end.mT @ half[:-1] - self.start.mT @ half[1:]
        multipliers = torch.cholesky_solve(jumps.flatten(0, 1), self.joints).view_as(jumps)
        joined = half.clone()
        joined[:-1] -= self.end @ multipliers
        joined[1:] += self.start @ multipliers
        return joined


@torch.enable_grad()
def _with_slopes(residual: Callable[[Tensor], Tensor], motion: Tensor) -> tuple[Tensor, Tensor]:
    """Its value, and its derivatives at each point: (freedom, network, 3, time, window)."""
    motion = motion.detach().requires_grad_()
    left = residual(motion)
    slopes = [torch.autograd.grad(row.sum(), motion, retain_graph=True)[0] for row in left]
    return left.detach(), torch.stack(slopes)
