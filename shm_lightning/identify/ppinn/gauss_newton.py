"""Moving the frame's unknowns by the loss's curvature.

Some mixes of the indices weigh thousands of times more than others, and Adam rescales only one
index at a time.
"""

import math
from collections.abc import Sequence

import torch
from torch import Tensor

from shm_lightning.identify.ppinn.collocation import Collocation
from shm_lightning.identify.ppinn.equation import Equation

_LONGEST_INTERVAL = 5  # epochs
_SOLVES_AN_EPOCH = 400  # of one window; they cost about as much as the rest of the epoch
_RIDGE = 1e-6
_RIDGES = 80  # tried for a step that is too long, each twice the last


def curvature_interval(equation: Equation, records: Sequence[Collocation]) -> int:
    """The epochs between two curvatures, each of which costs a solve an unknown and window.

    It changes slowly, except where beams trade against columns. That valley is curved, and a stale
    curvature stalls in it, so there it is renewed as often as is cheap.
    """
    if not equation.has_beams:
        return _LONGEST_INTERVAL
    solves = equation.by_record.shape[1] * max(points.windows for points in records)
    return min(_LONGEST_INTERVAL, math.ceil(solves / _SOLVES_AN_EPOCH))


@torch.no_grad()
def gauss_newton_step(
    equation: Equation,
    records: Sequence[Collocation],
    objectives: Tensor,
    curvature: Tensor,
    longest: float = math.inf,
) -> Tensor:
    """What to take from the unknowns, (unknown,), for the minimum of the loss and the prior.

    Each record's loss is divided by its own size, which stands for its noise, so that it counts as
    a log-likelihood beside the prior and the other records.

    Args:
        equation: Whose unknowns have their gradient.
        records: Their points.
        objectives: Their losses, (record,).
        curvature: The Gauss–Newton matrix of their sums of squares, (unknown, unknown).
        longest: The most that any unknown may move. A ridge keeps the step within it (Levenberg
            and Marquardt), which holds back the mixes that the records hardly fix, and no others.
    """
    sizes = objectives.new_tensor([(points.independent, points.count) for points in records])
    each = equation.by_record.shape[1]
    weights = (sizes[:, 0] / (objectives + 1e-300)).repeat_interleave(each)
    information = curvature * weights / sizes[:, 1].repeat_interleave(each)
    ridge = _RIDGE * information.diagonal().mean()
    gradient, precision = equation.prior_slopes()
    assert equation.unknowns.grad is not None
    gradient = gradient + weights * equation.unknowns.grad / 2
    values, vectors = torch.linalg.eigh(information + precision)
    ridges = ridge * 2.0 ** torch.arange(_RIDGES).to(values)
    steps = gradient @ vectors / (values.abs() + ridges[:, None]) @ vectors.T
    too_long = steps[:-1].abs().amax(1) > longest
    return steps[too_long.cumprod(0).sum()]
