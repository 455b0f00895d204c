"""The terms of the P-PINN's loss."""

from typing import NamedTuple

from torch import Tensor

from shm_lightning.identify.ppinn.collocation import Collocation
from shm_lightning.identify.ppinn.equation import forces


class LossTerms(NamedTuple):
    """Each term is summed over the floors and averaged over the points.

    Attributes:
        residual: |M ü + C u̇ + K u − f|², the paper's Eq. 13.
        data: |ü − ü_measured|², its Eq. 14.
        joints: The squared jumps of u and u̇ between windows; zero for a record fitted whole.
    """

    residual: Tensor
    data: Tensor
    joints: Tensor

    def total(self, physics_weight: float | Tensor) -> Tensor:
        """With one window and a weight of 1, the paper's Eq. 15."""
        return physics_weight * (self.residual + self.joints) + self.data

    def objective(self, physics_weight: float | Tensor) -> Tensor:
        """The total over λ, whose gradient does not swell as the weight rises."""
        return self.total(physics_weight) / physics_weight


def loss_terms(
    motion: Tensor, matrices: Tensor, points: Collocation, at: slice = slice(None)
) -> LossTerms:
    """From the motion, (floor, 3, time, window), and K, C and M, (3, floor, floor).

    With the motion of one of `points.stretches` as `at`, it is that stretch's share.
    """
    residual = forces(matrices, motion) - points.load[:, at]
    misfit = points.observe(motion[:, 2] - points.measured[:, at])
    start, end = points.joints
    jumps = motion[:, :2, end : end + 1, :-1] - motion[:, :2, start : start + 1, 1:]
    count = points.points * points.windows
    return LossTerms(*(term.square().sum() / count for term in (residual, misfit, jumps)))
