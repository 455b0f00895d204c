"""One record and its undamaged frame: what the methods that work in time are fitted to."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from shm_lightning.arrays import Array
from shm_lightning.errors import InputError
from shm_lightning.identify.spectral.peaks import FEWEST_PERIODS
from shm_lightning.identify.spectral.search import Search
from shm_lightning.identify.survey import Survey
from shm_lightning.records.filtering import FILTER_CYCLES, LOWEST_RATE
from shm_lightning.records.record import Record
from shm_lightning.structures.frame import Frame
from shm_lightning.structures.moment_frame import MomentFrame


@dataclass(frozen=True, eq=False)
class Measurement:
    """The undamaged frame, and a record that is long and fine enough for it."""

    frame: Frame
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
        shortest = FEWEST_PERIODS / lowest + FILTER_CYCLES / highest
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
    def of(cls, survey: Survey) -> Self:
        """The survey's first record, baselines first, and the frame to measure its losses from.

        The spectral search picks the model for `auto`, and supplies what a site file leaves out:
        the beams' common ratio, or with a baseline the healthy frame. The P-PINN still starts
        from random indices.
        """
        record, model, nominal = survey.all_records[0], survey.structure.model, survey.nominal
        if record.ground is None and survey.excitation in ("ground", "ambient"):
            raise InputError(
                f"{survey.source}: this method needs the load. Name its column as "
                "sensors.ground or sensors.force, or use the default method of `shm identify`, "
                "which does without."
            )
        if nominal is None or survey.baselines:
            return cls(Search(survey, record).first().fit.frame, record)
        shear = cls(nominal, record)  # refuses a record that is too short to search
        if model == "shear":
            return shear
        found = Search(survey, record).first()
        frame = found.fit.frame
        if not isinstance(frame, MomentFrame) or (model == "auto" and found.diagnosis.problems):
            return shear
        ratio = np.median(frame.beams / frame.stiffness / frame.height**2)
        return cls(MomentFrame.of(nominal, survey.height, ratio), record)
