"""A problem as a checkpoint keeps it: tensors and plain types, which load without pickle."""

from collections.abc import MutableMapping
from dataclasses import asdict, fields, is_dataclass
from typing import Any

import numpy as np
import torch

from shm_lightning.errors import InputError
from shm_lightning.identify.ppinn.problem import Problem
from shm_lightning.identify.survey import Survey
from shm_lightning.records.record import Record
from shm_lightning.records.structure import Structure
from shm_lightning.structures.building import Building
from shm_lightning.structures.energy import Terms
from shm_lightning.structures.kinds.moment_frame import moment_frame
from shm_lightning.structures.kinds.shear import shear_frame

FORMAT = 2
_LEFT_OUT = ("likeliest", "recordings")  # the one is made again, and the other is for reports
_TYPES = {kind.__name__: kind for kind in (Problem, Survey, Record, Building, Terms, Structure)}


def keep_plain(settings: MutableMapping[str, Any]) -> None:
    """Make hyperparameters fit for a checkpoint. A module that no config describes is left out."""
    for name, value in list(settings.items()):
        if isinstance(value, torch.nn.Module):
            del settings[name]
        elif is_dataclass(value) and not isinstance(value, type):
            settings[name] = asdict(value)


def pack(problem: Problem, parts: dict[str, Any]) -> dict[str, Any]:
    """The entries for a checkpoint. `parts` are the user's network and equation, or None."""
    return {"format": FORMAT, "problem": _packed(problem), "parts": _class_names(parts)}


def _class_names(parts: dict[str, Any]) -> dict[str, str]:
    return {name: type(part).__name__ for name, part in parts.items() if part is not None}


def unpack(checkpoint: dict[str, Any], parts: dict[str, Any]) -> Problem:
    if checkpoint.get("format", 1) > FORMAT:
        raise InputError("The checkpoint is from a later version. Upgrade shm-lightning.")
    for name in parts:
        theirs, ours = (
            names.get(name, "the built-in one")
            for names in (checkpoint.get("parts", {}), _class_names(parts))
        )
        if theirs != ours:
            raise InputError(
                f"The checkpoint's {name} is {theirs}, not {ours}. Give its run's config.yaml as "
                f"--config, or in Python load_from_checkpoint(PATH, {name}=...)."
            )
    if "problem" in checkpoint:
        return _unpacked(checkpoint["problem"])
    return _from_format_1(**_unpacked(checkpoint["measurement"]))


def _from_format_1(frame: dict[str, Any], record: dict[str, Any]) -> Problem:
    """It held one record under an exact load, and a nominal frame with known masses."""
    building = moment_frame(**frame) if "beams" in frame else shear_frame(**frame)
    given = {key: values.tolist() for key, values in frame.items() if key != "beams"}
    excitation: Any = next((k for k in ("ground", "force") if record[k] is not None), "free")
    survey = Survey(Structure(**given, model=building.model), excitation, [Record(**record)])
    return Problem(survey, building, False, False, building.frequencies_hz[-1], None, True)


def _packed(value: Any) -> Any:
    if isinstance(value, Structure):
        return {"type": "Structure", **value.model_dump()}
    if isinstance(value, Terms):
        return {"type": "Terms", **_packed(value._asdict())}
    if isinstance(value, Problem | Survey | Record | Building):
        content = {f.name: getattr(value, f.name) for f in fields(value) if f.name not in _LEFT_OUT}
        return {"type": type(value).__name__, **_packed(content)}
    if isinstance(value, dict):
        return {key: _packed(part) for key, part in value.items()}
    if isinstance(value, list | tuple):
        return type(value)(map(_packed, value))
    if isinstance(value, np.ndarray):
        return torch.tensor(value)
    return value.item() if isinstance(value, np.generic) else value


def _unpacked(value: Any) -> Any:
    if isinstance(value, dict):
        content = {key: _unpacked(part) for key, part in value.items()}
        return _TYPES[content.pop("type")](**content) if "type" in content else content
    if isinstance(value, list | tuple):
        return type(value)(map(_unpacked, value))
    return value.cpu().numpy() if isinstance(value, torch.Tensor) else value
