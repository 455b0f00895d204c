"""The one building model: named parameters, and the matrices that every method takes from it."""

import copy
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from shm_lightning.arrays import Array, frozen
from shm_lightning.errors import InputError
from shm_lightning.records.record import Record
from shm_lightning.records.recording import Place
from shm_lightning.structures.energy import Energy, Matrices, Terms, natural_modes, side_by_side


@dataclass(frozen=True, eq=False)
class Building:
    """M ü + C u̇ + K u = L g + Sᵀ F, with u relative to the ground. `structures.kinds` makes them.

    Attributes:
        model: Its kind, as the site file has it.
        name: The same in words.
        parameters: Positive values by name, lowest storey first. All kinds have `mass`, (floor,) in
            kg, and `stiffness`, (storey,) in N/m along x with the floors kept from turning.
        members: The names of the stiffnesses among them. The rest are masses and proportions.
        springs: The terms of the strain energy.
        inertias: The terms of the kinetic energy.
        motion: How each level from 0 up moves with the freedoms that have mass. By `x`, `y` or
            `twist`, and then by the freedoms' name: (level, freedom).
    """

    model: str
    name: str
    parameters: dict[str, Array]
    members: tuple[str, ...]
    springs: list[Terms]
    inertias: list[Terms]
    motion: dict[str, dict[str, Array]]

    def __post_init__(self) -> None:
        checked = {name: positive(name, values) for name, values in self.parameters.items()}
        object.__setattr__(self, "parameters", checked)

    @property
    def mass(self) -> Array:
        return self.parameters["mass"]

    @property
    def stiffness(self) -> Array:
        return self.parameters["stiffness"]

    @property
    def storeys(self) -> int:
        return len(self.mass)

    @property
    def freedoms(self) -> int:
        """How many have mass, which is the count of modes."""
        return self.energy.strains.shape[1]

    def logs(self, names: Iterable[str] | None = None) -> Array:
        """The logarithms of the named parameters, or of all, as one vector."""
        return np.log(np.concatenate([self.parameters[name] for name in names or self.parameters]))

    def labels(self, names: Iterable[str] | None = None) -> Array:
        """The name of each entry of `logs`."""
        names = list(names or self.parameters)
        return np.repeat(names, [len(self.parameters[name]) for name in names])

    def positions(self, names: Iterable[str]) -> Array:
        """Where the named parameters stand among all."""
        labels = self.labels()
        return np.concatenate([np.flatnonzero(labels == name) for name in names])

    def with_parameters(self, **values: Array) -> Self:
        other = copy.copy(self)
        changed = {name: frozen(array) for name, array in values.items()}
        vars(other).update(parameters=self.parameters | changed, energy=self.energy)
        vars(other).pop("matrices", None)
        return other

    def with_logs(self, names: Sequence[str], logs: Array) -> Self:
        ends = np.cumsum([len(self.parameters[name]) for name in names])
        values = np.split(np.exp(logs), ends[:-1])
        return self.with_parameters(**dict(zip(names, values, strict=True)))

    def damaged(self, loss: ArrayLike) -> Self:
        """With each storey's stiffness at (1 − loss) k."""
        return self.with_parameters(stiffness=(1 - np.asarray(loss)) * self.stiffness)

    def tuned(self, first_hz: float) -> Self:
        """With all members scaled alike, so that the first mode has this frequency."""
        factor = (first_hz / self.frequencies_hz[0]) ** 2
        return self.with_parameters(**{n: factor * self.parameters[n] for n in self.members})

    @cached_property
    def energy(self) -> Energy:
        counts = {name: len(values) for name, values in self.parameters.items()}
        return Energy.of(self.springs, self.inertias, counts, self._freedom_counts)

    @cached_property
    def matrices(self) -> Matrices:
        return self.energy.matrices(self.logs())

    def jacobian(self, names: Iterable[str]) -> Matrices:
        """The matrices' derivatives by each entry of `logs(names)`."""
        return self.energy.jacobian(self.logs(), self.positions(names))

    @property
    def stiffness_matrix(self) -> Array:
        return self.matrices.stiffness

    def sensor_matrix(self, places: Iterable[Place]) -> Array:
        """S, (place, freedom): S u is the motion there, and Sᵀ F the load of forces there."""
        rows = []
        for place in places:
            x, y = place.at
            arm = {"x": -y, "y": x}.get(place.direction, 0.0)
            rows.append((self._along(place.direction) + arm * self._along("twist"))[place.floor])
        return np.array(rows)

    @cached_property
    def floor_matrix(self) -> Array:
        """S for every floor's centre along x, (floor, freedom)."""
        return self._along("x")[1:]

    def load(self, record: Record) -> Array:
        """L g + Sᵀ F for what the record measured of them: (time, freedom), N."""
        load = np.zeros((record.samples, self.freedoms))
        if record.force is not None:
            load += record.force @ self.floor_matrix
        if record.ground is not None:
            load += np.outer(record.ground, self.matrices.ground_load[:, 0])
        return load

    def _along(self, direction: str) -> Array:
        still = {"x": np.zeros_like(self.motion["x"]["x"])}
        return side_by_side(self.motion.get(direction, still), self._freedom_counts)

    @property
    def _freedom_counts(self) -> dict[str, int]:
        return {name: b.shape[1] for rows in self.motion.values() for name, b in rows.items()}

    def modes(self) -> tuple[Array, Array]:
        """Frequencies ω, (mode,) in rad/s, rising, and shapes Φ, (freedom, mode), with ΦᵀMΦ = I."""
        return natural_modes(self.matrices)

    @property
    def frequencies_hz(self) -> Array:
        return self.modes()[0] / (2 * np.pi)

    @property
    def drift_stiffness(self) -> Array:
        """Each storey's shear over its drift, under loads in proportion to mass: (storey,), N/m."""
        floors = self.floor_matrix
        sway = floors @ np.linalg.solve(self.stiffness_matrix, floors.T @ self.mass)
        return np.cumsum(self.mass[::-1])[::-1] / np.diff(sway, prepend=0)


def positive(name: str, values: ArrayLike) -> Array:
    array = frozen(np.atleast_1d(values))
    if not (array > 0).all():
        storey = int(np.argmin(array > 0))
        raise InputError(
            f"{name} of storey {storey + 1} is {array[storey]:g}. It must be above zero."
        )
    return array


def per_storey(name: str, values: ArrayLike, storeys: int) -> Array:
    """One finite value a storey, from a list of them or from one value for all."""
    array = np.asarray(values, dtype=np.float64)
    if array.ndim and array.shape != (storeys,):
        raise InputError(
            f"{name} has {array.size} values for {storeys} storeys. "
            "Give one value for all, or one each, lowest first."
        )
    if not np.isfinite(array).all():
        raise InputError(f"{name} must be finite, not {values!r}.")
    return np.broadcast_to(array, storeys)


def damping_ratios(values: ArrayLike, modes: int) -> Array:
    ratios = per_storey("damping", values, modes)
    if ((ratios < 0) | (ratios >= 1)).any():
        raise InputError(f"damping must be from 0 to below 1 (0.02 is 2%), not {values!r}.")
    return ratios
