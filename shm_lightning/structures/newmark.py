"""Newmark-β time stepping, sub-stepped until it has converged."""

import math
from functools import cache

import numpy as np
from scipy import signal

from shm_lightning.arrays import Array
from shm_lightning.errors import InputError
from shm_lightning.structures.building import Building

TOLERANCE = 1e-5  # change between two halvings of the step, over each output's peak
_MOST_HALVINGS = 24
_LOAD_POINTS = 32  # a sample: straight lines between them follow a band-limited load to 0.1%
_REACH = 10  # samples on each side that shape the load between two of them


def respond(
    frame: Building,
    damping: Array,
    rate: float,
    ground: Array,
    initial_displacement: Array | None = None,
    force: Array | None = None,
) -> Array:
    """Absolute floor accelerations, (time, floor) in m/s², from M ü + C u̇ + K u = L g + F.

    Args:
        frame: The frame, which starts with no velocity.
        damping: Ratio of each mode, (mode,).
        rate: Of the loads and the response, Hz.
        ground: g, (time,), m/s².
        initial_displacement: (freedom,), m; zero if left out.
        force: F, (time, floor), N; zero if left out.
    """
    omega, shapes = frame.modes()
    matrices, floors = frame.matrices, frame.floor_matrix @ shapes
    load = np.outer(ground, matrices.ground_load[:, 0] @ shapes)
    if force is not None:
        load += force @ floors
    start = np.zeros(frame.freedoms)
    if initial_displacement is not None:
        start = shapes.T @ matrices.mass @ initial_displacement
    return superpose(omega, damping, rate, load, floors, start) + ground[:, None]


def superpose(
    omega: Array, damping: Array, rate: float, load: Array, seen: Array, start: Array
) -> Array:
    """Σ seen × q̈ over the modes, (time, output), for q̈ + 2ζω q̇ + ω² q = load.

    At the sampling step Newmark's method lengthens the periods, which an estimator would read as
    damage. So the step is halved until the response stops changing. Between its samples the load
    is band-limited, as it is behind a logger's anti-alias filter.

    Args:
        omega: (mode,), rad/s.
        damping: ζ, (mode,).
        rate: Hz.
        load: (time, mode).
        seen: Each mode at each output, (output, mode).
        start: q at rest at the first sample, (mode,).
    """
    previous = None
    for halvings in range(_MOST_HALVINGS):
        modal = [
            _mode_response(w, zeta, 1 / rate, 2**halvings, p, q0)
            for w, zeta, p, q0 in zip(omega, damping, load.T, start, strict=True)
        ]
        response = np.stack(modal, axis=1) @ seen.T
        if previous is not None:
            change = np.abs(response - previous).max(0)
            if (change <= TOLERANCE * np.abs(response).max(0)).all():
                return response + load @ seen.T
        previous = response
    raise InputError("The simulation did not converge. Raise the rate or shorten the duration.")


@cache
def _interpolator() -> Array:
    """The load at each point of a step, from the samples around its start: (sample, point)."""
    taps = _LOAD_POINTS * signal.firwin(
        2 * _REACH * _LOAD_POINTS + 1, 1 / _LOAD_POINTS, window=("kaiser", 10.0)
    )
    rows = np.lib.stride_tricks.sliding_window_view(
        np.pad(taps, (0, _LOAD_POINTS)), _LOAD_POINTS + 1
    )
    return rows[::_LOAD_POINTS]


def _mode_response(
    omega: float, zeta: float, step: float, substeps: int, load: Array, start: float
) -> Array:
    """−2ζω q̇ − ω² q at each sample, for q̈ + 2ζω q̇ + ω² q = load and q(0) = start.

    Newmark's average acceleration (β = ¼, γ = ½) is the trapezoidal rule, so it can be applied to
    the complex coordinate z = q̇ − s̄ q, which obeys ż = s z + p with s the mode's pole.
    """
    pole = omega * complex(-zeta, math.sqrt(1 - zeta**2))
    h = step / _LOAD_POINTS / substeps
    # One sub-step is z ← a z + b (p₀ + p₁). Doubling it gives the step between two load points,
    # z ← a z + b₀ p₀ + b₁ p₁, however many sub-steps lie between them.
    a = (1 + pole * h / 2) / (1 - pole * h / 2)
    b0 = b1 = h / 2 / (1 - pole * h / 2)
    for _ in range(substeps.bit_length() - 1):
        middle = (a * b1 + b0) / 2
        a, b0, b1 = a * a, a * b0 + middle, middle + b1
    decay = a ** np.arange(_LOAD_POINTS - 1, -1, -1)
    weights = _interpolator() @ (np.append(b0 * decay, 0) + np.append(0, b1 * decay))
    kicks = np.convolve(load, weights)[_REACH : _REACH + len(load) - 1]
    z = signal.lfilter([1], [1, -(a**_LOAD_POINTS)], np.append(-pole.conjugate() * start, kicks))
    return (pole**2 * z).imag / pole.imag
