"""Planted damage, found through the real entry point."""

import numpy as np
import pytest
import torch
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator
from truth import relative_motion, smooth_noise

from shm_lightning.identify.ppinn import PPINN

MASS, STIFFNESS = np.array([6.0, 5.0, 4.0]), np.array([9e3, 7e3, 5e3])
LOSS, DAMPING = np.array([0.25, -0.05, 0.1]), np.array([0.01, 0.02, 0.03])


def test_the_demo(shm):
    run = shm("fit", config="ppinn_exp")
    assert (run.status, run.err) == (0, "")
    assert "244,212 parameters" in run.out
    assert "260/260" in run.out
    np.testing.assert_allclose(run.losses, [0, 0, 0.2, 0, 0.1, 0], atol=0.005)
    assert f"{run.losses[2]:.2%}" in run.out
    assert run.result["data"] == "simulated"
    assert {"config.yaml", "damage.png", "acceleration.png"} < {
        p.name for p in run.folder.iterdir()
    }
    events = EventAccumulator(str(run.folder)).Reload()
    assert set(events.Tags()["images"]) == {"damage", "acceleration"}
    for tag in ("loss/residual", "loss/data", "loss/total"):
        assert events.Scalars(tag)[-1].value < events.Scalars(tag)[0].value / 5
    assert events.Scalars("learning_rate/networks")[-1].value == pytest.approx(3e-3 * 0.94**25)
    for storey, loss in enumerate(run.losses, start=1):
        assert events.Scalars(f"index/storey_{storey}")[-1].value == pytest.approx(loss, abs=1e-3)


def fit_users_files(shm, excitation, sensors, order=(0, 1, 2)):
    """Fit a record from the independent solver, in g, with noise and sensor offsets."""
    time = np.arange(16_001) / 2000
    drive = smooth_noise(3, time, 12)
    ground = drive * (excitation == "ground")
    load = np.outer(drive * (excitation == "force"), [0, 10, 0]) - np.outer(ground, MASS)
    start = [0, 0, 1e-3 * (excitation == "free")]
    motion = relative_motion(MASS, STIFFNESS * (1 - LOSS), DAMPING, 2000, load, start)[2]
    floors = (motion + ground[:, None])[::20, order] / 9.80665
    floors += floors.std(0) * (
        0.02 * np.random.default_rng(0).normal(size=floors.shape) + [3, -1, 2]
    )
    table = np.column_stack([floors, ground[::20] / 9.80665, 10 * drive[::20]])
    np.savetxt("record.csv", table, delimiter=",", header="A1,A2,A3,base,hammer", comments="")
    with open("site.yaml", "w") as site:  # noqa: PTH123
        site.write(
            f"structure: {{mass: {MASS.tolist()}, stiffness: {STIFFNESS.tolist()}}}\n"
            f"excitation: {excitation}\nsensors: {{rate: 100, unit: g, {sensors}}}\n"
        )
    return shm(
        "fit", "--data.site", "site.yaml", "--data.record", "record.csv", config="ppinn_record"
    )


@pytest.mark.parametrize(
    ("excitation", "sensors"),
    [
        ("ground", "floors: {1: A1, 3: A3}, ground: base"),
        ("force", "floors: {1: A1, 2: A2, 3: A3}, force: {2: hammer}"),
        ("free", "floors: {1: A1, 2: A2, 3: A3}"),
    ],
)
def test_a_users_record(shm, excitation, sensors):
    run = fit_users_files(shm, excitation, sensors)
    assert (run.status, run.result["status"], run.result["data"]) == (0, "ok", "measured")
    np.testing.assert_allclose(run.losses, LOSS, atol=0.003)
    np.testing.assert_allclose(run.result["damping"], DAMPING, atol=0.002)
    assert "truth" not in run.result


def test_swapped_floors_are_unreliable(shm):
    run = fit_users_files(shm, "ground", "floors: {1: A1, 2: A2, 3: A3}, ground: base", (0, 2, 1))
    assert (run.status, run.result["status"]) == (3, "unreliable")
    assert "does not explain record.csv" in run.result["reasons"][0]
    assert run.result["reasons"][0] in run.out


def test_the_answer_is_the_same_in_any_units(shm):
    def fit(mass, time, peak):
        return shm(
            "fit",
            f"--data.mass={(MASS * mass).tolist()}",
            f"--data.stiffness={(STIFFNESS * mass / time**2).tolist()}",
            f"--data.rate={100 / time}",
            f"--data.duration={6 * time}",
            f"--data.peak={peak}",
            f"--data.damage={LOSS.tolist()}",
            "--data.excitation=white_noise",
            "--model.windows=always",
            config="ppinn_exp",
        )

    runs = fit(mass=1, time=1, peak=0.01), fit(mass=1e4, time=0.1, peak=300)
    np.testing.assert_allclose(runs[0].losses, LOSS, atol=0.002)
    # The networks are set the same problem, and float32 training keeps that to the printed digits.
    problems = (
        dict(PPINN.load_from_checkpoint(r.checkpoint).records.named_buffers()) for r in runs
    )
    torch.testing.assert_close(*problems, rtol=0, atol=1e-12)
    np.testing.assert_allclose(runs[1].losses, runs[0].losses, atol=1e-4)


@pytest.mark.parametrize(
    ("config", "parameters", "loss_above"),
    [("ppinn_paper", 244_212, 0), ("ppinn_shared", 41_212, 0), ("ppinn_unscaled", 244_212, 1e9)],
)
def test_the_papers_recipes_take_plain_adam_steps(shm, config, parameters, loss_above):
    run = shm("fit", "--trainer.max_epochs=3", "--trainer.log_every_n_steps=1", config=config)
    assert f"{parameters:,} parameters" in run.out
    assert (run.status, run.result["status"]) == (3, "unreliable")
    assert all(0 <= loss <= 1 for loss in run.losses)
    events = EventAccumulator(str(run.folder)).Reload()
    residual, data, total = (
        events.Scalars(f"loss/{t}")[0].value for t in ("residual", "data", "total")
    )
    assert total == pytest.approx(residual + data)
    assert total > loss_above
    # Adam's first step has the size of its rate.
    first, second = (event.value for event in events.Scalars("index/storey_1")[:2])
    assert abs(second - first) == pytest.approx(1e-3, rel=1e-2)
    optimizer = torch.load(run.checkpoint)["optimizer_states"][0]
    assert sum(state["exp_avg"].numel() for state in optimizer["state"].values()) == parameters
