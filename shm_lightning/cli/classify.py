"""`shm classify`."""

import argparse
from pathlib import Path

from shm_lightning.classify.runs import checkpoint_of, load_classifier
from shm_lightning.cli.jobs import finish_verdicts
from shm_lightning.cli.options import rate
from shm_lightning.cli.stages import showing_stages
from shm_lightning.records.writing import as_yaml
from shm_lightning.report.classification import VERDICT_FILES, verdict_files
from shm_lightning.report.folders import check_free, output_folder, publish
from shm_lightning.report.frame import Provenance


def run(command: str, arguments: list[str]) -> int:
    parser = argparse.ArgumentParser(
        prog=f"shm {command}", description="Give each record's class, and write a report."
    )
    parser.add_argument("run", metavar="RUN", help="the folder that a classifier's fit wrote")
    parser.add_argument("records", metavar="RECORD", nargs="+")
    parser.add_argument(
        "--rate", metavar="HZ", type=rate, help="where the files do not say; by default the run's"
    )
    parser.add_argument("--out", metavar="DIR", help="by default a new folder under logs/verdicts")
    options = parser.parse_intermixed_args(arguments)
    names = (*VERDICT_FILES, "config.yaml")
    check_free(options.out, names)

    with showing_stages() as log:
        model, verdicts = load_classifier(options.run), []
        for name in options.records:
            log.info("Classifying %s", name)
            verdicts.append(model.judge(model.read(name, options.rate)))
        origin = Provenance.of(
            [command, *arguments], [str(checkpoint_of(options.run)), *options.records]
        )
        files = verdict_files(model.task, verdicts, origin) | {
            "config.yaml": as_yaml(vars(options))
        }
    folder = output_folder(options.out, Path("logs/verdicts"), names)
    publish(files, folder)
    return finish_verdicts(model.task, verdicts, folder)
