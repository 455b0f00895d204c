"""Signs of a broken channel."""

from itertools import combinations

import numpy as np

from shm_lightning.arrays import Array


def channel_faults(channels: dict[str, Array]) -> tuple[str, ...]:
    """Name the acceleration channels that are dead, clipped or copies of another."""
    live = {label: values for label, values in channels.items() if np.ptp(values) > 0}
    return (
        *(
            f"Channel {label!r} is dead: it never changes."
            for label in channels
            if label not in live
        ),
        *(f"Channel {label!r} is clipped." for label in live if _is_clipped(live[label])),
        *(
            f"Channel {second!r} is a copy of {first!r}."
            for first, second in combinations(live, 2)
            if np.array_equal(live[first], live[second])
        ),
    )


def _is_clipped(values: Array) -> bool:
    """Whether samples pile up at an extreme, far more than rounding would explain."""
    for signed in (values, -values):
        at_peak = signed == signed.max()
        next_level = np.count_nonzero(signed == signed[~at_peak].max())
        if np.count_nonzero(at_peak) > 5 * next_level:
            return True
    return False
