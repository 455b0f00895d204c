"""`shm identify`."""

import argparse
from pathlib import Path

from shm_lightning.cli.printing import print_estimate
from shm_lightning.cli.stages import showing_stages
from shm_lightning.cli.terminal import exit_status
from shm_lightning.identify.methods import METHODS, identify
from shm_lightning.identify.survey import Survey
from shm_lightning.records.site import read_site
from shm_lightning.records.writing import as_yaml
from shm_lightning.report.folders import check_free, output_folder, publish
from shm_lightning.report.frame import Provenance
from shm_lightning.report.pages import identification_page
from shm_lightning.report.results import result_files

_FILES = (
    "result.json",
    "report.html",
    "storeys.csv",
    "config.yaml",
    "damage.png",
    "spectra.png",
    "acceleration.png",
)


def run(command: str, arguments: list[str]) -> int:
    parser = argparse.ArgumentParser(
        prog=f"shm {command}",
        description="Find each storey's loss of stiffness, and write a report.",
        epilog=(
            "A record is a file, FILE#SHEET or FILE#VARIABLE, or a folder with one file a channel."
        ),
    )
    parser.add_argument(
        "site", metavar="SITE", help="the site file; `shm inspect --site` starts one"
    )
    parser.add_argument("records", metavar="RECORD", nargs="+", help="of the state in question")
    parser.add_argument(
        "--baseline",
        metavar="RECORD",
        action="append",
        default=[],
        help="of the healthy state; may be repeated",
    )
    parser.add_argument("--method", choices=METHODS, default="spectral")
    parser.add_argument("--out", metavar="DIR", help="by default a new folder under logs/identify")
    options = parser.parse_intermixed_args(arguments)
    check_free(options.out, _FILES)

    with showing_stages() as log:
        log.info("Reading the records")
        survey = Survey.read(options.site, options.records, options.baseline)
        origin = Provenance.of(
            [command, *arguments], [options.site, *options.baseline, *options.records]
        )
        config = vars(options) | {"site": read_site(Path(options.site)).model_dump()}
        for record in survey.all_records:
            for fault in record.faults:
                log.warning("%s", fault)
        estimate = identify(survey, options.method)
        files = result_files(estimate, true_loss=None)
        files["report.html"] = identification_page(estimate, survey, files, origin)
        files["config.yaml"] = as_yaml(config)
    folder = output_folder(options.out, Path("logs/identify"), _FILES)
    publish(files, folder)
    print_estimate(estimate, None, folder)
    return exit_status(estimate.reasons)
