"""Simulated earthquakes in a shear building, stepped through time by central differences."""

from functools import cache

import numpy as np
from scipy import linalg, signal

from shm_lightning.records.recording import Channel, Place, Recording
from shm_lightning.records.site import checked_site

RATE, SUBSTEPS, SECONDS, STOREYS, HEIGHT = 100, 4, 50, 4, 3.2
FIRST_HZ, DAMPING = 1.5, 0.03
TIME = np.arange(SECONDS * RATE * SUBSTEPS) / (RATE * SUBSTEPS)


def ground_motion(seed, is_sudden, peak=1.5):
    """A weak lead-in, strong motion from second 12 to 18, and a coda; or that motion alone."""
    band = signal.butter(2, [0.3, 6], "band", fs=RATE * SUBSTEPS, output="sos")
    envelope = np.clip((TIME - 10) / 2, 0, 1) ** 2 * np.exp(-np.maximum(TIME - 18, 0) / 4)
    noise = np.random.default_rng(seed).standard_normal(len(TIME))
    envelope = envelope * (TIME > 12) if is_sudden else envelope + 0.04
    motion = signal.sosfilt(band, noise * envelope)
    return peak * motion / np.abs(motion).max()


@cache
def shaken(seed=0, drop=0.0, recovery=np.inf, yield_drift=np.inf, is_sudden=False):
    """Absolute accelerations and relative displacements, each (time, level) from the ground up.

    The frequency falls by `drop` in the strong motion, and returns in `recovery` seconds.
    Storey 1 yields at `yield_drift`.
    """
    drifts = np.eye(STOREYS) - np.eye(STOREYS, k=-1)
    squares, shapes = linalg.eigh(drifts.T @ drifts)
    stiffness = (2 * np.pi * FIRST_HZ) ** 2 / squares[0]
    damping = shapes * 2 * DAMPING * np.sqrt(stiffness * squares) @ shapes.T
    fall = drop * np.clip((TIME - 12) / 3, 0, 1) * np.exp(-np.maximum(TIME - 18, 0) / recovery)
    ground, step, reach = ground_motion(seed, is_sudden), TIME[1], yield_drift * HEIGHT
    displacement, acceleration = np.zeros((2, len(TIME), STOREYS))
    u, v, slip = np.zeros((3, STOREYS))
    for n, now in enumerate(stiffness * (1 - fall) ** 2):
        drift = drifts @ u
        slip[0] = min(max(slip[0], drift[0] - reach), drift[0] + reach)
        displacement[n], acceleration[n] = u, -now * (drift - 0.95 * slip) @ drifts - damping @ v
        v = v + step * (acceleration[n] - ground[n])
        u = u + step * v
    sampled = signal.resample_poly(np.c_[ground, acceleration], 1, SUBSTEPS, window=("kaiser", 8))
    return sampled, np.pad(displacement[::SUBSTEPS], ((0, 0), (1, 0)))


def noisy(values, share=0.005):
    return values + share * values.std(0) * np.random.default_rng(1).standard_normal(values.shape)


def true_drift(displacement, storeys):
    moved = displacement[:, storeys[-1]] - displacement[:, storeys[0] - 1]
    return np.abs(moved).max() / (HEIGHT * len(storeys))


def site_of(**structure):
    content = {"height": [HEIGHT] * STOREYS} | structure
    return checked_site({"structure": content, "sensors": {"floors": {1: "f1"}}}, "site")


def recording_of(values, floors=range(STOREYS + 1)):
    """Of (time, level), the given floors."""
    channels = [Channel(f"f{n}", "m/s2", Place(n)) for n in floors]
    return Recording(RATE, values[:, list(floors)], channels)
