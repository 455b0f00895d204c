import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import torch
from conftest import CONFIGS
from ruamel.yaml import YAML

from shm_lightning.identify.ppinn import PPINN

SMALL = ("--data.storeys=2", "--data.duration=4", "--data.damping=0.02", "--model.windows=always")
FILES = ("--data.site=sim/site.yaml", "--data.record=sim/record.csv")


def fit(shm, epochs, *options):
    return shm("fit", *SMALL, f"--trainer.max_epochs={epochs}", *options, config="ppinn_exp")


def assert_refused(run, message):
    assert run.status == 2
    assert run.err.startswith("error: ")
    assert message in run.err
    assert "Training" not in run.out


def test_a_resumed_fit_equals_an_unbroken_one(shm):
    unbroken, stopped = fit(shm, 40, "--model.damping=learn"), fit(shm, 23, "--model.damping=learn")
    before = stopped.checkpoint.read_bytes()
    resumed = fit(shm, 40, "--model.damping=learn", f"--ckpt_path={stopped.checkpoint}")
    assert stopped.status == 3
    assert "stopped after 23 epochs" in stopped.result["reasons"][0]
    assert resumed.folder.name == "version_2"
    assert stopped.checkpoint.read_bytes() == before
    assert resumed.losses != stopped.losses
    weights = (torch.load(run.checkpoint)["state_dict"] for run in (resumed, unbroken))
    torch.testing.assert_close(*weights, rtol=0, atol=0)


def test_a_checkpoint_gives_its_fits_result_again(shm):
    fitted = fit(shm, 140, "--data.damage=[0.2,0]")
    assert fitted.status == 0
    for command in ("validate", "test", "predict"):
        run = shm(command, "-c", fitted.folder / "config.yaml", "--ckpt_path", fitted.checkpoint)
        assert (run.status, run.result) == (0, fitted.result)
        assert run.folder != fitted.folder
        assert ("test/mean_relative_error" in run.out) == (command == "test")
    assert PPINN.load_from_checkpoint(fitted.checkpoint).estimate().loss.tolist() == fitted.losses


def test_a_checkpoint_is_refused_where_it_would_mislead(shm):
    fitted = fit(shm, 1)
    given = f"--ckpt_path={fitted.checkpoint}"
    for options, message in [
        ((), "needs trained weights"),
        ((given, "--data.damage=case3"), "another record"),
        ((given, "--model.schedule.index_rate=0.5"), "schedule.index_rate 0.04, not 0.5"),
        (("--ckpt_path=nowhere.ckpt",), "nowhere.ckpt: No such file"),
        ((f"--ckpt_path={fitted.folder / 'config.yaml'}",), "not a checkpoint"),
    ]:
        assert_refused(shm("predict", *SMALL, *options, config="ppinn_exp"), message)
    assert list(fitted.folder.parent.iterdir()) == [fitted.folder]


def test_overrides_reach_interpolations(shm, capsys):
    options = (
        "--seed_everything=7",
        "--data.damping=0.03",
        "--checkpoint_every=${data.init_args.seed}",
    )
    with pytest.raises(SystemExit, match="0"):
        shm("fit", *options, "--print_config", config="ppinn_exp")
    config = YAML(typ="safe").load(capsys.readouterr().out)
    assert config["data"]["init_args"]["seed"] == config["checkpoint_every"] == 7
    assert config["model"]["init_args"]["damping"] == 0.03


@pytest.mark.parametrize("option", ["logger", "enable_checkpointing", "enable_progress_bar"])
def test_a_run_has_its_folder_with_parts_of_lightning_off(shm, option):
    run = fit(shm, 1, f"--trainer.{option}=false", "--trainer.default_root_dir=elsewhere")
    assert run.folder == Path("elsewhere/logs/ppinn_exp/version_0").resolve()
    assert len(run.losses) == 2
    assert (run.folder / "config.yaml").exists()
    assert run.checkpoint.exists() == (option != "enable_checkpointing")


def test_simulated_files_can_be_fitted_and_are_never_overwritten(shm):
    options = ("--damage=[0.1,0.3]", "--excitation=white_noise", "--duration=4", "--damping=0.02")
    assert shm("simulate", *options, "--out=sim").status == 0
    assert_refused(shm("simulate", "--out=sim"), "not overwritten")
    assert shm("simulate", "--config=sim/simulation.yaml").status == 0
    again = Path("logs/simulate/version_0/record.csv")
    assert again.read_text() == Path("sim/record.csv").read_text()
    run = shm("fit", *FILES, config="ppinn_record")
    np.testing.assert_allclose(run.losses, [0.1, 0.3], atol=0.003)
    assert run.result["data"] == "simulated"


@pytest.mark.parametrize(
    ("simulation", "options", "message"),
    [
        ("--duration=1", FILES, "1 s is too short"),
        ("--rate=25", FILES, "25 Hz is too coarse"),
        ("--seed=0", (), "--data.site"),
        ("--seed=0", (FILES[0], "--data.record=gone.csv"), "gone.csv: No such file"),
        ("--seed=0", ("--data.site=sim", FILES[1]), "sim: Is a directory"),
        ("--seed=0", (*FILES, "--model.dampin=0"), "dampin"),
        ("--seed=0", (*FILES, "--model.damping=[0.1,0.1]"), "2 values for 6 storeys"),
        ("--seed=0", (*FILES, "--model.schedule.decay_every=0"), "decay_every must be above"),
        ("--seed=0", (*FILES, "--name=${nothing}"), "nothing"),
        ("--seed=0", (*FILES, "--trainer.accelerator=abacus"), "abacus"),
    ],
)
def test_bad_input_is_refused_before_anything_is_written(shm, simulation, options, message):
    shm("simulate", simulation, "--out=sim")
    assert_refused(shm("fit", *options, config="ppinn_record"), message)
    assert not list(Path().glob("logs/*/*"))


def test_the_three_commands_are_one_program_and_simulate_needs_no_torch(tmp_path):
    scripts = Path(sys.executable).parent
    module = [sys.executable, "-X", "importtime", "-m", "shm_lightning"]
    for program in ([scripts / "lightning"], [scripts / "shm"], module):
        done = subprocess.run(
            [*program, "simulate", "--mass=-1"], capture_output=True, cwd=tmp_path
        )
        assert done.returncode == 2
        assert done.stderr.endswith(b"error: mass of storey 1 is -1. It must be above zero.\n")
    assert b"scipy" in done.stderr
    assert b"torch" not in done.stderr


def test_init_adds_what_is_missing_and_overwrites_nothing(shm):
    assert "cd 'my site'" in shm("init", "my site").out
    configs = Path("my site/configs")
    assert {p.name for p in configs.iterdir()} == {p.name for p in CONFIGS.glob("*.*")}
    (configs / "classify.yaml").unlink()
    assert shm("init", "my site").status == 0
    (configs / "classify.yaml").unlink()
    (edited := Path("my site/example/site.yaml")).write_text("mine")
    assert_refused(shm("init", "my site"), "site.yaml exists, and is not overwritten")
    assert (edited.read_text(), (configs / "classify.yaml").exists()) == ("mine", False)
    assert_refused(shm("init", edited), "Choose a folder")
