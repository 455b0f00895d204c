"""The fitted motion at any time in the record, in SI units."""

import numpy as np
import torch
from scipy.integrate import solve_ivp
from scipy.interpolate import CubicSpline
from torch import Tensor

from shm_lightning.errors import InputError
from shm_lightning.identify.ppinn.collocation import Collocation
from shm_lightning.identify.ppinn.equation import Equation
from shm_lightning.identify.ppinn.motion import Motion
from shm_lightning.identify.ppinn.network import Networks, jet_of
from shm_lightning.records.record import Record

_AT_ONCE = 500  # times; autograd keeps much for each
_STEPS_A_POINT = 8  # of the motion beyond the points, between which it is a cubic


class Response:
    """The networks' motion between the record's points, and the equation's before and after.

    The filter leaves no points in the first and last few cycles of a record. There the equation of
    motion is integrated outwards under the recorded load.

    Args:
        networks: Whose hidden layers are used.
        output: The record's output layers, (network, width + 1, window).
        points: The record's.
        record: As it was given.
        equation: With the frame's unknowns.
        unknowns: The record's share of them.
    """

    def __init__(
        self,
        networks: Networks,
        output: Tensor,
        points: Collocation,
        record: Record,
        equation: Equation,
        unknowns: Tensor,
    ) -> None:
        self.networks, self.output, self.points = networks, output[: points.freedoms], points
        self.record, self.equation, self.unknowns = record, equation, unknowns
        used = points.stride * (points.windows - 1) + points.points - 1
        self.span = points.record.start, points.record.start + used / points.record.rate
        self.limits = record.start, record.start + record.duration
        if equation.shaken and record.ground is None:
            self.limits = self.span

    def __call__(self, time: Tensor) -> Motion:
        """For seconds, (time,)."""
        (first, last), slack = self.limits, 0.5 / self.record.rate
        if not ((time >= first - slack) & (time <= last + slack)).all():
            raise InputError(
                f"The response is known from {first:.6g} to {last:.6g} s. Give times within that."
            )
        motion = self.scaled(time)
        floors = motion.new_tensor(self.equation.frame.floor_matrix)
        scales = self.points.scales
        return Motion(
            *(motion[:, n] @ floors.T * scales.displacement / scales.time**n for n in range(3))
        )

    def scaled(self, time: Tensor) -> Tensor:
        """(time, 3, freedom)."""
        motion = torch.cat([self._inside(part) for part in time.clamp(*self.span).split(_AT_ONCE)])
        for edge, beyond in zip(self.span, (time < self.span[0], time > self.span[1]), strict=True):
            if beyond.any():
                motion = motion.index_put((beyond,), self._outside(edge, time[beyond]))
        return motion

    def _inside(self, time: Tensor) -> Tensor:
        points = self.points
        place = (time - points.record.start) * points.record.rate
        window = ((place.detach() - points.joints[0]) // points.stride).long()
        window = window.clamp(0, points.windows - 1)
        within = place - window * points.stride - (points.points - 1) / 2
        layers = self.output[..., window].mT

        def displacement(scaled: Tensor) -> Tensor:
            hidden = self.networks.hidden(scaled)[: points.freedoms]
            return (hidden * layers[..., :-1]).sum(-1, keepdim=True) + layers[..., -1:]

        jet = jet_of(displacement, within / points.record.rate / points.scales.time)
        return jet[..., 0].permute(2, 1, 0)

    def _outside(self, edge: float, time: Tensor) -> Tensor:
        """The same beyond an `edge` of the points."""
        ahead = (time - edge) / self.points.scales.time
        furthest = ahead[ahead.abs().argmax()].item()
        per_step = 1 / self.points.record.rate / self.points.scales.time / _STEPS_A_POINT
        step = np.sign(furthest) * per_step
        grid = step * np.arange(int(furthest / step) + 2)
        states = self._integrate(edge, grid)
        before = (ahead.detach() / step).long().clamp(max=len(grid) - 2)
        (u, v, a), h = states[before].unbind(1), (ahead - step * before.double())[:, None]
        jerk = (states[before + 1, 2] - a) / step
        rows = u + h * (v + h * (a / 2 + h * jerk / 6)), v + h * (a + h * jerk / 2), a + h * jerk
        return torch.stack(rows, dim=1)

    @torch.no_grad()
    def _integrate(self, edge: float, grid: np.ndarray) -> Tensor:
        """From the networks' state at `edge`, over scaled times from it: (time, 3, freedom)."""
        record, scales, freedoms = self.record, self.points.scales, self.points.freedoms
        load = self.equation.building(self.unknowns).load(record) / scales.force
        load -= load.mean(0) * self.points.free_offsets
        clock = (record.start + np.arange(record.samples) / record.rate - edge) / scales.time
        load_at = CubicSpline(clock, load)
        frame = self.equation.frame_matrices(self.unknowns)

        def motion_at(time: float, state: np.ndarray) -> Tensor:
            motion = frame.new_zeros(3, freedoms)
            motion[:2] = frame.new_tensor(state).view(2, -1)
            # A second pass, for a user's forces that depend on the acceleration.
            for _ in range(1 if self.equation.custom is None else 2):
                forces = torch.einsum("aij,aj->i", frame, motion)
                if self.equation.custom is not None:
                    forces += self.equation.departure(self.unknowns, frame, motion.T[..., None])[
                        :, 0
                    ]
                motion[2] += torch.linalg.solve(frame[2], frame.new_tensor(load_at(time)) - forces)
            return motion

        start = self._inside(frame.new_tensor([edge]))[0, :2].flatten().cpu().numpy()
        path = solve_ivp(
            lambda time, state: motion_at(time, state)[1:].flatten().cpu().numpy(),
            (0, grid[-1]),
            start,
            t_eval=grid,
            rtol=1e-6,
            atol=1e-8,
        )
        return torch.stack(list(map(motion_at, path.t, path.y.T)))
