"""The default P-PINN's error on simulated records, through `lightning fit` and the demo's config.

python benchmarks/ppinn_accuracy.py [--trials 10] [--first-seed 200] [--only TEXT]
"""

import argparse
import contextlib
import io
import json
import os
import tempfile
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
from processes import CONFIGS

from shm_lightning.cli.main import main
from shm_lightning.structures.kinds.shear import shear_frame

CONFIG = CONFIGS / "ppinn_exp.yaml"
ERROR, FALSE_LOSS = "mean_relative_error", "largest_false_loss"


def paper_frame(damage, excitation, snr_db):
    return lambda seed: {"damage": damage, "excitation": excitation, "snr_db": snr_db}


def uneven_frame(storeys, floor_mass, first_mode_hz, **record):
    """Another frame at each seed, with masses and stiffnesses up to 30% from their means."""

    def settings(seed):
        mass, stiffness = np.random.default_rng(seed).uniform(0.7, 1.3, (2, storeys))
        mass *= floor_mass
        stiffness *= (first_mode_hz / shear_frame(mass, stiffness).frequencies_hz[0]) ** 2
        frame = {"mass": mass.tolist(), "stiffness": stiffness.tolist()}
        return frame | {"damage": "case3", "damping": 0.02} | record

    return settings


# Each study: its data settings by seed, and its score.
STUDIES = {
    "Case 1, El Centro, 30 dB": (paper_frame("case1", "el_centro", 30), FALSE_LOSS),
    "Case 2, El Centro, 30 dB": (paper_frame("case2", "el_centro", 30), FALSE_LOSS),
    "Case 1, white noise, 30 dB": (paper_frame("case1", "white_noise", 30), FALSE_LOSS),
    "Case 2, white noise, 30 dB": (paper_frame("case2", "white_noise", 30), FALSE_LOSS),
    "Case 3, white noise, clean": (paper_frame("case3", "white_noise", None), ERROR),
    "Case 3, El Centro, clean": (paper_frame("case3", "el_centro", None), ERROR),
    "Case 3, white noise, 10 dB": (paper_frame("case3", "white_noise", 10), ERROR),
    "Case 3, El Centro, 10 dB": (paper_frame("case3", "el_centro", 10), ERROR),
    "3 storeys at 20 Hz, white noise, 30 dB": (
        uneven_frame(3, 5.0, 20.0, excitation="white_noise", rate=1000, duration=5),
        ERROR,
    ),
    "10 storeys at 0.7 Hz, El Centro, 30 dB": (
        uneven_frame(10, 4e5, 0.7, excitation="el_centro", rate=100, duration=30),
        ERROR,
    ),
}


def trial(study, seed):
    settings = STUDIES[study][0](seed).items()
    options = [f"--data.{key}={'null' if value is None else value}" for key, value in settings]
    with tempfile.TemporaryDirectory() as folder, contextlib.redirect_stdout(io.StringIO()):
        run = [f"--seed_everything={seed}", f"--trainer.default_root_dir={folder}"]
        main(["fit", f"--config={CONFIG}", *run, *options])
        return json.loads(next(Path(folder).rglob("result.json")).read_text())


def row(study, results):
    _, score = STUDIES[study]
    values = np.array([result["truth"][score] for result in results])
    shown = f"largest false loss {values.max():.4f}"
    if score == ERROR:
        shown = f"mean error {values.mean():.2%} ± {values.std():.2%}"
    worst = max(
        abs(storey["loss"] - true)
        for result in results
        for storey, true in zip(result["storeys"], result["truth"]["loss"], strict=True)
    )
    unreliable = sum(result["status"] != "ok" for result in results)
    return f"| {study} | {shown} | {worst:.4f} | {unreliable} of {len(results)} |"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=10)
    parser.add_argument("--first-seed", type=int, default=200, help="tuning used seeds below 200")
    parser.add_argument("--only", default="", help="run the studies whose name has this text")
    arguments = parser.parse_args()
    seeds = range(arguments.first_seed, arguments.first_seed + arguments.trials)
    os.environ["OMP_NUM_THREADS"] = "1"  # one trial a core
    print("| Simulated record | Result | Worst storey, off by | Unreliable |")
    print("|---|---|---|---|")
    with ProcessPoolExecutor() as pool:
        for name in (name for name in STUDIES if arguments.only in name):
            print(row(name, list(pool.map(trial, [name] * len(seeds), seeds))), flush=True)
