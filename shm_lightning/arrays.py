"""The array type that the package passes around."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

Array = NDArray[Any]


def frozen(values: ArrayLike, precision: type = np.float64) -> Array:
    """A read-only array that no other can change, so that an immutable object stays so."""
    array: Array = np.array(values, dtype=precision, copy=None if _is_frozen(values) else True)
    array.flags.writeable = False
    return array


def _is_frozen(values: object) -> bool:
    if not isinstance(values, np.ndarray) or values.flags.writeable:
        return False
    return values.base is None or _is_frozen(values.base)


def block_diagonal(*blocks: Array) -> Array:
    """Of square blocks. scipy's takes ten times as long, and a fit makes dozens."""
    ends = np.cumsum([len(block) for block in blocks])
    whole = np.zeros((ends[-1], ends[-1]))
    for block, end in zip(blocks, ends, strict=True):
        whole[end - len(block) : end, end - len(block) : end] = block
    return whole
