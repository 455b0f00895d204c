"""Moving the frame's unknowns by the loss's curvature.

Some mixes of the indices weigh thousands of times more than others, and Adam rescales only one
index at a time.
"""

import torch
from torch import Tensor

from shm_lightning.identify.ppinn.collocation import Collocation
from shm_lightning.identify.ppinn.equation import Equation

_CURVATURE_EVERY = 5  # epochs; it changes slowly, and costs one solve an unknown
_RIDGE = 1e-6
_FIRST_BEAM_RIDGE = 300.0  # times that, until the weight rises


def curvature_is_due(equation: Equation, epoch: int) -> bool:
    return equation.has_beams or epoch % _CURVATURE_EVERY == 0


@torch.no_grad()
def steer(
    equation: Equation, points: Collocation, curvature: Tensor, rate: float, weight_rise: float
) -> None:
    """Turn the unknowns' gradient into Newton's direction, or spend it on a step along that.

    Args:
        equation: Whose unknowns have their gradient.
        points: The record.
        curvature: The Gauss–Newton matrix, (unknown, unknown).
        rate: The unknowns' learning rate.
        weight_rise: The physics weight over its first value.
    """
    unknowns, ridge = equation.unknowns, _RIDGE * curvature.diagonal().mean()
    if equation.has_beams:  # the roof's beams show only once the weight is high
        ridge *= _FIRST_BEAM_RIDGE / weight_rise
    direction = torch.linalg.solve(
        curvature + ridge * torch.ones_like(unknowns).diag(), unknowns.grad
    )
    if not (points.windowed or equation.has_beams):
        unknowns.grad = direction
        return
    # A high weight, or beams that trade against columns, make a valley so narrow that even Adam's
    # rescaling leaves it. So half of Newton's step is taken, up to the same rate.
    step, unknowns.grad = direction * points.points * points.windows / 2, None
    unknowns.sub_(step * (rate / (step.abs().max() + 1e-300)).clamp(max=0.5))
