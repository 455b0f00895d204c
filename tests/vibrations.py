"""Records of shear buildings with known modes, by scipy's solver in the time domain."""

import numpy as np
from scipy import linalg, signal

RATE = 100.0


def chain(storeys, first_hz):
    """A uniform shear building's frequencies and orthonormal shapes, (mode, floor), closed form."""
    angles = (2 * np.arange(storeys) + 1) * np.pi / (2 * storeys + 1)
    shapes = np.sin(np.outer(angles, np.arange(1, storeys + 1)))
    hz = first_hz * np.sin(angles / 2) / np.sin(angles[0] / 2)
    return hz, shapes / linalg.norm(shapes, axis=1, keepdims=True)


def respond(hz, damping, loads):
    """Each mode's acceleration under its own load, (time, mode), stepped eight times as finely."""
    fine, columns = signal.resample_poly(loads, 8, 1), []
    for omega, load in zip(2 * np.pi * np.asarray(hz), fine.T, strict=True):
        system = [1, 0, 0], [1, 2 * damping * omega, omega**2]
        top, bottom, _ = signal.cont2discrete(system, 1 / (8 * RATE), "foh")
        columns.append(signal.lfilter(top[0], bottom, load)[::8])
    return np.column_stack(columns)


def noisy(values, seed, level=0.05):
    return values + level * values.std() * np.random.default_rng(seed).normal(size=values.shape)


def ambient(hz, shapes, seed, damping=0.015, seconds=300):
    loads = np.random.default_rng(seed).normal(size=(int((seconds + 30) * RATE), len(hz)))
    return noisy(respond(hz, damping, loads)[int(30 * RATE) :] @ shapes, seed + 1)


def earthquake(hz, shapes, seed, damping=0.03, soil_hz=3.1):
    """The floors' absolute accelerations and the ground's, which has a sharp peak of its own."""
    time = np.arange(int(50 * RATE)) / RATE
    white = np.random.default_rng(seed).normal(size=(len(time), 1))
    white *= (time**2 * np.exp(-time / 4))[:, None]
    ground = white + respond([soil_hz], 0.04, white)
    return noisy(ground - respond(hz, damping, ground * shapes.sum(1)) @ shapes, seed, 0.02), ground


def decay(hz, shapes, seed, damping=0.01, seconds=20):
    time = np.arange(int(seconds * RATE))[:, None] / RATE
    poles = 2 * np.pi * np.asarray(hz) * (1j * np.sqrt(1 - damping**2) - damping)
    return noisy(np.exp(time * poles).imag @ shapes, seed, 0.02)
