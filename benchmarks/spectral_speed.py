"""The spectral method's error and time, beside the Cramér–Rao bound and a scipy fit. Simulated.

python benchmarks/spectral_speed.py   (on an idle machine)
"""

import time
import tracemalloc

import numpy as np
from scipy import linalg, optimize, signal

from shm_lightning.identify.scoring import errors
from shm_lightning.identify.spectral import identify
from shm_lightning.identify.survey import Survey
from shm_lightning.records.site import Structure
from shm_lightning.structures.simulation import simulate

SEEDS = range(1000, 1040)
PEER_SEEDS = SEEDS[:10]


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


def response(frame, loss, ground, rate):
    """Of the undamped frame: forced from rest, then the modes' shapes and free swings."""
    squares, shapes = linalg.eigh(frame.damaged(loss).stiffness_matrix, np.diag(frame.mass))
    omega = np.sqrt(squares)
    angles = omega / rate
    # Impulse invariance is exact at the resonance for a band-limited load.
    modal = [signal.lfilter([0, a * np.sin(a)], [1, -2 * np.cos(a), 1], ground) for a in angles]
    phase = np.outer(np.arange(len(ground)), angles)
    return (
        np.column_stack(modal) * (frame.mass @ shapes) @ shapes.T,
        shapes,
        np.cos(phase),
        np.sin(phase),
    )


def misfit(loss, frame, record, samples, weights):
    """Weighted, with the initial state solved for."""
    forced, shapes, *swings = response(frame, loss, record.ground[:samples], record.rate)
    left, shapes = (record.acceleration[:samples] - forced) * weights, shapes * weights[:, None]
    swings, patterns = np.hstack(swings), np.hstack([shapes, shapes])
    gram = (swings.T @ swings) * (patterns.T @ patterns)
    state = np.linalg.solve(gram, (left @ patterns * swings).sum(0))
    return (left - swings * state @ patterns.T).ravel()


def growing_windows(simulation):
    """The peer: least squares on the simulated response, over windows that double."""
    frame, record = simulation.frame, simulation.record
    loss, weights = np.zeros(frame.storeys), 1 / record.acceleration.std(0)
    for samples in record.samples // 2 ** np.arange(4, -1, -1):
        loss = optimize.least_squares(
            misfit, loss, bounds=(-1, 0.95), args=(frame, record, samples, weights)
        ).x
    return loss


def bound(seed, snr_db):
    """The mean relative error of an efficient estimator that knows the load and damping."""
    clean = case3(seed, snr_db=None)
    weights = 10 ** (snr_db / 20) / np.sqrt(np.mean(clean.record.acceleration**2, axis=0))
    fixed = clean.frame, clean.record, clean.record.samples, weights
    slopes = optimize.approx_fprime(clean.true_loss, misfit, 1e-7, *fixed)
    deviation = np.sqrt(np.linalg.inv(slopes.T @ slopes).diagonal())
    return np.sqrt(2 / np.pi) * np.mean(deviation / clean.true_loss)


def scored(method, simulation):
    start = time.perf_counter()
    loss = method(simulation)
    return time.perf_counter() - start, errors(loss, simulation.true_loss)["mean_relative_error"]


if __name__ == "__main__":
    spectral(case3(0))
    for snr_db in (30, 10):
        ours, peer = [], []
        for seed in SEEDS:
            simulation = case3(seed, snr_db=snr_db)
            ours.append(scored(spectral, simulation))
            if seed in PEER_SEEDS:
                peer.append(scored(growing_windows, simulation))
        (times, error), (peer_times, peer_error) = np.transpose(ours), np.transpose(peer)
        limit = np.mean([bound(seed, snr_db) for seed in SEEDS])
        print(
            f"Case 3, {snr_db} dB: error {error.mean():.3%}, {error.mean() / limit:.2f} "
            "times the bound "
            f"of {limit:.3%} (target 1.2), in {np.median(times):.3f} s (target 0.1). scipy: "
            f"{peer_error.mean():.3%} in {np.median(peer_times):.3f} s; ratio "
            f"{np.median(peer_times) / np.median(times):.1f} (target 5)",
            flush=True,
        )
    times, error = np.transpose([scored(spectral, case3(seed, storeys=30)) for seed in SEEDS[:5]])
    print(
        f"30 storeys: error {error.mean():.3%} in {np.median(times):.2f} s (target 3)", flush=True
    )
    for minutes in (6, 60):
        simulation = case3(SEEDS[0], rate=200, duration=60 * minutes, damping=0.02)
        tracemalloc.start()
        seconds, error = scored(spectral, simulation)
        peak = tracemalloc.get_traced_memory()[1] / 1e6
        tracemalloc.stop()
        print(
            f"{minutes} min at 200 Hz, 2% damping: error {error:.3%} in {seconds:.1f} s "
            f"and {peak:.0f} MB"
        )
