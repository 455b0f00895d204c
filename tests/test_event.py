"""Drift, frequency through time and the sensors' checks, against simulated truth."""

import numpy as np
import pytest
from quakes import (
    FIRST_HZ,
    HEIGHT,
    RATE,
    noisy,
    recording_of,
    shaken,
    site_of,
    true_drift,
)
from scipy import signal, stats

from shm_lightning import InputError, Structure, assess_event
from shm_lightning.event import analysis
from shm_lightning.event.damage import Limits
from shm_lightning.event.drift import measure_drift
from shm_lightning.event.frequency import Track
from shm_lightning.event.spectrum import PERIODS, response_spectrum
from shm_lightning.records.recording import Channel, Place, Recording


def along_x(values, floors=range(5)):
    event = assess_event(site_of(), recording_of(values, floors))
    return event, event.directions["x"]


def test_an_elastic_building_is_unchanged_and_its_drifts_are_right():
    acceleration, displacement = shaken()
    event, x = along_x(noisy(acceleration) + 0.3, [0, 1, 4])
    assert (event.status, event.notes, x.verdict) == ("ok", (), "unchanged")
    assert [x.track.start.hz, x.track.end.hz] == pytest.approx([FIRST_HZ] * 2, rel=0.01)
    assert [list(span.storeys) for span in x.spans] == [[1], [2, 3, 4]]
    for span in x.spans:
        true = true_drift(displacement, span.storeys)
        assert span.drift.peak == pytest.approx(true, rel=0.02)
        assert 0.85 * true < span.drift.low < true < span.drift.high < 1.2 * true
    peaks = [floor.peak_acceleration for floor in x.floors]
    assert peaks == pytest.approx(np.abs(acceleration[:, [0, 1, 4]]).max(0), rel=0.01)


@pytest.mark.parametrize(
    ("drop", "recovery", "verdict"),
    [
        (0.2, np.inf, "softer"),
        (0.55, np.inf, "softer"),
        (1 / 6, 200, "undetermined"),
        (1 / 6, 3, "unchanged"),
    ],
)
def test_only_a_drop_that_a_sound_building_cannot_have_is_softer(drop, recovery, verdict):
    _, x = along_x(noisy(shaken(1, drop, recovery)[0]), [0, 4])
    assert x.verdict == verdict
    assert x.track.start.hz == pytest.approx(FIRST_HZ, rel=0.02)
    assert x.track.lowest.hz == pytest.approx(FIRST_HZ * (1 - drop), rel=0.08)
    assert ("again" in x.judgement.reason) == (verdict == "undetermined")


@pytest.mark.parametrize(
    ("seconds", "missing", "note"), [((13, 50), "before", "begins"), ((0, 19), "after", "ends")]
)
def test_a_record_cut_short_is_undetermined(seconds, missing, note):
    recording = recording_of(noisy(shaken(1, 0.55, np.inf)[0]), [0, 4]).between(*seconds)
    event = assess_event(site_of(), recording)
    assert event.directions["x"].verdict == "undetermined"
    assert f"record {missing} the strong motion" in event.directions["x"].judgement.reason
    assert any(f"record {note} during the shaking" in text for text in event.notes)


@pytest.mark.parametrize(("seed", "drop"), [(0, 0), (1, 0), (2, 0.3)])
def test_a_sudden_earthquake_with_only_noise_before_and_after(seed, drop):
    values = np.pad(shaken(seed, drop, is_sudden=True)[0], ((0, 6000), (0, 0)))
    _, x = along_x(noisy(values, 0.02), [0, 2, 4])
    assert x.verdict == ("softer" if drop else "unchanged")
    assert x.track.start.hz == pytest.approx(FIRST_HZ, rel=0.05)
    assert x.track.end.hz == pytest.approx(FIRST_HZ * (1 - drop), rel=0.02)
    assert min(window.end for window in x.track.windows) > 12


@pytest.mark.parametrize("seed", [0, 2])
def test_with_no_ground_sensor_an_elastic_building_is_not_softer(seed):
    acceleration, displacement = shaken(seed)
    event, x = along_x(noisy(acceleration), [2, 4])
    assert (event.status, x.unmeasured, x.spectrum) == ("ok", (1, 2), None)
    assert x.verdict != "softer"
    assert x.spans[0].drift.peak == pytest.approx(true_drift(displacement, [3, 4]), rel=0.03)


def test_the_interval_allows_for_the_offset_that_yielding_leaves():
    acceleration, displacement = shaken(2, yield_drift=0.0015)
    event, x = along_x(noisy(acceleration))
    true = true_drift(displacement, [1])
    assert abs(displacement[-300:, 1].mean()) > 0.05 * true * HEIGHT
    assert x.spans[0].drift.low < true < x.spans[0].drift.high
    assert (event.status, event.ranked_spans[0]) == ("ok", x.spans[0])


def test_the_corner_rises_with_the_noise():
    acceleration, displacement = shaken()
    drifts = [
        measure_drift(RATE, *noisy(acceleration, share)[:, [1, 0]].T, HEIGHT, FIRST_HZ)
        for share in (1e-4, 0.1)
    ]
    assert drifts[1].corner_hz > drifts[0].corner_hz
    assert all(drift.low < true_drift(displacement, [1]) < drift.high for drift in drifts)


@pytest.mark.parametrize(("late", "gain"), [(2, 1), (-3, 1), (0, 1.06)])
def test_the_interval_covers_a_wrong_clock_or_gain(late, gain):
    acceleration, displacement = shaken()
    lower, upper = noisy(acceleration)[:, [3, 4]].T
    drift = measure_drift(RATE, gain * np.roll(upper, late), lower, HEIGHT, FIRST_HZ)
    assert drift.low < true_drift(displacement, [4]) < drift.high


@pytest.fixture
def without_tracking(monkeypatch):
    """Frequency through time takes most of the time, and the sensors' checks come before it."""
    monkeypatch.setattr(analysis, "track_frequency", lambda *_: Track())


def spoiled(fault, n):
    values = noisy(shaken()[0])
    column, rng = values[:, n], np.random.default_rng(5)
    quiet = 0.002 * rng.standard_normal(len(values))
    if fault == "swapped":
        values[:, [n, 4]] = values[:, [4, n]]
        return values
    values[:, n] = {
        "clipped": column.clip(*0.5 * np.abs(column).max() * np.array([-1, 1])),
        "zero": 0 * column,
        "noise": quiet,
        "stops": np.where(np.arange(len(values)) < 1300, column, quiet),
        "reversed": -column,
        "in g": column / 9.81,
        "halved": column / 2,
        "across": noisy(shaken(2)[0])[:, n],
        "spike": column + 8.0 * (np.arange(len(values)) == 3000),
    }[fault]
    return values


FAULTS = ["clipped", "zero", "noise", "stops", "reversed", "in g", "across", "spike", "swapped"]


@pytest.mark.usefixtures("without_tracking")
@pytest.mark.parametrize("fault", FAULTS)
@pytest.mark.parametrize("floor", [0, 2])
def test_a_faulty_channel_is_named_and_gives_no_quietly_wrong_drift(fault, floor):
    event, x = along_x(spoiled(fault, floor), [0, 1, 2, 4])
    assert event.status == "unreliable"
    assert f"'f{floor}'" in event.reasons[0]
    for span in x.spans:
        assert span.doubtful or span.drift.high > true_drift(shaken()[1], span.storeys)


@pytest.mark.usefixtures("without_tracking")
@pytest.mark.parametrize("fault", [fault for fault in FAULTS if fault != "swapped"])
def test_with_two_channels_a_fault_is_still_found(fault):
    event, x = along_x(spoiled(fault, 4), [0, 4])
    assert "'f4'" in event.reasons[0]
    assert all(s.doubtful or s.drift.high > true_drift(shaken()[1], s.storeys) for s in x.spans)


@pytest.mark.usefixtures("without_tracking")
@pytest.mark.parametrize("floor", [0, 1, 4])
def test_a_halved_channel_is_named(floor):
    event, x = along_x(spoiled("halved", floor), [0, 1, 4])
    assert f"'f{floor}'" in event.reasons[0]
    assert all(span.doubtful for span in x.spans)


def test_the_ground_swapped_with_the_floor_above():
    event, x = along_x(noisy(shaken()[0])[:, [1, 0, 2, 3, 4]], [0, 1, 4])
    assert "'f0' and 'f1' look misplaced" in event.reasons[0]
    assert all(span.doubtful for span in x.spans)


def test_a_swap_on_one_side_of_the_plan_which_the_floors_means_hide():
    places = [Place(0), *(Place(n, "x", (0, y)) for n in (1, 4) for y in (-9, 0, 9))]
    channels = [Channel(f"c{n}", None, place) for n, place in enumerate(places)]
    values = noisy(shaken()[0][:, [0, 1, 1, 4, 4, 4, 1]])
    event = assess_event(site_of(), Recording(RATE, values, channels))
    assert "'c3' and 'c6' look misplaced" in event.reasons[0]


def test_a_lower_floor_given_as_a_second_sensor_on_the_roof():
    channels = [Channel(f"c{n}", None, Place(floor)) for n, floor in enumerate([0, 4, 4])]
    event = assess_event(site_of(), Recording(RATE, noisy(shaken()[0])[:, [0, 1, 4]], channels))
    assert "'c1' and 'c2' are given one place" in event.reasons[0]


@pytest.mark.parametrize("floors", [[0, 4], [0, 1, 4]])
def test_relative_accelerations_given_as_absolute(floors):
    values = noisy(shaken()[0])
    values[:, 1:] -= values[:, :1]
    assert "set sensors.relative" in along_x(values, floors)[0].reasons[0]


def test_twist_and_the_edges():
    """Sway along y and twist are two elastic responses. The sensors stand 6 m from the centre."""
    (sway, moved), (turn, turned) = shaken(0), shaken(2)
    twist, angle = 0.03 * (turn[:, 4] - turn[:, 0]), 0.03 * turned[:, 4]
    channels = [Channel("ground", None, Place(0, "y"))]
    channels += [Channel(f"at {x}", None, Place(4, "y", (x, 2))) for x in (-6, 6)]
    values = noisy(np.c_[sway[:, 0], sway[:, 4] - 6 * twist, sway[:, 4] + 6 * twist])
    event = assess_event(site_of(plan=[20, 10], azimuth=0), Recording(RATE, values, channels))
    (span,) = event.directions["y"].spans
    assert span.twist == pytest.approx(np.abs(angle).max(), rel=0.03)
    assert [edge.side for edge in span.edges] == ["south", "north"]
    for edge, x in zip(span.edges, (-10, 10), strict=True):
        true = np.abs(moved[:, 4] + x * angle).max() / (4 * HEIGHT)
        assert edge.drift.peak == pytest.approx(true, rel=0.03)


def test_the_response_spectrum_against_a_solver_in_time():
    ground = shaken()[0][:2500, 0]
    spectrum, fine = response_spectrum(RATE, ground), signal.resample_poly(ground, 4, 1)
    fine = np.pad(fine, (0, 4000))
    for period, found in zip(PERIODS[::8], spectrum[::8], strict=True):
        omega = 2 * np.pi / period
        system = signal.cont2discrete(([omega**2], [1, 0.1 * omega, omega**2]), 1 / 400, "foh")
        assert found == pytest.approx(
            np.abs(signal.lfilter(system[0][0], system[1], fine)).max(), 0.02
        )


def test_hazus_states_and_their_chances():
    limits = Limits.of(Structure(storeys=2, hazus="c1m.mc"), "y")
    assert list(limits.drifts.values()) == [0.005, 0.0087, 0.0233, 0.06]
    assert [limits.state(drift) for drift in (0.004, 0.02, 0.07)] == [
        "none",
        "moderate",
        "complete",
    ]
    chances = limits.chances(0.02)
    assert sum(chances.values()) == pytest.approx(1)
    worse = chances["extensive"] + chances["complete"]
    assert worse == pytest.approx(stats.lognorm(0.4, scale=0.0233).cdf(0.02))


def test_the_engineers_own_limits():
    structure = Structure(storeys=2, drift_limits={"x": {"cracked": "0.3%", "yielded": 0.01}})
    limits = Limits.of(structure, "x")
    assert (limits.state(0.004), limits.chances(0.004)) == ("cracked", None)
    assert Limits.of(structure, "y") is None


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"hazus": "X9.MC"}, "W1, W2, S1"),
        ({"hazus": "URM.HC"}, "URM.LC, URM.PC"),
        ({"drift_limits": {"slight": 0.5}}, "0.005 or 0.5%"),
        ({"drift_limits": {"slight": 0.02, "moderate": 0.01}}, "rising"),
        ({"hazus": "C1.MC", "drift_limits": {"slight": 0.01}}, "keep one"),
    ],
)
def test_bad_limits_are_refused(keys, message):
    with pytest.raises(InputError, match=message):
        Structure(storeys=2, **keys)
