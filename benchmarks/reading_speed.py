"""Reading an hour of 12 channels at 200 Hz beside bare pandas, and the report's cost. Simulated.

python benchmarks/reading_speed.py   (on an idle machine)
"""

import json
import pickle
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

from shm_lightning.identify.methods import identify
from shm_lightning.identify.survey import Survey
from shm_lightning.records.site import Structure
from shm_lightning.structures.simulation import simulate

SAMPLES, CHANNELS = 720_000, 12
# Each runs in a process of its own, for its memory and for the imports that it needs.
TIMED = """
import sys, time
from pathlib import Path
def peak():
    return int(Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0]) * 1024
{}
before, start, cpu = peak(), time.perf_counter(), time.process_time()
{}
print([time.perf_counter() - start, peak() - before, time.process_time() - cpu])
"""
READERS = """
import pandas
from shm_lightning.records.reading import read_record
from shm_lightning.records.site import read_site
site = read_site(Path("site.yaml"))
"""
ESTIMATE = "import pickle; estimate, survey = pickle.loads(Path('estimate').read_bytes())"
REPORT = """
from shm_lightning.report import pages, results
files = results.result_files(estimate, None)
pages.identification_page(estimate, survey, files, pages.Provenance.of([], ["site.yaml"]))
"""


def measure(folder, setup, work):
    return json.loads(
        subprocess.check_output([sys.executable, "-c", TIMED.format(setup, work)], cwd=folder)
    )


def write_hour(folder):
    values = 0.01 * np.random.default_rng(0).standard_normal((SAMPLES, CHANNELS))
    names = [f"A{n + 1}" for n in range(CHANNELS)]
    table, formats = (
        np.column_stack([np.arange(SAMPLES) / 200, values]),
        ["%.3f"] + ["%.7f"] * CHANNELS,
    )
    np.savetxt(
        folder / "hour.csv", table, formats, ",", header=",".join(["time", *names]), comments=""
    )
    sensors = {"unit": "g", "floors": dict(enumerate(names, start=1))}
    (folder / "site.yaml").write_text(
        str({"structure": {"mass": [1] * CHANNELS}, "excitation": "ambient", "sensors": sensors})
    )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        write_hour(folder := Path(name))
        works = "pandas.read_csv('hour.csv')", "read_record('hour.csv', site)"
        bare, ours = np.median(
            [[measure(folder, READERS, work) for work in works] for _ in range(5)], axis=0
        )
        size = 8 * SAMPLES * CHANNELS
        print(
            f"An hour's CSV: {ours[0]:.2f} s, {ours[0] / bare[0]:.2f} times pandas.read_csv; "
            f"in CPU time {ours[2]:.2f} s, {ours[2] / bare[2]:.2f} times"
        )
        print(f"Its memory: {ours[1] / size:.1f} times the array's (pandas {bare[1] / size:.1f})")
        for storeys in (3, 30):
            made = simulate(storeys, excitation="white_noise", damping=0.02)
            structure = Structure(
                mass=made.frame.mass.tolist(), stiffness=made.frame.stiffness.tolist()
            )
            survey = Survey(structure, "ground", [made.record])
            (folder / "estimate").write_bytes(pickle.dumps((identify(survey), survey)))
            seconds = statistics.median(measure(folder, ESTIMATE, REPORT)[0] for _ in range(3))
            print(
                f"The report and figures for {storeys} storeys, imports included: {seconds:.2f} s"
            )
