"""The change in the modes between two states, as one vector with its errors.

A mode's features are twice its log frequency, which is its log stiffness, and then its shape.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from shm_lightning.arrays import Array
from shm_lightning.identify.changes.observed import Observed
from shm_lightning.structures.building import Building


class State(NamedTuple):
    """A state's mean, for each of the reference's modes; not a number where it never shows one.

    Attributes:
        features: (mode, 1 + sensor).
        variances: Of that mean.
        damping: (mode,).
    """

    features: Array
    variances: Array
    damping: Array

    @property
    def hz(self) -> Array:
        return np.exp(self.features[:, 0] / 2)

    def only(self, modes: Array) -> "State":
        return State(*(values[modes] for values in self))


def state_of(records: Sequence[Observed], reference: Observed) -> State:
    """Several records' scatter counts where it is more than their errors explain."""
    base = np.column_stack([2 * np.log(reference.hz), reference.shapes])
    values, variances = np.full((2, len(records), *base.shape), np.nan)
    damping, shifts = np.full((len(records), len(base)), np.nan), []
    for n, one in enumerate(records):
        for ours, theirs in reference.pairs(one):
            shape = one.shapes[theirs] * np.sign(one.shapes[theirs] @ reference.shapes[ours])
            values[n, ours] = 2 * np.log(one.hz[theirs]), *shape
            variances[n, ours] = np.append(2 * one.hz_error[theirs], one.shape_errors[theirs]) ** 2
            damping[n, ours] = one.damping[theirs]
        # Without its own shift, or a record that lacks a mode would move that mode alone.
        moved = np.ma.masked_invalid(values[n, :, 0] - base[:, 0])
        shifts.append(np.ma.median(moved) if moved.count() else 0.0)
        values[n, :, 0] -= shifts[-1]
    seen, errors = np.ma.masked_invalid(values), np.ma.masked_invalid(variances)
    mean, count = seen.mean(0), seen.count(0)
    scatter = seen.var(0) * count / np.maximum(1, count - 1)
    mean[:, 0] += np.mean(shifts)
    variance = np.ma.maximum(errors.mean(0), scatter) / np.maximum(1, count)
    parts = mean, variance, np.ma.masked_invalid(damping).mean(0)
    return State(*(np.ma.filled(part, np.nan) for part in parts))


class Predictor:
    """The change in the features that a change of a building makes.

    Args:
        building: The healthy one.
        numbers: Its mode for each observed one.
        shapes: The observed ones, which give the signs, (mode, sensor).
        floors: The sensors'.
    """

    def __init__(
        self, building: Building, numbers: Array, shapes: Array, floors: tuple[int, ...]
    ) -> None:
        self.building, self.numbers, self.shapes = building, numbers, shapes
        self.sensors = building.floor_matrix[np.array(floors) - 1]
        self.momenta = building.matrices.mass @ building.modes()[1][:, numbers]
        self.healthy = self._features(building)

    def change_to(self, building: Building) -> Array:
        """(mode × feature,)."""
        return (self._features(building) - self.healthy).ravel()

    def change_by(self, loss: Array) -> Array:
        """For a loss of log stiffness, (storey,). What all share leaves the shapes as they are."""
        shared = loss[np.abs(loss).argmin()] if (loss > 0).all() or (loss < 0).all() else 0.0
        uneven = self.change_to(self.building.damaged(-np.expm1(shared - loss)))
        return uneven + shared * self.common

    @property
    def common(self) -> Array:
        """For a loss of 1 in every log stiffness."""
        return np.column_stack([-np.ones(len(self.shapes)), 0 * self.shapes]).ravel()

    def by_gain(self, sensor: int) -> Array:
        """For a sensor that reads more, by its gain's logarithm."""
        shapes, entry = self.shapes, self.shapes[:, [sensor]]
        change = entry * (np.arange(shapes.shape[1]) == sensor) - entry**2 * shapes
        return np.column_stack([np.zeros(len(shapes)), change]).ravel()

    def by_leaks(self) -> Iterator[tuple[int, float, Array]]:
        """For a neighbouring mode that leaks into an observed shape, by the share of it that does.

        Each comes with the observed mode, and the gap between the two in log frequency.
        """
        omega, shapes = self.building.modes()
        seen = (self.sensors @ shapes).T
        seen /= np.linalg.norm(seen, axis=1, keepdims=True) + 1e-300
        for mode, (number, shape) in enumerate(zip(self.numbers, self.shapes, strict=True)):
            for other in {number - 1, number + 1} & {*range(self.building.storeys)}:
                change = np.zeros((len(self.shapes), 1 + len(shape)))
                change[mode, 1:] = seen[other] - (seen[other] @ shape) * shape
                yield mode, abs(np.log(omega[other] / omega[number])), change.ravel()

    def _features(self, building: Building) -> Array:
        omega, shapes = building.modes()
        same = np.abs(self.momenta.T @ shapes).argmax(1)  # modes may pass each other
        seen = (self.sensors @ shapes[:, same]).T
        seen *= np.sign(np.sum(seen * self.shapes, axis=1))[:, None]
        length = np.linalg.norm(seen, axis=1, keepdims=True) + 1e-300
        return np.column_stack([2 * np.log(omega[same]), seen / length])
