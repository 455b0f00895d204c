"""The scaled equation of motion, with the frame's unknowns as parameters."""

import numpy as np
import torch
from torch import Tensor, nn

from shm_lightning.arrays import Array
from shm_lightning.identify.ppinn.custom_equation import CustomEquation
from shm_lightning.identify.ppinn.motion import EquationOfMotion
from shm_lightning.identify.ppinn.problem import Problem, loaded_floors
from shm_lightning.structures.building import Building
from shm_lightning.structures.energy import Energy, natural_modes
from shm_lightning.structures.scaling import Scales

# Damping ratios are kept in this unit, so that one learning rate suits them and the indices.
_DAMPING_UNIT = 0.1
_LOG_UNIT = 4.0  # likewise for the other parameters' logarithms
_FURTHEST_LOG = 2.0  # further out, beams would never find the way back
_HELD_SPREAD = 1e-3
_FIRST_DAMPING, _DAMPING_SPREAD = 0.02, 0.05
# A little negative damping is allowed, or an undamped frame's optimum would lie on the bound.
_DAMPING_RANGE = (-0.01, 0.5)
_LARGEST_INDEX = 0.98  # keeps the stiffness positive


class Equation(nn.Module):
    """M ü + C u̇ + K(α) u − P p = 0 in scaled units (the paper's Eqs. 11 and 19), for loads p.

    K is the frame's with its storeys at (1 − α) k, and C = M Φ diag(2ζω) Φᵀ M with the modes of
    that damaged frame. Each record has its own unknowns: the indices α, then the logarithms of a
    factor on any other parameters, such as beams, then the damping, then those of a user's
    equation. The prior ties the records.

    Args:
        problem: The undamaged frame, and which of its parameters are learned.
        scales: What to divide by.
        damping: ζ, (mode,); None to learn it.
        custom: A user's equation, whose `departure` from this one adds to the forces.
    """

    logs: Tensor
    placement: Tensor
    first_mass: Tensor
    forces: Tensor
    prior_mean: Tensor
    prior_precision: Tensor
    given_damping: Tensor | None

    def __init__(
        self,
        problem: Problem,
        scales: Scales,
        damping: Array | None,
        custom: EquationOfMotion | None = None,
    ) -> None:
        super().__init__()
        frame, survey, prior = problem.frame, problem.survey, problem.prior
        self.frame, self.scales, self.healthy = frame, scales, len(survey.baselines)
        self.records, self.storeys = len(survey.all_records), frame.storeys
        self.others = slice(frame.storeys, len(prior.labels))
        self.shaken = survey.excitation == "ground"
        self.has_beams = any(name not in ("stiffness", "mass") for name in prior.unknowns)
        self.is_plain = self.records == 1 and prior.unknowns == ("stiffness",) and custom is None
        self.custom = None if custom is None else CustomEquation(custom, scales)
        self.damped = damping is None or bool(damping.any())
        gaussian = prior.two_states(self.healthy, len(survey.records))
        # Left free, an unknowable storey would soften so that the learned ground absorbs noise.
        held = np.tile(np.arange(len(prior.labels)) < problem.unknowable, self.records)
        constants = frame.energy._asdict() | {
            "logs": frame.logs(),
            "placement": np.eye(len(frame.logs()))[frame.positions(prior.unknowns)],
            "first_mass": frame.matrices.mass,
            "forces": frame.floor_matrix[loaded_floors(survey)].T,
            "prior_mean": gaussian.mean - np.tile(frame.logs(prior.unknowns), self.records),
            "prior_precision": gaussian.precision + np.diag(held) / _HELD_SPREAD**2,
            "given_damping": damping,
        }
        for name, values in constants.items():
            self.register_buffer(name, None if values is None else torch.tensor(values), False)

        modes = frame.freedoms if damping is None else 0
        self.ratios = slice(self.others.stop, self.others.stop + modes)
        count = self.ratios.stop + (0 if self.custom is None else len(self.custom.start))
        start = torch.zeros(self.records, count, dtype=torch.float64)
        for state in (start[: self.healthy], start[self.healthy :]):
            if len(state):
                state[:, : self.storeys] = 0.5 * torch.rand(self.storeys, dtype=torch.float64)
        start[:, self.ratios] = _FIRST_DAMPING / _DAMPING_UNIT
        self.unknowns = nn.Parameter(start.flatten())

    @property
    def by_record(self) -> Tensor:
        """The unknowns as (record, unknown), baselines first."""
        return self.unknowns.view(self.records, -1)

    @property
    def indices(self) -> Tensor:
        """Each storey's loss, from the baselines if there are any: (storey,)."""
        logs = self._changes(self.by_record)[:, : self.storeys]
        return -(logs[self.healthy :].mean(0) - logs[: self.healthy].mean(0).nan_to_num()).expm1()

    def damping(self, unknowns: Tensor) -> Tensor:
        """ζ, (..., mode)."""
        if self.given_damping is not None:
            return self.given_damping
        return _DAMPING_UNIT * unknowns[..., self.ratios]

    def building(self, unknowns: Tensor) -> Building:
        """For one record's unknowns."""
        logs = self.logs + self._changes(unknowns) @ self.placement
        return self.frame.with_logs(list(self.frame.parameters), logs.cpu().numpy())

    def _changes(self, unknowns: Tensor) -> Tensor:
        """Of the learned parameters' logarithms, from the undamaged frame's."""
        storeys = torch.log1p(-unknowns[..., : self.storeys])
        return torch.cat([storeys, _LOG_UNIT * unknowns[..., self.others]], dim=-1)

    def forward(self, unknowns: Tensor) -> Tensor:
        """[K, −P], [C, 0] and [M, 0], which multiply [u, p] and its two derivatives by time.

        From one record's (..., unknown) to (..., 3, freedom, freedom + load).
        """
        matrices, mass = self._matrices(unknowns)
        if self.others.stop == self.storeys:
            return matrices
        # Taken times M₀ M⁻¹, or a lighter and softer frame would lower the loss by that alone.
        return self.first_mass @ torch.linalg.solve(mass[..., None, :, :], matrices)

    def frame_matrices(self, unknowns: Tensor) -> Tensor:
        """The scaled K, C and M themselves, (3, freedom, freedom)."""
        return self._matrices(unknowns)[0][..., : self.frame.freedoms]

    def _matrices(self, unknowns: Tensor) -> tuple[Tensor, Tensor]:
        energy = Energy(*(getattr(self, name) for name in Energy._fields))
        si = energy.matrices(self.logs + self._changes(unknowns) @ self.placement, torch)
        scaled = si._replace(
            stiffness=si.stiffness / self.scales.stiffness, mass=si.mass / self.scales.mass
        )
        damping = torch.zeros_like(scaled.mass)
        if self.damped:
            omega, shapes = natural_modes(scaled, torch)
            momenta = scaled.mass @ shapes
            damping = momenta * (2 * self.damping(unknowns) * omega)[..., None, :] @ momenta.mT
        loads = self.forces.expand(*damping.shape[:-1], -1)
        if self.shaken:
            loads = si.ground_load[..., :1] / self.scales.mass
        rows = ((scaled.stiffness, -loads), (damping, 0 * loads), (scaled.mass, 0 * loads))
        return torch.stack([torch.cat(row, dim=-1) for row in rows], dim=-3), si.mass

    def departure(self, unknowns: Tensor, matrices: Tensor, motion: Tensor) -> Tensor:
        """What the user's equation adds to the forces of one record."""
        assert self.custom is not None
        return self.custom(unknowns[self.ratios.stop :], matrices, motion)

    def custom_values(self, record: int = -1) -> dict[str, Tensor]:
        """The parameters of the user's equation, by name."""
        unknowns = self.by_record[record, self.ratios.stop :].detach()
        return {} if self.custom is None else self.custom.values(unknowns)

    def jacobian(self, unknowns: Tensor) -> Tensor:
        """The matrices' derivatives by each of one record's unknowns, which is the first axis."""
        nudge = 1e-6
        nudges = nudge * torch.ones_like(unknowns).diag()
        return (self(unknowns + nudges) - self(unknowns - nudges)) / (2 * nudge)

    def prior_slopes(self) -> tuple[Tensor, Tensor]:
        """The gradient and the Gauss–Newton matrix of the prior's cost, by all the unknowns."""
        unknowns = self.by_record
        position = torch.arange(unknowns.shape[1], device=unknowns.device).expand_as(unknowns)
        slopes = torch.where(position < self.storeys, 1 / (unknowns - 1), _LOG_UNIT)
        of_damping = ((position >= self.ratios.start) & (position < self.ratios.stop)).flatten()
        jacobian = slopes.flatten().diag()[(position < self.others.stop).flatten()]
        offset = self._changes(unknowns).flatten() - self.prior_mean
        weighted = jacobian.T @ self.prior_precision
        precision = of_damping * (_DAMPING_UNIT / _DAMPING_SPREAD) ** 2
        gradient = weighted @ offset + precision * (self.unknowns - _FIRST_DAMPING / _DAMPING_UNIT)
        return gradient, weighted @ jacobian + precision.diag()

    @torch.no_grad()
    def keep_physical(self, allow_stiffer: bool) -> None:
        unknowns = self.by_record
        unknowns[:, : self.storeys].clamp_(None if allow_stiffer else 0.0, _LARGEST_INDEX)
        unknowns[:, self.others].clamp_(-_FURTHEST_LOG / _LOG_UNIT, _FURTHEST_LOG / _LOG_UNIT)
        unknowns[:, self.ratios].clamp_(*(end / _DAMPING_UNIT for end in _DAMPING_RANGE))
        if self.custom is not None:
            self.custom.show(unknowns[-1, self.ratios.stop :])
