"""A floor's translation at the plan's centre, from sensors elsewhere on it. The floor is rigid."""

from collections.abc import Sequence

import numpy as np

from shm_lightning.arrays import Array
from shm_lightning.records.recording import Direction, Place

_MOST_NOISE_GAIN = 3.0  # sensors close together cannot tell the twist


def centre_weights(places: Sequence[Place], direction: Direction) -> tuple[Array, bool]:
    """Each of a floor's channels' weight in its translation, and whether that is free of twist.

    A twist θ adds θ · arm to a channel. It is taken from two channels along `direction` with
    different arms, or else from two across it; failing both, the channels are averaged.
    """
    along = np.array([place.direction == direction for place in places])
    across = np.array([place.direction not in (direction, "z") for place in places])
    arms = np.array([_arm(place) for place in places])
    mean = along / along.sum()
    mean_arm = mean @ arms
    if abs(mean_arm) < 1e-9:
        return mean, True
    for group in (along, across):
        if not group.any() or not np.ptp(arms[group]):
            continue
        spread = np.where(group, arms - arms[group].mean(), 0.0)
        twist = spread / (spread @ spread)  # the least-squares slope of motion against arm
        weights = mean - mean_arm * twist
        if np.linalg.norm(weights) <= _MOST_NOISE_GAIN:
            return weights, True
    return mean, False


def _arm(place: Place) -> float:
    x, y = place.at
    return {"x": -y, "y": x, "z": 0.0}[place.direction]
