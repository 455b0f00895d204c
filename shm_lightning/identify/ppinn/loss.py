"""The terms of the P-PINN's loss."""

from typing import NamedTuple

import torch
from torch import Tensor

from shm_lightning.identify.ppinn.collocation import Collocation, combine


class LossTerms(NamedTuple):
    """Each term is summed over the floors and averaged over a record's points.

    Attributes:
        residual: |M ü + C u̇ + K u − f|², the paper's Eq. 13.
        data: |ü − ü_measured|², its Eq. 14, with the weighted misfit of any learned load.
        joints: The squared jumps of u and u̇ between windows; zero for a record fitted whole.
    """

    residual: Tensor
    data: Tensor
    joints: Tensor

    @classmethod
    def summed(cls, records: list["LossTerms"]) -> "LossTerms":
        return cls(*(torch.stack(term).sum() for term in zip(*records, strict=True)))

    def total(self, physics_weight: float | Tensor) -> Tensor:
        """With one window and a weight of 1, the paper's Eq. 15."""
        return physics_weight * (self.residual + self.joints) + self.data

    def objective(self, physics_weight: float | Tensor) -> Tensor:
        """The total over λ, whose gradient does not grow as the weight rises."""
        return self.total(physics_weight) / physics_weight


def residual_forces(
    matrices: Tensor, motion: Tensor, points: Collocation, at: slice = slice(None)
) -> Tensor:
    """The equation's left side, (freedom, time, window). Loads with no network are as recorded."""
    learned = len(motion)
    return combine(matrices[..., :learned], motion) + points.known_load(matrices, at)


def loss_terms(
    motion: Tensor,
    matrices: Tensor,
    points: Collocation,
    at: slice = slice(None),
    departure: Tensor | None = None,
) -> LossTerms:
    """From the networks' outputs, (network, 3, time, window), and the `Equation`'s matrices.

    With the outputs on one of `points.stretches` as `at`, it is that stretch's share. `departure`
    is what a user's equation adds to the forces.
    """
    forces = residual_forces(matrices, motion, points, at)
    terms = forces if departure is None else forces + departure, points.misfit(motion, at)
    (start, end), states = points.joints, motion[: points.freedoms, :2]
    jumps = states[:, :, end : end + 1, :-1] - states[:, :, start : start + 1, 1:]
    return LossTerms(*(term.square().sum() / points.count for term in (*terms, jumps)))
