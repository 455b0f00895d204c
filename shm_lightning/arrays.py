"""The array type that the package passes around."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

Array = NDArray[Any]


def frozen(values: ArrayLike) -> Array:
    """A read-only float64 copy, so that an immutable object stays so."""
    array = np.array(values, dtype=np.float64)
    array.flags.writeable = False
    return array
