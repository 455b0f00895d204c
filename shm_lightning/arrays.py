"""The array type that the package passes around."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

Array = NDArray[Any]


def frozen(values: ArrayLike, precision: type = np.float64) -> Array:
    """A read-only array that no other can change, so that an immutable object stays so."""
    safe = isinstance(values, np.ndarray) and values.base is None and not values.flags.writeable
    array: Array = np.array(values, dtype=precision, copy=None if safe else True)
    array.flags.writeable = False
    return array


def block_diagonal(*blocks: Array) -> Array:
    """Of square blocks. scipy's takes ten times as long, and a fit makes dozens."""
    ends = np.cumsum([len(block) for block in blocks])
    whole = np.zeros((ends[-1], ends[-1]))
    for block, end in zip(blocks, ends, strict=True):
        whole[end - len(block) : end, end - len(block) : end] = block
    return whole
