"""`shm reproduce`."""

import argparse
from pathlib import Path
from typing import Any

import torch

from shm_lightning.cli.options import count
from shm_lightning.cli.stages import showing_stages
from shm_lightning.cli.terminal import exit_status
from shm_lightning.errors import InputError
from shm_lightning.records.yaml_files import read_yaml
from shm_lightning.report.folders import new_run_folder, publish
from shm_lightning.studies.sweep import Sweep
from shm_lightning.studies.tables.catalogue import TABLES
from shm_lightning.studies.tables.table import Plan

_ANJNEYA_ROY = ("healthy", "damaged", "columns", "mass", "unit")
_IIT_MANDI = ("root", "patterns", "columns", "rate")


def run(command: str, arguments: list[str]) -> int:
    parser = argparse.ArgumentParser(
        prog=f"shm {command}", description="Make the papers' tables and figures."
    )
    parser.add_argument(
        "tables", metavar="TABLE", nargs="+", choices=[*TABLES, "tables"], help="%(choices)s"
    )
    parser.add_argument("--trials", type=count, default=10, help="for each cell (default 10)")
    parser.add_argument("--jobs", type=count, help="local processes (default one a core)")
    parser.add_argument("--scheduler", metavar="ADDRESS", help="of a Dask cluster to run on")
    parser.add_argument(
        "--recipe", choices=("default", "paper"), default="default", help="the P-PINN's"
    )
    parser.add_argument("--epochs", type=count, help="in place of the configs'")
    parser.add_argument(
        "--accelerator", choices=("cpu", "gpu"), default="cpu", help="what the networks train on"
    )
    parser.add_argument("--quick", action="store_true", help="only check that the tables run")
    parser.add_argument(
        "--anjneya-roy", metavar="YAML", help=f"the published files' {', '.join(_ANJNEYA_ROY)}"
    )
    parser.add_argument(
        "--iit-mandi", metavar="YAML", help=f"their {', '.join(_IIT_MANDI)}; or a folder of classes"
    )
    parser.add_argument(
        "--out", metavar="DIR", type=Path, default=Path("logs/tables"), help="default %(default)s"
    )
    options = parser.parse_args(arguments)
    if options.accelerator == "gpu" and not (options.scheduler or torch.cuda.is_available()):
        raise InputError("--accelerator gpu: torch finds no CUDA GPU here. Leave the option out.")
    plan = Plan(
        Sweep(options.out / "trials", options.jobs or -1, options.scheduler),
        trials=options.trials,
        recipe=options.recipe,
        epochs=options.epochs,
        accelerator=options.accelerator,
        quick=options.quick,
        anjneya_roy=_settings(options.anjneya_roy, _ANJNEYA_ROY),
        iit_mandi=_settings(options.iit_mandi, _IIT_MANDI),
    )
    failures = []
    for name in TABLES if "tables" in options.tables else options.tables:
        with showing_stages() as log:
            log.info("Making %s", name)
            table = TABLES[name](plan)
        folder = new_run_folder(options.out / (name + "-quick" * plan.quick))
        publish(table.files(plan.quick), folder)
        print(f"{table.markdown(plan.quick)}\nRun folder: {folder}\n")
        failures += table.failures
    return exit_status(failures)


def _settings(path: str | None, keys: tuple[str, ...]) -> dict[str, Any]:
    """A data set's settings. Paths are relative to their file, and made absolute for workers."""
    if path is None:
        return {}
    if Path(path).is_dir() and "root" in keys:
        return {"root": str(Path(path).resolve())}
    settings = read_yaml(Path(path))
    if not isinstance(settings, dict) or not {keys[0]} <= set(settings) <= set(keys):
        raise InputError(f"{path}: give `{keys[0]}:`, and no keys but {', '.join(keys)}.")
    for key in {"root", "healthy", "damaged"} & set(settings):
        settings[key] = str(Path(path).parent.resolve() / str(settings[key]))
    return settings
