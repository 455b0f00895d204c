"""A user's equation of motion, as its departure from the linear one in scaled units."""

import torch
from torch import Tensor, nn
from torch.func import functional_call

from shm_lightning.errors import InputError
from shm_lightning.identify.ppinn.motion import (
    EquationOfMotion,
    FrameMatrices,
    Motion,
    linear_forces,
)
from shm_lightning.structures.scaling import Scales


class CustomEquation(nn.Module):
    """Each of its parameters is `start + unit × unknown`, so that it moves as an index does.

    Attributes:
        module: The user's. Its parameters show the last record's values.
    """

    start: Tensor
    unit: Tensor

    def __init__(self, module: EquationOfMotion, scales: Scales) -> None:
        super().__init__()
        self.module, self.scales = module.double(), scales
        values = [parameter.detach().flatten() for parameter in self.learned.values()]
        self.register_buffer("start", torch.cat([torch.zeros(0).double(), *values]))
        self.register_buffer("unit", self.start.abs().clamp(min=1))

    @property
    def learned(self) -> dict[str, nn.Parameter]:
        direct = self.module.named_parameters(recurse=False)
        return {name: parameter for name, parameter in direct if parameter.requires_grad}

    def values(self, unknowns: Tensor) -> dict[str, Tensor]:
        """The parameters in the user's units, by name."""
        learned = self.learned
        parts = (self.start + self.unit * unknowns).split([p.numel() for p in learned.values()])
        return {
            name: part.view_as(learned[name]) for name, part in zip(learned, parts, strict=True)
        }

    def is_at_start(self, name: str, value: Tensor) -> bool:
        return torch.equal(value, self.values(0 * self.start)[name])

    def forward(self, unknowns: Tensor, matrices: Tensor, motion: Tensor) -> Tensor:
        """The user's forces less the linear frame's, (freedom, ...).

        Args:
            unknowns: Those of its parameters.
            matrices: The `Equation`'s.
            motion: Scaled, (network, 3, ...).
        """
        scales, freedoms = self.scales, matrices.shape[1]
        seconds = motion.new_tensor([1, scales.time, scales.time**2])[:, None, None]
        frame = FrameMatrices(*(matrices[..., :freedoms] * scales.stiffness * seconds))
        by_order = motion[:freedoms].flatten(2).permute(1, 2, 0)
        si = Motion(*(by_order * scales.displacement / seconds))
        forces = functional_call(self.module, self.values(unknowns), (frame, si))
        if getattr(forces, "shape", None) != si.displacement.shape:
            raise InputError(
                f"{type(self.module).__name__}.forward must return the forces as (time, floor), "
                "in the shape of motion.displacement."
            )
        departure = (forces - linear_forces(frame, si)) / scales.force
        return departure.T.unflatten(1, motion.shape[2:])

    def choose_units(self, matrices: Tensor, motion: Tensor) -> None:
        """So that a unit of any unknown changes the forces by as much as the springs exert."""
        springs = torch.tensordot(matrices[0, :, : len(motion)], motion[:, 0], dims=1).norm()
        origin = torch.zeros_like(self.start)
        for n, direction in enumerate(torch.eye(len(origin)).to(origin)):
            _, slope = torch.autograd.functional.jvp(
                lambda unknowns: self(unknowns, matrices, motion), origin, direction
            )
            if slope.norm() > 0:
                self.unit[n] *= springs / slope.norm()

    @torch.no_grad()
    def show(self, unknowns: Tensor) -> None:
        for name, value in self.values(unknowns).items():
            self.learned[name].copy_(value)
