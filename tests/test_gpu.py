"""Every config on a CUDA GPU against the CPU. They are skipped where there is none."""

import numpy as np
import pytest
import torch
from conftest import CONFIGS

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="no CUDA GPU")

GPU = "--trainer.accelerator=gpu"
NAMES = sorted(path.stem for path in CONFIGS.glob("*.yaml"))
PRINTED = ("ppinn_paper", "ppinn_shared", "ppinn_unscaled")


def again(shm, command, run, *options):
    return shm(command, "-c", run.folder / "config.yaml", "--ckpt_path", run.checkpoint, *options)


@pytest.mark.parametrize("config", [name for name in NAMES if name.startswith("ppinn")])
def test_the_ppinn_finds_the_same_losses(shm, config):
    shm("init")
    options = ["--trainer.max_epochs=30"] * (config in PRINTED)
    if config == "ppinn_record":
        options = ["--data.site=example/site.yaml", "--data.record=example/after.csv"]
    on_cpu, on_gpu = shm("fit", *options, config=config), shm("fit", *options, GPU, config=config)
    assert (on_gpu.status, on_gpu.err) == (on_cpu.status, "")
    np.testing.assert_allclose(on_gpu.losses, on_cpu.losses, atol=1e-3)
    assert again(shm, "predict", on_gpu, "--trainer.accelerator=cpu").losses == on_gpu.losses
    assert again(shm, "test", on_cpu, GPU).losses == pytest.approx(on_cpu.losses)


def test_a_recorded_step_resumes_as_if_unbroken(shm):
    def fit(epochs, *options):
        return shm("fit", GPU, f"--trainer.max_epochs={epochs}", *options, config="ppinn_paper")

    assert fit(40, f"--ckpt_path={fit(23).checkpoint}").losses == pytest.approx(fit(40).losses)


@pytest.mark.parametrize("config", [name for name in NAMES if not name.startswith("ppinn")])
def test_a_classifier_gives_the_same_scores(shm, config):
    options = ["--data.records=3", "--trainer.max_epochs=1"]
    options += ["--data.step=250"] * (config != "classify")
    on_gpu = shm("fit", *options, GPU, config=config)
    assert (on_gpu.status in (0, 3), on_gpu.err) == (True, "")  # one epoch may leave it at chance
    on_cpu = again(shm, "test", on_gpu, "--trainer.accelerator=cpu")
    assert on_cpu.result["accuracy"] == pytest.approx(on_gpu.result["accuracy"], abs=0.01)
    verdicts = (
        again(shm, "predict", on_gpu, f"--trainer.accelerator={device}").result["records"]
        for device in ("cpu", "gpu")
    )
    for first, second in zip(*verdicts, strict=True):
        assert first["probabilities"] == pytest.approx(second["probabilities"], abs=0.01)
