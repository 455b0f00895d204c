import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from truth import relative_motion, smooth_noise

from shm_lightning.errors import InputError
from shm_lightning.records.units import GRAVITY
from shm_lightning.structures import ground_motions, newmark
from shm_lightning.structures.kinds.shear import shear_frame
from shm_lightning.structures.simulation import simulate

UNEVEN = shear_frame(np.array([3e4, 2e4, 2.5e4, 1e4]), np.array([5e7, 3e7, 4e7, 1e7]))


@given(st.integers(1, 40), st.floats(0.1, 1e6), st.floats(1e2, 1e10))
def test_uniform_chain_has_the_closed_form_frequencies(storeys, mass, stiffness):
    frame = shear_frame(np.full(storeys, mass), np.full(storeys, stiffness))
    angles = (2 * np.arange(1, storeys + 1) - 1) * np.pi / (2 * (2 * storeys + 1))
    expected = np.sqrt(stiffness / mass) * np.sin(angles) / np.pi
    np.testing.assert_allclose(frame.frequencies_hz, expected, rtol=1e-9)


@pytest.mark.parametrize("damping", [[0.0] * 4, [0.01, 0.05, 0.02, 0.3]])
def test_newmark_agrees_with_the_exact_solution(damping):
    rate, finer = 50, 100
    ground = smooth_noise(0, np.arange(500 * finer + 1) / rate / finer, 14)
    start = np.array([1e-4, -1e-4, 0, 2e-4])
    load = -np.outer(ground, UNEVEN.mass)
    exact = relative_motion(UNEVEN.mass, UNEVEN.stiffness, damping, rate * finer, load, start)[2]
    exact = (exact + ground[:, None])[::finer]
    response = newmark.respond(UNEVEN, np.array(damping), rate, ground[::finer], start)
    assert np.abs(response - exact).max() < 2e-4 * np.abs(exact).max()


def test_newmark_keeps_the_period_over_thousands_of_cycles():
    frame, time = shear_frame(np.ones(1), np.array([4900.0])), np.arange(10_000) / 40
    response = newmark.respond(frame, np.zeros(1), 40, 0 * time, np.array([-1 / 4900]))
    np.testing.assert_allclose(response[:, 0], np.cos(70 * time), atol=2e-5)


def test_el_centro_is_the_published_record():
    motion, rate = ground_motions.el_centro()
    assert rate == 50
    assert motion.min() / GRAVITY == pytest.approx(-0.31882)
    np.testing.assert_allclose(simulate().record.ground[::4], motion[:750], atol=1e-3)


def test_noise_is_as_loud_as_asked_and_seeded():
    settings = {"excitation": "white_noise", "seed": 4}
    clean = simulate(snr_db=None, **settings).record
    noisy = simulate(snr_db=20, input_snr_db=10, **settings).record
    assert np.abs(clean.ground).max() == pytest.approx(0.01 * GRAVITY)
    floor_noise = (noisy.acceleration - clean.acceleration).std(0) / clean.acceleration.std(0)
    np.testing.assert_allclose(floor_noise, 0.1, rtol=0.05)
    assert (noisy.ground - clean.ground).std() / clean.ground.std() == pytest.approx(0.316, 0.05)
    assert np.array_equal(noisy.acceleration, simulate(snr_db=20, **settings).record.acceleration)
    assert not np.allclose(clean.ground, simulate(excitation="white_noise", seed=5).record.ground)


def test_a_users_ground_motion_is_converted_and_resampled(tmp_path):
    time = np.arange(1001) / 100
    table = np.column_stack([time, 100 * smooth_noise(1, time, 10)])
    np.savetxt(tmp_path / "quake.txt", table, header="t acc(gal)")
    record = simulate(excitation="file", ground_file=str(tmp_path / "quake.txt"), rate=250).record
    expected = np.pad(smooth_noise(1, np.arange(2501) / 250, 10), (0, 1249))
    np.testing.assert_allclose(record.ground, expected, atol=1e-4)


def test_named_damage_repeats_up_the_frame():
    loss = simulate(storeys=8, damage="case3", duration=1).true_loss
    assert loss.tolist() == [0.3, 0.25, 0.15, 0.2, 0.1, 0.05, 0.3, 0.25]


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"mass": [1.0, 1.0], "stiffness": [1.0] * 3}, "3 values for 2 storeys"),
        ({"stiffness": [1.0, 0.0]}, "stiffness of storey 2 is 0"),
        ({"mass": float("nan")}, "finite"),
        ({"damage": [20.0]}, "below 1"),
        ({"damping": 2.0}, "0.02 is 2%"),
        ({"floors": [7]}, "1 to 6"),
        ({"duration": 1e9}, "samples"),
        ({"excitation": "file"}, "ground_file"),
        ({"excitation": "free", "initial_displacement": 0.0}, "Nothing moves"),
    ],
)
def test_bad_settings_are_refused(settings, message):
    with pytest.raises(InputError, match=message):
        simulate(**settings)
