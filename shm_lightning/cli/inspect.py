"""`shm inspect`."""

import argparse
import json
from pathlib import Path

from shm_lightning.cli.options import rate
from shm_lightning.cli.terminal import print_table
from shm_lightning.errors import InputError
from shm_lightning.records.inspection import Inspection, inspect_file
from shm_lightning.records.starter import starter_site
from shm_lightning.report.folders import output_folder, publish


def run(command: str, arguments: list[str]) -> int:
    parser = argparse.ArgumentParser(
        prog=f"shm {command}", description="List a file's channels, units, rate and problems."
    )
    parser.add_argument("file", metavar="FILE", help="or FILE#SHEET, FILE#VARIABLE, or a folder")
    parser.add_argument("--json", action="store_true", help="print JSON")
    parser.add_argument("--rate", metavar="HZ", type=rate, help="where the file does not say")
    parser.add_argument("--plot", metavar="PNG", type=Path, help="draw the traces and spectra")
    parser.add_argument("--site", metavar="YAML", type=Path, help="write a site file to start from")
    options = parser.parse_args(arguments)
    file = inspect_file(options.file, options.rate)
    if options.json:
        print(json.dumps(file.to_json(), indent=2))
    else:
        _print(file)
    if options.site:
        _write(options.site, starter_site(file, options.rate).encode())
    if options.plot and any(channel.values is not None for channel in file.channels):
        from shm_lightning.report.traces import traces_png  # matplotlib is slow to import

        _write(options.plot, traces_png(file))
    if file.errors:
        raise InputError(file.errors[0])
    return 0


def _print(file: Inspection) -> None:
    timing = f" at {file.rate:.6g} Hz, {file.duration:.6g} s" if file.rate else "; no rate"
    print(f"{file.source}: {file.samples:,} samples{timing}")
    print_table(
        {
            "Column": [channel.number for channel in file.channels],
            "Name": [channel.name for channel in file.channels],
            "Unit": [channel.unit or "not given" for channel in file.channels],
            "Peak": ["" if c.peak is None else f"{c.peak:.4g}" for c in file.channels],
        }
    )
    print(*(file.errors + file.warnings or ["No problems found."]), sep="\n")


def _write(path: Path, content: bytes) -> None:
    publish({path.name: content}, output_folder(str(path.parent), path.parent, [path.name]))
