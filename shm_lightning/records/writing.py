"""Saving a record, with a site file that reads it back."""

import io
from collections.abc import Mapping
from typing import Any

import numpy as np
from ruamel.yaml import YAML

from shm_lightning.records.record import Record
from shm_lightning.records.site import Site
from shm_lightning.records.structure import Structure


def record_csv(record: Record) -> bytes:
    """For a record that is driven by the ground or by nothing."""
    channels = dict(zip(_names(record).values(), record.acceleration.T, strict=True))
    if record.ground is not None:
        channels = {"ground": record.ground, **channels}
    np.savetxt(
        text := io.BytesIO(),
        np.column_stack([record.time, *channels.values()]),
        fmt="%.10g",
        delimiter=",",
        header=",".join(["time", *channels]),
        comments="",
    )
    return text.getvalue()


def site_yaml(record: Record, structure: Structure) -> bytes:
    """The site file for what `record_csv` gives."""
    site = Site.model_validate(
        {
            "structure": structure,
            "excitation": "free" if record.ground is None else "ground",
            "sensors": {
                "rate": record.rate,
                "unit": "m/s2",
                "floors": _names(record),
                "ground": None if record.ground is None else "ground",
            },
            "simulated": record.simulated,
        }
    )
    content = site.model_dump(exclude_defaults=True)
    if structure.mass is not None:
        del content["structure"]["storeys"]
    return as_yaml(content | {"excitation": site.excitation})


def _names(record: Record) -> dict[int, str]:
    return {floor: f"floor{floor}" for floor in record.floors}


def as_yaml(content: Mapping[str, Any]) -> bytes:
    yaml = YAML(typ="safe")
    yaml.representer.sort_base_mapping_type_on_output = False
    yaml.dump(content, text := io.StringIO())
    return text.getvalue().encode()
