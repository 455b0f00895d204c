"""`shm monitor`."""

import argparse
from collections.abc import Iterable, Iterator
from pathlib import Path

from rich.progress import MofNCompleteColumn, Progress

from shm_lightning.cli.options import count, rate
from shm_lightning.cli.stages import plain_console, showing_stages
from shm_lightning.cli.terminal import exit_status, print_ending, print_table
from shm_lightning.monitor.entries import Entry
from shm_lightning.monitor.run import monitoring
from shm_lightning.report.folders import publish
from shm_lightning.report.frame import Provenance
from shm_lightning.report.monitoring import headline, mode_columns, monitoring_files, troubles


def run(command: str, arguments: list[str]) -> int:
    options = _parser(command).parse_args(arguments)
    with showing_stages(), monitoring(**vars(options), progress=_progress) as (result, folder):
        table = None if result.digest else options.source
        inputs = [name for name in (options.site, table, options.conditions) if name]
        origin = Provenance.of([command, *arguments], inputs)
        if result.digest:
            origin.inputs[f"{Path(options.source).resolve().name}, all records"] = result.digest
        publish(monitoring_files(result, origin), folder)
    print_table(mode_columns(result))
    print_ending([*result.notes, *troubles(result), *headline(result)], result.reasons, folder)
    return exit_status(result.reasons)


def _progress(entries: Iterable[Entry], total: int) -> Iterator[Entry]:
    console = plain_console(stderr=True)
    columns = *Progress.get_default_columns(), MofNCompleteColumn()
    with Progress(*columns, console=console, disable=not console.is_terminal) as bar:
        yield from bar.track(entries, total, description="Records")


def _parser(command: str) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog=f"shm {command}",
        description="Follow a structure's modes through time, and raise an alarm when they change.",
        epilog="Run it again, as from cron, and it reads only the new or changed records.",
    )
    parser.add_argument(
        "source",
        metavar="FOLDER|TABLE",
        help="a folder in which each entry is a record, or a table of times and frequencies in Hz",
    )
    parser.add_argument(
        "--healthy-until",
        metavar="DATE",
        required=True,
        help="the last day on which the structure is known to be sound, as 2026-03-31",
    )
    parser.add_argument("--site", help="places the sensors; with a structure, alarms say where")
    parser.add_argument("--conditions", metavar="TABLE", help="times, and temperatures or the like")
    parser.add_argument("--rate", metavar="HZ", type=rate, help="where the files do not say")
    parser.add_argument(
        "--out", metavar="DIR", help="keeps the history; by default a folder under logs/monitor"
    )
    parser.add_argument(
        "--jobs", type=count, default=-1, help="local processes (default one a core)"
    )
    parser.add_argument("--scheduler", metavar="ADDRESS", help="of a Dask cluster to run on")
    return parser
