"""Monitoring a folder of records: the history, tracking, sensors and location."""

import json
import os
import re
import shutil
import signal
import sqlite3
import subprocess
import sys
import time
from contextlib import closing, suppress
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from distributed import LocalCluster
from seasons import Building, record_name, save_season, times

from shm_lightning import monitor_structure as monitor
from shm_lightning.errors import InputError
from shm_lightning.monitor import entries, tracking
from shm_lightning.monitor.entries import Entry
from shm_lightning.monitor.judging import judge
from shm_lightning.monitor.tables import TimeTable
from shm_lightning.monitor.tracking import Pairing, track

SHORT = {"seconds": 60, "rate": 50}
WEEK = "2026-03-07"


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def read(monkeypatch):
    """The names of the files that are read in this process."""
    names, read_recording = [], entries.read_recording

    def counted(path, *arguments):
        names.append(path.name)
        return read_recording(path, *arguments)

    monkeypatch.setattr(entries, "read_recording", counted)
    return names


def season(records=20, storeys=3):
    save_season(Path(), 0, storeys, records, 0, **SHORT)
    return sorted(Path("records").iterdir())


def watch(out="out", **options):
    return monitor("records", WEEK, **{"rate": 50, "out": out, "jobs": 1} | options)


def test_a_season_raises_one_alarm_and_names_the_storey(shm, monkeypatch):
    storey = save_season(Path(), 1, 4, records=100, damaged=10, rate=50)
    arguments = ["records", "--healthy-until=2026-03-30", "--site=site.yaml", "--jobs=1"]
    run = shm("monitor", *arguments, "--conditions=air.csv")
    assert run.status == 0
    (alarm,) = run.result["alarms"]
    assert alarm["start"] > times([45])[0].isoformat()
    assert [part["storeys"] for part in alarm["where"]["damaged"]] == [[storey]]
    assert f"Where: storey {storey}" in (run.folder / "report.html").read_text()
    assert alarm["shapes"] > 1
    assert "in the mode shapes alone" in (run.folder / "report.html").read_text()
    assert run.result["data"] == "simulated"
    assert not run.result["sensors"]

    first = run.result
    monkeypatch.delattr("shm_lightning.identify.methods.find_damage")
    again = shm("monitor", *arguments, "--conditions=air.csv")
    assert "100 kept, 0 to read" in again.err
    assert again.result == first

    page = (Path(__file__).parents[1] / "docs/monitor.md").read_text()
    run.folder.rename("watch")
    example = re.search(r"```python\n(.*?)```", page, re.DOTALL)[1]
    exec(example.replace("2026-03-31", "2026-03-30"), names := {})
    assert names["result"].to_json() == first


def test_the_hotels_earthquakes_raise_no_alarm(shared_data):
    Path("records").mkdir()
    for month, path in enumerate(sorted((shared_data / "hotel").glob("*.csv")), start=1):
        shutil.copy(path, f"records/2020-{month:02}-03.csv")
    Path("site.yaml").write_text("sensors: {ground: ground, floors: {2: floor2, 6: roof}}")
    for month in (4, 6, 8):
        result = monitor("records", f"2020-{month:02}-03", site="site.yaml", out="out", jobs=1)
        assert not result.alarms
        assert not result.sensors
        assert result.modes[0]["frequency_hz"] == pytest.approx(4.45, rel=0.04)

    for path in sorted(Path("records").iterdir())[4:]:
        path.unlink()
    by_name = monitor("records", "2020-04-03", out="no site", jobs=1)
    assert [r["f1"] for r in by_name.rows] == pytest.approx([r["f1"] for r in result.rows[:4]])
    assert "an input: ground" in by_name.notes[0]
    assert any("Only the frequencies" in note for note in by_name.notes)


def test_only_new_and_changed_files_are_read_and_the_result_is_that_of_one_run(read):
    paths = season()
    late, other = paths[3].read_bytes(), paths[18].read_bytes()
    paths[3].write_bytes(late[:2000])  # still being written
    paths[18].unlink()
    Path("records/no date.npy").write_bytes(late)
    first = watch().to_json()
    assert [s["name"] for s in first["skipped"]] == [paths[3].name, "no date.npy"]
    assert str(Path.cwd()) not in json.dumps(first)

    read.clear()
    paths[3].write_bytes(late)
    paths[18].write_bytes(other)
    paths[5].touch()
    before = paths[6].stat()
    np.save(paths[6], np.load(paths[6])[::-1])
    os.utime(paths[6], ns=(before.st_atime_ns, before.st_mtime_ns))
    paths[7].rename(renamed := paths[7].with_name(f"deck_{paths[7].name}"))
    Path("records/no date.npy").unlink()
    second = watch()
    assert sorted(read) == [paths[3].name, paths[6].name, paths[18].name, renamed.name]
    fresh = watch("fresh")
    assert fresh.rows[-1]["shapes"] > 0
    assert (second.rows, second.to_json()) == (fresh.rows, fresh.to_json())
    with closing(sqlite3.connect("out/history.sqlite")) as database:
        assert database.execute("PRAGMA user_version").fetchone() == (1,)
        scores = database.execute("SELECT time, score FROM scores").fetchall()
    assert scores == [(row["time"], row["score"]) for row in fresh.rows]


def test_archived_records_stay_unless_they_were_read_at_another_rate():
    paths = season(12)
    rows = watch().rows
    paths[0].unlink()
    assert watch().rows == rows
    faster = watch(rate=100)
    assert [row["f1"] for row in faster.rows] == pytest.approx([2 * r["f1"] for r in rows[1:]])
    assert "another site file or rate" in faster.to_json()["skipped"][0]["reason"]


def test_a_headers_time_comes_before_the_names_and_columns_go_by_name():
    paths = season(8)
    rows = watch().rows
    for n, path in enumerate(paths):
        stamps = pd.date_range(times([n / 2])[0], periods=3000, freq="20ms", name="time")
        frame = pd.DataFrame(np.load(path), stamps, ["a", "b", "c"])
        frame.iloc[:, :: 1 if n < 6 else -1].to_csv(f"records/2020-01-{9 - n:02}.csv")
        path.unlink()
    result = watch("dated", rate=None)
    assert [row["time"] for row in result.rows] == [row["time"] for row in rows]
    assert [row["f2"] for row in result.rows] == pytest.approx([r["f2"] for r in rows], rel=1e-3)
    assert not result.sensors


def test_a_kill_and_two_runs_at_once_lose_nothing():
    season(24)
    command = [sys.executable, "-m", "shm_lightning", "monitor", "records", "--rate=50"]
    command += [f"--healthy-until={WEEK}", "--out=out", "--jobs=1"]

    def kept():
        with suppress(sqlite3.Error), closing(sqlite3.connect("out/history.sqlite")) as database:
            return database.execute("SELECT count(*) FROM records").fetchone()[0]
        return 0

    with subprocess.Popen(command) as victim:
        while victim.poll() is None and not kept():
            time.sleep(0.02)
        victim.kill()
    assert victim.returncode == -signal.SIGKILL
    before = kept()
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as other:
        while other.poll() is None and f"{before} kept" not in other.stderr.readline():
            pass
        ours = watch()  # waits for the other
    assert other.returncode == 0
    fresh = watch("fresh")
    assert ours.rows == fresh.rows
    assert json.loads(Path("out/result.json").read_text()) == fresh.to_json()


def test_local_cores_and_a_cluster_give_the_same():
    season(10)
    rows = watch().rows
    assert watch("cores", jobs=2).rows == rows
    quiet = {
        "protocol": "tcp",
        "host": "127.0.0.1",
        "dashboard_address": "127.0.0.1:0",
        "processes": False,
    }
    with LocalCluster(n_workers=1, threads_per_worker=2, **quiet) as cluster:
        assert watch("dask", scheduler=cluster.scheduler_address).rows == rows
        assert cluster.scheduler.n_tasks > 0


def test_a_history_is_never_misread_or_mixed_with_another():
    paths = season(4)
    watch()
    Path("records").rename("moved")
    assert len(monitor("moved", WEEK, rate=50, out="out").rows) == 4
    Path("records").mkdir()
    shutil.copy(Path("moved", paths[0].name), "records/2026-01-01.npy")
    with pytest.raises(InputError, match="of another folder"):
        watch()
    with pytest.raises(InputError, match=r"no record can be used.*--rate"):
        watch("other", rate=None)
    with closing(sqlite3.connect("out/history.sqlite")) as database:
        database.execute("PRAGMA user_version = 2")
    with pytest.raises(InputError, match="has format 2"):
        watch()
    Path("out/history.sqlite").write_text("not a database" * 99)
    with pytest.raises(InputError, match="move it away"):
        watch()


FAULTS = {
    "are swapped": (("column 1", "column 3"), lambda a, rng: a[:, [2, 1, 0, 3]]),
    "is reversed": (("column 2",), lambda a, rng: a * [1, -1, 1, 1]),
    "is dead": (("column 4",), lambda a, rng: a * [1, 1, 1, 0]),
    "its gain": (("column 1",), lambda a, rng: a * [2, 1, 1, 1]),
    "has failed": (("column 3",), lambda a, rng: np.c_[a[:, :2], rng.permuted(a[:, 2]), a[:, 3]]),
    "": (("column 2",), lambda a, rng: a + [0, 1, 0, 0] * rng.standard_normal(a.shape)),
}


def test_each_sensor_fault_is_reported_as_that_and_is_no_alarm():
    rng = np.random.default_rng(2)
    building = Building(rng, 4)
    spoilers = [lambda a, rng: a] * 14 + [spoil for _, spoil in FAULTS.values() for _ in range(5)]
    Path("records").mkdir()
    for moment, spoil in zip(times(np.arange(44) / 2), spoilers, strict=True):
        record = building.record(rng, seconds=120, rate=50)
        np.save(Path("records", record_name(moment)), spoil(record, rng))
    result = watch()
    assert not result.alarms
    assert all(row["outlier"] is not None for row in result.rows)
    assert not any(row["sensor"] for row in result.rows[:14])
    for n, (words, (channels, _)) in enumerate(FAULTS.items()):
        for row in range(14 + 5 * n, 19 + 5 * n):
            (fault,) = result.judged.series.faults[row]
            assert fault.channels == channels
            assert words in fault.fault


def made(hz, shapes, rng, error=0.01):
    shapes = np.array(shapes) + error * rng.standard_normal(np.shape(shapes))
    modes = np.column_stack([hz, np.full((len(hz), 3), [0.01, 0.01, error]), shapes])
    names = tuple("abcdefgh"[: shapes.shape[1]])
    return Entry("", "", "", channels=names, levels=np.ones(len(names)), modes=modes)


def test_modes_are_followed_across_a_crossing_and_through_gaps():
    rng = np.random.default_rng(3)
    shapes = np.array([[1, 0.6, 0.2], [0.3, -0.5, 1], [0.5, -1, -0.6], [1, 1, -1]])
    truth = np.column_stack([np.linspace(4, 4.4, 60), np.linspace(4.3, 4.1, 60), np.full(60, 9)])
    truth[rng.uniform(size=truth.shape) < 0.2] = np.nan
    truth[30:45, 2] = np.nan
    records = []
    for row in truth:
        hz = np.append(row, rng.uniform(3, 10) if rng.uniform() < 0.1 else np.nan)  # a stray peak
        order = np.argsort(hz)[: np.isfinite(hz).sum()]
        records.append(made(hz[order], shapes[order], rng))
    series, _ = track(records, times(np.arange(60)), np.arange(60) < 20)
    np.testing.assert_array_equal(series.frequencies, truth)
    assert not series.faults


def test_pairing_goes_on_from_the_last_run_unless_its_records_have_changed(monkeypatch):
    rng = np.random.default_rng(5)
    hz, shapes = Building(rng, 4).modes()
    records = [made(hz * 1.004**n, shapes.T, rng) for n in range(1, 31)]
    records[20] = made(hz * 1.08, shapes.T * [1, -1, 1, 1], rng)
    stamps, healthy = times(np.arange(30)), np.arange(30) < 8
    whole, _ = track(records, stamps, healthy)
    assert whole.faults[20] == [(("b",), "is reversed")]
    _, known = track(records[:25], stamps[:25], healthy[:25])
    known = Pairing(**json.loads(json.dumps(vars(known))))

    paired, follow = [], tracking._Follower.follow
    monkeypatch.setattr(tracking._Follower, "follow", lambda *a: paired.append(1) or follow(*a))
    resumed, _ = track(records, stamps, healthy, known)
    assert len(paired) == 5
    np.testing.assert_array_equal(resumed.frequencies, whole.frequencies)
    assert resumed.faults == whole.faults
    track(records, stamps, np.arange(30) < 7, known)
    records[12] = records[13]
    track(records, stamps, healthy, known)
    assert len(paired) == 5 + 30 + 30


@pytest.mark.parametrize("storeys", [3, 4, 6, 8])
def test_damage_is_not_blamed_on_a_sensor(storeys):
    rng = np.random.default_rng(storeys)
    building = Building(rng, storeys)
    losses = [0.0] * 12 + [size * one for one in np.eye(storeys) for size in (0.1, 0.2, 0.3, 0.5)]
    records = [made(hz, shapes.T, rng) for hz, shapes in map(building.modes, losses)]
    series, _ = track(records, times(np.arange(len(losses))), np.arange(len(losses)) < 12)
    assert not series.faults
    assert np.isfinite(series.frequencies[:, 0]).all()


def test_a_ground_sensor_that_changes_places_leaves_its_records_unscored():
    rng = np.random.default_rng(4)
    records = []
    for n in range(16):
        levels = np.array([1, 1.5, 3]) * rng.lognormal(0, 0.05, 3) * rng.lognormal()
        entry = made([4.0], [[np.nan, 0.4, 1]], rng)
        records.append(replace(entry, inputs=("a",), levels=levels if n < 12 else levels[::-1]))
    series, _ = track(records, times(np.arange(16)), np.arange(16) < 10)
    assert series.faults == {n: [(("a", "c"), "are swapped")] for n in range(12, 16)}
    assert np.isnan(series.frequencies[12:]).all()


def spring(seed, loss=0.0, spoil=lambda shapes: shapes, uneven=0.0, error=0.003, last=12):
    """Six storeys' exact modes with noise: 40 healthy records, and 40 in weather 12 °C warmer.

    The `last` ones have the loss, the spoilt shapes and the error. `uneven` is the deviation
    between the storeys' shares of the temperature's effect.
    """
    rng = np.random.default_rng(seed)
    building, rows = Building(rng, 6), np.arange(80)
    degrees = 10 + 2 * rng.standard_normal(80) + np.interp(rows, [40, 60], [0, 12])
    per_degree = 0.003 * uneven * rng.standard_normal(6)
    records = []
    for late, air in zip(rows >= 80 - last, degrees, strict=True):
        hz, shapes = building.modes(late * loss + per_degree * (air - 10), air)
        hz *= rng.lognormal(0, 0.002, 6)
        entry = made(hz, shapes.T, rng, error if late else 0.003)
        if late:
            entry.modes[:, entries.SHAPE] = spoil(entry.modes[:, entries.SHAPE])
        entry.modes[:, entries.SHAPE] *= rng.normal(size=(6, 1))  # any scale and sign
        records.append(replace(entry, modes=entry.modes[rng.uniform(size=6) > 0.1]))
    stamps = times(rows / 2)
    series, _ = track(records, stamps, rows < 40)
    return series, stamps[39], TimeTable(stamps, ["air"], degrees[:, None], [])


def test_the_shapes_alone_raise_an_alarm_for_a_loss_in_any_storey():
    sound, until, air = spring(0)
    assert not judge(sound, until, air).alarms
    for storey in np.eye(6):
        damaged = spring(0, 0.1 * storey, last=10)[0]
        judged = judge(replace(sound, shapes=damaged.shapes), until, air)
        (alarm,) = judged.alarms
        assert alarm.start >= 74  # no fewer than five records
        assert not damaged.faults
        assert judged.outlier[70:].sum() >= 5 > judged.outlier[:70].sum()


def test_a_loss_shows_in_the_shapes_beside_a_dead_sensor_and_changed_gains():
    factors = [1.2, 1, np.nan, 0.8, 1, 1]
    judged = judge(*spring(1, 0.2 * np.eye(6)[3], lambda shapes: shapes * factors))
    assert judged.chart.of_shapes[-1] > 1


@pytest.mark.parametrize(
    ("spoil", "fault"),
    [
        (lambda s: s * [1, 1, 1.3, 1, 1, 1], None),
        (lambda s: s * [1.3, 0.8, 1.1, 0.7, 1, 1.2], None),
        (lambda s: s * [1, 1, 1, 1, 2, 1], ("e", "its gain")),
        (lambda s: s + np.outer(s[:, 1] - s[:, 2], [0, 0, 0.2, 0, 0, 0]), None),  # moved
        (lambda s: s[:, [0, 1, 2, 3, 5, 4]], ("ef", "are swapped")),
        (lambda s: s[:, [0, 2, 3, 1, 4, 5]], ("bcd", "are mixed up")),
        (lambda s: s[:, ::-1], ("abcdef", "are mixed up")),
        (lambda s: s * [1, -1, 1, 1, -1, 1], ("be", "are mixed up")),
    ],
)
def test_what_sensors_do_to_the_shapes_is_no_alarm(spoil, fault):
    series, until, air = spring(2, spoil=spoil)
    judged = judge(series, until, air)
    assert not judged.alarms
    assert judged.scored[-12:].sum() >= 10
    if fault:
        found = [own for (own,) in series.faults.values()]
        assert sum("".join(f.channels) == fault[0] and fault[1] in f.fault for f in found) >= 10


def test_a_swap_of_two_sensors_that_move_almost_alike_is_no_alarm():
    rng = np.random.default_rng(6)
    shapes = np.sin(np.outer([1, 2, 3], np.pi * np.array([0.15, 0.3, 0.45, 0.46, 0.6, 0.8])))
    records = [made([2.0, 8.0, 18.0], shapes, rng, 0.001) for _ in range(30)]
    records += [
        made([2.0, 8.0, 18.0], shapes[:, [0, 1, 3, 2, 4, 5]], rng, 0.001) for _ in range(12)
    ]
    stamps = times(np.arange(42) / 2)
    series, _ = track(records, stamps, np.arange(42) < 30)
    assert judge(series, stamps[29]).chart.of_shapes[-1] < 0.5


def test_uneven_warming_and_noisier_records_are_no_alarm():
    for seed in range(4):
        assert np.nanmax(judge(*spring(seed, uneven=0.25)).chart.of_shapes) < 1
    noisy = judge(*spring(0, error=0.03))
    assert not noisy.alarms
    assert noisy.outlier.sum() <= 2
