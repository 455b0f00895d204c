"""The loss is quadratic in the output layers, so they can be solved for exactly."""

import numpy as np
import torch
from scipy import linalg
from torch import Tensor

from shm_lightning.identify.ppinn.block_cholesky import BlockCholesky
from shm_lightning.identify.ppinn.collocation import Collocation
from shm_lightning.identify.ppinn.loss import residual_forces

RIDGE = 1e-12  # of the normal matrix's mean diagonal; more would bias a heavily weighted fit


class OutputLayerSystem:
    """The normal equations of the output layers, for given hidden layers and a given frame.

    With w_k the output layers of window k, the loss over the physics weight λ is

        Σ |A w_k − f_k|² + |S w_k − y_k|² / λ + |E₁ w_k − E₀ w_(k+1)|²

    where A gives the forces, S what the sensors see, and E₀ and E₁ the state at a window's start
    and end. All windows share N = AᵀA + SᵀS / λ, which is factored once. The joints add a banded
    system in the jumps (Woodbury's identity), so the cost is linear in the record's length.

    Args:
        features: (network, 3, time, width).
        matrices: The `Equation`'s.
        points: The record.
        physics_weight: λ.
    """

    def __init__(
        self, features: Tensor, matrices: Tensor, points: Collocation, physics_weight: float
    ) -> None:
        self.matrices, self.points, self.weight = matrices, points, physics_weight
        self.rows = matrices[..., : points.networks]
        # Without damping the velocity drops out, and a third of the work with it.
        self.orders = slice(None, None, 1 if matrices[1].any() else 2)
        self.basis = with_bias(features[:, self.orders])
        self.networks, self.size = len(self.basis), self.basis.shape[-1]
        self.factor = BlockCholesky(self._normal_columns())
        if points.windows > 1:
            self._factor_joints(with_bias(features[:, :2, list(points.joints)]))

    def solve(self) -> Tensor:
        """The best output layers: (network, width + 1, window)."""
        points = self.points
        data = self._project(points.observation, points.measured) / self.weight
        half = self._half_solve(
            (data - self._project(self.rows, points.known_load(self.matrices)))[None]
        )
        whole = self.factor.backward(self._joined(half)[0].T)
        return whole.view(self.networks, self.size, -1)

    def curvature(self, jacobian: Tensor, motion: Tensor) -> Tensor:
        """The Gauss–Newton matrix of the frame's unknowns, with the output layers following them.

        Args:
            jacobian: Of the matrices, with the unknowns as its first axis.
            motion: (network, 3, time, window).
        """
        slopes = torch.stack([residual_forces(change, motion, self.points) for change in jacobian])
        half = self._half_solve(torch.stack([self._project(self.rows, slope) for slope in slopes]))
        held = slopes.flatten(1) @ slopes.flatten(1).T
        return held - half.flatten(1) @ self._joined(half).flatten(1).T

    def _project(self, rows: Tensor, values: Tensor) -> Tensor:
        """Aᵀ f or Sᵀ y: (3, row, network), (row, time, window) → (network, width + 1, window)."""
        spread = torch.tensordot(rows[self.orders].permute(2, 0, 1), values, dims=1)
        return self.basis.flatten(1, 2).mT @ spread.flatten(1, 2)

    def _normal_columns(self) -> list[Tensor]:
        """N's block columns from the diagonal down, as far as any row couples the networks."""
        seen = self.points.observation[self.orders] / self.weight**0.5
        rows = torch.cat([self.rows[self.orders], seen], dim=1)
        coupling = torch.einsum("aki,bkj->ijab", rows, rows)
        # A free offset takes each channel's mean out of S.
        means = torch.einsum("aci,ias->ics", seen, self.basis.mean(2))
        beyond = coupling.flatten(2).any(2).flip(1).int().argmax(1)
        columns = []
        for i, end in enumerate((self.networks - beyond).cummax(0).values.tolist()):
            mixed = coupling[i, i:end] @ self.basis[i:end].flatten(2)
            blocks = mixed.view(len(mixed), -1, self.size).mT @ self.basis[i].flatten(0, 1)
            if self.points.free_offsets:
                blocks.sub_(means[i:end].mT @ means[i], alpha=self.points.points)
            columns.append(blocks.flatten(0, 1).contiguous())
        ridge = RIDGE * torch.cat([column.diagonal() for column in columns]).mean()
        for column in columns:
            column.diagonal().add_(ridge)
        return columns

    def _factor_joints(self, states: Tensor) -> None:
        """Factor I + E N⁻¹ Eᵀ, which is block tridiagonal with one block row a joint.

        `states` holds the basis's value and slope at both joints: (network, 2, 2, width + 1).
        """
        size = 2 * self.points.freedoms  # the loads' networks may jump
        ends = [torch.block_diag(*states[:, :, at])[:size].T for at in (0, 1)]
        self.start, self.end = (self.factor.forward(end) for end in ends)
        diagonal = (self.start.T @ self.start + self.end.T @ self.end).cpu().numpy() + np.eye(size)
        following = -(self.end.T @ self.start).cpu().numpy()
        column = np.vstack([diagonal, following, np.zeros_like(diagonal)])
        band = np.stack([column[n : n + 2 * size, n] for n in range(size)], axis=1)
        self.joints = linalg.cholesky_banded(np.tile(band, self.points.windows - 1), lower=True)

    def _half_solve(self, sides: Tensor) -> Tensor:
        """L⁻¹ sides, for N = L Lᵀ: (side, network, width + 1, window) → (side, window, unknown)."""
        columns = sides.flatten(1, 2).transpose(0, 1).flatten(1)
        return self.factor.forward(columns).T.contiguous().unflatten(0, (len(sides), -1))

    def _joined(self, half: Tensor) -> Tensor:
        """What `_half_solve` gave, less the joints' share."""
        if self.points.windows == 1:
            return half
        jumps = (half[:, :-1] @ self.end - half[:, 1:] @ self.start).flatten(1)
        solved = linalg.cho_solve_banded((self.joints, True), jumps.T.cpu().numpy())
        multipliers = torch.from_numpy(solved.T).to(half)
        multipliers = multipliers.unflatten(1, (self.points.windows - 1, -1))
        joined = half.clone()
        joined[:, :-1] -= multipliers @ self.end.T
        joined[:, 1:] += multipliers @ self.start.T
        return joined


def with_bias(features: Tensor) -> Tensor:
    """Append the bias's feature, whose value is one and whose derivatives are zero."""
    bias = torch.zeros_like(features[..., :1])
    bias[:, 0] = 1
    return torch.cat([features, bias], dim=-1)
