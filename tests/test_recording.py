"""Channels with their places, stretches of time, arrays' checks and broken channels."""

from datetime import UTC, datetime

import numpy as np
import pytest
from scipy import signal

from shm_lightning.errors import InputError
from shm_lightning.records.files import digests
from shm_lightning.records.inspection import inspect_file
from shm_lightning.records.reading import read_record, read_recording
from shm_lightning.records.record import Record
from shm_lightning.records.recording import Channel, Place, Recording
from shm_lightning.records.site import Structure, checked_site

RNG = np.random.default_rng(0)
TIME = np.arange(3000) / 100
GROUND = RNG.normal(size=3000)


def swaying(hz, load=GROUND, damping=0.03):
    w = 2 * np.pi * hz
    return signal.lsim(([w * w], [1, 2 * damping * w, w * w]), load, TIME)[1]


U, V, TWIST = swaying(2), swaying(3), 0.1 * swaying(4.4)


def save(path, **columns):
    table = np.column_stack([TIME, *columns.values()])
    np.savetxt(path, table, "%.12g", ",", header=",".join(["time", *columns]), comments="")
    return path


def site(structure=None, **sensors):
    return checked_site({"structure": structure, "sensors": {"unit": "g"} | sensors}, "site.yaml")


def test_channels_keep_their_places_and_a_floor_gives_its_centre(tmp_path):
    path = save(
        tmp_path / "a.csv", g=GROUND, west=V - 8 * TWIST, east=V + 2 * TWIST, edge=5 * TWIST - U
    )
    places = site(
        channels={
            "g": {"floor": 0, "direction": "x"},
            "west": {"floor": 2, "direction": "y", "at": [-8, 0]},
            "east": {"floor": 2, "direction": "Y", "at": [2, 3]},
            "edge": {"floor": 2, "direction": "-x", "at": [1, 5]},
        }
    )
    recording = read_recording(path, places)
    assert recording.channels[3] == Channel("edge", "m/s2", Place(2, "x", (1, 5)))
    np.testing.assert_allclose(recording.values[:, 3], 9.80665 * (U - 5 * TWIST), atol=1e-9)
    along_x, along_y = read_record(path, places), Record.of(recording, "y")
    np.testing.assert_allclose(along_x.acceleration[:, 0], 9.80665 * U, atol=1e-9)
    np.testing.assert_allclose(along_x.ground, 9.80665 * GROUND, atol=1e-9)
    np.testing.assert_allclose(along_y.acceleration[:, 0], 9.80665 * V, atol=1e-9)
    assert (places.excitation, along_x.floors, along_y.ground) == ("ground", (2,), None)
    assert along_x.faults == along_x.remarks == ()


def test_a_lone_sensor_off_the_centre_is_remarked_on_and_an_unused_fault_is_not(tmp_path):
    channels = {
        "a": {"floor": 1, "direction": "x", "at": [0, 5]},
        "b": {"floor": 1, "direction": "z"},
    }
    recording = read_recording(save(tmp_path / "a.csv", a=U, b=0 * U), site(channels=channels))
    record = Record.of(recording)
    assert (len(recording.faults), record.faults) == (1, ())
    assert "includes any twist" in record.remarks[0]


@pytest.mark.parametrize(
    ("stretch", "rows"),
    [("@16:25.5", slice(1600, 2550)), ("@:0.07", slice(7)), ("@29:", slice(2900, None))],
)
def test_a_stretch_is_read_by_name(tmp_path, stretch, rows):
    np.savez(path := tmp_path / "a@b.npz", first=U, second=V, fs=100)
    name = f"{path}#second{stretch}"
    recording = read_recording(name)
    np.testing.assert_array_equal(recording.values[:, 0], V[rows])
    np.testing.assert_allclose(recording.time, TIME[rows])
    assert digests(name) == digests(path)


@pytest.mark.parametrize("stretch", ["@31:", "@5:5", "@9:2", "@0:45", "@-5:", "@16", "@1:2:3"])
def test_a_stretch_outside_the_record_is_refused(tmp_path, stretch):
    with pytest.raises(InputError, match="not a stretch"):
        read_recording(f"{save(tmp_path / 'a.csv', a=U)}{stretch}")


def test_slicing_moves_the_clock():
    noon = datetime(2024, 3, 1, 12, tzinfo=UTC)
    cut = Recording(100, U[:, None], [Channel("a")], noon).between(10).between(2.5, 3)
    assert (cut.start, cut.start_time) == (12.5, noon.replace(second=12, microsecond=500_000))
    np.testing.assert_array_equal(cut.values[:, 0], U[1250:1300])
    record = Record(100, U[:, None], (1,), GROUND).between(end=4)
    np.testing.assert_array_equal(record.ground, GROUND[:400])


def test_one_number_serves_every_storey():
    structure = Structure(mass=5e4, height=np.array([4, 3, 3]), hazus="c1.mc")
    assert (structure.storeys, structure.mass) == (3, [5e4] * 3)
    assert structure.hazus == {"x": "C1.MC", "y": "C1.MC"}
    assert site({"storeys": 2, "height": 3}, floors={2: "a"}).structure.height == [3, 3]
    with pytest.raises(InputError, match=r"site\.yaml: structure is missing"):
        site(floors={2: "a"}).required_structure()


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"mass": 5}, "count of storeys is not known.*`storeys: 3`"),
        ({"mass": [5, -1]}, "structure.mass, storey 2: should be greater than 0"),
        ({"mass": [5, 5], "storeys": 3}, "storeys is 3 and mass has 2"),
        ({"stiffness": [5, 5]}, "stiffness needs mass"),
        ({"storeys": 2, "hazus": "concrete"}, "write it as C1.MC"),
    ],
)
def test_a_bad_structure_is_refused(keys, message):
    with pytest.raises(InputError, match=message):
        Structure(**keys)


def test_floors_listed_top_first_are_sorted_with_their_columns():
    record = Record(100, np.column_stack([U, V]), floors=[3, 1])
    assert record.floors == (1, 3)
    np.testing.assert_array_equal(record.acceleration, np.column_stack([V, U]))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"rate": 0}, "the rate is 0"),
        ({"rate": "100"}, "the rate is '100'"),
        ({"floors": (0, 1)}, "names floor 0"),
        ({"floors": (2, 2)}, "floor 2 twice"),
        ({"floors": (1, 2.5)}, "each column's floor"),
        ({"acceleration": np.array([U, V])}, r"shape \(2, 3000\)"),
        ({"acceleration": np.where([[0, 0], [0, 1]], np.nan, 1)}, "floor 4 is nan at index 1"),
        ({"ground": GROUND[1:]}, r"ground has shape \(2999,\)"),
        ({"ground": np.append(GROUND[1:], np.inf)}, "ground's acceleration is inf"),
        ({"force": GROUND}, "force has shape"),
    ],
)
def test_bad_arrays_are_refused(change, message):
    with pytest.raises(InputError, match=message):
        Record(**{"rate": 100, "acceleration": np.column_stack([U, V]), "floors": (1, 4)} | change)


def blurred(values, share=0.003):
    return values + share * np.abs(values).max() * np.random.default_rng(1).normal(size=3000)


BLOW = np.sin(np.pi * np.clip((TIME - 1) / 0.15, 0, 1))


@pytest.mark.parametrize(
    ("name", "broken", "fault"),
    [
        ("a", np.where(TIME < 15, U[1500], U), "frozen from second 0 to 15"),
        ("a", np.where(abs(TIME - 12.005) < 1, 0.3, U), "frozen from second 11.01 to 13.01"),
        ("a", blurred(U.clip(-0.5 * U.max(), 0.5 * U.max())), "is clipped"),
        ("a", blurred(U.clip(None, 0.5 * U.max())), "is clipped"),
        ("ground", np.where(TIME < 15, 0, GROUND), "frozen from second 0"),
        ("ground", GROUND.clip(-2, 2), "is clipped"),
        ("force", GROUND.clip(-2, 2), "is clipped"),
        ("force", BLOW.clip(0, 0.7), "is clipped"),
        ("force", blurred(BLOW.clip(0, 0.7), 0.001), "is clipped"),
    ],
)
def test_files_arrays_and_inspect_find_the_same_faults(tmp_path, name, broken, fault):
    columns = {"a": U, "b": V, "ground" if name == "ground" else "force": GROUND} | {name: broken}
    path = save(tmp_path / "a.csv", **columns)
    load = {"ground": "ground"} if name == "ground" else {"force": {2: "force"}}
    record = read_record(path, site({"mass": [1, 1]}, floors={1: "a", 2: "b"}, **load))
    for found in (record.faults, record.find_faults(), inspect_file(path).warnings):
        assert len(found) == 1
        assert fault in found[0]
    assert record.faults[0].startswith(f"Channel {name!r}")


def test_opposed_sensors_on_one_floor_are_named(tmp_path):
    path = save(tmp_path / "a.csv", a=U + TWIST, b=blurred(TWIST - 0.8 * U, 0.1))
    (fault,) = read_record(path, site(floors={1: ["a", "b"]})).faults
    assert "'b' of" in fault
    assert "moves against 'a'" in fault
    assert read_record(path, site(floors={1: ["a", "b"]}, scale={"b": -1})).faults == ()


@pytest.mark.parametrize("bits", [6, 10, 16, 52])
@pytest.mark.parametrize("damping", [0, 0.01, 0.2])
def test_a_sound_decay_has_no_fault_however_coarse(bits, damping):
    floors = np.column_stack([swaying(2, BLOW, damping), 0.3 * swaying(5, BLOW, damping)])
    steps = np.round(floors / np.abs(floors).max() * 2 ** (bits - 1))
    force = np.column_stack([0 * BLOW, np.round(BLOW * 2 ** (bits - 1))])
    assert Record(100, steps, (1, 2), force=force).find_faults() == ()
    assert Record(100, steps, (1, 2), ground=force[:, 1]).find_faults() == ()


def test_measured_records_have_no_fault(shared_data):
    patterns = ["three*/*.csv", "hotel/event0*", "imperial*/*.csv", "bearings/*/load0.npy"]
    for path in [path for pattern in patterns for path in shared_data.glob(pattern)]:
        assert not [w for w in inspect_file(path).warnings if w.startswith("Channel")]
