"""The simulated records that ours and the peers are given, on seeds that no tuning saw.

python benchmarks/contest_inputs.py FOLDER
"""

import sys
from pathlib import Path

import numpy as np

from datamodules.iit_mandi import stand_in
from shm_lightning.classify.windows import Windows
from shm_lightning.structures.simulation import simulate
from shm_lightning.studies.trials import Trial

SEEDS = range(3000, 3010)
TRAIN_SEED, FRESH_SEED, FRESH_RECORDS = 1000, 1001, 20
WINDOWS = 8108  # the IPM-PCNN paper's, for training


def paper_trial(epochs):
    return Trial.of("ppinn", "ppinn_paper", SEEDS[0], {"trainer.max_epochs": epochs})


def scaled_record():
    """That of the paper's recipe: 7,500 points on six floors."""
    trial = paper_trial(1)
    (model := trial.build("model")).prepare(trial.build("data").survey)
    points, equation = model.records[0], model.equation
    frame, scales = equation.frame, equation.scales
    matrices = equation(equation.unknowns).detach()
    return {
        "time": points.time,
        "load": -points.known_load(matrices)[..., 0].T,
        "measured": points.measured[..., 0].T,
        "mass": frame.mass / scales.mass,
        "stiffness": frame.stiffness / scales.stiffness,
    }


def shakings(snr_db, seeds=SEEDS):
    case = {"damage": "case3", "excitation": "white_noise", "snr_db": snr_db}
    runs = [simulate(**case, seed=seed) for seed in seeds]
    return runs[0].frame.parameters | {
        "loss": runs[0].true_loss,
        "rate": runs[0].record.rate,
        "ground": [run.record.ground for run in runs],
        "floors": [run.record.acceleration for run in runs],
    }


def hammer_tests(snr_db):
    parts = {
        "train": stand_in(9, snr_db, TRAIN_SEED),
        "fresh": stand_in(FRESH_RECORDS, snr_db, FRESH_SEED),
    }
    values = {name: [example.values for example in part] for name, part in parts.items()}
    return values | {f"{name}_labels": [e.label for e in part] for name, part in parts.items()}


def windows():
    every = Windows.over(stand_in(7, 20, TRAIN_SEED), 50, 50)
    values = every.stack(range(WINDOWS))
    return {"windows": values / values.std(), "labels": every.labels[:WINDOWS]}


if __name__ == "__main__":
    inputs = {"scaled": scaled_record(), "windows": windows(), "hammer": hammer_tests(20)}
    for name, arrays in (inputs | {f"{db}dB": shakings(db) for db in (30, 10)}).items():
        np.savez(Path(sys.argv[1], name), **arrays)
