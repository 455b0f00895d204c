"""The record as the networks see it: filtered, scaled and cut into windows."""

import math
from typing import Literal

import numpy as np
import torch
from torch import Tensor, nn

from shm_lightning.arrays import Array
from shm_lightning.errors import InputError
from shm_lightning.identify.measurement import Measurement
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
# The first layer covers this share of the band; the deeper ones reach the rest by harmonics.
_FIRST_LAYER_SHARE = 0.17
# Both limits stand for several GB of memory.
_MOST_WORK = 5e6  # cycles × storeys²
_MOST_POINTS = 500_000  # in one window, over all floors
_STRETCH_POINTS = 2400  # over all floors; their features fit in a CPU's cache


class Collocation(nn.Module):
    """The points at which the loss is taken.

    Attributes:
        time: Scaled time within a window, centred, (time,).
        load: Scaled f, (floor, time, window).
        measured: Scaled acceleration relative to the ground, (floor, time, window); zero on floors
            without a sensor.
        sensed: 1 on floors with a sensor and 0 on the others, (floor, 1, 1).
        joints: The points at which a window meets the one before and the one after.
        record: The record at these points, in SI.
    """

    time: Tensor
    load: Tensor
    measured: Tensor
    sensed: Tensor

    def __init__(
        self, measurement: Measurement, width: int, windows: Windows, band_limit: bool, scale: bool
    ) -> None:
        super().__init__()
        frame, record = measurement.frame, measurement.record
        highest = frame.frequencies_hz[-1]
        capacity = width / 100 / highest
        self.windowed = windows == "always" or (
            windows == "if_needed"
            and (
                record.duration > _WHOLE_CYCLES * capacity
                or filtering.noise_share(record, highest) > _WHOLE_NOISE_SHARE
            )
        )
        if record.duration * highest * frame.storeys**2 > _MOST_WORK:
            raise InputError(
                f"{record.source}: too long for the P-PINN with {frame.storeys} storeys. Keep at "
                f"most {_MOST_WORK / highest / frame.storeys**2:.3g} s."
            )
        self.free_offsets = band_limit
        if band_limit:
            density = _WINDOW_SAMPLES_PER_CYCLE if self.windowed else _WHOLE_SAMPLES_PER_CYCLE
            record = filtering.band_limit(record, highest, density)
        self.record = record
        self.windows = (
            math.ceil(record.duration / (_WINDOW_CYCLES * capacity)) if self.windowed else 1
        )
        margin = _MARGIN_POINTS if self.windows > 1 else 0
        self.stride = (record.samples - 2 * margin - 1) // self.windows
        self.joints = (margin, margin + self.stride)
        self.points = self.stride + 2 * margin + 1

        if self.points * frame.storeys > _MOST_POINTS:
            raise InputError(
                f"{record.source}: too long to fit whole. Set model.windows to always."
            )

        relative = np.zeros((record.samples, frame.storeys))
        relative[:, record.sensor_rows] = record.relative_acceleration
        self.scales = Scales.of(frame, float(np.abs(relative).max())) if scale else Scales()
        step = 1 / record.rate / self.scales.time
        buffers = {
            "time": (np.arange(self.points) - (self.points - 1) / 2) * step,
            "load": self._cut(record.load(frame.mass)) / self.scales.force,
            "measured": self._cut(relative) / self.scales.acceleration,
            "sensed": np.isin(np.arange(frame.storeys), record.sensor_rows)[:, None, None] * 1.0,
        }
        for name, values in buffers.items():
            self.register_buffer(name, torch.tensor(np.ascontiguousarray(values)), persistent=False)

        self.first_layer_band = _FIRST_LAYER_SHARE * 2 * math.pi * highest * self.scales.time

    def _cut(self, values: Array) -> Array:
        """(time, floor) → (floor, time, window)."""
        views = np.lib.stride_tricks.sliding_window_view(values, self.points, axis=0)
        return views[:: self.stride][: self.windows].transpose(1, 2, 0)

    @property
    def stretches(self) -> list[slice]:
        """Parts of the time whose losses add up. Free offsets or joints tie it into one."""
        tied = self.free_offsets or self.windows > 1
        size = self.points if tied or self.time.is_cuda else _STRETCH_POINTS // len(self.load)
        return [slice(start, start + size) for start in range(0, self.points, size)]

    def observe(self, acceleration: Tensor) -> Tensor:
        """The part of (floor, time, ...) that sensors tell: less its offset, where one is free."""
        if self.free_offsets:
            acceleration = acceleration - acceleration.mean(1, keepdim=True)
        return self.sensed * acceleration

    def as_record(self, motion: Tensor) -> Record:
        """The networks' acceleration as the sensors would read it."""
        misfit = self.observe(motion[:, 2] - self.measured).permute(2, 1, 0)
        joined = torch.cat([misfit[:-1, : self.stride].flatten(0, 1), misfit[-1]]).cpu().numpy()
        misfit_si = joined[:, self.record.sensor_rows] * self.scales.acceleration
        return self.record.with_response(self.record.acceleration[: len(joined)] + misfit_si)
