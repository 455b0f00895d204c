"""The classifiers through `lightning fit`, `lightning predict` and `shm classify`."""

import json
import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import torch
from conftest import CONFIGS
from scipy import signal
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator
from test_formats import Trap

from datamodules.iit_mandi import stand_in
from shm_lightning.classify.runs import load_classifier
from shm_lightning.records.recording import Recording
from shm_lightning.structures import iit_mandi

DATA = ("--data.root=data", "--data.rate=100")
QUICK = ("--trainer.max_epochs=8", "--data.batch_size=16", "--model.learning_rate=3e-3")
STATES = {"=calm <b>": (10, [1, 1, 0.2]), "cut $x^": (25, [1, -1, 0.8])}


def ringing(seed, hz, shape, samples=1500):
    """One noisy mode, with offsets of its own."""
    rng = np.random.default_rng(seed)
    mode = signal.lfilter(*signal.iirpeak(hz, 15, fs=100), rng.normal(size=samples))
    return np.outer(mode, shape) + 0.03 * rng.normal(size=(samples, 3)) + 3 * rng.normal(size=3)


def save_classes(states=STATES, records=4):
    for label, (name, state) in enumerate(states.items()):
        Path("data", name).mkdir(parents=True)
        for n in range(records):
            values = ringing([label, n], *state, 1500 + 100 * n)
            if n % 2:
                np.save(f"data/{name}/{n}.npy", values)
            else:
                np.savetxt(
                    f"data/{name}/{n}.csv", values, delimiter=",", header="x,y,z", comments=""
                )


@pytest.mark.parametrize(
    "config", ["classify", "ipm_pcnn", "cnn1d", "cnn2d", "ipm_svm", "ipm_dtc", "ipm_knn"]
)
def test_each_model_learns_is_stored_and_judges_new_records(shm, config):
    save_classes()
    network = "cnn" in config
    fit = shm("fit", *DATA, *QUICK * network, config=config)
    assert (fit.status, fit.err) == (0, "")
    assert (fit.result["split"], fit.result["record_accuracy"], fit.result["data"]) == (
        "record",
        1,
        "measured",
    )
    assert fit.result["accuracy"] > 0.9
    assert list(fit.result["per_class"]) == list(STATES)
    assert bool(fit.result["chosen"]) == (config.startswith("ipm") and not network)
    events = EventAccumulator(str(fit.folder)).Reload().Tags()
    assert set(events["images"]) == {"confusion", "tsne", *["learning"] * network}
    assert {"val/loss", "test/f1"} < set(events["scalars"])

    for n, state in enumerate([*STATES.values(), (40, [0.1, 1, -1])]):
        np.save(f"{n}.npy", ringing(99, *state))
    run = shm("classify", fit.folder, "0.npy", "1.npy", "2.npy")
    assert [record["label"] for record in run.result["records"]] == [*STATES, "unknown"]
    assert 0.5 < run.result["records"][0]["confidence"] < 0.9  # two records could not earn more
    assert ",'=calm <b>," in (run.folder / "records.csv").read_text()
    page = (run.folder / "report.html").read_text("utf-8")
    assert ("&lt;b&gt;" in page, "<b>" in page, page.count('class="votes"')) == (True, False, 3)
    stored = ("-c", fit.folder / "config.yaml", "--ckpt_path", fit.checkpoint)
    assert shm("predict", *stored, "--data.predict=[0.npy, 1.npy, 2.npy]").result == run.result
    if config in ("classify", "cnn2d"):
        assert shm("test", *stored).result == fit.result
        assert shm("validate", *stored).result["scored_on"] == "validation"
        assert (
            "was trained on it"
            in shm(
                "test",
                *stored,
                "--data.test_pattern=" + Path(fit.result["examples"]["train"][0]).name,
            ).err
        )


def test_one_state_under_several_labels_scores_near_chance_by_default(shm):
    save_classes(dict.fromkeys("abcd", (10, [1, 1, 0.2])), records=5)
    honest = shm("fit", *DATA, config="ipm_knn").result
    leaky = shm("fit", *DATA, "--data.protocol=paper", config="ipm_knn").result
    assert honest["accuracy"] < 0.38 < 0.5 < leaky["accuracy"]
    assert (honest["independent"], leaky["independent"]) == (True, False)
    assert "not shown to be better than chance (25%)" in honest["reasons"][0]
    for run in (
        "logs/ipm_knn/version_0",
        shutil.copy("logs/ipm_knn/version_0/checkpoints/last.ckpt", "."),
    ):
        verdicts = shm("classify", run, "data/a/1.npy")
        assert (verdicts.status, verdicts.result["model"]) == (3, "IpmClassifier (knn)")
        assert "Status: unreliable" in (verdicts.folder / "report.html").read_text("utf-8")
    assert verdicts.result["score"]["scored_on"] == "validation"


def test_records_unlike_the_runs_are_refused_or_put_right(shm):
    save_classes()
    run = shm("fit", *DATA, config="classify").folder
    values = ringing(99, *STATES["cut $x^"])
    np.savetxt("shuffled.csv", values[:, [2, 0, 1]], delimiter=",", header="Z,X,Y", comments="")
    assert shm("classify", run, "shuffled.csv").result["records"][0]["label"] == "cut $x^"
    np.save("dead.npy", values * [1, 1, 0])
    dead = shm("classify", run, "dead.npy")
    assert (dead.status, dead.result["records"][0]["label"]) == (3, "unknown")
    for table, message in [
        (values[:, :2], "2 channels, but"),
        (np.column_stack([np.arange(1500) / 200, values]), "sampled at 200 Hz"),
        (values[:300], "300 samples, and this classifier needs 1000"),
    ]:
        np.save("other.npy", table)
        refused = shm("classify", run, "other.npy")
        assert (refused.status, message in refused.err) == (2, True)


def test_loading_a_run_executes_no_code(shm):
    Path("run/checkpoints").mkdir(parents=True)
    torch.save({"state_dict": Trap()}, "run/checkpoints/last.ckpt")
    assert "not a checkpoint" in shm("classify", "run", "a.npy").err
    assert not Path("sprung").exists()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--data.root=nowhere"], "nowhere: No such file"),
        (["--data.root=data"], "Give the rate in Hz as --data.rate"),
        (["--data.root=data/cut $x^", DATA[1]], "0 classes"),
        ([*DATA, "--data.window=5000"], "5000 are needed"),
        ([*DATA, "--data.patterns={a: '*/0*', b: '*/1*'}"], "twelve acceleration columns"),
    ],
)
def test_bad_data_is_refused_and_never_replaced_by_the_stand_in(shm, options, message):
    save_classes()
    run = shm("fit", *options, config="ipm_pcnn")
    assert (run.status, message in run.err) == (2, True)
    assert not Path("logs").exists()


def test_a_fit_that_would_never_validate_is_refused(shm):
    save_classes()
    run = shm("fit", *DATA, "--trainer.limit_val_batches=0", config="cnn2d")
    assert (run.status, "never validate" in run.err) == (2, True)


def test_the_iit_mandi_files_are_found_by_pattern(shm):
    Path("data").mkdir()
    for n in range(6):
        np.save(f"data/D{n % 2}_{n}.npy", np.random.default_rng(n).normal(size=(300, 15)))
    named = ("--data.patterns={sound: D0*, cut: D1*}", f"--data.columns={list(range(2, 14))}")
    run = shm("fit", DATA[0], *named, config="ipm_knn")
    assert sorted(run.result["classes"]) == ["cut", "sound"]
    assert (run.result["records"], len(load_classifier(run.folder).scale)) == (2, 12)


def test_the_recommended_model_on_the_stand_in(shm):
    run = shm("fit", config="classify")
    assert (run.result["data"], "simulated" in run.out) == ("simulated", True)
    model, fresh = load_classifier(run.folder), stand_in(5, 20, seed=7)
    assert sum(model.judge(e).label != model.task.classes[e.label] for e in fresh) <= 1
    sound = iit_mandi.frame(0.0)
    other = replace(sound, columns=sound.columns * np.array([1, 0.7**0.25, 1, 1, 1])[:, None])
    record = iit_mandi.hammer_test(other, 20, np.random.default_rng(0)).astype("f4")
    assert model.judge(Recording(iit_mandi.RATE, record)).label == "unknown"


def test_two_processes_count_each_window_once(shm):
    save_classes()
    options = (
        "--trainer.devices=2",
        "--trainer.strategy=ddp",
        "--trainer.max_epochs=1",
        "--data.window=99",
    )
    options += ("--data.test_pattern=0*", "--data.step=1000")
    Path("data/third").mkdir()
    for n in range(3):
        np.save(f"data/third/{n}.npy", ringing(n, 30, [1, 0, 1], 1000))
    command = [
        sys.executable,
        "-m",
        "shm_lightning",
        "fit",
        f"--config={CONFIGS}/cnn2d.yaml",
        *DATA,
        *options,
    ]
    assert subprocess.run(command, timeout=300).returncode == 3  # one step leaves it at chance
    (folder,) = Path("logs/cnn2d").iterdir()
    shared = json.loads((folder / "result.json").read_text())
    alone = shm(
        "test",
        "-c",
        folder / "config.yaml",
        "--ckpt_path",
        folder / "checkpoints/last.ckpt",
        "--trainer.devices=1",
        "--trainer.strategy=auto",
    )
    assert shared["windows"] == 5
    assert shared == alone.result
