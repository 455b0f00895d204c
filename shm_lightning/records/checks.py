"""Signs of a broken channel."""

from collections.abc import Collection, Sequence

import numpy as np

from shm_lightning.arrays import Array
from shm_lightning.records.table import Column

_LONG_REST = 0.05  # of the record


def channel_faults(columns: Sequence[Column], may_rest: Collection[Column] = ()) -> tuple[str, ...]:
    """Name the dead, clipped or copied channels. A load `may_rest` while the frame moves."""
    channels = {column: column.numbers() for column in columns}
    faults, seen = [], dict[bytes, Column]()
    for column, values in channels.items():
        twin = seen.setdefault(values[:: max(1, len(values) // 500)].tobytes(), column)
        if values.min() == values.max():
            fault = "is dead: it never changes"
        elif twin is not column and np.array_equal(channels[twin], values):
            fault = f"is a copy of {twin.label!r}"
        elif column not in may_rest and _dies(values, channels.values()):
            fault = "is dead at the end, while the others still move"
        elif _is_clipped(values):
            fault = "is clipped"
        else:
            continue
        faults.append(f"Channel {column.label!r} of {column.path} {fault}.")
    return tuple(faults)


def _dies(values: Array, channels: Collection[Array]) -> bool:
    tail = slice(-max(20, int(_LONG_REST * len(values))), None)
    return not np.ptp(values[tail]) and any(c[tail].std() > 0.2 * c.std() for c in channels)


def _is_clipped(values: Array) -> bool:
    """Whether samples pile up at an extreme, far more than rounding would explain."""
    for extreme in (values.min(), values.max()):
        at_peak = values == extreme
        if (count := np.count_nonzero(at_peak)) > 5:
            distance = np.abs(values[~at_peak] - extreme)
            if count > 5 * np.count_nonzero(distance == distance.min()):
                return True
    return False
