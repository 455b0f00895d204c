"""Sweeps and the papers' tables."""

import csv
import re
import subprocess
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from distributed import LocalCluster

from shm_lightning.studies import sweep
from shm_lightning.studies.sweep import Sweep
from shm_lightning.studies.tables.catalogue import TABLES
from shm_lightning.studies.tables.table import QUICK_MARK, Plan, summary
from shm_lightning.studies.trials import Trial

ROOT = Path(__file__).parents[1]


def trial(seed, method="spectral", **data):
    changes = {
        f"data.init_args.{key}": value
        for key, value in ({"storeys": 3, "duration": 4} | data).items()
    }
    return Trial.of(method, "ppinn_large", seed, changes | {"trainer.max_epochs": 20})


def losses(results):
    return np.array([result["loss"] for result in results])


def test_results_do_not_depend_on_the_workers(tmp_path):
    trials = [trial(seed, method) for seed in range(2) for method in ("spectral", "ppinn")]
    alone = losses(Sweep(tmp_path / "alone", jobs=1).run(trials))
    assert len(np.unique(alone, axis=0)) == 4
    np.testing.assert_array_equal(losses(Sweep(tmp_path / "local", jobs=2).run(trials)), alone)
    with LocalCluster(
        n_workers=2, threads_per_worker=2, host="127.0.0.1", dashboard_address=None
    ) as cluster:
        remote = Sweep(tmp_path / "dask", scheduler=cluster.scheduler_address).run(trials)
        assert cluster.scheduler.n_tasks > 0
    np.testing.assert_array_equal(losses(remote), alone)


def test_a_stopped_sweep_resumes_and_a_change_is_never_served_an_old_result(tmp_path, monkeypatch):
    ran, real = [], Trial.run

    def run(self):
        ran.append(self.config["seed_everything"])
        if ran == [0, 1]:
            raise KeyboardInterrupt
        return real(self)

    monkeypatch.setattr(Trial, "run", run)
    runner, motion = Sweep(tmp_path / "kept", jobs=1), tmp_path / "motion.npy"
    shaken = {
        "excitation": "file",
        "ground_file": str(motion),
        "ground_unit": "g",
        "ground_rate": 200,
    }
    np.save(motion, np.random.default_rng(0).normal(size=800))
    with pytest.raises(KeyboardInterrupt):
        runner.run([trial(0, **shaken), trial(1)])
    runner.run([trial(0, **shaken), trial(1)])
    assert ran == [0, 1, 1]
    runner.run([trial(0, **shaken), trial(1, snr_db=20)])
    assert ran[3:] == [1]
    np.save(motion, np.random.default_rng(1).normal(size=800))
    runner.run([trial(0, **shaken), trial(1)])
    assert ran[4:] == [0]
    monkeypatch.setattr(sweep, "_code_digest", lambda: "other code")
    runner.run([trial(1)])
    assert ran[5:] == [1]


def test_a_failed_trial_is_shown_and_not_kept(tmp_path):
    results = Sweep(tmp_path, jobs=1).run([trial(0), trial(1), trial(2, mass=-1)])
    assert "must be above zero" in results[2]["error"]
    assert re.fullmatch(
        r"0\.\d\d% ± 0\.\d\d% \(1 of 3 FAILED\)", summary(results, "mean_relative_error")
    )
    assert len(list(tmp_path.iterdir())) == 2


def test_every_table_runs_quickly_and_says_that_it_is_no_result(shm):
    run = shm("reproduce", "tables", "--quick", "--jobs=1")
    assert (run.status, "FAILED" in run.out) == (0, False)
    tables = {}
    for name in TABLES:
        folder = Path(f"logs/tables/{name}-quick/version_0")
        text = (folder / "table.md").read_text("utf-8")
        tables[name] = list(csv.DictReader((folder / "table.csv").read_text("utf-8").splitlines()))
        assert QUICK_MARK in text
        assert {row["Note"] for row in tables[name]} == {QUICK_MARK}
        assert set(re.findall(r"!\[(.*?)\]", text)) == {path.name for path in folder.glob("*.png")}
    assert [tables["ppinn-table3"][-1][key] for key in ("The paper's P-PINN", "Data")] == [
        "6.45%",
        "simulated",
    ]
    shapes = [row["Output"] for row in tables["pcnn-table4"]]
    assert shapes[:8] == [
        "594 × 64",
        "297 × 64",
        "293 × 128",
        "128",
        "10 × 10 × 64",
        "5 × 5 × 64",
        "3 × 3 × 128",
        "128",
    ]


def test_each_ablation_changes_one_setting_of_each_recipe():
    asked = []
    failing = SimpleNamespace(
        run=lambda trials: [asked.append(t) or {"error": "x"} for t in trials]
    )
    table = TABLES["ppinn-ablations"](Plan(failing, trials=1, epochs=7))
    models = [trial.build("model").hparams for trial in asked]
    changed = [
        {key: value for key, value in variant.items() if control[key] != value}
        for control, variant in zip(models[::2], models[1::2], strict=True)
    ]
    assert changed == [{"shared_network": True}, {"scale": False}] * 2
    assert [model["solve_output"] for model in models] == [False] * 4 + [True] * 4
    assert [row["Epochs"] for row in table.rows] == [7] * 4 + [260] * 4


def test_published_files_are_named_in_a_settings_file(shm):
    Path("lab").mkdir()
    Path("lab/files.yaml").write_text(
        "healthy: a.csv\ncolumns: [1, 2, 3, 4, 5, 6]\nmass: [2, 2, 2, 2, 2, 1.5]\n"
    )
    assert "1.500 (given)" in shm("reproduce", "ppinn-table4", "--anjneya-roy=lab/files.yaml").out
    missing = shm("reproduce", "ppinn-table5", "--anjneya-roy=lab/files.yaml")
    assert (missing.status, "lab/a.csv: No such file" in missing.err) == (2, True)


def test_make_lists_every_table():
    listed = subprocess.check_output(["make", "--silent", "help"], cwd=ROOT, text=True).split()
    assert {*TABLES, "tables"} <= set(listed)
