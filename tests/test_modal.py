"""The modal estimator, against closed forms and measured buildings."""

import numpy as np
import pytest
from scipy import signal
from vibrations import RATE, ambient, chain, decay, earthquake, noisy, respond

from shm_lightning.errors import InputError
from shm_lightning.modal.estimator import find_modes
from shm_lightning.modal.shapes import mac, mpc, pair_modes
from shm_lightning.modal.spectrum import singular_values
from shm_lightning.modal.transfer import modal_response, modal_transfer

HZ, SHAPES = chain(3, 2.0)


def assert_finds(found, hz, damping, shapes=None):
    """These modes and no others, each within four of its standard errors."""
    assert found.frequencies_hz == pytest.approx(hz, rel=0.01)
    for mode, exact in zip(found.modes, hz, strict=True):
        assert abs(mode.frequency_hz - exact) < 4 * mode.frequency_error
        assert abs(mode.damping - damping) < 4 * mode.damping_error
        assert mode.shape.max() == np.abs(mode.shape).max() == 1
    if shapes is not None:
        assert mac(found.shapes, shapes).diagonal().min() > 0.99


@pytest.mark.parametrize("floors", [[2], [0, 2], [0, 1, 2]])
def test_ambient_motion(floors):
    found = find_modes(RATE, ambient(HZ, SHAPES, 1)[:, floors])
    assert_finds(found, HZ, 0.015, SHAPES[:, floors])
    assert not found.harmonics_hz


def test_a_free_decay_after_a_quiet_start():
    record = decay(HZ, SHAPES, 2)
    quiet = 0.02 * record.std() * np.random.default_rng(0).normal(size=(300, 3))
    assert_finds(find_modes(RATE, np.vstack([quiet, record])), HZ, 0.01, SHAPES)


def test_the_grounds_own_peak_is_no_mode():
    found = find_modes(RATE, *earthquake(HZ, SHAPES, 3))
    assert_finds(found, HZ, 0.03, SHAPES)


def test_a_measured_force():
    force = np.random.default_rng(4).normal(size=(4000, 1))
    record = noisy(respond(HZ, 0.02, force * SHAPES[:, 2]) @ SHAPES, 5)
    assert_finds(find_modes(RATE, record, force), HZ, 0.02, SHAPES)


def test_two_sways_inside_one_peak():
    hz, shapes = [2.0, 2.02], np.array([[0.8, 0.6], [-0.6, 0.8]])
    assert_finds(find_modes(RATE, ambient(hz, shapes, 6, seconds=900)), hz, 0.015, shapes)


def test_a_machine_beside_a_mode_is_a_harmonic_and_biases_nothing():
    clean = ambient(HZ, SHAPES, 7)
    time = np.arange(len(clean))[:, None] / RATE
    lines = np.sin(2 * np.pi * 2.0317 * time) * [1, 2, 2] + np.sin(2 * np.pi * 24.9 * time)
    without, found = (find_modes(RATE, clean + size * lines) for size in (0, clean.std()))
    assert found.harmonics_hz == pytest.approx([2.0317, 24.9], abs=0.002)
    for mode, unbiased in zip(found.modes, without.modes, strict=True):
        assert abs(mode.frequency_hz - unbiased.frequency_hz) < mode.frequency_error
        assert abs(mode.damping - unbiased.damping) < mode.damping_error


def test_the_errors_match_the_scatter():
    fits = [find_modes(RATE, ambient([3.0], [[1.0]], 2 * n, seconds=200)).modes for n in range(40)]
    assert {len(modes) for modes in fits} == {1}
    scores = [
        (
            (mode.frequency_hz - 3) / mode.frequency_error,
            (mode.damping - 0.015) / mode.damping_error,
        )
        for (mode,) in fits
    ]
    assert np.sqrt(np.mean(np.square(scores), axis=0)) == pytest.approx([1, 1], abs=0.3)


@pytest.mark.parametrize("colour", [[1], [1, -0.9], [1, -0.999], "constant"])
def test_noise_has_no_modes(colour):
    noise = np.random.default_rng(8).normal(size=(20_000, 3))
    if colour == "low-pass":
        noise = signal.sosfilt(signal.butter(8, 0.4, output="sos"), noise, axis=0)
    else:
        noise = 0 * noise if colour == "constant" else signal.lfilter([1], colour, noise, axis=0)
    found = find_modes(RATE, noise)
    assert not found.modes
    assert not found.harmonics_hz
    assert "no modes" in found.notes[0]


def test_a_short_record_says_that_its_damping_means_nothing():
    found = find_modes(RATE, ambient([2.0], [[1.0]], 9, seconds=20))
    assert found.modes[0].damping_is_vague
    assert "too short" in found.notes[0]


def test_units_offsets_and_dead_channels_change_nothing():
    record, gains = ambient(HZ, SHAPES, 11), np.array([1e-6, 1, 1e3])
    plain = find_modes(RATE, record)
    found = find_modes(RATE, np.column_stack([record * gains + 9.81, np.ones(len(record))]))
    assert found.frequencies_hz == pytest.approx(plain.frequencies_hz, rel=1e-5)
    assert mac(found.shapes[:, :3] / gains, plain.shapes).diagonal() == pytest.approx(1)
    assert not found.shapes[:, 3].any()


def test_sixty_channels():
    hz, shapes = (part[:6] for part in chain(60, 0.8))
    assert_finds(find_modes(RATE, ambient(hz, shapes, 12)), hz, 0.015, shapes)


def test_a_band_and_an_excluded_frequency():
    record = ambient(HZ, SHAPES, 13)
    assert_finds(find_modes(RATE, record, band=(4, 7)), HZ[1:2], 0.015)
    found = find_modes(RATE, record, exclude=[HZ[1]])
    assert_finds(found, HZ[::2], 0.015)
    assert (HZ[1], "excluded by the user") in found.rejected


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"rate": 0}, "rate"),
        ({"outputs": np.full((99, 2), np.nan)}, "missing"),
        ({"outputs": np.ones((2, 999))}, "time, channel"),
        ({"inputs": np.ones(5)}, "same time"),
        ({"band": (5, 2)}, "lower end first"),
        ({"band": (70, 80)}, "outside"),
        ({"exclude": [60]}, "not in the record"),
    ],
)
def test_bad_arguments(change, message):
    with pytest.raises(InputError, match=message):
        find_modes(**{"rate": RATE, "outputs": decay(HZ, SHAPES, 0)} | change)


def test_pairing_follows_shapes_through_a_crossing_and_leaves_strangers_out():
    first = np.array([2.0, 2.1, 6.0]), np.eye(3)
    second = (
        np.array([1.9, 2.05, 6.1, 9.0]),
        np.array([[0, 1, 0], [-2, 0, 0], [1, 1, 0], [0, 0, 1]]),
    )
    assert pair_modes(*first, *second) == [(0, 1), (1, 0)]
    assert pair_modes(np.empty(0), np.empty(0), *second) == []


def test_mpc_ignores_a_common_phase():
    assert mpc(np.array([1, -2]) * np.exp(0.7j)) == pytest.approx(1)
    assert mpc(np.array([1, 1j])) == pytest.approx(0)


def test_the_transfer_functions_slopes():
    s, omega, damping, step = 1j * np.linspace(1, 9, 30), np.array([4.0]), np.array([0.05]), 1e-7
    value, by_frequency, by_damping = modal_transfer(s, omega, damping)
    assert value[:, 0] == pytest.approx(signal.freqs([1, 0, 0], [1, 0.4, 16], s.imag)[1])
    for slope, moved in (by_frequency, (1 + step, 0)), (by_damping, (1, step)):
        difference = modal_response(s, omega * moved[0], damping + moved[1]) - value
        assert slope == pytest.approx(difference / step, rel=1e-4)


def test_white_noises_singular_values_are_its_density():
    noise = np.random.default_rng(15).normal(size=(50_000, 2)) * [1, 3]
    hz, values = singular_values(RATE, noise)
    assert values[hz > 10].mean(0) == pytest.approx(np.array([9, 1]) * 2 / RATE, rel=0.05)


def test_the_timber_building(shared_data):
    found = find_modes(100, np.load(shared_data / "timber_building/ambient.npy"))
    assert found.frequencies_hz[:3] == pytest.approx([1.882, 2.421, 2.689], rel=0.005)
