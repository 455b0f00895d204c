"""Lightning's callbacks, loggers, options and signals, under `lightning fit`."""

import csv
import logging
import os
import shlex
import signal
import sys
from pathlib import Path

import pytest
import torch
from ruamel.yaml import YAML
from test_cli import assert_refused
from test_released import SAMPLES

TINY = (
    "--data.storeys=2",
    "--data.duration=3",
    "--data.damage=[0.2,0]",
    "--model.width=30",
    "--model.depth=2",
    "--model.windows=always",
)
CALLBACK = "--trainer.callbacks"
SIGNALLER = """
import os
from lightning.pytorch import Callback

class Signal(Callback):
    def on_train_batch_start(self, trainer, *_):
        if trainer.current_epoch == 1 and "SEND" in os.environ:
            os.kill(os.getpid(), int(os.environ.pop("SEND")))
"""


def fit(shm, epochs, *options):
    return shm("fit", *TINY, f"--trainer.max_epochs={epochs}", *options, config="ppinn_exp")


def classifier(shm, *options):
    stored = SAMPLES / "logs/ipm_pcnn/version_0/config.yaml"
    return shm("fit", "-c", stored, f"--data.root={SAMPLES / 'data'}", *options)


@pytest.fixture
def own_file(shm):
    """Writes `mine.py` into the working folder."""
    yield Path("mine.py").write_text
    sys.modules.pop("mine", None)


def test_early_stopping_and_model_checkpoint_watch_every_epoch(shm):
    stopping = f"{CALLBACK}+=EarlyStopping", f"{CALLBACK}.monitor=loss/data"
    stopping += f"{CALLBACK}.min_delta=100", f"{CALLBACK}.patience=2"
    keeping = f"{CALLBACK}+=ModelCheckpoint", f"{CALLBACK}.monitor=val/total"
    run = fit(shm, 50, *stopping, *keeping, f"{CALLBACK}.save_top_k=2")
    assert "stopped after 3 epochs" in run.result["reasons"][0]
    best = sorted(run.checkpoint.parent.glob("epoch=*.ckpt"))
    assert len(best) == 2
    assert shm("test", "-c", run.folder / "config.yaml", f"--ckpt_path={best[0]}").status == 3


def test_a_callback_that_could_do_nothing_says_so(shm):
    keeping = f"{CALLBACK}+=ModelCheckpoint"
    assert_refused(fit(shm, 2, keeping, "--trainer.check_val_every_n_epoch=9"), "never validate")
    assert "saved nothing" in fit(shm, 2, keeping, f"{CALLBACK}.every_n_epochs=9").err
    misspelt = fit(shm, 2, f"{CALLBACK}+=EarlyStopping", f"{CALLBACK}.monitor=los")
    assert (misspelt.status, "loss/total" in misspelt.err) == (2, True)


@pytest.mark.parametrize(
    ("option", "message"),
    [
        ("--trainer.precision=bf16-mixed", "Use 32-true"),
        ("--trainer.accumulate_grad_batches=2", "nothing to accumulate"),
        ("--trainer.devices=2", "cannot share"),
        (f"{CALLBACK}+=LearningRateFinder", "no single learning rate"),
        ("--lr_scheduler=ConstantLR", "needs an --optimizer"),
    ],
)
def test_an_option_that_cannot_work_is_refused(shm, option, message):
    assert_refused(fit(shm, 1, option), message)
    assert not list(Path().glob("logs/*/*"))


def test_fast_dev_run_is_not_scored(shm):
    for run in (
        fit(shm, 9, "--trainer.fast_dev_run=1"),
        classifier(shm, "--trainer.fast_dev_run=1"),
    ):
        assert (run.status, "Status" in run.out, "Nothing was scored" in run.out) == (
            0,
            False,
            True,
        )
    assert not list(Path().iterdir())


def test_a_logger_an_optimizer_and_the_profiler(shm, caplog, monkeypatch):
    monkeypatch.setattr(logging.getLogger("lightning.pytorch"), "handlers", [caplog.handler])
    logger = "--trainer.logger=CSVLogger", "--trainer.logger.save_dir=mine"
    optimizer = "--optimizer=SGD", "--optimizer.lr=0.004"
    halving = "--lr_scheduler=ExponentialLR", "--lr_scheduler.gamma=0.5"
    run = fit(shm, 4, *logger, *optimizer, *halving, "--trainer.profiler=simple")
    assert "Profiler Report" in caplog.text
    assert "GPU available" not in caplog.text
    assert {"config.yaml", "result.json", "checkpoints"} < {p.name for p in run.folder.iterdir()}
    assert not Path("logs").exists()
    rows = csv.DictReader((run.folder / "metrics.csv").read_text().splitlines())
    assert [float(row["learning_rate/networks"]) for row in rows] == pytest.approx([2e-3, 5e-4])
    settings = YAML(typ="safe").load(run.folder / "hparams.yaml")
    assert (settings["width"], settings["data"]["init_args"]["storeys"]) == (30, 2)
    assert_refused(fit(shm, 6, f"--ckpt_path={run.checkpoint}"), "another --optimizer")


@pytest.mark.parametrize(("number", "model"), [(signal.SIGTERM, "ppinn"), (signal.SIGINT, "pcnn")])
def test_a_signal_keeps_a_checkpoint_that_resumes_to_the_same_weights(shm, own_file, number, model):
    own_file(SIGNALLER)
    options = f"{CALLBACK}+=mine.Signal", "--trainer.max_epochs=4"
    start = (
        (lambda: fit(shm, 4, *options)) if model == "ppinn" else lambda: classifier(shm, *options)
    )
    handler, unbroken = signal.getsignal(number), start()
    os.environ["SEND"] = str(number.value)
    stopped = start()
    assert (stopped.status, signal.getsignal(number)) == (128 + number, handler)
    assert f"Stopped by {number.name}. The checkpoint holds 2 epochs" in stopped.err
    resumed = shm(*shlex.split(stopped.err.splitlines()[-1])[1:])
    weights = (torch.load(run.checkpoint)["state_dict"] for run in (resumed, unbroken))
    torch.testing.assert_close(*weights, rtol=0, atol=0)


def test_a_full_disk_spoils_no_earlier_checkpoint(shm, monkeypatch):
    room = [2]

    def fsync(_):
        room[0] -= 1
        if room[0] < 0:
            raise OSError(28, "No space left on device")

    monkeypatch.setattr(os, "fsync", fsync)
    run = fit(shm, 5, "--checkpoint_every=1")
    assert (run.status, "No space left on device" in run.err) == (2, True)
    (kept,) = Path("logs/ppinn_exp/version_0/checkpoints").iterdir()
    assert torch.load(kept)["state_dict"]["epochs_done"] == 2


def test_a_new_seed_on_a_saved_config_draws_new_noise(shm, capsys):
    stored = SAMPLES / "logs/ipm_pcnn/version_0/config.yaml"
    for pinned, expected in [((), 7), (("--data.seed=0",), 0)]:
        with pytest.raises(SystemExit):
            shm("fit", "-c", stored, "--seed_everything=7", *pinned, "--print_config")
        config = YAML(typ="safe").load(capsys.readouterr().out)
        assert config["data"]["init_args"]["seed"] == expected
