"""What version 0.2.0 stored opens whole, and the import paths of its manual still lead there."""

import json
import pkgutil
import shutil
from pathlib import Path

import pytest
import torch

import shm_lightning

SAMPLES = Path(__file__).parent / "released" / "0.2.0"
PATHS = {
    "errors:InputError": "InputError",
    "identify.methods:identify": "find_damage",
    "identify.survey:Survey": "Survey",
    "identify.ppinn:PPINN": "PPINN",
    "records.record:Record": "Record",
    "records.site:Structure": "Structure",
    "structures.simulation:simulate": "simulate",
    "classify.runs:load_classifier": "load_classifier",
}


@pytest.fixture
def released(shm):
    shutil.copytree(SAMPLES, ".", dirs_exist_ok=True)
    return shm


def again(shm, command, name, *options):
    folder = Path("logs", name, "version_0")
    given = "-c", folder / "config.yaml", "--ckpt_path", folder / "checkpoints/last.ckpt"
    return shm(command, *given, *options), json.loads((folder / "result.json").read_text())


@pytest.mark.parametrize("name", ["ppinn_shear", "ppinn_moment"])
def test_a_ppinn_gives_its_losses_again_and_resumes(released, name):
    run, stored = again(released, "test", name)
    assert run.losses == pytest.approx([storey["loss"] for storey in stored["storeys"]], abs=1e-9)
    assert run.result["damping"] == pytest.approx(stored["damping"], abs=1e-9)
    assert run.result.keys() >= stored.keys()
    resumed, _ = again(released, "fit", name, "--trainer.max_epochs=162")
    assert resumed.losses != run.losses
    assert resumed.losses == pytest.approx(run.losses, abs=0.01)
    loaded = shm_lightning.PPINN.load_from_checkpoint(resumed.checkpoint)
    assert loaded.estimate().loss.tolist() == resumed.losses


def test_a_run_that_had_no_use_for_its_baseline_still_opens(released):
    """As the Anjneya–Roy config's did, whose data now gives the P-PINN one."""
    released("simulate", "--damage=[0,0]", "--excitation=white_noise", "--rate=60", "--out=sound")
    run, stored = again(released, "test", "ppinn_shear", "--data.baseline=sound/record.csv")
    assert run.losses == pytest.approx([storey["loss"] for storey in stored["storeys"]], abs=1e-9)
    assert run.result["baselines"] == []


@pytest.mark.parametrize("name", ["classify", "ipm_dtc", "ipm_pcnn"])
def test_a_classifier_gives_its_score_and_labels_again(released, name):
    run, stored = again(released, "test", name)
    assert run.result["accuracy"] == stored["accuracy"]
    files = "data/healthy/r3.npy", "data/damaged/r3.npy"
    verdicts = released("classify", f"logs/{name}/version_0", *files).result["records"]
    assert [verdict["label"] for verdict in verdicts] == ["healthy", "damaged"]


def test_a_checkpoint_of_a_later_version_is_refused(released):
    path = "logs/ppinn_shear/version_0/checkpoints/last.ckpt"
    torch.save(torch.load(path) | {"format": 99}, path)
    assert "from a later version" in again(released, "test", "ppinn_shear")[0].err


def test_the_public_names():
    for path, name in PATHS.items():
        assert pkgutil.resolve_name(f"shm_lightning.{path}") is getattr(shm_lightning, name)
    assert all(callable(getattr(shm_lightning, name)) for name in shm_lightning.__all__)
