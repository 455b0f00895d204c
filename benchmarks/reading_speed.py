"""Reading an hour of 12 channels at 200 Hz, from CSV to a checked record, beside bare pandas.

python benchmarks/reading_speed.py   (on an idle machine; the record is simulated)
"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

SAMPLES, CHANNELS, ROUNDS = 720_000, 12, 5
WORKS = "pandas.read_csv('hour.csv')", "read_record('hour.csv', site)"
# Each runs in a process of its own, for its memory.
TIMED = """
import time, pandas
from pathlib import Path
from shm_lightning.records.reading import read_record
from shm_lightning.records.site import read_site
site = read_site("site.yaml")
def peak():
    return int(Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0]) * 1024
before, start, cpu = peak(), time.perf_counter(), time.process_time()
{}
print([time.perf_counter() - start, time.process_time() - cpu, peak() - before])
"""


def measure(folder, work):
    """Seconds by the clock and of CPU, and the growth of the peak memory in bytes."""
    command = [sys.executable, "-c", TIMED.format(work)]
    return json.loads(subprocess.check_output(command, cwd=folder))


def write_hour(folder, stamps):
    values = 0.01 * np.random.default_rng(0).standard_normal((SAMPLES, CHANNELS))
    names = [f"A{n + 1}" for n in range(CHANNELS)]
    line = "%s" + ",%.7f" * CHANNELS + "\n"
    with (folder / "hour.csv").open("w") as file:
        file.write(",".join(["time", *names]) + "\n")
        file.writelines(line % (t, *row) for t, row in zip(stamps, values.tolist(), strict=True))
    sensors = {"unit": "g", "floors": dict(enumerate(names, start=1))}
    (folder / "site.yaml").write_text(json.dumps({"sensors": sensors}))


if __name__ == "__main__":
    milliseconds = 5 * np.arange(SAMPLES)
    clocks = {
        "seconds": [f"{count / 1000:.3f}" for count in milliseconds],
        "dates": np.datetime_as_string(np.datetime64("2024-04-03T14:30:00.000") + milliseconds),
    }
    size = 8 * SAMPLES * CHANNELS
    for clock, stamps in clocks.items():
        with tempfile.TemporaryDirectory() as name:
            write_hour(folder := Path(name), stamps)
            rounds = [[measure(folder, work) for work in WORKS] for _ in range(ROUNDS)]
        bare, ours = np.median(rounds, axis=0)
        print(
            f"Time in {clock}: {ours[1]:.2f} s of CPU, {ours[1] / bare[1]:.2f} times pandas's, and "
            f"{ours[0] / bare[0]:.2f} times by the clock. Memory: {ours[2] / size:.1f} times the "
            f"array's, and pandas's {bare[2] / size:.1f}."
        )
