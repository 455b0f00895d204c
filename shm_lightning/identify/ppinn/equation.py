"""The scaled equation of motion, with the frame's unknowns as parameters."""

import torch
from torch import Tensor, nn

from shm_lightning.arrays import Array
from shm_lightning.structures.frame import Frame, condense
from shm_lightning.structures.scaling import Scales

# Damping ratios are kept in this unit, so that one learning rate suits them and the indices.
_DAMPING_UNIT = 0.1
_BEAM_UNIT = 4.0  # likewise: the beams may start several times off
_FURTHEST_BEAMS = 2.0  # of their logarithm; further out, they would never find the way back
_FIRST_DAMPING = 0.02
# A little negative damping is allowed, or an undamped frame's optimum would lie on the bound.
_DAMPING_RANGE = (-0.01, 0.5)
_LARGEST_INDEX = 0.98  # keeps the stiffness positive


class Equation(nn.Module):
    """M ü + C u̇ + K(α) u = f in scaled units (the paper's Eqs. 11 and 19).

    K is the frame's with its columns at (1 − α) k, and C = M Φ diag(2ζω) Φᵀ M with the modes of
    that damaged frame. A moment frame's beams are learned too, as logarithms of a factor on them.

    Args:
        frame: The undamaged frame.
        scales: What to divide by.
        damping: ζ, (mode,); None to learn it.
    """

    mass: Tensor
    members: Tensor
    strains: Tensor
    owners: Tensor
    given_damping: Tensor | None

    def __init__(self, frame: Frame, scales: Scales, damping: Array | None) -> None:
        super().__init__()
        strains, owners = frame.strains()
        constants = {
            "mass": frame.mass / scales.mass,
            "members": frame.members / scales.stiffness,
            "strains": strains,
            "owners": owners,
            "given_damping": damping,
        }
        for name, values in constants.items():
            self.register_buffer(name, None if values is None else torch.tensor(values), False)
        self.storeys, self.beams = frame.storeys, slice(frame.storeys, len(frame.members))
        self.has_beams = len(frame.members) > frame.storeys
        self.damped = damping is None or bool(damping.any())
        indices = 0.5 * torch.rand(self.storeys, dtype=torch.float64)
        start = [indices, torch.zeros_like(self.members[self.beams])]
        if damping is None:
            start.append(torch.full_like(indices, _FIRST_DAMPING / _DAMPING_UNIT))
        self.unknowns = nn.Parameter(torch.cat(start))

    @property
    def indices(self) -> Tensor:
        """α, (storey,)."""
        return self.unknowns[: self.storeys]

    def remaining(self, unknowns: Tensor) -> Tensor:
        """Each member's stiffness over the undamaged frame's, (..., member)."""
        beams = (_BEAM_UNIT * unknowns[..., self.beams]).exp()
        return torch.cat([1 - unknowns[..., : self.storeys], beams], dim=-1)

    def damping(self, unknowns: Tensor) -> Tensor:
        """ζ, (..., mode)."""
        if self.given_damping is not None:
            return self.given_damping
        return _DAMPING_UNIT * unknowns[..., self.beams.stop :]

    def forward(self, unknowns: Tensor) -> Tensor:
        """K, C and M, which multiply u, u̇ and ü: (..., unknown) → (..., 3, floor, floor)."""
        springs = (self.remaining(unknowns) * self.members).index_select(-1, self.owners)
        sway = condense(self.strains, springs, self.storeys, torch.linalg.solve)
        stiffness = sway.mT * springs[..., None, :] @ sway
        damping = torch.zeros_like(stiffness)
        if self.damped:
            root = self.mass.sqrt()
            squares, shapes = torch.linalg.eigh(stiffness / root / root[:, None])
            shapes = root[:, None] * shapes
            rates = 2 * self.damping(unknowns) * squares.sqrt()
            damping = shapes * rates[..., None, :] @ shapes.mT
        return torch.stack([stiffness, damping, self.mass.diag().expand_as(stiffness)], dim=-3)

    def sensitivities(self) -> Tensor:
        """The matrices' derivatives by each unknown: (unknown, 3, floor, floor)."""
        nudge = 1e-6
        nudges = nudge * torch.ones_like(self.unknowns).diag()
        return (self(self.unknowns + nudges) - self(self.unknowns - nudges)) / (2 * nudge)

    @torch.no_grad()
    def keep_physical(self, allow_stiffer: bool) -> None:
        self.indices.clamp_(None if allow_stiffer else 0.0, _LARGEST_INDEX)
        self.unknowns[self.beams].clamp_(
            -_FURTHEST_BEAMS / _BEAM_UNIT, _FURTHEST_BEAMS / _BEAM_UNIT
        )
        ratios = self.unknowns[self.beams.stop :]
        ratios.clamp_(*(bound / _DAMPING_UNIT for bound in _DAMPING_RANGE))


def forces(matrices: Tensor, motion: Tensor) -> Tensor:
    """K u + C u̇ + M ü: (3, floor, floor) and (floor, 3, time, window) → (floor, time, window)."""
    return torch.tensordot(matrices.permute(1, 2, 0), motion, dims=2)
