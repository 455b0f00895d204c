"""`shm classify`."""

import argparse
from pathlib import Path

from shm_lightning.classify.judge import Judge
from shm_lightning.classify.record_files import records_to_judge
from shm_lightning.classify.runs import checkpoint_of, load_judge
from shm_lightning.classify.verdicts import Verdict
from shm_lightning.cli.options import rate
from shm_lightning.cli.stages import showing_stages
from shm_lightning.cli.terminal import exit_status, print_ending, print_table
from shm_lightning.records.writing import as_yaml
from shm_lightning.report.classification import (
    VERDICT_FILES,
    model_line,
    unknown_lines,
    verdict_columns,
    verdict_files,
    verdict_result,
)
from shm_lightning.report.folders import check_free, output_folder, publish
from shm_lightning.report.frame import Provenance


def run(command: str, arguments: list[str]) -> int:
    parser = argparse.ArgumentParser(
        prog=f"shm {command}", description="Give each record's class, and write a report."
    )
    parser.add_argument("run", metavar="RUN", help="the folder that a classifier's fit wrote")
    parser.add_argument("records", metavar="RECORD", nargs="+", help="or a folder of records")
    parser.add_argument(
        "--rate", metavar="HZ", type=rate, help="where the files do not say; by default the run's"
    )
    parser.add_argument(
        "--columns",
        metavar="A,B,…",
        type=_columns,
        help="where the files' channels have other names: theirs, or numbers, in the run's order",
    )
    parser.add_argument("--out", metavar="DIR", help="by default a new folder under logs/verdicts")
    options = parser.parse_intermixed_args(arguments)
    names = (*VERDICT_FILES, "config.yaml")
    check_free(options.out, names)

    with showing_stages() as log:
        judge, verdicts = load_judge(options.run), []
        records = records_to_judge(options.records, judge.task.channels)
        for name in records:
            log.info("Classifying %s", name)
            verdicts.append(judge.verdict(judge.read(name, options.rate, options.columns)))
        origin = Provenance.of([command, *arguments], [str(checkpoint_of(options.run)), *records])
        files = verdict_files(judge, verdicts, origin) | {"config.yaml": as_yaml(vars(options))}
    folder = output_folder(options.out, Path("logs/verdicts"), names)
    publish(files, folder)
    return finish_verdicts(judge, verdicts, folder)


def finish_verdicts(judge: Judge, verdicts: list[Verdict], folder: Path) -> int:
    result = verdict_result(judge, verdicts)
    print_table(verdict_columns(verdicts))
    notes = [*unknown_lines(verdicts), model_line(judge), *result["notes"]]
    print_ending(notes, result["reasons"], folder)
    return exit_status(result["reasons"])


def _columns(text: str) -> list[int | str]:
    keys = [key.strip() for key in text.strip("[]").split(",")]
    return [int(key) if key.isdecimal() else key for key in keys]
