"""How often the recommended classifier calls new damage `healthy`, and a known state `unknown`.

python benchmarks/classifier_unknown.py [--seeds 3]

Simulated six-storey shear frames are recorded for 120 s, with all their frequencies shifted by up
to ±1% from one record to the next. The classes, of eight records each, are the healthy frame and
20% losses in storeys 2 and 5. New damage is a 10% loss in one of the other storeys.
"""

import argparse
import tempfile
from pathlib import Path
from typing import NamedTuple

import numpy as np
from classifier_accuracy import fit
from scipy import fft, linalg

from shm_lightning.classify.runs import load_judge
from shm_lightning.records.recording import Recording

RATE, SECONDS, STOREYS = 100, 120, np.eye(6)
STATES = {"healthy": 0 * STOREYS[0], "storey2": 0.2 * STOREYS[1], "storey5": 0.2 * STOREYS[4]}
FIRST_SEED = 100


class Setting(NamedTuple):
    damping: float = 0.02
    noise: float = 0.05  # of the RMS
    floors: slice = slice(None)
    from_ground: bool = False
    changeable: bool = False  # the load's spectrum and places, the noise and the damping


SETTINGS = {
    "Forces on every floor, 2% damping, 5% noise": Setting(),
    "5% damping, 10% noise": Setting(0.05, 0.1),
    "Sensors on floors 2, 4 and 6": Setting(floors=slice(1, None, 2)),
    "Unmeasured ground motion, 20% noise": Setting(noise=0.2, from_ground=True),
    "Load, noise and damping change between records": Setting(changeable=True),
}


def record(rng, mass, stiffness, setting):
    """Modal superposition on the Fourier grid, of which the first four fifths are kept."""
    drifts, samples = STOREYS - np.eye(6, k=-1), RATE * SECONDS * 5 // 4
    squares, shapes = linalg.eigh(drifts.T * stiffness @ drifts, np.diag(mass))
    omega = np.sqrt(squares) * rng.uniform(0.99, 1.01)
    s = 2j * np.pi * fft.rfftfreq(samples, 1 / RATE)[:, None]

    def wander(deviation, size=None):
        return np.exp(setting.changeable * deviation * rng.normal(size=size))

    loads = fft.rfft(rng.normal(size=(samples, 6)), axis=0) * wander(0.4, 6)
    loads /= (1 + abs(s) / omega[0]) ** (setting.changeable * rng.uniform(0.3, 1.3))
    restoring = 2 * setting.damping * wander(0.2, 6) * omega * s + omega**2
    driven = (
        loads[:, :1] * (mass @ shapes) * restoring if setting.from_ground else loads @ shapes * s**2
    )
    motion = fft.irfft(driven / (s**2 + restoring), axis=0)[: RATE * SECONDS] @ shapes.T
    motion = motion[:, setting.floors] / motion.std()
    return (motion + setting.noise * wander(0.4) * rng.normal(size=motion.shape)) * rng.uniform(
        1, 3
    )


def trial(setting, seed, scratch):
    """The labels of new damage, and each known record's true and given one."""
    rng, root = np.random.default_rng(seed), Path(tempfile.mkdtemp(dir=scratch))
    mass = rng.uniform(0.9, 1.1, 6)
    stiffness = rng.uniform(1500, 3500) * np.linspace(1, rng.uniform(0.6, 1), 6)
    for name, loss in STATES.items():
        (root / name).mkdir()
        for n in range(8):
            np.save(root / name / f"{n}.npy", record(rng, mass, stiffness * (1 - loss), setting))
    judge = load_judge(
        fit("classify", scratch, None, f"--data.root={root}", f"--data.rate={RATE}")[0]
    )

    def label(loss):
        values = record(rng, mass, stiffness * (1 - loss), setting)
        return judge.verdict(Recording(RATE, values)).label

    new = [label(0.1 * STOREYS[storey]) for storey in (0, 2, 3, 5) * 5]
    return new, [(name, label(loss)) for name, loss in [*STATES.items()] * 10]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=3)
    seeds = parser.parse_args().seeds
    print("| Setting | New damage called healthy | Known states called unknown | Wrong class |")
    with tempfile.TemporaryDirectory() as scratch:
        for n, (title, setting) in enumerate(SETTINGS.items()):
            trials = [trial(setting, [FIRST_SEED + k, n], scratch) for k in range(seeds)]
            new, known = (np.concatenate(part) for part in zip(*trials, strict=True))
            unknown = known[:, 1] == "unknown"
            wrong = np.sum((known[:, 0] != known[:, 1]) & ~unknown)
            healthy = f"{np.sum(new == 'healthy')} of {len(new)}"
            print(
                f"| {title} | {healthy} | {unknown.sum()} of {len(known)} | {wrong} |", flush=True
            )
