"""`shm inspect`."""

import argparse
import json
from pathlib import Path

from shm_lightning.cli.options import rate
from shm_lightning.cli.terminal import print_table
from shm_lightning.errors import InputError
from shm_lightning.records.inspection import Inspection, inspect_file
from shm_lightning.records.starter import starter_site
from shm_lightning.report.folders import check_free, output_folder, publish


def run(command: str, arguments: list[str]) -> int:
    parser = argparse.ArgumentParser(
        prog=f"shm {command}", description="List a file's channels, units, rate and problems."
    )
    parser.add_argument(
        "file", metavar="FILE", help="or FILE#PART, a zip or a folder; add @16:58 for a stretch"
    )
    parser.add_argument("--json", action="store_true", help="print JSON")
    parser.add_argument("--rate", metavar="HZ", type=rate, help="where the file does not say")
    parser.add_argument("--plot", metavar="PNG", type=Path, help="draw the traces and spectra")
    parser.add_argument("--site", metavar="YAML", type=Path, help="write a site file to start from")
    options = parser.parse_args(arguments)
    for path in filter(None, (options.site, options.plot)):
        check_free(str(path.parent), [path.name])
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
    start = f", from {file.start_time.isoformat()}" if file.start_time else ""
    print(f"{file.source}: {file.samples:,} samples{timing}{start}")
    signals, headers = file.channels, [channel.column.header for channel in file.channels]
    columns = {
        "Column": [str(signal.number) for signal in signals],
        "Name": [signal.name for signal in signals],
        "Unit": [signal.unit or "not given" for signal in signals],
        "Peak": ["" if s.peak is None else f"{s.peak:.4g}" for s in signals],
        "Points to": [h.axis or "" if h.azimuth is None else f"{h.azimuth:g}°" for h in headers],
        "Location": [header.location or "" for header in headers],
    }
    if len({(signal.clock.rate, signal.clock.samples) for signal in signals}) > 1:
        columns["Hz"] = [f"{s.clock.rate:.6g}" if s.clock.rate else "" for s in signals]
        columns["Samples"] = [f"{signal.clock.samples:,}" for signal in signals]
    print_table({heading: cells for heading, cells in columns.items() if any(cells)})
    print(*(file.errors + file.warnings or ["No problems found."]), sep="\n")
    if file.missing and not file.errors:
        print(f"A site file must give {' and '.join(file.missing)}, which the file does not.")


def _write(path: Path, content: bytes) -> None:
    publish({path.name: content}, output_folder(str(path.parent), path.parent, [path.name]))
