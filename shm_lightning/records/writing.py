"""Saving a record, with a site file that reads it back."""

import io
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from ruamel.yaml import YAML

from shm_lightning.records.record import Record
from shm_lightning.records.site import Site, Structure


def write_record(record: Record, structure: Structure, folder: Path) -> None:
    """Write `record.csv` and `site.yaml`, for a record driven by the ground or by nothing."""
    floors = {floor: f"floor{floor}" for floor in record.floors}
    channels = dict(zip(floors.values(), record.acceleration.T, strict=True))
    if record.ground is not None:
        channels = {"ground": record.ground, **channels}
    np.savetxt(
        folder / "record.csv",
        np.column_stack([record.time, *channels.values()]),
        fmt="%.10g",
        delimiter=",",
        header=",".join(["time", *channels]),
        comments="",
    )
    site = Site.model_validate(
        {
            "structure": structure,
            "excitation": "free" if record.ground is None else "ground",
            "sensors": {
                "rate": record.rate,
                "unit": "m/s2",
                "floors": floors,
                "ground": None if record.ground is None else "ground",
            },
            "simulated": record.simulated,
        }
    )
    (folder / "site.yaml").write_text(as_yaml(site.model_dump(exclude_defaults=True)), "utf-8")


def as_yaml(content: Mapping[str, Any]) -> str:
    yaml = YAML(typ="safe")
    yaml.representer.sort_base_mapping_type_on_output = False
    yaml.dump(content, text := io.StringIO())
    return text.getvalue()
