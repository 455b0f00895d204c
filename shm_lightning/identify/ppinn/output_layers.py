"""The loss is quadratic in the output layers, so they can be solved for exactly."""

import numpy as np
import torch
from scipy import linalg
from torch import Tensor

from shm_lightning.identify.ppinn.collocation import Collocation
from shm_lightning.identify.ppinn.equation import forces

_RIDGE = 1e-12  # of the normal matrix's mean diagonal; more would bias a heavily weighted fit


class OutputLayerSystem:
    """The normal equations of the output layers, for given hidden layers and a given frame.

    With w_k the output layers of window k, the loss over the physics weight λ is

        Σ |A w_k − f_k|² + |S w_k − y_k|² / λ + |E₁ w_k − E₀ w_(k+1)|²

    where A gives the forces, S what the sensors see, and E₀ and E₁ the state at a window's start
    and end. All windows share N = AᵀA + SᵀS / λ, which is factored once. The joints add a banded
    system in the jumps (Woodbury's identity), so the cost is linear in the record's length.

    Args:
        features: (floor, 3, time, width).
        matrices: K, C and M, (3, floor, floor).
        points: The record.
        physics_weight: λ.
    """

    def __init__(
        self, features: Tensor, matrices: Tensor, points: Collocation, physics_weight: float
    ) -> None:
        self.matrices, self.points, self.weight = matrices, points, physics_weight
        # Without damping the velocity drops out, and a third of the work with it.
        self.orders = slice(None, None, 1 if matrices[1].any() else 2)
        self.basis = _with_bias(features[:, self.orders])
        self.floors, self.size = len(self.basis), self.basis.shape[-1]
        self.seen = points.observe(self.basis[:, -1])
        self.factor = torch.linalg.cholesky(self._normal_matrix())
        if points.windows > 1:
            self._factor_joints(_with_bias(features[:, :2, list(points.joints)]))

    def solve(self) -> Tensor:
        """The best output layers: (floor, width + 1, window)."""
        data = self.seen.mT @ self.points.measured / self.weight
        return self._solve((self._project(self.points.load) + data)[None])[0]

    def curvature(self, sensitivities: Tensor, motion: Tensor) -> Tensor:
        """The Gauss–Newton matrix of the frame's unknowns, with the output layers following them.

        Args:
            sensitivities: Of the matrices, (unknown, 3, floor, floor).
            motion: (floor, 3, time, window).
        """
        slopes = torch.stack([forces(change, motion) for change in sensitivities])
        pulls = torch.stack([self._project(slope) for slope in slopes])
        held = slopes.flatten(1) @ slopes.flatten(1).T
        return held - pulls.flatten(1) @ self._solve(pulls).flatten(1).T

    def _project(self, load: Tensor) -> Tensor:
        """Aᵀ f: (floor, time, window) → (floor, width + 1, window)."""
        spread = torch.tensordot(self.matrices[self.orders].permute(2, 0, 1), load, dims=1)
        return self.basis.flatten(1, 2).mT @ spread.flatten(1, 2)

    def _normal_matrix(self) -> Tensor:
        """N's lower triangle, block by block, leaving out floors that no equation couples."""
        matrices = self.matrices[self.orders]
        coupling = torch.einsum("aki,bkj->ijab", matrices, matrices)
        nearest = coupling.flatten(2).any(2).int().argmax(1).tolist()
        normal = self.basis.new_zeros(self.floors, self.size, self.floors, self.size)
        for i, first in enumerate(nearest):
            mixed = coupling[i, first : i + 1] @ self.basis[first : i + 1].flatten(2)
            blocks = self.basis[i].flatten(0, 1).T @ mixed.view(len(mixed), -1, self.size)
            blocks[-1].addmm_(self.seen[i].T, self.seen[i], alpha=1 / self.weight)
            normal[i, :, first : i + 1] = blocks.transpose(0, 1)
        normal = normal.view(self.floors * self.size, -1)
        normal.diagonal().add_(_RIDGE * normal.diagonal().mean())
        return normal

    def _factor_joints(self, states: Tensor) -> None:
        """Factor I + E N⁻¹ Eᵀ, which is block tridiagonal with one block row a joint.

        `states` holds the basis's value and slope at both joints: (floor, 2, 2, width + 1).
        """
        ends = [torch.block_diag(*states[:, :, at]).T for at in (0, 1)]
        self.start, self.end = (self._forward(end) for end in ends)
        size = 2 * self.floors
        own = (self.start.T @ self.start + self.end.T @ self.end).cpu().numpy() + np.eye(size)
        following = -(self.end.T @ self.start).cpu().numpy()
        column = np.vstack([own, following, np.zeros_like(own)])
        band = np.stack([column[n : n + 2 * size, n] for n in range(size)], axis=1)
        self.joints = linalg.cholesky_banded(np.tile(band, self.points.windows - 1), lower=True)

    def _forward(self, columns: Tensor) -> Tensor:
        return torch.linalg.solve_triangular(self.factor, columns, upper=False)

    def _solve(self, sides: Tensor) -> Tensor:
        """For several right-hand sides at once: (side, floor, width + 1, window), in and out."""
        count, windows = len(sides), self.points.windows
        rows = sides.flatten(1, 2).mT.flatten(0, 1)
        half = self._forward(rows.T).T.unflatten(0, (count, windows))
        if windows > 1:
            jumps = (half[:, :-1] @ self.end - half[:, 1:] @ self.start).flatten(1)
            solved = linalg.cho_solve_banded((self.joints, True), jumps.T.cpu().numpy())
            pulls = torch.from_numpy(solved.T).to(half).unflatten(1, (windows - 1, -1))
            half[:, :-1] -= pulls @ self.end.T
            half[:, 1:] += pulls @ self.start.T
        whole = torch.linalg.solve_triangular(self.factor.T, half.flatten(0, 1).T, upper=True)
        return whole.view(self.floors, self.size, count, windows).permute(2, 0, 1, 3)


def _with_bias(features: Tensor) -> Tensor:
    """Append the bias's feature, whose value is one and whose derivatives are zero."""
    bias = torch.zeros_like(features[..., :1])
    bias[:, 0] = 1
    return torch.cat([features, bias], dim=-1)
