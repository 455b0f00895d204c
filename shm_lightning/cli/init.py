"""`shm init`."""

import argparse
import shlex
from pathlib import Path

import numpy as np
import pandas as pd

from shm_lightning.arrays import Array
from shm_lightning.locations import CONFIGS
from shm_lightning.records.writing import record_csv, site_yaml
from shm_lightning.report.folders import check_free, output_folder, publish
from shm_lightning.structures.building import Building
from shm_lightning.structures.simulation import simulate

_NEXT = (
    "shm modes example/before.csv --site example/site.yaml",
    "shm event example/site.yaml example/after.csv",
    "shm identify example/site.yaml example/after.csv --baseline example/before.csv",
    "shm monitor example/frequencies.csv --conditions example/air.csv --healthy-until 2026-02-28",
    "lightning fit --config configs/ppinn_exp.yaml",
    "lightning fit --config configs/classify.yaml",
)


def run(command: str, arguments: list[str]) -> int:
    parser = argparse.ArgumentParser(
        prog=f"shm {command}",
        description="Write the configs and a simulated example. No file is overwritten.",
    )
    parser.add_argument("folder", metavar="DIR", nargs="?", type=Path, default=Path())
    root = parser.parse_args(arguments).folder
    configs = {path.name: path.read_bytes() for path in CONFIGS.glob("*.*")}
    wanted = {root / "configs": configs, root / "example": _example()}
    missing = {folder: _missing(files, folder) for folder, files in wanted.items()}
    for folder, files in missing.items():
        check_free(str(folder), files)
    for folder, files in missing.items():
        publish(files, output_folder(str(folder), root, files))
    print(
        f"The configs are in {root / 'configs'}. In {root / 'example'} are simulated records of a "
        "six-storey frame, before and after it lost 20% in storey 3 and 10% in storey 5. Try:"
    )
    steps = [f"cd {shlex.quote(str(root))}"] * (root != Path())
    print(*(f"  {step}" for step in (*steps, *_NEXT)), sep="\n")
    return 0


def _example() -> dict[str, bytes]:
    before = simulate(damage="healthy", damping=0.02, excitation="white_noise", rate=200, seed=1)
    after = simulate(damage="case2", damping=0.02)
    return {
        "site.yaml": site_yaml(
            after.record, after.structure.model_copy(update={"height": [3.0] * 6})
        ),
        "before.csv": record_csv(before.record),
        "after.csv": record_csv(after.record),
    } | _season(before.frame, after.true_loss)


def _season(frame: Building, loss: Array) -> dict[str, bytes]:
    """Three months of frequencies that follow the temperature, with the loss from 20 March."""
    rng, hours = np.random.default_rng(0), np.arange(0, 90 * 24, 6)
    times = np.datetime64("2026-01-01T00:00") + hours.astype("timedelta64[h]")
    days = hours / 24
    air = 12 + 5 * np.sin(days / 2.3) + 3 * np.sin(days / 6) - 4 * np.cos(2 * np.pi * days)
    damaged = times >= np.datetime64("2026-03-20")
    hz = np.where(
        damaged[:, None], frame.damaged(loss).frequencies_hz[:3], frame.frequencies_hz[:3]
    )
    hz = hz * np.sqrt(1 - 0.003 * (air[:, None] - 12)) * rng.normal(1, 0.002, hz.shape)
    tables = {
        "frequencies.csv": {f"simulated mode {n + 1}": hz[:, n].round(4) for n in range(3)},
        "air.csv": {"simulated air": air.round(1)},
    }
    return {
        name: pd.DataFrame({"time": times, **columns}).to_csv(index=False).encode()
        for name, columns in tables.items()
    }


def _missing(files: dict[str, bytes], folder: Path) -> dict[str, bytes]:
    """Those that are not in the folder already, just as they would be written."""
    return {
        name: content
        for name, content in files.items()
        if not ((path := folder / name).is_file() and path.read_bytes() == content)
    }
