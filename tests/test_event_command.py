"""`shm event`, from files to the report."""

import json
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from quakes import RATE, noisy, shaken

SITE = """
name: <b>North</b> wing
simulated: true
structure: {height: [3.2, 3.2, 3.2, 3.2], hazus: C1.PC}
sensors: {unit: m/s2, ground: g, floors: {1: a, 4: b}}
"""
IMPERIAL = """
structure:
  height: [4.42, 4.11, 4.11, 4.11, 4.11, 4.01]
  plan: [42, 26]
  azimuth: 90
  hazus: {x: C1.MC, y: C2.MC}
sensors:
  channels:
    ch1: {floor: 6, direction: y, at: [-20.8, 0]}
    ch2: {floor: 6, direction: y}
    ch3: {floor: 6, direction: y, at: [20.8, 0]}
    ch4: {floor: 6, direction: x}
    ch5: {floor: 3, direction: x}
    ch6: {floor: 1, direction: x}
    ch7: {floor: 1, direction: y, at: [-20.8, 0]}
    ch8: {floor: 1, direction: y}
    ch9: {floor: 1, direction: y, at: [20.8, 0]}
    ch10: {floor: 0, direction: y, at: [-20.8, 0]}
    ch11: {floor: 0, direction: y, at: [20.8, 0]}
    ch12: {floor: 0, direction: z}
    ch13: {floor: 0, direction: x}
"""
HOTEL = """
structure: {storeys: 6, height: 2.7}  # assumed
sensors: {ground: ground, floors: {2: floor2, 6: roof}}
"""


def save(values=None, site=SITE):
    values = noisy(shaken(1, 0.55, np.inf)[0])[:, [0, 1, 4]] if values is None else values
    table = np.c_[np.arange(len(values)) / RATE, values]
    np.savetxt("quake.csv", table, delimiter=",", header="time,g,a,b", comments="")
    Path("site.yaml").write_text(site)
    return Path("site.yaml").resolve(), Path("quake.csv").resolve()


def test_the_result_and_the_report(shm, tmp_path):
    run = shm("event", *save())
    assert run.status == 0
    assert run.out.startswith("Simulated record. The building ended softer than it began, along x.")
    x = run.result["directions"]["x"]
    assert (run.result["status"], x["verdict"]) == ("ok", "softer")
    assert x["frequency_hz"] == pytest.approx({"start": 1.5, "lowest": 0.675, "end": 0.675}, 0.05)
    assert [(s["storeys"], s["at_least"]) for s in x["spans"]] == [([1], False), ([2, 3, 4], True)]
    assert [floor["floor"] for floor in x["floors"]] == [0, 1, 4]
    assert len((run.folder / "spans.csv").read_text().splitlines()) == 3

    page = (run.folder / "report.html").read_text()
    headings = re.findall("<h2>(.*?)</h2>", page)
    assert headings[:4] == [
        "What happened",
        "Where to look",
        "What this does not show",
        "Drift up the height",
    ]
    for words in ("Hazus 5.1", "one storey may be worse", "Residual drift", "&lt;b&gt;North"):
        assert words in page
    assert not re.search(r"\b(safe\w*|green|yellow|red|nan)\b", page.lower())
    assert str(tmp_path) not in page + json.dumps(run.result)


@pytest.mark.parametrize("dead", [[1], [1, 2], [0, 1, 2]])
def test_dead_channels_make_it_unreliable(shm, tmp_path, dead):
    values = noisy(shaken()[0])[:, [0, 1, 4]]
    values[:, dead] = 0
    run = shm("event", *save(values))
    assert run.status == 3
    assert "Channel 'a' of quake.csv is dead" in run.out
    spans = [span["storeys"] for span in run.result["directions"]["x"]["spans"]]
    assert spans == ([[1, 2, 3, 4]] if dead == [1] else [])
    assert str(tmp_path) not in (run.folder / "report.html").read_text()


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("height: [3.2, 3.2, 3.2, 3.2]", "storeys: 4", "structure.height is missing"),
        ("3.2", "3200", "give m"),
        (", floors: {1: a, 4: b}", "", "above the ground"),
    ],
)
def test_a_site_that_cannot_give_drift_is_refused(shm, old, new, message):
    run = shm("event", *save(site=SITE.replace(old, new)))
    assert run.status == 2
    assert message in run.err
    assert not Path("logs").exists()


def test_it_loads_nothing_slow(shm):
    program = (
        "import sys; from shm_lightning.cli.main import main; main(sys.argv[1:]); "
        "sys.exit(str({'torch', 'lightning', 'matplotlib'} & set(sys.modules)))"
    )
    done = subprocess.run([sys.executable, "-c", program, "event", *save()], capture_output=True)
    assert done.stderr.strip() == b"set()"


def test_imperial_county(shm, shared_data):
    Path("site.yaml").write_text(IMPERIAL)
    record = shared_data / "imperial_county" / "1979.csv"
    run = shm("event", "site.yaml", record)
    x, y = run.result["directions"].values()
    assert (run.status, x["verdict"], y["verdict"]) == (0, "softer", "softer")
    assert [s["peak_drift"] for s in x["spans"]] == pytest.approx([0.0201, 0.0093, 0.0058], 0.05)
    assert run.result["look_first"][0] == {"direction": "x", "storeys": [1]}
    edges = {edge["side"]: edge["peak_drift"] for edge in y["spans"][0]["edges"]}
    assert edges == pytest.approx({"east": 0.0078, "west": 0.006}, 0.05)
    for stretch in ("@16:58", "@:12"):
        directions = shm("event", "site.yaml", f"{record}{stretch}").result["directions"]
        assert directions["x"]["verdict"] == "undetermined"


def test_the_hotel_is_never_softer(shm, shared_data):
    Path("site.yaml").write_text(HOTEL)
    results = [shm("event", "site.yaml", file).result for file in (shared_data / "hotel").iterdir()]
    verdicts = [result["directions"]["x"]["verdict"] for result in results]
    assert {result["status"] for result in results} == {"ok"}
    assert "softer" not in verdicts
    assert verdicts.count("unchanged") >= 8
