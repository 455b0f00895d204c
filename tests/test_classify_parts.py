import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from scipy import special
from sklearn import metrics
from torch import nn

from datamodules.iit_mandi import stand_in
from shm_lightning.classify.calibration import fit_sharpness
from shm_lightning.classify.examples import Channels, Example
from shm_lightning.classify.ipm import inner_product_matrix
from shm_lightning.classify.networks import Network, Sizes
from shm_lightning.classify.scores import score_windows
from shm_lightning.classify.signal_branch import SignalBranch
from shm_lightning.classify.splits import Task, split
from shm_lightning.classify.windows import Windows
from shm_lightning.errors import InputError


def examples(lengths, labels):
    rng = np.random.default_rng(0)
    return [
        Example(100, rng.normal(size=(length, 2)), source=f"r{n}", label=label)
        for n, (length, label) in enumerate(zip(lengths, labels, strict=True))
    ]


def task(classes, protocol="record"):
    return Task(list("abcd"[:classes]), Channels(), protocol, 50, 0, True)


def test_the_inner_product_matrix_of_two_sines():
    angle = 2 * torch.pi * torch.arange(50.0) / 25
    window = torch.stack([2 * angle.sin(), (angle + torch.pi / 3).sin()], dim=1)
    torch.testing.assert_close(
        inner_product_matrix(window[None])[0], torch.tensor([[2, 0.5], [0.5, 0.5]])
    )


@given(st.integers(1, 30), st.integers(1, 30))
def test_windows_are_views_of_any_length_and_step(length, step):
    records = examples([30, 47], [0, 1])
    windows = Windows.over(records, length, step)
    expected = [
        r.values[n : n + length]
        for r in records
        for n in range(0, len(r.values) - length + 1, step)
    ]
    np.testing.assert_array_equal(windows.stack(range(len(windows))), expected)
    assert np.shares_memory(windows[len(windows) - 1], records[1].values)


def test_the_papers_protocol_gives_its_counts():
    splits = split(
        examples([137_500, 120_250, 139_500, 109_500], range(4)), task(4, "paper"), None, 0
    )
    assert (len(splits.train), len(splits.test), splits.kind) == (8108, 2027, "window")
    assert not {*zip(splits.train.owners, splits.train.starts, strict=True)} & {
        *zip(splits.test.owners, splits.test.starts, strict=True)
    }
    assert {(e.values.min(), e.values.max()) for e in splits.examples} == {(0, 1)}


def test_the_splits_share_no_sample_and_say_when_they_share_records():
    splits = split(examples([1000] * 7, [0] * 5 + [1] * 2), task(2), None, 0)
    parts = [
        [e.values for e in part.examples] for part in (splits.train, splits.validation, splits.test)
    ]
    assert [len(part) for part in parts] == [5, 3, 3]
    assert not any(np.shares_memory(a, b) for n in range(3) for a in parts[n] for b in parts[n - 1])
    assert sum(len(values) for part in parts for values in part) == 7000 - 4 * 20
    assert (splits.kind, "not independent: b had" in splits.notes[0]) == ("block", True)
    with pytest.raises(InputError, match="is a copy of"):
        split(examples([1000], [0]) + examples([1000], [1]), task(2), None, 0)


@pytest.mark.parametrize(
    ("samples", "kernels", "pool"), [(600, (7, 5), 2), (101, (4, 3), 3), (40, (3, 1), 1)]
)
def test_the_fast_branch_equals_plain_layers(samples, kernels, pool):
    torch.manual_seed(0)
    fast = SignalBranch((64, 128), kernels, pool).double()
    signal, weights = torch.randn(11, samples).double(), torch.randn(11, 128).double()
    signal[0] = 0.5  # ties everywhere
    outputs = fast(signal), fast.plain()(signal)
    torch.testing.assert_close(*outputs)
    torch.testing.assert_close(
        *(torch.autograd.grad((o * weights).sum(), list(fast.parameters())) for o in outputs)
    )


def test_ipm_pcnn_has_the_papers_shapes():
    network, shapes = Network("ipm_pcnn", Sizes(), 50, 12, 4), []
    for layer in network.modules():
        if isinstance(layer, nn.Conv2d | nn.MaxPool2d | nn.Linear):
            layer.register_forward_hook(
                lambda _, __, output: shapes.append(tuple(output.shape[1:]))
            )
    network(torch.randn(2, 50, 12))
    assert shapes == [(64, 10, 10), (64, 5, 5), (128, 3, 3), (150,), (100,), (4,)]
    assert network.dense[0].in_features == 256


@pytest.mark.parametrize("architecture", ["ipm_pcnn", "cnn1d", "cnn2d"])
@pytest.mark.parametrize(("window", "channels"), [(1, 1), (50, 3), (7, 8), (20, 30)])
def test_the_networks_take_any_size(architecture, window, channels):
    assert Network(architecture, Sizes(), window, channels, 5)(
        torch.randn(2, window, channels)
    ).shape == (2, 5)


def test_the_scores_agree_with_scikit_learn():
    windows = Windows.over(examples([500, 900, 300], range(3)), 10, 10)
    chances = np.random.default_rng(0).normal(size=(len(windows), 3)) + np.eye(3)[windows.labels]
    scores, pair = score_windows(windows, chances, "abc"), (windows.labels, chances.argmax(1))
    expected = metrics.precision_recall_fscore_support(*pair, average="macro")[:3]
    np.testing.assert_allclose(
        [scores[name] for name in ("precision", "recall", "f1")], expected, rtol=1e-6
    )
    assert scores["accuracy"] == pytest.approx(metrics.accuracy_score(*pair))
    assert scores["confusion"] == metrics.confusion_matrix(*pair).tolist()


def test_calibration_undoes_overconfidence_and_is_never_certain():
    rng = np.random.default_rng(0)
    logits = 2 * rng.normal(size=(4000, 3))
    labels = (logits + rng.gumbel(size=logits.shape)).argmax(1)
    assert fit_sharpness(50 * logits, labels) == pytest.approx(1 / 50, rel=0.07)
    perfect = 9.0 * np.eye(2)[[0, 1] * 4]
    assert special.softmax(fit_sharpness(perfect, perfect.argmax(1)) * perfect[0])[
        0
    ] == pytest.approx(0.9, abs=1e-3)


def test_the_stand_ins_noise_is_as_stated():
    clean, noisy = (stand_in(1, snr_db, 0)[0].values for snr_db in (200, 10))
    assert clean.shape == (15_000, 12)
    assert (noisy - clean).std() / np.sqrt(clean.var(0).mean()) == pytest.approx(10**-0.5, rel=0.02)
