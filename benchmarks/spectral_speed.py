"""The spectral method's error and time, beside the Cramér–Rao bound. Simulated.

python benchmarks/spectral_speed.py   (on an idle machine)
"""

import time
import tracemalloc
from types import SimpleNamespace

import numpy as np
from peers.growing_windows import misfit
from scipy import optimize

from shm_lightning.identify.methods import identify
from shm_lightning.identify.scoring import errors
from shm_lightning.identify.survey import Survey
from shm_lightning.records.site import Structure
from shm_lightning.structures.simulation import simulate

SEEDS = range(1000, 1040)


def case3(seed, **settings):
    return simulate(damage="case3", excitation="white_noise", seed=seed, **settings)


def spectral(simulation):
    frame = simulation.frame
    structure = Structure(
        mass=frame.mass.tolist(), stiffness=frame.stiffness.tolist(), tolerance=0, variation=0
    )
    estimate = identify(Survey(structure, "ground", [simulation.record]))
    assert estimate.status == "ok", estimate.reasons
    return estimate.loss


def bound(seed, snr_db):
    """The mean relative error of an efficient estimator that knows the load and damping."""
    clean = case3(seed, snr_db=None)
    weights = 10 ** (snr_db / 20) / np.sqrt(np.mean(clean.record.acceleration**2, axis=0))
    data = SimpleNamespace(**clean.frame.parameters, rate=clean.record.rate)
    fixed = data, clean.record.ground, clean.record.acceleration, weights
    slopes = optimize.approx_fprime(clean.true_loss, misfit, 1e-7, *fixed)
    deviation = np.sqrt(np.linalg.inv(slopes.T @ slopes).diagonal())
    return np.sqrt(2 / np.pi) * np.mean(deviation / clean.true_loss)


def scored(simulation):
    start = time.perf_counter()
    loss = spectral(simulation)
    return time.perf_counter() - start, errors(loss, simulation.true_loss)["mean_relative_error"]


if __name__ == "__main__":
    spectral(case3(0))
    for snr_db in (30, 10):
        times, error = np.transpose([scored(case3(seed, snr_db=snr_db)) for seed in SEEDS])
        limit = np.mean([bound(seed, snr_db) for seed in SEEDS])
        print(
            f"Case 3, {snr_db} dB: error {error.mean():.3%}, {error.mean() / limit:.2f} "
            f"times the bound of {limit:.3%}, "
            f"in {np.median(times):.3f} s",
            flush=True,
        )
    times, error = np.transpose([scored(case3(seed, storeys=30)) for seed in SEEDS[:5]])
    print(f"30 storeys: error {error.mean():.3%} in {np.median(times):.2f} s", flush=True)
    for minutes in (6, 60):
        simulation = case3(SEEDS[0], rate=200, duration=60 * minutes, damping=0.02)
        tracemalloc.start()
        seconds, error = scored(simulation)
        peak = tracemalloc.get_traced_memory()[1] / 1e6
        tracemalloc.stop()
        print(
            f"{minutes} min at 200 Hz, 2% damping: error {error:.3%} in {seconds:.1f} s "
            f"and {peak:.0f} MB"
        )
