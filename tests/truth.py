"""A solver that shares nothing with the package's: the matrix exponential, through scipy."""

import numpy as np
from scipy import linalg, signal

from shm_lightning.records.record import Record
from shm_lightning.structures.simulation import add_noise


def matrices(mass, stiffness, damping):
    """M, C and K of a shear frame with the given modal damping."""
    above = np.append(stiffness[1:], 0.0)
    k = np.diag(stiffness + above) - np.diag(above[:-1], 1) - np.diag(above[:-1], -1)
    m = np.diag(mass)
    squares, shapes = linalg.eigh(k, m)
    return m, m @ shapes @ np.diag(2 * damping * np.sqrt(squares)) @ shapes.T @ m, k


def relative_motion(mass, stiffness, damping, rate, load, start=None):
    """u, u̇ and ü, each (time, floor), exact for a load that is linear between its samples."""
    m, c, k = matrices(np.asarray(mass, float), np.asarray(stiffness, float), np.asarray(damping))
    n, inverse = len(m), np.linalg.inv(m)
    a = np.block([[np.zeros((n, n)), np.eye(n)], [-inverse @ k, -inverse @ c]])
    b = np.vstack([np.zeros((n, n)), inverse])
    state = np.append(np.zeros(n) if start is None else start, np.zeros(n))
    _, acceleration, x = signal.lsim((a, b, a[n:], b[n:]), load, np.arange(len(load)) / rate, state)
    return x[:, :n], x[:, n:], acceleration


def smooth_noise(seed, time, highest_hz):
    """A random sum of sines that fades in and out, so it is known between any samples."""
    rng = np.random.default_rng(seed)
    frequency, phase = rng.uniform(0.2, highest_hz, 150), rng.uniform(0, 2 * np.pi, 150)
    fade = np.sin(np.pi * time / time[-1]) ** 2
    return fade * np.sin(2 * np.pi * np.outer(time, frequency) + phase).mean(1)


def shaken_floors(mass, stiffness, damping, excitation, drive, rate):
    """A record at a twentieth of `rate`, with 35 dB of noise. A force or a pull acts on the top."""
    top = np.arange(len(mass)) == len(mass) - 1
    ground = drive * (excitation in ("ground", "hidden"))
    force = np.outer(drive * (excitation == "force"), 10 * top)
    load, start = force - np.outer(ground, mass), 1e-3 * top * (excitation == "free")
    motion = relative_motion(mass, stiffness, damping, rate, load, start)[2]
    floors = add_noise((motion + ground[:, None])[::20], 35, np.random.default_rng(0))
    loads = {"ground": {"ground": ground[::20]}, "force": {"force": force[::20]}}
    return Record(rate / 20, floors, tuple(range(1, len(mass) + 1)), **loads.get(excitation, {}))
