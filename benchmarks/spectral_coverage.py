"""The spectral method's intervals and verdicts over random simulated frames.

python benchmarks/spectral_coverage.py [--trials 200] [--first-seed 2000]
"""

import argparse
import os
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

from scipy import stats

from shm_lightning.studies.coverage import run_trial, share
from shm_lightning.studies.random_frames import LOADS

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=200)
    parser.add_argument("--first-seed", type=int, default=2000, help="tuning used seeds below 2000")
    options = parser.parse_args()
    os.environ["OMP_NUM_THREADS"] = "1"  # one trial a core
    with ProcessPoolExecutor(mp_context=get_context("spawn")) as pool:
        outcomes = list(
            pool.map(run_trial, range(options.first_seed, options.first_seed + options.trials))
        )

    alarms = share(outcomes, "alarm")
    p = stats.binomtest(*alarms, 0.05, alternative="greater").pvalue
    exact = [o for o in outcomes if o.kind != "space_frame"]
    inexact = [o for o in outcomes if o.kind == "space_frame"]
    rows = [
        ("Intervals that cover the truth", share(outcomes, "covered")),
        ("where the model is exact", share(exact, "covered")),
        ("on space frames", share(inexact, "covered")),
        *(
            (f"under {load}", share([o for o in outcomes if o.load == load], "covered"))
            for load in LOADS
        ),
        ("Healthy frames with a false alarm", f"{alarms}, p = {p:.2f}"),
        ("Marked unreliable", share(outcomes, "unreliable")),
        ("Losses of 10% or more found, with a baseline and all floors", share(outcomes, "found")),
        ("Damaged frames with a sound storey called damaged", share(outcomes, "misplaced")),
    ]
    print("| Simulated frames | Result |\n|---|---|")
    for row in rows:
        print("| {} | {} |".format(*row))
    print("Unreliable seeds:", [o.seed for o in outcomes if o.unreliable])
    print("Seeds with a missed loss:", [o.seed for o in outcomes if not o.found.all()])
