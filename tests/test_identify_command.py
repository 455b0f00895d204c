"""`shm identify` and its report."""

import csv
import hashlib
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from test_spectral import HEIGHT, LOSS, MASS, MOMENT, shaken

from shm_lightning.records.site import Structure
from shm_lightning.records.writing import record_csv, site_yaml

FILES = ("after/site.yaml", "after/record.csv")
BROWSER = next(
    filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None
)


@pytest.fixture
def surveyed(shm):
    common = ("--excitation=white_noise", "--damping=0.02", "--rate=60")
    shm("simulate", *common, "--damage=[0,0.3,0]", "--out=after")
    shm("simulate", *common, "--damage=[0,0,0]", "--seed=1", "--out=before")
    return shm


def test_files_in_and_a_report_out(surveyed):
    name = "<script>alert(1)<$x^ &.csv"
    shutil.copy("after/record.csv", name)
    run = surveyed("identify", FILES[0], name, "--baseline", "before/record.csv", "--out=run")
    assert (run.status, run.result["method"], run.result["data"]) == (0, "spectral", "simulated")
    np.testing.assert_allclose(run.losses, [0, 0.3, 0], atol=0.003)
    assert [s["verdict"] for s in run.result["storeys"]] == ["unchanged", "damaged", "unchanged"]
    table = csv.DictReader(Path("run/storeys.csv").read_text().splitlines())
    assert [float(row["loss"]) for row in table] == run.losses
    page = Path("run/report.html").read_text("utf-8")
    for text in (
        "Damage found in storey 2.",
        "simulated",
        "&lt;script&gt;",
        hashlib.sha256(Path(name).read_bytes()).hexdigest(),
    ):
        assert text in page
    assert "<script" not in page
    assert set(re.findall(r'(?:src|href)="(.{5})', page)) == {"data:"}
    assert "variation: 0.08" in Path("run/config.yaml").read_text()
    again = surveyed("identify", *FILES, "--out=run")
    assert (again.status, "not overwritten" in again.err) == (2, True)


def test_a_clipped_channel_is_named_first_and_makes_the_result_unreliable(surveyed):
    table = np.loadtxt(FILES[1], delimiter=",", skiprows=1)
    table[:, 3] = table[:, 3].clip(max=2 * table[:, 3].std())
    np.savetxt(
        FILES[1], table, delimiter=",", header="time,ground,floor1,floor2,floor3", comments=""
    )
    run = surveyed("identify", *FILES)
    assert (run.status, run.result["status"]) == (3, "unreliable")
    assert run.err.index("'floor2' of after/record.csv is clipped") < run.err.index("Finding")
    assert "is clipped" in run.result["reasons"][0]
    page = (run.folder / "report.html").read_text("utf-8")
    assert "This result is unreliable" in page
    assert "95% interval" not in page + run.out


def test_an_interruption_leaves_no_part_of_a_result(surveyed, monkeypatch):
    rename = Path.replace

    def interrupt(draft, target):
        if target.name == "report.html":
            raise KeyboardInterrupt
        return rename(draft, target)

    monkeypatch.setattr(Path, "replace", interrupt)
    assert surveyed("identify", *FILES, "--out=run").status == 130
    assert not list(Path("run").iterdir())


def test_the_ppinn_fits_a_moment_frame_from_the_same_files(shm):
    structure = Structure(mass=MASS, stiffness=MOMENT.stiffness.tolist(), height=HEIGHT)
    record = shaken(MOMENT.damaged(LOSS), 0, snr_db=66)
    Path("record.csv").write_bytes(record_csv(record))
    Path("site.yaml").write_bytes(site_yaml(record, structure))
    run = shm("identify", "site.yaml", "record.csv", "--method=ppinn")
    assert (run.status, run.result["method"], run.result["model"]) == (0, "ppinn", "moment_frame")
    np.testing.assert_allclose(run.losses, LOSS, atol=0.02)
    assert [s["verdict"] == "damaged" for s in run.result["storeys"]] == list(LOSS > 0)
    assert (run.folder / "report.html").exists()


def test_the_anjneya_roy_config_takes_the_stand_in_or_named_files(shm):
    run = shm("fit", "--trainer.max_epochs=1", config="ppinn_anjneya_roy")
    assert (run.result["data"], run.result["model"]) == ("simulated", "moment_frame")
    np.testing.assert_allclose(run.result["truth"]["loss"], [0, 0, 0, 0.518, 0, 0], atol=5e-4)
    assert "six each of" in shm("fit", "--data.damaged=d.csv", config="ppinn_anjneya_roy").err
    named = ("--data.damaged=d.csv", "--data.columns=[2,3,4,5,6,7]", "--data.mass=[2,2,2,2,2,2]")
    assert "d.csv: No such file" in shm("fit", *named, config="ppinn_anjneya_roy").err


@pytest.mark.parametrize("arguments", [("identify", *FILES), ("inspect", FILES[1]), ("--help",)])
def test_the_engineers_commands_need_no_lightning(surveyed, arguments):
    done = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "shm_lightning", *arguments],
        capture_output=True,
        text=True,
    )
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert (done.returncode, "argparse" in imported) == (0, True)
    assert not imported & {"lightning", "torch"}


@pytest.mark.skipif(BROWSER is None, reason="no Chromium or Chrome is installed")
@pytest.mark.parametrize("storeys", [3, 30])
def test_the_report_in_a_browser(shm, tmp_path, storeys):
    shm(
        "simulate",
        f"--storeys={storeys}",
        "--excitation=white_noise",
        "--damping=0.02",
        "--rate=60",
        "--out=after",
    )
    page = (shm("identify", *FILES).folder / "report.html").read_text("utf-8")
    # The page allows no script, so the probe goes into a copy without that rule.
    probe = """<script>onload = () => {
        const labels = [...document.querySelectorAll('.storey text:first-of-type')]
            .map(t => t.getBoundingClientRect());
        const apart = labels.every((box, n) => !n || box.bottom <= labels[n - 1].top + 1);
        const drawn = [...document.images].every(image => image.naturalWidth > 0);
        const root = document.documentElement;
        document.title = [labels.length, apart, drawn, root.scrollWidth <= root.clientWidth].join();
    }</script>"""
    (copy := tmp_path / "probed.html").write_text(
        re.sub("<meta http-equiv.*", "", page) + probe, "utf-8"
    )
    options = [
        "--headless",
        "--disable-gpu",
        "--disable-background-networking",
        f"--user-data-dir={tmp_path}/profile",
    ]
    options += ["--no-sandbox"] * (os.geteuid() == 0)  # Chromium has no sandbox for root
    dom = subprocess.check_output(
        [BROWSER, *options, "--dump-dom", copy.as_uri()], text=True, timeout=120
    )
    assert f"<title>{storeys},true,true,true</title>" in dom
