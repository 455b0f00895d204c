"""The modal estimator, against closed forms and measured buildings."""

import numpy as np
import pytest
from scipy import signal
from vibrations import RATE, ambient, chain, decay, earthquake, noisy, respond

from shm_lightning.errors import InputError
from shm_lightning.modal.estimator import find_modes, fit_mode
from shm_lightning.modal.lines import Lines, Pole
from shm_lightning.modal.peaks import hidden_peak
from shm_lightning.modal.shapes import mac, mpc, pair_modes
from shm_lightning.modal.spectrum import singular_values
from shm_lightning.modal.transfer import modal_response, modal_transfer
from shm_lightning.records.reading import read_recording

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


def test_a_blow_that_was_not_measured():
    force = np.zeros((3000, 1))
    force[237:240, 0] = 0.3, 1, 0.3
    assert_finds(
        find_modes(RATE, noisy(respond(HZ, 0.02, force * SHAPES[:, 0]) @ SHAPES, 0)), HZ, 0.02
    )


def test_a_drifting_sensor():
    roof = ambient(HZ, SHAPES, 16)[:, 2]
    assert_finds(find_modes(RATE, roof + np.linspace(0, 500 * roof.std(), len(roof))), HZ, 0.015)


def test_a_machine_whose_speed_wanders():
    clean = ambient(HZ, SHAPES, 17, seconds=900)
    speed = 13.2 * (
        1 + 0.003 * signal.resample(np.random.default_rng(0).normal(size=20), len(clean))
    )
    found = find_modes(
        RATE, clean + clean.std() * np.sin(2 * np.pi * speed.cumsum() / RATE)[:, None]
    )
    assert_finds(found, HZ, 0.015)
    assert found.harmonics_hz == pytest.approx([13.2], rel=0.005)


def test_the_grounds_own_peak_is_no_mode():
    found = find_modes(RATE, *earthquake(HZ, SHAPES, 3))
    assert_finds(found, HZ, 0.03, SHAPES)
    assert any(abs(hz - 3.1) < 0.3 and "input" in reason for hz, reason in found.rejected)


def test_a_measured_force():
    force = np.random.default_rng(4).normal(size=(4000, 1))
    record = noisy(respond(HZ, 0.02, force * SHAPES[:, 2]) @ SHAPES, 5)
    assert_finds(find_modes(RATE, record, force), HZ, 0.02, SHAPES)


def test_two_sways_inside_one_peak():
    hz, shapes = [2.0, 2.02], np.array([[0.8, 0.6], [-0.6, 0.8]])
    found = find_modes(RATE, ambient(hz, shapes, 6, seconds=900))
    assert_finds(found, hz, 0.015)
    # So close a pair's shapes turn by about twice a frequency's error over their gap: 0.2 rad.
    assert mac(found.shapes, shapes).diagonal().min() > 0.9


def test_a_second_sway_shows_in_what_the_first_leaves():
    shapes = np.array([[0.8, 0.6, 0], [0, 0.6, 0.8]])
    record = ambient([9.9, 10.0], shapes * [[1], [0.3]], 0, seconds=100)
    lines = Lines.of(RATE, record, record[:, :0])
    strong, weak = (shape / np.linalg.norm(shape) for shape in shapes / lines.scale)
    first, second = Pole(990, 0.015, strong, 1), Pole(1000, 0.015, weak, 1)
    found = hidden_peak(lines, first, [first])
    assert found.frequency == pytest.approx(1000, rel=0.01)
    assert found.mac(second) > 0.8
    assert hidden_peak(lines, first, [first, second]) is None


def test_a_channel_that_drops_out_adds_no_mode():
    record = ambient(HZ, SHAPES, 21)
    record[6000:9000, 2] = 0
    assert find_modes(RATE, record).frequencies_hz == pytest.approx(HZ, rel=0.01)


def test_a_comb_in_the_load_makes_no_modes():
    white = np.random.default_rng(2).normal(size=14_000)
    load = (white + 0.8 * np.roll(white, 512))[:, None]  # an echo: a tooth every 0.2 Hz
    record = noisy(respond(HZ, 0.015, load * SHAPES.sum(1)) @ SHAPES, 3, 0.01)
    assert find_modes(RATE, record).frequencies_hz == pytest.approx(HZ, rel=0.015)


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


@pytest.mark.parametrize("colour", [[1], [1, -0.9], [1, -0.999], "low-pass", "constant"])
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


def test_a_late_channel_makes_a_mode_far_from_real_and_it_is_kept():
    record = ambient([5.0], [[1.0, 1.0]], 10)
    (mode,) = find_modes(RATE, np.column_stack([record[4:, 0], record[:-4, 1]])).modes
    assert mode.mpc == pytest.approx(np.cos(2 * np.pi * 5 * 0.04) ** 2, abs=0.03)
    assert mode.far_from_real
    early, late = mode.complex_shape
    assert np.angle(early / late) == pytest.approx(2 * np.pi * 5 * 0.04, abs=0.03)
    assert mode.complex_shape.real.tolist() == mode.shape.tolist()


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


def test_one_mode_in_five_seconds_of_an_earthquake():
    floors, ground = (part[800:1300] for part in earthquake(HZ, SHAPES, 14))
    mode = fit_mode(RATE, floors, ground, near_hz=2.3)
    assert mode.frequency_hz == pytest.approx(2, rel=0.005)
    assert mac(mode.shape, SHAPES[0]) > 0.99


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


@pytest.mark.parametrize(
    ("state", "sways"),
    [
        ("healthy", [1.141, 3.632, 6.299, 9.189, 12.065, 14.313]),
        ("cut", [1.129, 3.576, 6.244, 9.078, 11.933, 14.245]),
    ],
)
def test_the_six_storey_frame(shared_data, state, sways):
    recording = read_recording(shared_data / f"six_storey_steel_frame/{state}.xlsx", rate=200)
    found = find_modes(200, recording.values).frequencies_hz
    assert np.abs(found[:, None] / sways - 1).min(0).max() < 0.01
    translations = (recording.values[:, ::2] + recording.values[:, 1::2]) / 2
    found = find_modes(200, translations).frequencies_hz
    assert found[found < 16] == pytest.approx(sways, rel=0.01)


def test_the_hotel_has_one_mode_below_16_hz(shared_data):
    right = 0
    for file in sorted((shared_data / "hotel").glob("*.csv")):
        values = read_recording(file).values
        found = find_modes(100, values[:, 1:], values[:, 0]).frequencies_hz
        right += found[found < 16] == pytest.approx([4.45], abs=0.25)
    assert right == 11


def test_a_second_mode_at_three_times_the_first_is_no_overtone(shared_data):
    file = shared_data / "three_storey_model/northridge.csv"
    values = read_recording(file, rate=120).values[2000:4200]
    found = find_modes(120, values[:, 1:], values[:, 0])
    assert found.frequencies_hz == pytest.approx([3.69, 11.13, 16.52], rel=0.01)


def test_a_notched_peak_is_not_lost(shared_data):
    for file in sorted((shared_data / "two_storey_frame/states/load3").iterdir())[6:9]:
        found = find_modes(500, read_recording(file, rate=500).values, band=(2, 20))
        assert found.frequencies_hz[:2] == pytest.approx([4.16, 14.1], rel=0.01)


def test_an_earthquake_that_was_not_measured(shared_data):
    recording = read_recording(shared_data / "agency/berkeley_np1103p.zip")
    found = find_modes(recording.rate, recording.values)
    assert found.frequencies_hz[:2] == pytest.approx([1.06, 1.27], rel=0.015)  # the roof's peaks
    assert "evened out" in found.notes[-1]
    assert not found.doubts


def test_a_burst_hides_no_mode_and_is_doubted_where_none_explains_it():
    strength = np.exp(-(((np.arange(6000) / RATE - 20) / 2) ** 2))
    burst = np.random.default_rng(20).normal(size=(6000, 3)) * strength[:, None]
    found = find_modes(RATE, burst + ambient([30.0], np.ones((1, 3)), 19, seconds=60) / 300)
    assert_finds(found, [30], 0.015)
    assert not found.doubts
    assert "main modes may be missing" in find_modes(RATE, noisy(burst, 0)).doubts[0]
