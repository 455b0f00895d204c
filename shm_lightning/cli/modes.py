"""`shm modes`."""

import argparse
from pathlib import Path

from shm_lightning.cli.options import rate
from shm_lightning.cli.stages import showing_stages
from shm_lightning.cli.terminal import exit_status, print_ending, print_table
from shm_lightning.modal.analysis import analyse_modes
from shm_lightning.records.reading import read_recording
from shm_lightning.records.site import read_site
from shm_lightning.report.folders import check_free, output_folder, publish
from shm_lightning.report.frame import Provenance
from shm_lightning.report.modes import FILES, mode_columns, modes_files, search_summary


def run(command: str, arguments: list[str]) -> int:
    options = _parser(command).parse_args(arguments)
    check_free(options.out, FILES)
    with showing_stages() as log:
        log.info("Reading the record")
        site = read_site(options.site) if options.site else None
        recording = read_recording(options.record, site, options.rate)
        inputs = [name for name in (options.site, options.record) if name]
        origin = Provenance.of([command, *arguments], inputs)
        log.info("Finding the modes")
        analysis = analyse_modes(recording, site, band=options.band, exclude=options.exclude)
        files = modes_files(analysis, site, origin)
    folder = output_folder(options.out, Path("logs/modes"), FILES)
    publish(files, folder)
    if analysis.found.modes:
        print(f"Modes{', from a simulated record' * recording.simulated}, with standard errors:")
        print_table(mode_columns(analysis.found))
    print_ending([*search_summary(analysis.found), *analysis.notes], analysis.reasons, folder)
    return exit_status(analysis.reasons)


def _parser(command: str) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog=f"shm {command}",
        description="Find a structure's frequencies, damping and shapes, and write a report.",
    )
    parser.add_argument(
        "record", metavar="RECORD", help="a file, FILE#PART or a folder; add @16:58 for a stretch"
    )
    parser.add_argument("--site", help="places the sensors, and names a ground motion or a force")
    parser.add_argument("--rate", metavar="HZ", type=rate, help="where the file does not say")
    parser.add_argument(
        "--band", nargs=2, metavar=("LOW", "HIGH"), type=float, help="search only there, in Hz"
    )
    parser.add_argument(
        "--exclude",
        metavar="HZ",
        type=float,
        action="append",
        default=[],
        help="leave out a frequency, with 1%% on each side; may be repeated",
    )
    parser.add_argument("--out", metavar="DIR", help="by default a new folder under logs/modes")
    return parser
