"""Records of a known state keep their class, and those of a new one do not."""

from pathlib import Path

import numpy as np
import pytest
from scipy import fft, linalg, signal

from shm_lightning.classify.autoregression import find_poles, lagged, lagged_gram
from shm_lightning.classify.calibration import prediction_limit
from shm_lightning.classify.chance import Score, doubts
from shm_lightning.classify.mode_check import ModeCheck
from shm_lightning.classify.runs import load_judge
from shm_lightning.records.recording import Recording

LOSS = np.eye(6)
STATES = {"healthy": 0 * LOSS[0], "storey2": 0.2 * LOSS[1], "storey5": 0.2 * LOSS[4]}


def ambient(rng, loss, shift=None, noise=0.05, redness=0.0):
    """120 s at 50 Hz of a six-storey shear frame, with 2% damping, under unmeasured forces."""
    drifts = np.eye(6) - np.eye(6, k=-1)
    squares, shapes = linalg.eigh(drifts.T * (2000 * (1 - loss)) @ drifts)
    omega = np.sqrt(squares) * (1 + (rng.uniform(-0.01, 0.01) if shift is None else shift))
    s = 2j * np.pi * fft.rfftfreq(6000, 1 / 50)[:, None]
    forces = fft.rfft(rng.normal(size=(6000, 6)), axis=0) / (1 + redness * s)
    motion = fft.irfft(forces * s**2 / (s**2 + 0.04 * omega * s + omega**2), axis=0) @ shapes.T
    return motion / motion.std() + noise * rng.normal(size=motion.shape)


def test_damage_of_a_new_kind_is_not_healthy_and_known_states_are_not_unknown(shm):
    rng = np.random.default_rng(0)
    for name, loss in STATES.items():
        Path("data", name).mkdir(parents=True)
        for n in range(8):
            np.save(f"data/{name}/{n}.npy", ambient(rng, loss))
    fit = shm("fit", "--data.root=data", "--data.rate=50", config="classify")
    judge = load_judge(fit.folder)

    def verdict(*state, **conditions):
        return judge.verdict(Recording(50, ambient(rng, *state, **conditions)))

    new = [verdict(0.1 * LOSS[storey]) for storey in (0, 2, 3, 5) * 5]
    assert sum(v.label != "unknown" for v in new) <= 2
    assert {v.nearest for v in new} == {"healthy"}
    assert sum(verdict(loss).label != name for name, loss in [*STATES.items()] * 14) <= 2
    # Another load and more noise are no new state, but every storey softer is one.
    windy = [verdict(STATES["healthy"], noise=0.1, redness=0.02) for _ in range(5)]
    assert [v.label for v in windy].count("healthy") >= 4
    assert "frequencies are 4." in verdict(STATES["healthy"], shift=-0.045).reason

    np.save("new.npy", ambient(rng, 0.1 * LOSS[2]))
    run = shm("classify", fit.folder, Path("new.npy").resolve())
    (record,), page = run.result["records"], (run.folder / "report.html").read_text("utf-8")
    assert (run.status, record["label"], record["nearest"]) == (0, "unknown", "healthy")
    assert "its modes differ" in record["reason"]
    assert all(record["reason"] in text for text in (run.out, page))
    assert "Status: ok. Model: SignatureClassifier, with 6 of 6 test records right" in page
    assert page.split('class="votes"')[1].split("</svg>")[0].count("fill=") == 1  # the grey
    assert str(Path.cwd()) not in page


def test_the_papers_scaling_of_each_channel_is_no_change_of_shape():
    rng = np.random.default_rng(1)
    check = ModeCheck.fit([[ambient(rng, loss)] for loss in STATES.values()], rescaled=True)
    gains = rng.uniform(0.5, 2, 6)
    assert check.objection(ambient(rng, STATES["storey2"]) * gains, 1, 50) is None
    assert check.objection(ambient(rng, STATES["storey5"]) * gains, 1, 50)


def test_the_measured_frame_keeps_its_states_and_refuses_one_that_it_never_saw(shm, shared_data):
    states = shared_data / "two_storey_frame/states"
    for name in ("load0", "load2", "load4"):
        Path("data", name).mkdir(parents=True)
        for path in sorted((states / name).iterdir())[:8]:
            Path("data", name, path.name).symlink_to(path)
    fit = shm("fit", "--data.root=data", "--data.rate=500", "--data.window=50", config="classify")
    assert fit.result["accuracy"] > 0.9  # from a tenth of a second
    fresh = shm("classify", fit.folder, *states.glob("load?/r1?.npy")).result["records"]
    given = [(Path(record["file"]).parent.name, record["label"]) for record in fresh]
    assert sum(label != (name if name[-1] in "024" else "unknown") for name, label in given) <= 1


def test_the_poles_and_their_errors_against_a_known_oscillator():
    pole, shape, rng = np.exp(-0.01 + 0.6j), np.array([0.6, -0.8]), np.random.default_rng(0)
    errors = []
    for _ in range(100):
        mode = signal.lfilter([1], np.poly([pole, pole.conjugate()]).real, rng.normal(size=3000))
        poles = find_poles(np.outer(mode, shape) + 0.1 * rng.normal(size=(3000, 2)), 8)
        best = poles.heights.argmax()
        assert abs(poles.shapes[best] @ shape) > 0.999
        error = poles.frequencies[best] - np.log(abs(np.log(pole)) / 2 / np.pi)
        errors.append(error / np.sqrt(poles.variances[best, 0]))
    assert np.sqrt(np.mean(np.square(errors))) == pytest.approx(1, abs=0.2)
    rows = lagged(values := rng.normal(size=(40, 3)), 5)
    np.testing.assert_allclose(lagged_gram(values, 5), rows.T @ rows, atol=1e-10)


@pytest.mark.parametrize("shape", [[1, 0.5, 0], [1, 1, 1], [0, 0, 0]])
def test_poles_are_found_with_no_noise_and_with_dead_or_copied_channels(shape):
    ringing = np.exp(np.arange(2000) * (-0.004 + 0.5j)).real
    poles = find_poles(np.outer(ringing, shape), 20)
    clear = np.exp(poles.frequencies[poles.heights > 100]) * 2 * np.pi
    assert clear.tolist() == pytest.approx([0.5] * any(shape), rel=1e-3)


def test_the_limit_is_passed_as_often_as_it_says():
    squares = np.random.default_rng(0).chisquare(10, (19, 20_000))
    assert np.mean(squares[0] > prediction_limit(squares[1:], 0.02)) == pytest.approx(0.02, rel=0.2)


@pytest.mark.parametrize(
    ("test", "validation", "chance", "sound"),
    [
        ((5, 8), (2, 8), 0.25, True),  # guessing gets so many once in 37
        ((4, 8), (8, 8), 0.25, False),  # once in 9
        ((2, 2), (2, 2), 0.5, True),
        ((2, 2), (1, 2), 0.5, False),
        ((18, 20), (18, 20), 0.9, False),  # as by always naming the common class
    ],
)
def test_a_score_must_beat_guessing(test, validation, chance, sound):
    scores = [Score("test", *counts, chance, 0.5, True) for counts in (test, validation)]
    assert (not doubts(*scores)) == sound
