"""The best output layers for one record, in closed form or under a user's equation."""

import torch
from torch import Tensor

from shm_lightning.identify.ppinn.collocation import Collocation
from shm_lightning.identify.ppinn.equation import Equation
from shm_lightning.identify.ppinn.linearised import LinearisedSystem
from shm_lightning.identify.ppinn.loss import residual_forces
from shm_lightning.identify.ppinn.network import Networks, read_out
from shm_lightning.identify.ppinn.output_layers import OutputLayerSystem

_NUDGE = 1e-6
_FOLLOWING_WEIGHT = 0.03  # so low that the motion follows the record, whatever the frame


@torch.no_grad()
def best_output_layers(
    features: Tensor,
    equation: Equation,
    unknowns: Tensor,
    matrices: Tensor,
    points: Collocation,
    physics_weight: float,
    with_curvature: bool = False,
) -> tuple[Tensor, Tensor, Tensor | None]:
    """The layers, their motion, and the Gauss–Newton matrix of the record's `unknowns`."""
    features = features.double()
    if not (features.sum() + matrices.sum()).isfinite():
        raise torch.linalg.LinAlgError
    if equation.custom is not None:
        return _linearised(features, equation, unknowns, points, physics_weight, with_curvature)
    system = OutputLayerSystem(features, matrices, points, physics_weight)
    output = system.solve()
    motion = read_out(features, output)
    curvature = system.curvature(equation.jacobian(unknowns), motion) if with_curvature else None
    return output, motion, curvature


@torch.inference_mode(False)
@torch.no_grad()
def _linearised(
    features: Tensor,
    equation: Equation,
    unknowns: Tensor,
    points: Collocation,
    physics_weight: float,
    with_curvature: bool,
) -> tuple[Tensor, Tensor, Tensor | None]:
    unknowns = unknowns.detach().clone()

    def left_side(motion: Tensor, unknowns: Tensor = unknowns) -> Tensor:
        matrices = equation(unknowns)
        departure = equation.departure(unknowns, matrices, motion)
        return residual_forces(matrices, motion, points) + departure

    around = points.last_motion.clone()
    system = LinearisedSystem(features, left_side, around, points, physics_weight)
    output = system.solve()
    motion = read_out(features, output)
    if not with_curvature:
        return output, motion, None
    changes = [
        (left_side(motion, unknowns + nudge) - left_side(motion, unknowns - nudge)) / (2 * _NUDGE)
        for nudge in _NUDGE * torch.ones_like(unknowns).diag()
    ]
    return output, motion, system.curvature(torch.stack(changes))


@torch.no_grad()
def choose_units(networks: Networks, equation: Equation, points: Collocation) -> None:
    """For the unknowns of a user's equation, from a first motion that follows the record."""
    assert equation.custom is not None
    features, matrices = networks.features(points.time).double(), equation(equation.by_record[-1])
    output = OutputLayerSystem(features, matrices, points, _FOLLOWING_WEIGHT).solve()
    equation.custom.choose_units(matrices, read_out(features, output))
