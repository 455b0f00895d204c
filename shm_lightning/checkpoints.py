"""Opening a checkpoint with no pickle in it executed."""

import pickle
from pathlib import Path
from typing import Any

import torch

from shm_lightning.errors import InputError


def read_checkpoint(path: str | Path) -> dict[str, Any]:
    try:
        checkpoint = torch.load(path, weights_only=True, map_location="cpu")
        return {"hyper_parameters": {}, **checkpoint, "state_dict": checkpoint["state_dict"]}
    except (
        OSError,
        EOFError,
        LookupError,
        RuntimeError,
        TypeError,
        pickle.UnpicklingError,
    ) as error:
        problem = getattr(error, "strerror", None) or "not a checkpoint of this program"
        raise InputError(f"{path}: {problem}. Give a run's checkpoints/last.ckpt.") from error
