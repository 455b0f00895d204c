"""One broad building, fitted to the healthy modes. It gives only the change that a cause makes.

It is a wall beside a frame, on soil springs, so it need not be told what kind the building is.
"""

from typing import NamedTuple

import numpy as np

from shm_lightning.arrays import Array
from shm_lightning.identify.changes.observed import Observed
from shm_lightning.identify.priors import Gaussian, Prior
from shm_lightning.identify.spectral.modes import Modes
from shm_lightning.identify.survey import Survey
from shm_lightning.modal.shapes import mac, pair_modes
from shm_lightning.structures.building import Building
from shm_lightning.structures.kinds.wall_frame import wall_frame
from shm_lightning.structures.soil import on_soil

MOST_MODES = 12
_HZ_ERROR, _SHAPE_ERROR = 0.005, 0.01  # that no model of this kind gets below
_MASS_SPREAD, _MEMBER_SPREAD = 0.1, 0.25
_STEPS, _LONGEST_STEP, _SETTLED = 10, 0.7, 0.3
_TAIL = 4.0  # χ² a feature, past which a mode counts for less and less
_UNPAIRED = 1000.0  # the same, for a mode that the model lacks
_FIRST_ROCKING = 0.04  # of the first mode's flexibility
_TWIN_MAC, _TWIN_REACH = 0.97, (0.04, 0.45)  # the second in log frequency


class ModalFit(NamedTuple):
    """A building, and how it fits some modes.

    Attributes:
        pairs: (its mode, the observed one).
        misfits: χ² a feature, by observed mode.
        cost: With the prior's.
    """

    building: Building
    pairs: list[tuple[int, int]]
    misfits: Array
    cost: float


def fit_broad_model(survey: Survey, observed: Observed, floors: tuple[int, ...]) -> ModalFit:
    """The best from a frame, a wall and a mixture."""
    storeys, height = survey.structure.storeys, survey.height
    stiffness = np.ones(storeys) if survey.nominal is None else survey.nominal
    fits = []
    for ratio in (0.02, 0.3 * storeys**2, 30 * storeys**2):
        fixed = wall_frame(survey.mass, stiffness, height, ratio, 1 + 0.2 * storeys**2)
        fixed = fixed.tuned(observed.hz[0])
        springs = 1 / soil_flexibility(fixed, height, observed, 0.4) / _FIRST_ROCKING
        inertia = 0.3 * survey.mass[0], 1e-3 * survey.mass.sum() * height.sum() ** 2
        fits.append(fit_modes(on_soil(fixed, height, tuple(springs), inertia), observed, floors))
        if len(fits[-1].pairs) >= min(storeys, MOST_MODES) and fits[-1].misfits.max() < 1:
            break
    return min(fits, key=lambda fit: fit.cost)


def soil_flexibility(building: Building, height: Array, observed: Observed, sway: float) -> Array:
    """Of springs in sway and rocking that add about `sway` and 1 times the first mode's.

    A recorded ground motion is the foundation's, so its sway is then no part of the modes.
    """
    stiffness = 0.8 * building.mass.sum() * (2 * np.pi * observed.hz[0]) ** 2
    sway = sway if observed.record.ground is None else 1e-4
    return np.array([sway, 1 / (0.7 * height.sum()) ** 2]) / stiffness


def fit_modes(start: Building, observed: Observed, floors: tuple[int, ...]) -> ModalFit:
    """Gauss–Newton on frequencies and shapes, from the lowest modes up, pairing as it goes."""
    building = start.tuned(observed.hz[0])
    prior = Prior(building, True, mass_spread=_MASS_SPREAD, member_spread=_MEMBER_SPREAD)
    gaussian, rows = prior.one_record(), np.array(floors) - 1
    most = min(building.freedoms, MOST_MODES)
    for count in sorted({min(most, count) for count in (2, 4, 7, most)}):
        fit, step = _evaluated(building, prior.unknowns, gaussian, rows, count, observed)
        for _ in range(_STEPS):
            moved = building.with_logs(prior.unknowns, building.logs(prior.unknowns) + step)
            trial, onward = _evaluated(moved, prior.unknowns, gaussian, rows, count, observed)
            gain = fit.cost - trial.cost
            building, fit, step = (moved, trial, onward) if gain > 0 else (building, fit, step / 3)
            if abs(gain) < _SETTLED:
                break
    return fit


def _evaluated(
    building: Building,
    unknowns: tuple[str, ...],
    prior: Gaussian,
    rows: Array,
    count: int,
    observed: Observed,
) -> tuple[ModalFit, Array]:
    """The fit of a building's lowest `count` modes, and the step from there."""
    modes = Modes(building, unknowns, np.zeros(building.freedoms))
    hz, shapes = modes.omega[:count] / (2 * np.pi), modes.floors[rows, :count].T
    pairs = pair_modes(hz, shapes, observed.hz, observed.shapes, within=0.5)
    offset = building.logs(unknowns) - prior.mean
    gradient, information = prior.precision @ offset, prior.precision.copy()
    misfits = np.full(len(observed.hz), _UNPAIRED)
    for ours, theirs in pairs:
        residual, jacobian = _residual(modes, rows, ours, observed, theirs)
        misfits[theirs] = np.mean(residual**2)
        weight = 1 / (1 + misfits[theirs] / _TAIL)
        gradient += weight * jacobian @ residual
        information += weight * jacobian @ jacobian.T
    cost = _TAIL * (len(rows) + 1) * np.log1p(misfits / _TAIL).sum()
    step = -np.linalg.solve(information, gradient)
    fit = ModalFit(building, pairs, misfits, cost + offset @ prior.precision @ offset)
    return fit, step / max(1, np.abs(step).max() / _LONGEST_STEP)


def _residual(
    modes: Modes, rows: Array, ours: int, observed: Observed, theirs: int
) -> tuple[Array, Array]:
    """In errors: log frequency, then the unit shape. The Jacobian is (unknown, feature)."""
    shape = modes.floors[rows, ours]
    scale = np.sign(shape @ observed.shapes[theirs]) / np.linalg.norm(shape)
    unit, slopes = scale * shape, scale * modes.mixing[:, :, ours] @ modes.floors[rows].T
    apart = np.log(modes.omega[ours] / (2 * np.pi * observed.hz[theirs]))
    errors = np.append(
        np.hypot(observed.hz_error[theirs], _HZ_ERROR),
        np.hypot(observed.shape_errors[theirs], _SHAPE_ERROR),
    )
    jacobian = np.column_stack(
        [modes.omega_slopes[:, ours], slopes - np.outer(slopes @ unit, unit)]
    )
    return np.append(apart, unit - observed.shapes[theirs]) / errors, jacobian / errors


def twins(observed: Observed, pairs: list[tuple[int, int]]) -> list[tuple[int, int]]:
    """More pairs, for modes that repeat a paired one's shape at a nearby frequency.

    A building that twists as it sways has up to three modes for each of a plane one's.
    """
    if observed.shapes.shape[1] < 2 or not pairs:
        return []
    ours, theirs = np.array(pairs).T
    apart = np.abs(np.log(observed.hz[:, None] / observed.hz[theirs]))
    alike = mac(observed.shapes, observed.shapes[theirs])
    alike *= (apart > _TWIN_REACH[0]) & (apart < _TWIN_REACH[1])
    return [
        (int(ours[row.argmax()]), mode)
        for mode, row in enumerate(alike)
        if mode not in theirs and row.max() > _TWIN_MAC
    ]
