"""Folders as people lay them out, classifiers of their own, and runs that cannot be trusted."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import torch
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier
from skops import io
from test_classify_command import DATA, QUICK, ringing

from datamodules.folders import FolderDataModule
from shm_lightning.classify.examples import Channels
from shm_lightning.classify.light_checkpoint import read_without_torch
from shm_lightning.classify.record_files import records_to_judge
from shm_lightning.classify.stored_estimators import load_estimator
from shm_lightning.errors import InputError

STATES = {"sound": (10, [1, 1, 0.2]), "cut": (25, [1, -1, 0.8])}


def save(path, values, header="x,y,z"):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    np.savetxt(path, values, delimiter=",", header=header, comments="")


def save_states(pattern="data/{name}/{n}.csv"):
    for label, (name, state) in enumerate(STATES.items()):
        for n in range(4):
            save(pattern.format(name=name, day=n // 2, n=n), ringing([label, n], *state, 600))


def load(root="data", **settings):
    return FolderDataModule(root, rate=100, **settings).load()


def test_subfolders_of_records_are_not_merged(shm):
    save_states("data/{name}/day{day}/{n}.csv")
    with pytest.raises(InputError, match=r"day0: its files may be separate records"):
        load()
    _, examples, channels = load(subfolders="group")
    assert (len(examples), channels.names) == (8, ["x", "y", "z"])
    assert len(records_to_judge(["data"], channels)) == 8


@pytest.mark.parametrize(("width", "subfolders"), [(1, None), (3, "record")])
def test_a_folder_with_a_file_a_sensor_stays_one_record(shm, width, subfolders):
    for label, (name, state) in enumerate(STATES.items()):
        for n, floor in np.ndindex(2, 2):
            values = ringing([label, n, floor], *state, 600)[:, :width]
            save(f"data/{name}/{n}/floor{floor}.csv", values, "x,y,z"[: 2 * width - 1])
    _, examples, channels = load(subfolders=subfolders)
    assert [example.values.shape for example in examples] == [(600, 2 * width)] * 4
    assert any("as one record" in remark for remark in examples[0].remarks) == (width == 1)
    assert records_to_judge(["data/cut"], channels) == ["data/cut/0", "data/cut/1"]
    assert records_to_judge(["data/cut/0"], channels) == ["data/cut/0"]


def test_channels_go_by_name_and_unit_though_the_first_record_has_neither(shm):
    values = ringing(0, *STATES["cut"], 600)
    np.save("bare.npy", values)
    save("named.csv", values, "x (m/s2),y (m/s2),z (m/s2)")
    save("turned.csv", values[:, ::-1] / 9.80665, "z (g),y (g),x (g)")
    save("other.csv", values, "x,y,w")
    channels = Channels()
    for name in ("bare.npy", "named.csv", "turned.csv"):
        example, channels = channels.read(name, 100, "")
        np.testing.assert_allclose(example.values, values, atol=1e-5)
    with pytest.raises(InputError, match="its channels are x, y, w, but the classifier's are x, y"):
        channels.read("other.csv", 100, "")
    save("named.csv", values, "a (east),a (north),b")
    save("turned.csv", values[:, [1, 0, 2]], "a (north),a (east),b")
    example, _ = Channels().read("named.csv", 100, "")[1].read("turned.csv", 100, "")
    np.testing.assert_allclose(example.values, values, atol=1e-5)


def test_a_run_in_the_datas_own_folder_judges_a_folder_without_torch(shm):
    save_states("{name}/{n}.csv")
    run = shm("fit", "--data.root=.", DATA[1], config="classify").folder
    verdicts = shm("classify", run, ".", "--out=judged").result["records"]
    assert [verdict["label"] for verdict in verdicts] == ["cut"] * 4 + ["sound"] * 4
    assert load(".")[0] == ["cut", "sound"]

    save("renamed.csv", ringing(9, *STATES["cut"], 600)[:, ::-1], "c,b,a")
    assert "--columns to classify" in shm("classify", run, "renamed.csv").err
    assert "needs one for each" in shm("classify", run, "renamed.csv", "--columns=a,b").err
    code = "from shm_lightning.cli.main import main, sys; main(); print('torch' in sys.modules)"
    command = [sys.executable, "-c", code, "classify", run, "renamed.csv", "--columns=a,2,c"]
    printed = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    assert (" cut " in printed, printed.split()[-1]) == (True, "False")


def test_a_checkpoint_reads_the_same_without_torch(tmp_path):
    tensor = torch.arange(24.0).reshape(4, 6)[1:, ::2].T
    torch.save({"a": [tensor, torch.tensor(3), torch.empty(0, 2)], "b": "text"}, tmp_path / "a")
    content = read_without_torch(tmp_path / "a")
    assert [part.tolist() for part in content["a"]] == [tensor.tolist(), 3, []]
    torch.save({"a": Path()}, tmp_path / "a")
    assert read_without_torch(tmp_path / "a") is None


def test_the_manuals_own_network(shm):
    save_states()
    page = (Path(__file__).parents[1] / "docs/classifiers.md").read_text("utf-8")
    Path("mine.py").write_text(page.split("```python")[1].split("```")[0])
    sys.path_importer_cache.clear()
    fit = shm("fit", "--model=mine.Spectral", *DATA, *QUICK, config="ipm_pcnn")
    del sys.modules["mine"]
    verdicts = shm("classify", fit.folder, "data/cut").result
    del sys.modules["mine"]
    assert (verdicts["model"], {r["label"] for r in verdicts["records"]}) == ("Spectral", {"cut"})


OWN = """
import torch
from shm_lightning.classify.classifier import Classifier

class Spectral(Classifier):
    def __init__(self, squash: torch.nn.Module, lines: int = 26):
        super().__init__()
        self.save_hyperparameters(ignore="squash")
        self.squash, self.lines = squash, lines

    def build(self, task):
        super().build(task)
        self.head = torch.nn.Linear(self.lines, len(task.classes))

    def forward(self, windows):
        spectrum = torch.fft.rfft(self.scaled(windows), dim=1).abs().mean(2)[:, : self.lines]
        return self.head(self.squash(spectrum / 10)).log_softmax(1)

    def training_step(self, batch, index):
        return torch.nn.functional.nll_loss(self(batch[0]), batch[1])

    def configure_optimizers(self):
        return torch.optim.Adam(self.parameters(), 0.3)
"""


def test_a_classifier_from_a_file_in_the_working_folder(shm):
    save_states()
    Path("own_spectral.py").write_text(OWN)
    sys.path_importer_cache.clear()
    model = "{class_path: own_spectral.Spectral, init_args: {lines: 20, squash: torch.nn.Tanh}}"
    epochs = "--trainer.max_epochs=5", "--trainer.check_val_every_n_epoch=1"
    fit = shm("fit", f"--model={model}", "--data=datamodules.FolderDataModule", *DATA, *epochs)
    assert (fit.status, fit.result["model"]) == (0, "Spectral")
    del sys.modules["own_spectral"]
    verdicts = shm("classify", fit.folder, "data").result["records"]
    assert [verdict["label"] for verdict in verdicts] == ["cut"] * 4 + ["sound"] * 4

    checkpoint, sprung = torch.load(fit.checkpoint), "open('sprung', 'w')\n"
    Path("script.py").write_text(sprung)
    (fit.folder / "shipped.py").write_text(sprung + OWN)
    for class_path, message in [
        ("gone.Spectral", "is not found"),
        ("script.Spectral", "is not found"),
        ("logs.ppinn.version_0.shipped.Spectral", "came with the run"),
        ("pathlib.Path", "is no Classifier"),
    ]:
        checkpoint["classifier"]["class_path"] = class_path
        torch.save(checkpoint, fit.checkpoint)
        refused = shm("classify", fit.folder, "data")
        assert (refused.status, message in refused.err) == (2, True)
    assert not Path("sprung").exists()


@pytest.mark.parametrize(
    ("kind", "array", "value"),
    [
        (DecisionTreeClassifier, lambda model: model.tree_.children_left, 10**6),
        (DecisionTreeClassifier, lambda model: model.tree_.children_right, 0),
        (DecisionTreeClassifier, lambda model: model.tree_.feature, -5),
        (SVC, lambda model: model._n_support, 10**6),
        (KNeighborsClassifier, lambda model: model._y, 7),
    ],
)
def test_a_stored_models_indices_are_checked(kind, array, value):
    features, labels = np.random.default_rng(0).normal(size=(30, 20)), np.arange(30) % 3
    model = kind().fit(features, labels)
    loaded = load_estimator(io.dumps(model), kind, 20, 3)
    assert np.array_equal(loaded.predict(features), model.predict(features))
    array(model)[0] = value
    with pytest.raises(ValueError, match="do not fit"):
        load_estimator(io.dumps(model), kind, 20, 3)
