"""A measurement as a checkpoint keeps it: tensors and plain types, which load without pickle."""

from typing import Any

import numpy as np
import torch

from shm_lightning.identify.measurement import Measurement
from shm_lightning.records.record import Record
from shm_lightning.structures.moment_frame import MomentFrame
from shm_lightning.structures.shear_frame import ShearFrame


def pack(measurement: Measurement) -> dict[str, dict[str, Any]]:
    return {
        part: {
            name: torch.tensor(value) if isinstance(value, np.ndarray) else value
            for name, value in vars(fields).items()
        }
        for part, fields in vars(measurement).items()
    }


def unpack(packed: dict[str, dict[str, Any]]) -> Measurement:
    def fields(part: str) -> dict[str, Any]:
        return {
            name: value.cpu().numpy() if isinstance(value, torch.Tensor) else value
            for name, value in packed[part].items()
        }

    kind = MomentFrame if "beams" in packed["frame"] else ShearFrame
    return Measurement(kind(**fields("frame")), Record(**fields("record")))
