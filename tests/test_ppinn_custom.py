"""A user's network, equation and parameters, and the fitted response."""

import shlex
import sys
from itertools import pairwise
from pathlib import Path

import numpy as np
import pytest
import torch
from test_docs import blocks
from test_ppinn_parts import prepared
from torch import nn
from truth import relative_motion, smooth_noise

from shm_lightning import PPINN, EquationOfMotion, InputError, Record, Structure, Survey, simulate
from shm_lightning.identify.ppinn.module import one_batch
from shm_lightning.quiet import quiet_trainer

MASS, STIFFNESS, LOSS = np.array([2e4, 1e4]), np.array([3e7, 1e7]), np.array([0.2, 0.0])
TIME = np.arange(600) / 200


@pytest.fixture(scope="module")
def truth():
    """The survey, and u, u̇ and ü from another solver."""
    ground = smooth_noise(0, TIME, 8)
    load = -np.outer(ground, MASS)
    motion = relative_motion(MASS, STIFFNESS * (1 - LOSS), np.array([0.02, 0.02]), 200, load)
    noise = 0.01 * motion[2].std() * np.random.default_rng(0).normal(size=(600, 2))
    record = Record(200, motion[2] + ground[:, None] + noise, (1, 2), ground, simulated=True)
    structure = Structure(mass=MASS.tolist(), stiffness=STIFFNESS.tolist(), model="shear")
    return Survey(structure, "ground", [record]), motion


def fitted(model, survey, epochs=130, path=None):
    torch.manual_seed(0)
    model.prepare(survey)
    trainer = quiet_trainer(max_epochs=epochs)
    trainer.fit(model, one_batch())
    if path:
        trainer.save_checkpoint(path)
    return model


def tanh_network():
    torch.manual_seed(0)
    return nn.Sequential(
        nn.Linear(1, 32), nn.Tanh(), nn.Linear(32, 32), nn.Tanh(), nn.Linear(32, 1)
    )


def test_a_reloaded_response_is_the_true_motion_over_the_whole_record(truth, tmp_path):
    survey, motion = truth
    fitted(PPINN(0.02, width=60, depth=3), survey, path=tmp_path / "last.ckpt")
    model = PPINN.load_from_checkpoint(tmp_path / "last.ckpt")
    time = torch.tensor(TIME, requires_grad=True)
    response = model.response(time)
    for ours, true in zip(response, motion, strict=True):
        np.testing.assert_allclose(ours.detach(), true, atol=0.03 * np.abs(true).max())
    for value, rate in pairwise(response):
        (slope,) = torch.autograd.grad(value[:, 1].sum(), time, retain_graph=True)
        torch.testing.assert_close(slope, rate[:, 1])
    assert model.response(1.0).velocity.numpy() == pytest.approx(response[1][200].detach())
    with pytest.raises(InputError, match="known from 0 to 3 s"):
        model.response([1.0, 4.0])


def test_an_ordinary_network_finds_the_loss_and_reloads(truth, tmp_path):
    path = tmp_path / "last.ckpt"
    model = fitted(PPINN(0.02, network=tanh_network()), truth[0], path=path)
    estimate = model.estimate()
    assert estimate.status == "ok"
    np.testing.assert_allclose(estimate.loss, LOSS, atol=0.005)
    assert not torch.equal(model.networks.copies[1][0].weight, tanh_network()[0].weight)
    again = PPINN.load_from_checkpoint(path, network=tanh_network())
    np.testing.assert_array_equal(again.response(1.0), model.response(1.0))
    with pytest.raises(InputError, match="network is Sequential"):
        PPINN.load_from_checkpoint(path)


@pytest.mark.parametrize(
    ("layer", "message"),
    [(nn.ReLU(), "smooth activation"), (nn.Dropout(), "dropout"), (nn.Linear(3, 3), "must map")],
)
def test_a_network_that_cannot_work_is_refused(layer, message):
    with pytest.raises(InputError, match=message):
        prepared(simulate(duration=3), network=nn.Sequential(nn.Linear(1, 20), layer))


@pytest.mark.parametrize("sensors", [None, [2]])
def test_the_linearised_system_of_a_linear_equation_is_the_closed_form(sensors):
    simulation = simulate(storeys=2, duration=3, floors=sensors, excitation="white_noise")
    closed, general = (
        prepared(simulation, width=20, depth=2, equation=own) for own in (None, EquationOfMotion())
    )
    assert general.records[0].windows > 2
    torch.testing.assert_close(general(True)[0], closed(True)[0], atol=1e-3, rtol=1e-3)
    torch.testing.assert_close(general.curvature, closed.curvature, atol=1e-3, rtol=1e-3)


@pytest.mark.parametrize("solve_output", [True, False])
def test_a_subclasss_parameters_are_trained_or_named(truth, solve_output):
    class Mine(PPINN):
        def __init__(self):
            super().__init__(0.02, width=20, depth=2, solve_output=solve_output)
            self.gain, self.idle = nn.Parameter(torch.ones(())), nn.Parameter(torch.ones(()))
            self.layer = nn.Linear(1, 1)
            nn.init.ones_(self.layer.bias)

        def forward(self, *arguments):
            motions, (terms,) = super().forward(*arguments)
            extra = self.gain**2 + self.layer(torch.zeros(1))[0] ** 2
            return motions, [terms._replace(data=terms.data + extra)]

    with pytest.warns(UserWarning, match="does not depend on idle"):
        model = fitted(Mine(), truth[0], epochs=14)
    assert max(model.gain, model.layer.bias) < 0.99


def test_a_wrong_equation_is_unreliable(shm):
    shm("init")
    wrong = "--model.equation=EquationOfMotion", "--model.width=50", "--model.depth=2"
    short = "--model.schedule.anneal_until=60", "--trainer.max_epochs=60"
    run = shm("fit", *wrong, *short, config="ppinn_duffing")
    assert (run.status, "unexplained" in run.result["reasons"][0]) == (3, True)
    again = shm("test", "-c", run.folder / "config.yaml", "--ckpt_path", run.checkpoint)
    assert again.losses == run.losses


def test_the_manuals_examples(shm, capsys, monkeypatch):
    """The Duffing frame's two stiffnesses are found, from at most 40 lines of a user's code."""
    shm("init")
    monkeypatch.delitem(sys.modules, "mine", raising=False)
    network, reading = blocks("docs/framework.md", "python")
    Path("mine.py").write_text(network)
    commands = [shlex.split(b.replace("\\\n", "")) for b in blocks("docs/framework.md", "sh")]
    duffing, mine, swept = (
        shm(*command[1:], *["--jobs=1"] * ("sweep" in command)) for command in commands
    )
    assert (duffing.status, mine.status, swept.status) == (0, 0, 0)
    assert 1 - duffing.losses[0] == pytest.approx(0.8, rel=0.01)
    assert duffing.result["equation"]["cubic"] == pytest.approx(2e11, rel=0.05)
    source = Path("configs/duffing.py").read_text()
    assert source.count("\n") <= 40
    assert blocks("docs/framework.md", "py")[0] in source
    assert mine.losses == pytest.approx([0.2, 0], abs=0.01)
    exec(reading, {})
    del sys.modules["mine"]
    assert "The roof sways by 0.0" in capsys.readouterr().out
