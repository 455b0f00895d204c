"""`shm modes`, as an engineer runs it."""

import csv
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from vibrations import RATE, ambient, chain, earthquake

HZ, SHAPES = chain(3, 2.0)


def save(name, header, values):
    np.savetxt(name, values, fmt="%.6g", delimiter=",", header=header, comments="")
    return name


def table(run):
    with (run.folder / "modes.csv").open() as file:
        return list(csv.reader(file))


def test_a_file_and_its_rate_are_enough(shm):
    run = shm("modes", save("a.csv", "a,=b,<i>c", ambient(HZ, SHAPES, 1)), "--rate", RATE)
    result, page = run.result, (run.folder / "report.html").read_text()
    assert (run.status, result["status"], result["reasons"]) == (0, "ok", [])
    assert result["channels"] == ["a", "=b", "<i>c"]
    found = [mode["frequency_hz"] for mode in result["modes"]]
    assert found == pytest.approx(HZ, rel=0.01)
    assert result["modes"][0]["shape"] == pytest.approx(SHAPES[0] / SHAPES[0, 2], abs=0.02)
    header, *rows = table(run)
    assert [float(row[header.index("frequency_hz")]) for row in rows] == found
    assert not any(cell.startswith("=") for cell in header)
    assert "<i>" not in page
    assert page.count('class="shape"') == 3
    assert "Searched from" in run.out


def test_the_site_file_names_the_ground_and_places_the_sensors(shm):
    floors, ground = earthquake(HZ, SHAPES, 2)
    record = save("quake.csv", "ground,f1,f2,f3", np.hstack([ground, floors]))
    Path("site.yaml").write_text(
        "name: North wing\n"
        "sensors: {rate: 100, unit: m/s2, ground: ground, floors: {1: f1, 3: f3}}\n"
    )
    run = shm("modes", f"{record}@2:45", "--site", "site.yaml", "--band", 1, 7, "--out", "here")
    result = run.result
    assert (result["channels"], result["inputs"]) == (["f1", "f3"], ["ground"])
    assert [mode["frequency_hz"] for mode in result["modes"]] == pytest.approx(HZ[:2], rel=0.005)
    assert result["band_hz"] == pytest.approx([1, 7])
    assert "fixed foundation" in run.out
    page = Path("here/report.html").read_text()
    assert "Modes of North wing" in page
    assert "The ground is at the bottom" in page
    assert "only where a site file names it" in shm("modes", record, "--rate", RATE).out


@pytest.mark.parametrize("samples", [20, 5000])
def test_no_modes_is_an_empty_list_with_the_reason(shm, samples):
    record = save("noise.csv", "a,b", np.random.default_rng(3).normal(size=(samples, 2)))
    run = shm("modes", record, "--rate", RATE)
    assert (run.status, run.result["modes"]) == (3, [])
    assert "no modes" in run.result["reasons"][0]
    assert len(table(run)) == 1


def test_a_dead_channel_makes_the_result_unreliable(shm):
    record = save("a.csv", "a,b,c", ambient(HZ, SHAPES, 4, seconds=100) * [1, 0, 1])
    run = shm("modes", record, "--rate", RATE)
    assert (run.status, len(run.result["modes"])) == (3, 3)
    assert "'b'" in run.result["reasons"][0]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ([], "--rate"),
        (["--rate=100", "--band", 9, 1], "band"),
        (["--rate=100", "--out=."], "exists"),
    ],
)
def test_bad_input_writes_nothing(shm, options, message):
    Path("modes.csv").write_text("mine")
    run = shm("modes", save("a.csv", "a,b,c", ambient(HZ, SHAPES, 5, seconds=9)), *options)
    assert (run.status, message in run.err) == (2, True)
    assert sorted(path.name for path in Path().iterdir()) == ["a.csv", "modes.csv"]
    assert Path("modes.csv").read_text() == "mine"


def test_it_needs_no_torch(shm):
    np.save("a.npy", ambient(HZ, SHAPES, 6, seconds=60))
    command = [sys.executable, "-X", "importtime", "-m", "shm_lightning", "modes", "a.npy"]
    done = subprocess.run([*command, "--rate=100"], capture_output=True, text=True, check=True)
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "numpy" in imported
    assert not imported & {"lightning", "torch"}
