"""The P-PINN's intervals beside the default method's, with noisy loads and masses up to 7% off.

python benchmarks/ppinn_coverage.py [--trials 60] [--first-seed 1000]
"""

import argparse
import os
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context

import numpy as np

from shm_lightning.studies.coverage import run_trial, share
from shm_lightning.studies.random_frames import rough_trial

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=60)
    parser.add_argument("--first-seed", type=int, default=1000, help="tuning used seeds below 1000")
    options = parser.parse_args()
    seeds = range(options.first_seed, options.first_seed + options.trials)
    os.environ["OMP_NUM_THREADS"] = "1"  # one trial a core
    with ProcessPoolExecutor(mp_context=get_context("spawn")) as pool:
        outcomes = {
            method: list(pool.map(partial(run_trial, make=rough_trial, method=method), seeds))
            for method in ("spectral", "ppinn")
        }

    widths = {name: np.concatenate([o.widths for o in some]) for name, some in outcomes.items()}
    print("| Method | Covered | Unreliable | Median width | False alarms |\n|---|---|---|---|---|")
    for name, some in outcomes.items():
        cells = [share(some, "covered"), share(some, "unreliable")]
        cells += [f"{np.median(widths[name]):.3f}", share(some, "alarm")]
        print(f"| {name} |", " | ".join(map(str, cells)), "|")
    ratios = widths["ppinn"] / widths["spectral"]
    print(
        f"The P-PINN's intervals over the default's: median {np.median(ratios):.2f}, "
        f"mean {ratios.mean():.2f}, and over 2 for {np.mean(ratios > 2):.1%} of storeys."
    )
    print("Its unreliable seeds:", [o.seed for o in outcomes["ppinn"] if o.unreliable])
