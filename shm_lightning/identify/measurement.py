"""What an identification method is given."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np

from shm_lightning.arrays import Array
from shm_lightning.errors import InputError
from shm_lightning.records.filtering import FILTER_CYCLES, LOWEST_RATE
from shm_lightning.records.reading import read_record
from shm_lightning.records.record import Record
from shm_lightning.records.site import read_site
from shm_lightning.structures.shear_frame import ShearFrame

_FEWEST_PERIODS = 3  # of the first mode


@dataclass(frozen=True, eq=False)
class Measurement:
    """The undamaged frame, and a record that is long and fine enough for it."""

    frame: ShearFrame
    record: Record

    def __post_init__(self) -> None:
        record, (lowest, highest) = self.record, self.frame.frequencies_hz[[0, -1]]
        units = "or check that mass is in kg and stiffness in N/m"
        if record.rate < LOWEST_RATE * highest:
            raise InputError(
                f"{record.source}: a rate of {record.rate:.4g} Hz is too coarse for a frame whose "
                f"highest mode is at {highest:.4g} Hz. Sample at {LOWEST_RATE * highest:.4g} Hz "
                f"or more, {units}."
            )
        shortest = _FEWEST_PERIODS / lowest + FILTER_CYCLES / highest
        if record.duration < shortest:
            raise InputError(
                f"{record.source}: {record.duration:.4g} s is too short for a frame whose first "
                f"mode is at {lowest:.4g} Hz. Give at least {shortest:.3g} s, {units}."
            )

    def matches(self, other: "Measurement") -> bool:
        """Whether the two are the same frame and record, but for rounding."""
        ours, theirs = self._numbers(), other._numbers()
        return ours.keys() == theirs.keys() and all(
            values.shape == theirs[name].shape
            and np.abs(values - theirs[name]).max() <= 1e-7 * np.abs(values).max()
            for name, values in ours.items()
        )

    def _numbers(self) -> dict[str, Array]:
        sensors = np.array([self.record.rate, *self.record.floors])
        return {**vars(self.frame), **self.record.signals, "sensors": sensors}

    @classmethod
    def read(cls, site_path: Path, record_path: Path) -> Self:
        """From a user's files: a shear frame of known stiffness, whose load was measured."""
        site = read_site(site_path)
        if site.structure.stiffness is None:
            raise InputError(
                f"{site_path}: structure.stiffness is missing. Give each undamaged storey's in N/m."
            )
        if site.structure.model == "moment_frame":
            raise InputError(
                f"{site_path}: the P-PINN fits shear frames only. Set structure.model to shear if "
                "the beams are stiff enough for that."
            )
        if site.excitation == "ambient" or (
            site.excitation == "ground" and not site.sensors.ground
        ):
            raise InputError(
                f"{site_path}: the P-PINN needs the load. Name its column as sensors.ground or "
                "sensors.force, or give a record of free vibration with `excitation: free`."
            )
        frame = ShearFrame(np.array(site.structure.mass), np.array(site.structure.stiffness))
        return cls(frame, read_record(record_path, site))
