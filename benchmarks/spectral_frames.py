"""`shm identify` on the measured six-storey steel frame, and on the simulated Anjneya–Roy stand-in.

python benchmarks/spectral_frames.py FOLDER   (with healthy.xlsx and cut.xlsx; on an idle machine)
"""

import json
import subprocess
import sys
import tempfile
import time
from dataclasses import replace
from pathlib import Path

import numpy as np

from datamodules import AnjneyaRoyDataModule
from shm_lightning.identify.methods import identify
from shm_lightning.identify.survey import Survey

PUBLISHED_HZ = [1.141, 3.632, 6.299, 9.189, 12.065, 14.313]
FLOORS = {n: [f"A{n}a", f"A{n}b"] for n in range(1, 7)}
SITE = {
    "structure": {"mass": [1] * 6},
    "excitation": "ground",
    "sensors": {"rate": 200, "unit": "g", "floors": FLOORS},
}


def show(title, result):
    print(f"{title}: {result['status']}")
    for storey in result["storeys"]:
        print("  {storey}: {loss:.1%} ({low:.1%} to {high:.1%}) {verdict}".format(**storey))


if __name__ == "__main__":
    healthy, cut = (Path(sys.argv[1], name) for name in ("healthy.xlsx", "cut.xlsx"))
    with tempfile.TemporaryDirectory() as folder:
        (site := Path(folder, "site.yaml")).write_text(str(SITE))
        command = ["identify", site, cut, "--baseline", healthy, "--out", folder]
        start = time.perf_counter()
        subprocess.run(
            [sys.executable, "-m", "shm_lightning", *command], check=True, capture_output=True
        )
        print(f"The whole command: {time.perf_counter() - start:.1f} s")
        result = json.loads(Path(folder, "result.json").read_text())
        survey = Survey.read(site, [cut], [healthy])
    off = np.abs(np.divide(result["baseline_frequencies_hz"], PUBLISHED_HZ) - 1).max()
    print(f"Healthy frequencies: within {off:.2%}")
    show("Cut against healthy", result)
    whole = survey.baselines[0]
    first, second = (replace(whole, acceleration=half) for half in np.split(whole.acceleration, 2))
    show(
        "Second half against first",
        identify(replace(survey, records=[second], baselines=[first])).to_json(),
    )
    for seed in range(1000, 1003):
        show(
            f"Anjneya–Roy stand-in, seed {seed}",
            identify(AnjneyaRoyDataModule(seed=seed).survey).to_json(),
        )
