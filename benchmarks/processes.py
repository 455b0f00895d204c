"""Timing a whole process. A child inherits its parent's peak memory, so parents must stay small."""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

HERE = Path(__file__).resolve().parent
CONFIGS = HERE.parent / "configs"
SHM = (sys.executable, "-m", "shm_lightning")


class Finished(NamedTuple):
    seconds: float
    gigabytes: float
    status: int
    output: str

    @property
    def folder(self):
        return Path(self.output.rsplit("Run folder: ", 1)[1].splitlines()[0])


def run(*command, allowed=(0,)):
    with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+") as errors:
        start = time.perf_counter()
        process = subprocess.Popen(list(map(str, command)), stdout=output, stderr=errors)
        _, code, usage = os.wait4(process.pid, 0)
        seconds, process.returncode = time.perf_counter() - start, os.waitstatus_to_exitcode(code)
        output.seek(0), errors.seek(0)
        if process.returncode not in allowed:
            sys.exit(f"{command} ended with {process.returncode}:\n{errors.read()}")
        peak = usage.ru_maxrss * 1024 / 1e9  # KiB on Linux
        return Finished(seconds, peak, process.returncode, output.read())


def fit(config, *options, allowed=(0,)):
    return run(*SHM, "fit", f"--config={CONFIGS / config}.yaml", *options, allowed=allowed)
