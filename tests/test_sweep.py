"""`shm sweep`."""

import csv
from pathlib import Path

from distributed import LocalCluster
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator
from test_cli import FILES
from test_lightning_options import CALLBACK, TINY

QUICK = "--trainer.max_epochs=2", "--model.width=20", "--model.depth=1"
OWN = """
import os
from pathlib import Path
from lightning.pytorch import Callback

class Count(Callback):
    def on_fit_start(self, *_):
        with open("fits.txt", "a") as file:
            file.write("{}" + Path("named nowhere.txt").read_text())
"""


def table(run):
    return list(csv.DictReader((run.folder / "table.csv").read_text().splitlines()))


def test_a_grid_gives_a_row_a_trial_and_survives_a_failure(shm):
    grid = "--vary", "data.mass", "1e5", "-1", "--seeds", "3", "4"
    run = shm("sweep", *grid, *TINY, *QUICK, "--jobs=1", config="ppinn_exp")
    rows = table(run)
    assert run.status == 3
    assert [(row["data.mass"], row["seed"], row["status"]) for row in rows] == [
        ("100000.0", "3", "unreliable"),
        ("100000.0", "4", "unreliable"),
        ("-1", "3", "failed"),
        ("-1", "4", "failed"),
    ]
    assert "must be above zero" in rows[2]["reason"]
    assert rows[0]["loss_1"] != rows[1]["loss_1"]
    assert Path(rows[0]["run"], "checkpoints/last.ckpt").exists()
    assert (run.folder / "sweep.png").exists()
    events = EventAccumulator(str(run.folder / "hparams/1")).Reload()
    assert events.PluginTagToContent("hparams")
    assert abs(events.Scalars("loss_1")[0].value - float(rows[0]["loss_1"])) < 1e-6
    misspelt = shm("sweep", "--jobs=1", "--model.widt=1", config="ppinn_exp")
    assert (misspelt.status, "'widt' is not accepted" in misspelt.err) == (2, True)


def test_only_a_changed_input_is_fitted_again(shm):
    shm("simulate", "--storeys=2", "--duration=3", "--out=sim")
    Path("mine.py").write_text(OWN.format("a"))
    (hidden := Path("named nowhere.txt")).write_text("1")

    def fits():
        options = *FILES, *QUICK, f"{CALLBACK}+=mine.Count", "--jobs=1"
        assert table(shm("sweep", *options, config="ppinn_record"))[0]["misfit"]
        return Path("fits.txt").read_text()

    assert fits() == fits() == "a1"
    with Path("sim/site.yaml").open("a") as site:
        site.write("name: North wing\n")
    assert fits() == "a1a1"
    hidden.write_text("2")
    assert fits() == "a1a1a2"
    Path("mine.py").write_text(OWN.format("bb"))
    assert fits() == fits() == "a1a1a2bb2"


def test_a_dask_cluster_runs_a_users_file(shm):
    Path("mine.py").write_text(OWN.format("a"))
    Path("named nowhere.txt").write_text("1")
    with LocalCluster(
        n_workers=1, processes=False, protocol="tcp", host="127.0.0.1", dashboard_address=None
    ) as cluster:
        options = f"{CALLBACK}+=mine.Count", f"--scheduler={cluster.scheduler_address}"
        run = shm("sweep", *TINY, *QUICK, *options, config="ppinn_exp")
        assert cluster.scheduler.n_tasks > 0
    assert (table(run)[0]["epochs"], Path("fits.txt").read_text()) == ("2", "a1")
