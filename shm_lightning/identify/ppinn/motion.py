"""The equation of motion as a user writes it, in SI units."""

from typing import NamedTuple

from torch import Tensor, nn


class Motion(NamedTuple):
    """Relative to the ground. Each is (time, floor), in m, m/s and m/s²."""

    displacement: Tensor
    velocity: Tensor
    acceleration: Tensor


class FrameMatrices(NamedTuple):
    """The linear frame with its losses so far. Each is (floor, floor), in N/m, N s/m and kg."""

    stiffness: Tensor
    damping: Tensor
    mass: Tensor


class EquationOfMotion(nn.Module):
    """The forces that balance the load: M ü + C u̇ + K(α) u, until a subclass says otherwise.

    A subclass's own parameters are unknowns like the damage indices, in any units. Those of its
    submodules are a network's weights, and go to the optimiser.
    """

    def forward(self, frame: FrameMatrices, motion: Motion) -> Tensor:
        """(time, floor), N. Each time's forces may depend on the motion at that time alone."""
        return linear_forces(frame, motion)


def linear_forces(frame: FrameMatrices, motion: Motion) -> Tensor:
    return (
        motion.acceleration @ frame.mass.T
        + motion.velocity @ frame.damping.T
        + motion.displacement @ frame.stiffness.T
    )
