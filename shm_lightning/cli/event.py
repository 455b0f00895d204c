"""`shm event`."""

import argparse
from pathlib import Path

from shm_lightning.cli.terminal import exit_status, print_ending, print_table
from shm_lightning.event.analysis import assess_event
from shm_lightning.report import event_wording
from shm_lightning.report.event import FILES, event_files
from shm_lightning.report.folders import check_free, output_folder, publish
from shm_lightning.report.frame import Provenance

_LIMITS = "Accelerations give no residual drift, and none of this replaces an inspection."


def run(command: str, arguments: list[str]) -> int:
    parser = argparse.ArgumentParser(
        prog=f"shm {command}",
        description="Find an earthquake's drifts and whether it left the building softer.",
    )
    parser.add_argument("site", metavar="SITE", help="the site file, with heights and sensors")
    parser.add_argument(
        "record", metavar="RECORD", help="a file, a zip or a folder; add @16:58 for a stretch"
    )
    parser.add_argument("--out", metavar="DIR", help="by default a new folder under logs/event")
    options = parser.parse_args(arguments)
    check_free(options.out, FILES)

    event = assess_event(options.site, options.record)
    origin = Provenance.of([command, *arguments], [options.site, options.record])
    files = event_files(event, origin)
    folder = output_folder(options.out, Path("logs/event"), FILES)
    publish(files, folder)

    print("Simulated record. " * event.recording.simulated + event_wording.headline(event))
    if event.ranked_spans:
        print_table(event_wording.span_columns(event))
    places = [f"- {line}" for line in event_wording.where_to_look(event)]
    lines = [*event_wording.what_happened(event), "Where to look:", *places, *event.notes, _LIMITS]
    print_ending(lines, event.reasons, folder)
    return exit_status(event.reasons)
