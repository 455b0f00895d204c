"""The record as the networks see it: filtered, scaled and cut into windows."""

import math
from collections.abc import Sequence
from itertools import accumulate, pairwise
from typing import Literal

import numpy as np
import torch
from torch import Tensor, nn

from shm_lightning.arrays import Array
from shm_lightning.errors import InputError
from shm_lightning.identify.ppinn.problem import Problem, loaded_floors
from shm_lightning.records import filtering
from shm_lightning.records.record import Record
from shm_lightning.structures.scaling import Scales

Windows = Literal["always", "if_needed", "never"]

# Cycles are those of the frame's highest mode, and the counts are for 100 features.
_WINDOW_CYCLES = 12  # few enough that the features span every motion in the band
_WHOLE_CYCLES = 220  # as many as training can fit with one output layer
_WHOLE_NOISE_SHARE = 10 ** (-25 / 10)  # more noise needs a physics weight that only windows bear
# A window's features could pass between sparser points and meet the equation only on them.
_WINDOW_SAMPLES_PER_CYCLE = 10.0
_WHOLE_SAMPLES_PER_CYCLE = 3.0
# Features are least held at a window's ends, so windows overlap and join inside the overlap.
_MARGIN_POINTS = 6
# Both limits stand for several GB of memory.
_MOST_WORK = 5e6  # cycles × storeys²
_MOST_POINTS = 500_000  # in one window, over all floors
_STRETCH_POINTS = 2400  # over all floors; their features fit in a CPU's cache


def needs_windows(problem: Problem, width: int, windows: Windows) -> bool:
    """`if_needed` fits whole only what the paper does: one short, clean record of a known load."""
    if windows != "if_needed":
        return windows == "always"
    record, *others = problem.survey.all_records
    return (
        bool(others)
        or problem.ground_is_unrecorded
        or record.duration * problem.highest_hz > _WHOLE_CYCLES * width / 100
        or filtering.noise_share(record, problem.highest_hz) > _WHOLE_NOISE_SHARE
    )


def sine_window_cycles(width: int) -> float:
    return _WINDOW_CYCLES * width / 100


def window_time(cycles: float, highest: float) -> Array:
    """About what the points of such a window are, for the highest scaled angular frequency."""
    half = round(cycles * _WINDOW_SAMPLES_PER_CYCLE / 2) + _MARGIN_POINTS
    return np.arange(-half, half + 1) * 2 * math.pi / highest / _WINDOW_SAMPLES_PER_CYCLE


def combine(matrices: Tensor, motion: Tensor) -> Tensor:
    """Σ by derivative: (3, row, network), (network, 3, time, window) → (row, time, window)."""
    return torch.tensordot(matrices.permute(1, 2, 0), motion, dims=2)


class Collocation(nn.Module):
    """The points at which one record's loss is taken.

    There is a network for each of the frame's freedoms. Loads that are noisy or unrecorded have one
    each too, and their own sensors then count as channels after the floors'.

    Attributes:
        time: Scaled time within a window, centred, (time,).
        loads: The scaled loads that have no network, (load, time, window).
        measured: Each channel, scaled, (channel, time, window).
        observation: What the channels read of the networks' derivatives, (3, channel, network).
        joints: The points at which a window meets the one before and the one after.
        independent: About how many independent numbers the floors' sensors give.
        record: The record at these points, in SI.
        last_motion: Where a user's equation is linearised, (network, 3, time, window).
    """

    time: Tensor
    loads: Tensor
    measured: Tensor
    observation: Tensor
    last_motion: Tensor

    def __init__(
        self,
        problem: Problem,
        number: int,
        window_cycles: float | None,
        band_limit: bool,
        scale: bool,
    ) -> None:
        """`number` is the record's place among the survey's. No `window_cycles` fits it whole."""
        super().__init__()
        windowed = window_cycles is not None
        frame, record, highest = (
            problem.frame,
            problem.survey.all_records[number],
            problem.highest_hz,
        )
        self.freedoms, self.free_offsets = frame.freedoms, band_limit
        if record.duration * highest * frame.storeys**2 > _MOST_WORK:
            raise InputError(
                f"{record.source}: too long for the P-PINN with {frame.storeys} storeys. Keep at "
                f"most {_MOST_WORK / highest / frame.storeys**2:.3g} s."
            )
        if band_limit:
            density = _WINDOW_SAMPLES_PER_CYCLE if windowed else _WHOLE_SAMPLES_PER_CYCLE
            record = filtering.band_limit(record, highest, density)
        self.record, cycles = record, record.duration * highest
        self.independent = 2 * cycles * len(record.floors)
        self.windows = 1 if window_cycles is None else math.ceil(cycles / window_cycles)
        margin = _MARGIN_POINTS if self.windows > 1 else 0
        self.stride = (record.samples - 2 * margin - 1) // self.windows
        self.joints = (margin, margin + self.stride)
        self.points = self.stride + 2 * margin + 1
        self.count = self.points * self.windows
        if self.points * frame.storeys > _MOST_POINTS:
            raise InputError(
                f"{record.source}: too long to fit whole. Set model.windows to always."
            )

        peak = float(np.abs(record.relative_acceleration).max())
        self.scales = Scales.of(frame, peak) if scale else Scales()
        # A record fitted whole has so low a physics weight that the loads' noise does no harm.
        learns_loads = problem.load_weights is not None and (
            windowed or problem.ground_is_unrecorded
        )
        step = 1 / record.rate / self.scales.time
        time = (np.arange(self.points) - (self.points - 1) / 2) * step
        for name, values in {"time": time, **self._channels(problem, number, learns_loads)}.items():
            self.register_buffer(name, torch.tensor(np.ascontiguousarray(values)), persistent=False)
        self.highest_frequency = 2 * math.pi * highest * self.scales.time

    def _channels(self, problem: Problem, number: int, learns_loads: bool) -> dict[str, Array]:
        record, scales, survey = self.record, self.scales, problem.survey
        loads, shaken = np.zeros((record.samples, 0)), survey.excitation == "ground"
        if record.force is not None:
            loads = record.force[:, loaded_floors(survey)] / scales.force
        elif shaken:
            ground = np.zeros(record.samples) if record.ground is None else record.ground
            loads = ground[:, None] / scales.acceleration
        sensors, learned = len(record.floors), loads.shape[1] * learns_loads
        observation = np.zeros((3, sensors + learned, self.freedoms + learned))
        observation[2, :sensors, : self.freedoms] = problem.frame.floor_matrix[record.sensor_rows]
        measured = record.relative_acceleration / scales.acceleration
        if learns_loads and problem.load_weights is not None:
            per_load = 1.0 if shaken else scales.mass / survey.mass.mean()
            weights = per_load * np.sqrt(problem.load_weights[number])
            observation[0, :sensors, self.freedoms :] = shaken
            observation[0, sensors:, self.freedoms :] = np.diag(weights)
            measured = np.hstack([record.acceleration / scales.acceleration, loads * weights])
        measured = self._cut(measured)
        if self.free_offsets:
            measured = measured - measured.mean(1, keepdims=True)
        known = self._cut(loads[:, learned:])
        return {"loads": known, "measured": measured, "observation": observation}

    def _cut(self, values: Array) -> Array:
        """(time, channel) → (channel, time, window)."""
        views = np.lib.stride_tricks.sliding_window_view(values, self.points, axis=0)
        return views[:: self.stride][: self.windows].transpose(1, 2, 0)

    @property
    def networks(self) -> int:
        return self.observation.shape[2]

    @property
    def stretches(self) -> list[slice]:
        """Parts of the time whose losses add up. Free offsets or joints tie it into one."""
        tied = self.free_offsets or self.windows > 1
        size = self.points if tied or self.time.is_cuda else _STRETCH_POINTS // self.networks
        return [slice(start, start + size) for start in range(0, self.points, size)]

    def known_load(self, matrices: Tensor, at: slice = slice(None)) -> Tensor:
        """The part of the equation's left side from `loads`, (freedom, time, window)."""
        return torch.tensordot(matrices[0, :, self.networks :], self.loads[:, at], dims=1)

    def misfit(self, motion: Tensor, at: slice = slice(None)) -> Tensor:
        """The networks' less the measured, (channel, time, window), with any offsets free."""
        seen = combine(self.observation, motion)
        if self.free_offsets:
            seen = seen - seen.mean(1, keepdim=True)
        return seen - self.measured[:, at]

    def traces(self, motion: Tensor) -> dict[str, Record]:
        """The record, and the networks' acceleration as its sensors would read it."""
        record = self.record
        misfit = self.misfit(motion)[: len(record.floors)].permute(2, 1, 0)
        joined = torch.cat([misfit[:-1, : self.stride].flatten(0, 1), misfit[-1]]).cpu().numpy()
        fitted = record.acceleration[: len(joined)] + joined * self.scales.acceleration
        return {"measured": record, "fitted": record.with_response(fitted)}


def window_slices(records: Sequence[Collocation]) -> list[slice]:
    """Where each record's windows stand among the networks' output layers."""
    ends = [0, *accumulate(points.windows for points in records)]
    return [slice(*pair) for pair in pairwise(ends)]
