"""`shm sweep`."""

import argparse
import itertools
import math
import signal
import sys
from pathlib import Path
from typing import Any

from shm_lightning.cli.options import count
from shm_lightning.cli.stages import showing_stages
from shm_lightning.cli.sweep_fit import Fit
from shm_lightning.cli.terminal import exit_status, print_table
from shm_lightning.errors import InputError
from shm_lightning.records.files import read_head
from shm_lightning.report import sweep as report
from shm_lightning.report.folders import new_run_folder
from shm_lightning.report.last_checkpoint import Stopped
from shm_lightning.studies.sweep import Sweep

_MOST_TRIALS = 100_000


def run(command: str, arguments: list[str]) -> int:
    options, common = _parser(command).parse_known_args(arguments)
    settings, out = _grid(options), options.out
    fits = [
        Fit(_arguments(setting, common, seed), str(Path.cwd()), str(out))
        for setting in settings
        for seed in options.seeds
    ]
    before = signal.signal(signal.SIGTERM, _stop)
    try:
        with showing_stages():
            results = Sweep(out / "trials", options.jobs or -1, options.scheduler).run(fits)
    except (Stopped, KeyboardInterrupt) as error:
        print("Stopped. The finished trials are kept: the same command goes on.", file=sys.stderr)
        return 128 + getattr(error, "signal", signal.SIGINT)
    finally:
        signal.signal(signal.SIGTERM, before)
    if all("error" in result for result in results):
        raise InputError(f"Every trial failed. The first: {results[0]['error']}")
    trials = [
        report.Trial(setting, {"seed": seed} | result)
        for (setting, seed), result in zip(
            itertools.product(settings, options.seeds), results, strict=True
        )
    ]
    folder = new_run_folder(out)
    report.write(trials, folder)
    print_table(report.summary(trials))
    failures = [f"Failed: {t.label}: {t.result['error']}" for t in trials if "error" in t.result]
    print(*dict.fromkeys(failures), f"Run folder: {folder}", sep="\n")
    return exit_status(failures + [reason for r in results for reason in r.get("reasons", ())])


def _parser(command: str) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog=f"shm {command}",
        description="Run `lightning fit` for every mix of configs, options and seeds.",
        epilog="Any other option, such as --trainer.max_epochs 100, goes to every fit.",
        allow_abbrev=False,
    )
    several: dict[str, Any] = {"nargs": "+", "action": "extend"}
    parser.add_argument("-c", "--config", metavar="YAML", required=True, **several)
    parser.add_argument(
        "--vary",
        metavar=("OPTION", "VALUE"),
        nargs="+",
        action="append",
        default=[],
        help="an option of `lightning fit` and its values, as in --vary data.snr_db 10 30",
    )
    parser.add_argument("--seeds", type=int, help="by default the config's", **several)
    parser.add_argument("--jobs", type=count, help="local processes (default one a core)")
    parser.add_argument("--scheduler", metavar="ADDRESS", help="of a Dask cluster to run on")
    parser.add_argument(
        "--out", metavar="DIR", type=Path, default=Path("logs/sweep"), help="default %(default)s"
    )
    return parser


def _grid(options: argparse.Namespace) -> list[dict[str, str]]:
    """Each mix of a config and the varied options' values."""
    options.seeds = list(dict.fromkeys(options.seeds or [None]))
    axes = {"config": options.config}
    for path in options.config:
        read_head(Path(path))
    for option, *values in options.vary:
        if option in axes or not values:
            raise InputError(f"--vary {option}: give it once, as in --vary data.snr_db 10 30.")
        axes[option] = values
    if math.prod(map(len, [*axes.values(), options.seeds])) > _MOST_TRIALS:
        raise InputError(f"The grid has over {_MOST_TRIALS:,} trials, the limit. Vary less.")
    mixes = itertools.product(*map(dict.fromkeys, axes.values()))
    return [dict(zip(axes, mix, strict=True)) for mix in mixes]


def _arguments(setting: dict[str, str], common: list[str], seed: int | None) -> tuple[str, ...]:
    """A varied option wins over the same common one, and a varied class comes before its own."""
    first, last = list[str](), list[str]()
    for option, value in setting.items():
        has_parts = any(argument.startswith(f"--{option}.") for argument in common)
        (first if option == "config" or has_parts else last).append(f"--{option}={value}")
    return *first, *common, *last, *[f"--seed_everything={seed}"] * (seed is not None)


def _stop(number: int, _: Any) -> None:
    raise Stopped(number)
