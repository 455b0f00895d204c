"""Slips in a site file or an option, and terminals and fonts that lack something."""

import io
import os
import subprocess
import sys
import warnings
from pathlib import Path

import numpy as np
import pytest
from matplotlib.figure import Figure

from shm_lightning.cli.main import main
from shm_lightning.errors import InputError
from shm_lightning.records.recording import Channel, Recording
from shm_lightning.records.site import read_site
from shm_lightning.report.encoding import as_png

SITE = """\
name: 'What? A:B'  # sure?
structure:
  mass: [5e4, 4e4]
  height: 3
sensors:
  rate: 200
  floors: {1: A1, 2: ai:2}
"""
NOISE = np.random.default_rng(0).normal(size=(100, 2))


def site(tmp_path, text):
    (path := tmp_path / "site.yaml").write_text(text)
    return read_site(path)


def save(path, values=NOISE, names="加速度1 (g),A2 (g)"):
    table = np.column_stack([np.arange(len(values)) / 100, values])
    np.savetxt(path, table, "%.6g", ",", header=f"t,{names}", comments="", encoding="utf-8")


def test_what_only_looks_like_a_slip_is_read(tmp_path):
    read = site(tmp_path, SITE)
    assert (read.name, read.sensors.floors) == ("What? A:B", {1: ["A1"], 2: ["ai:2"]})
    assert site(tmp_path, SITE.replace("'What? A:B'", "2024-02-29")).name == "2024-02-29"


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        (
            {"[5e4, 4e4]": "[?, ?]", "200": "'?'", "3": "?  # m"},
            r"\? is left in structure.mass, structure.height, sensors.rate.*`rate: 200`",
        ),
        ({"rate: 200": "rate:200"}, "line 6: no space after the colon.* `rate: 200`"),
        ({"1: A1": "1:A1"}, "line 7: no space after the colon.* `1: A1`"),
        ({"height": "mass"}, 'line 4: found duplicate key "mass". Give each key once'),
        ({"'What? A:B'": "2024-02-30"}, "line 1: 2024-02-30 is no date. Correct it, as"),
        ({"5e4, 4e4": "1,500, 1,200"}, "line 3: 1,500 may be one number or two"),
    ],
)
def test_a_slip_gets_its_remedy(tmp_path, changes, message):
    text = SITE
    for old, new in changes.items():
        text = text.replace(old, new, 1)
    with pytest.raises(InputError, match=message):
        site(tmp_path, text)


@pytest.mark.parametrize(
    ("values", "names", "status", "problem"),
    [
        (NOISE * [1, 0], "ground (g),A1 (g)", 2, "never changes"),
        (NOISE, "A1 (g),A2 (furlong/s2)", 0, "'A2' in furlong/s2"),
        (NOISE[:30], "A1 (g),A2 (g)", 0, "only 30 samples"),
        (NOISE, "A1,A2", 0, "must give sensors.unit"),
    ],
)
def test_inspect_names_what_identify_would_refuse(shm, values, names, status, problem):
    save("a.csv", values, names)
    placed = "ground: 2, floors: {1: 3}" if "ground" in names else "floors: {1: 2, 2: 3}"
    structure = "{storeys: 2, mass: 1, stiffness: 900}"
    Path("site.yaml").write_text(f"structure: {structure}\nsensors: {{{placed}}}")
    run = shm("inspect", "a.csv")
    assert (run.status, problem in run.out) == (status, True)
    assert shm("identify", "site.yaml", "a.csv").status == 2


def test_a_recording_of_arrays_is_checked_as_a_file_is():
    channels = [Channel("roof"), Channel("attic")]
    assert "'attic' of the record is dead" in Recording(100, NOISE * [1, 0], channels).faults[0]
    marked = np.vstack([NOISE, [0, -9999]])
    assert "9999, a logger's mark for no reading" in Recording(100, marked, channels).faults[0]
    with pytest.raises(InputError, match="channel 'attic' is nan"):
        Recording(100, NOISE * [1, np.nan], channels)


@pytest.mark.parametrize("out", ["taken", "taken/below", "x" * 300])
def test_a_bad_out_is_refused_before_the_record_is_read(shm, out):
    Path("taken").write_text("kept")
    assert "Choose a folder to write in" in shm("modes", "absent.csv", "--out", out).err
    assert "absent.csv" in shm("modes", "absent.csv", "--out", "new/folder").err
    assert [(path.name, path.read_text()) for path in Path().iterdir()] == [("taken", "kept")]


def test_a_narrow_terminal_gets_escapes(tmp_path, monkeypatch):
    save(tmp_path / "a.csv")
    monkeypatch.setattr(sys, "stdout", terminal := io.TextIOWrapper(io.BytesIO(), "cp1252"))
    assert main(["inspect", str(tmp_path / "a.csv")]) == 0
    assert rb"\u52a0\u901f\u5ea61" in terminal.buffer.getvalue()


def test_a_closed_pipe_stops_nothing(tmp_path):
    save(tmp_path / "a.csv")
    reader, writer = os.pipe()
    os.close(reader)
    command = [sys.executable, "-m", "shm_lightning", "inspect", "a.csv", "--site=site.yaml"]
    run = subprocess.run(command, stdout=writer, stderr=subprocess.PIPE, cwd=tmp_path)
    os.close(writer)
    assert (run.returncode, run.stderr) == (0, b"")
    assert "加速度1" in (tmp_path / "site.yaml").read_text("utf-8")


def test_names_in_any_script_are_drawn():
    axes = (figure := Figure(figsize=(2, 2))).subplots()
    axes.set_title("屋上 가속도 Крыша")
    axes.set_xticks([0, 1], ["损伤", "छत"])
    with warnings.catch_warnings(action="error"):  # matplotlib warns of each missing glyph
        as_png(figure)
    assert axes.get_title() == "屋上 가속도 Крыша"
    assert [label.get_text() for label in axes.get_xticklabels()] == ["损伤", "cht"]
