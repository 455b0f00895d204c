"""What any record's rate and arrays must be. It costs one pass, since records are made in loops."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from shm_lightning.arrays import Array, frozen
from shm_lightning.errors import InputError


def checked_rate(rate: Any, source: str) -> float:
    is_number = isinstance(rate, int | float | np.integer | np.floating)
    if not is_number or not 0 < rate < math.inf:
        raise InputError(f"{source}: the rate is {rate!r}. Give the samples a second, above zero.")
    return float(rate)


def real_array(values: ArrayLike, field: str, source: str, precision: type = np.float64) -> Array:
    """A read-only array."""
    try:
        if np.iscomplexobj(values):
            raise ValueError("it is complex")
        if isinstance(values, np.ma.MaskedArray):
            values = np.ma.filled(values.astype(np.float64), np.nan)
        return frozen(values, precision)
    except (TypeError, ValueError) as error:
        raise InputError(f"{source}: {field} is no array of real numbers ({error}).") from error


def checked_samples(
    values: ArrayLike,
    field: str,
    channels: Sequence[str] | None,
    source: str,
    precision: type = np.float64,
) -> Array:
    """Finite numbers, (time, channel). `channels` is what messages call each column."""
    array = real_array(values, field, source, precision)
    if channels is None:
        channels = [f"column {n + 1}" for n in range(min(array.shape, default=1))]
    if array.ndim != 2 or array.shape[1] != len(channels) or not array.size:
        raise InputError(
            f"{source}: {field} has shape {array.shape}. Give it as (time, channel), with a column "
            "of samples for each channel."
        )
    if not np.isfinite(array).all():
        row, column = np.argwhere(~np.isfinite(array))[0]
        raise InputError(
            f"{source}: {channels[column]} is {array[row, column]} at index {row}. Correct it, or "
            "keep only an unbroken stretch."
        )
    return array
