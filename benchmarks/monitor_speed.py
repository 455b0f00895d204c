"""`shm monitor` on a month of hourly records, and on one more record after a year of them.

python benchmarks/monitor_speed.py [DAYS]   (on an idle machine, with 1.1 GB of disk)

The records are simulated: ten minutes of 6 channels at 100 Hz. The year repeats the month's files
under later names, and its history is filled from the month's, so that they need not all be read.
"""

import resource
import sys
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np
from processes import HERE, SHM, run

sys.path.append(str(HERE.parent / "tests"))
from seasons import record_name, save_season, save_table, times

from shm_lightning.monitor.entries import stamp_of
from shm_lightning.monitor.history import open_history

HOURS = 365 * 24


def monitor(label, folder, until):
    """Gives the CPU seconds of the command and its workers."""
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    options = {"site": "site.yaml", "conditions": "air.csv", "out": "out"}
    paths = [f"--{key}={folder / name}" for key, name in options.items()]
    done = run(*SHM, "monitor", folder / "records", f"--healthy-until={until}", *paths)
    seconds = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before
    print(
        f"{label}: {done.seconds:.1f} s, {seconds:.1f} s of CPU, {done.gigabytes:.2f} GB a process"
    )
    assert "No alarm up to" in done.output
    return seconds


def extend_to_a_year(folder, count):
    paths = [folder / "records" / record_name(time) for time in times(np.arange(HOURS) / 24)]
    for n in range(count, HOURS):
        paths[n].hardlink_to(paths[n % count])
    air = np.loadtxt(folder / "air.csv", delimiter=",", skiprows=1, usecols=1)
    save_table(folder / "air.csv", np.arange(HOURS + 1) / 24, air=np.resize(air, HOURS + 1))
    with open_history(folder / "out") as history:
        month, year = history.records(), []
        for n, (path, time) in enumerate(zip(paths, times(np.arange(HOURS) / 24), strict=True)):
            kept = month[paths[n % count].name]
            entry = replace(kept.entry, name=path.name, time=time, stamp=stamp_of(path))
            year.append(kept._replace(entry=entry))
        history.keep(year)
    return paths[HOURS % count]


def main(folder, days):
    count = 24 * days
    save_season(folder, 0, 6, count, 0, per_day=24, seconds=600)
    until = times([days // 2])[0].date()
    first = monitor(f"{count} records", folder, until)
    again = monitor("the same again", folder, until)
    print(f"A year, extrapolated: {(first - again) * HOURS / count / 60:.1f} minutes of CPU")
    like = extend_to_a_year(folder, count)
    monitor("a year, tracked afresh", folder, "2026-08-31")
    (folder / "records" / record_name(times([365])[0])).write_bytes(like.read_bytes())
    monitor("one more after a year", folder, "2026-08-31")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch), int(sys.argv[1]) if sys.argv[1:] else 30)
