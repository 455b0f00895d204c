"""Monitoring from tables of frequencies: what is normal, outliers and alarms."""

import csv
import subprocess
import sys
from datetime import UTC, date, datetime, timedelta, timezone
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from seasons import save_table, times, weather

from shm_lightning import monitor_structure as monitor
from shm_lightning.errors import InputError
from shm_lightning.monitor.tables import read_time_table
from shm_lightning.monitor.times import time_in_name

MONTH = "2026-03-30"


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def bridge(seed, days=90, per_day=6, law=lambda degrees: -0.0015 * degrees):
    """Days, temperatures, and three frequencies with 0.2% of noise."""
    rng = np.random.default_rng(seed)
    days = np.arange(days * per_day) / per_day
    degrees = weather(rng, days)
    shifts = np.outer(law(degrees), [1, 0.8, 1.1]) + 0.002 * rng.standard_normal((len(days), 3))
    return days, degrees, np.array([2.0, 5.5, 9.0]) * np.exp(shifts)


def judged(days, hz, degrees=None, until=MONTH, read_at=None):
    save_table("hz.csv", days, **{f"f{n}": column for n, column in enumerate(hz.T, start=1)})
    if degrees is None:
        return monitor("hz.csv", until)
    save_table("air.csv", days if read_at is None else read_at, air=degrees)
    return monitor("hz.csv", until, conditions="air.csv")


def test_z24_with_and_without_its_temperatures(shm, shared_data):
    table, heat = shared_data / "z24/frequencies.csv", shared_data / "z24/temperatures.csv"
    run = shm("monitor", table, "--healthy-until=1998-04-30", "--conditions", heat)
    assert run.status == 0
    (alarm,) = run.result["alarms"]
    assert "1998-08-07" <= alarm["start"] <= "1998-08-08T00:00:00"
    assert alarm["end"] is None
    history = pd.read_csv(run.folder / "history.csv", index_col="time", parse_dates=True)
    assert len(history) == 3932
    summer = history["1998-05-01":"1998-08-05 06:00"]
    assert summer.outlier.mean() <= 0.02
    assert summer.beyond.mean() > 0.25
    assert history["1998-08-07":].alarm.mean() >= 0.95
    page = (run.folder / "report.html").read_text()
    assert "Alarm since 1998-08-07" in page
    assert str(shared_data) not in page
    assert page.count("<svg") == 2 + 2 * 4  # the control chart, and two for each mode

    (alarm,) = monitor(table, date(1998, 4, 30)).alarms
    assert datetime(1998, 8, 7) <= alarm.start <= datetime(1998, 8, 14)


@pytest.mark.parametrize("with_conditions", [True, False])
@pytest.mark.parametrize("seed", range(3))
def test_only_a_lasting_change_is_an_alarm_and_it_clears(seed, with_conditions):
    days, degrees, hz = bridge(seed)
    hz[250] *= 0.9
    hz[300:303, 0] *= 0.95
    hz[400:460, 1] *= 0.97
    hz[::7, 2] = hz[320] = np.nan
    result = judged(days, hz, degrees if with_conditions else None)
    (alarm,) = result.alarms
    stamps = times(days)
    assert stamps[404] <= alarm.start <= stamps[410]
    assert stamps[460] < alarm.end < stamps[490]
    assert min(alarm.change, key=alarm.change.get) == "f2"
    outliers = [row["outlier"] for row in result.rows]
    assert outliers[250] == outliers[301] == 1
    assert outliers[320] is None
    assert outliers[180:400].count(1) < 10
    assert result.modes[2]["found"] == pytest.approx(6 / 7, abs=0.01)


def test_a_fall_of_all_modes_is_told_from_the_weather_by_the_conditions():
    days, degrees, hz = bridge(3)
    hz[400:] *= 0.975
    assert [a.start >= times(days)[400] for a in judged(days, hz, degrees).alarms] == [True]


def test_one_modes_lapse_in_the_healthy_period_does_not_blind_the_others():
    days, degrees, hz = bridge(15)
    hz[60:74, 2] *= 0.94  # another peak was taken for it
    hz[400:, 0] *= 0.975
    assert [a.start >= times(days)[400] for a in judged(days, hz, degrees).alarms] == [True]


def test_one_mode_that_stiffens_is_a_change_too():
    days, degrees, hz = bridge(4)
    hz[400:, 1] *= 1.04
    for known in (degrees, None):
        assert [a.start >= times(days)[400] for a in judged(days, hz, known).alarms] == [True]


def test_no_row_depends_on_a_later_one():
    days, degrees, hz = bridge(5)
    hz[400:, 0] *= 0.97
    hz[::5, 1] = np.nan
    whole = judged(days, hz, degrees).rows
    for end in (181, 300, 404, 407):
        assert judged(days[:end], hz[:end], degrees[:end]).rows == whole[:end]


def test_frost_and_a_lag_are_learned_from_conditions_on_another_clock():
    rng = np.random.default_rng(6)
    hours = np.arange(120 * 24) / 24
    air = 3 + 7 * np.sin(2 * np.pi * hours / 11) + 3 * np.sin(2 * np.pi * hours)
    core = pd.Series(air).ewm(halflife=12).mean().to_numpy()
    shifts = np.outer(-0.001 * core + 0.015 * np.maximum(-core, 0), [1, 0.5, 0.8])
    hz = np.array([2.0, 5.5, 9.0]) * np.exp(shifts + 0.002 * rng.standard_normal(shifts.shape))
    hz[100 * 24 :] *= 0.975  # far less than frost does
    result = judged(hours[1::4], hz[1::4], air[::2], "2026-04-30", read_at=hours[::2])
    (alarm,) = result.alarms
    assert timedelta(0) < alarm.start - times([100])[0] < timedelta(3)


@pytest.mark.parametrize("with_conditions", [True, False])
def test_a_first_frost_is_flagged_and_is_no_alarm(with_conditions):
    days, degrees, hz = bridge(7)
    degrees[300:360] = -5
    hz[300:360] *= [1.09, 1.04, 1.07]
    result = judged(days, hz, degrees if with_conditions else None)
    assert not result.alarms
    assert result.rows[330]["beyond"] == with_conditions
    assert result.rows[330]["score"] > 0


def test_a_rise_beside_a_fall_is_no_frost_and_the_alarm_stands():
    days, _, hz = bridge(18, days=13, per_day=24, law=lambda degrees: 0 * degrees)
    hz[200:] *= [1.02, 1.01, 0.99]
    (alarm,) = judged(days, hz, until="2026-03-03").alarms
    assert times(days)[200] < alarm.start
    assert alarm.end is None


def test_records_a_minute_apart_need_no_half_day_for_an_alarm():
    days, _, hz = bridge(19, days=1, per_day=1440)
    hz[60:, 1] *= 0.95
    (alarm,) = judged(days[:100], hz[:100], until="2026-03-01T00:30").alarms
    assert times(days)[60] < alarm.start


def test_damage_in_a_cold_spell_is_not_taken_for_frost():
    days, _, hz = bridge(16, law=lambda degrees: 0 * degrees)
    hz = np.column_stack([hz, 2 * bridge(17, law=lambda degrees: 0 * degrees)[2][:, 2]])
    hz[380:] *= 1.035
    hz[400:] *= [0.96, 1, 0.985, 0.96]
    (alarm,) = judged(days, hz).alarms
    assert times(days)[400] < alarm.start < times(days)[420]


@pytest.mark.parametrize(
    "failure", ["stops", "sends -999", "sends 1e12", "measures something else"]
)
def test_a_useless_thermometer_neither_raises_an_alarm_nor_hides_one(failure):
    days, degrees, hz = bridge(8, days=150)
    hz[800:, 0] *= 0.96
    if failure == "measures something else":
        degrees = np.random.default_rng(0).uniform(0, 9, len(days))
    else:
        degrees[300:] = np.nan if failure == "stops" else float(failure.split()[1])
    (alarm,) = judged(days, hz, degrees).alarms
    assert times(days)[800] < alarm.start < times(days)[815]


def test_three_days_of_training_and_a_single_mode():
    days, _, hz = bridge(9, days=20, per_day=24)
    hz[400:] *= 0.9
    (alarm,) = judged(days, hz[:, :1], until="2026-03-03").alarms
    assert times(days)[400] < alarm.start < times(days)[412]


def test_rows_with_no_modes_at_the_end_are_not_passed_off_as_sound(shm):
    days, _, hz = bridge(10, days=40)
    hz[-12:] = 0
    save_table("hz.csv", days, **{"=f()": hz[:, 0], "<b>$f^$": hz[:, 1], "score": hz[:, 2]})
    run = shm("monitor", "hz.csv", "--healthy-until", MONTH, "--out", "out")
    assert run.status == 3
    assert "The last 12 records" in run.result["reasons"][0]
    heading, *_, last = csv.reader(Path("out/history.csv").read_text().splitlines())
    assert heading[:5] == ["time", "score", "limit", "outlier", "alarm"]
    assert heading[-3:] == ["'=f()", "<b>$f^$", "score (Hz)"]
    assert last[1:5] == ["", "", "", "0"]
    assert "<b>" not in Path("out/report.html").read_text()


def test_the_healthy_period_includes_its_day_and_zones_are_kept():
    days, degrees, hz = bridge(11, days=40)
    east = timezone(timedelta(hours=9))
    stamps = [time.replace(tzinfo=east) for time in times(days)]
    pd.DataFrame(hz, stamps).to_csv("east.csv")
    pd.DataFrame({"air": degrees}, [time.astimezone(UTC) for time in stamps]).to_csv("utc.csv")
    rows = monitor("east.csv", MONTH, conditions="utc.csv").rows
    assert rows[0]["time"] == "2026-03-01T00:00:00+09:00"
    assert sum(row["healthy"] for row in rows) == 30 * 6
    plain = judged(days, hz, degrees).rows
    assert [row["score"] for row in rows] == pytest.approx(
        [row["score"] for row in plain], abs=1e-3
    )


@pytest.mark.parametrize(
    ("layout", "options"),
    [
        ("%Y-%m-%dT%H:%M:%S", {"encoding": "utf-16", "sep": "\t"}),
        ("%d.%m.%Y %H:%M", {"sep": ";", "decimal": ",", "encoding": "utf-8-sig"}),
        ("%m/%d/%Y %I:%M %p", {"quoting": csv.QUOTE_ALL, "na_rep": "NaN"}),
        ("%d/%m/%y %H:%M", {"na_rep": "#N/A"}),
        ("%d-%b-%Y %H:%M:%S", {"na_rep": "-9999"}),
        ("%Y%m%d%H%M", {}),
        ("%Y-%m-%d %H:%M", {"sep": ";", "decimal": ",", "na_rep": "-999", "float_format": "%.3f"}),
        (None, {}),
    ],
)
def test_tables_as_people_save_them(layout, options):
    days, _, hz = bridge(12, days=20)
    hz = hz.round(3)
    hz[:3, :2] = hz[-30:, 2] = np.nan
    frame = pd.DataFrame(hz, pd.Index(times(days), name="time"), ["a", "b", "c"])
    if layout:
        frame.to_csv(name := "hz.csv", date_format=layout, **options)
    else:
        frame.to_excel(name := "hz.xlsx", startrow=2)
    table = read_time_table(name)
    assert (table.times, table.names, table.skipped) == (times(days), ["a", "b", "c"], [])
    np.testing.assert_allclose(table.values, hz)


@pytest.mark.parametrize(
    "resave",
    [
        lambda frame: frame.reset_index().to_csv(),
        lambda frame: frame.reset_index().iloc[:, ::-1].iloc[:, [1, 0, 2]].to_csv(index=False),
        lambda frame: "Time,Values,\n" + frame.to_csv(),
        lambda frame: frame.to_csv(float_format="{:,.1f}".format),
        lambda frame: frame.set_axis(46082 + np.arange(40) / 24).to_csv(sep=";", decimal=","),
        lambda frame: frame.set_axis(740042 + np.arange(40) / 24).to_csv(),
    ],
    ids=["numbered", "time last", "two headings", "1,013.0", "Excel", "MATLAB"],
)
def test_other_layouts_of_a_table(resave):
    values = np.random.default_rng(0).integers([-9, 980], [9, 1030], (40, 2)).astype(float)
    stamps = times(np.arange(40) / 24)
    frame = pd.DataFrame(values, pd.Index(stamps, name="time"), ["air", "hPa"])
    Path("air.csv").write_text(resave(frame))
    table = read_time_table("air.csv")
    assert (table.times, table.names, table.skipped) == (stamps, ["air", "hPa"], [])
    np.testing.assert_array_equal(table.values, values)


def test_broken_rows_are_listed_and_the_order_does_not_matter():
    days, _, hz = bridge(13, days=40)
    clean = judged(days, hz).rows
    heading, *lines = Path("hz.csv").read_text().splitlines()
    lines = ["Bridge 7", heading, ",Hz,Hz,Hz", *lines[::-1], *lines[:5], "2026-04-1"]
    Path("hz.csv").write_text("\n".join(lines))
    result = monitor("hz.csv", MONTH)
    assert result.rows == clean
    assert [s["name"] for s in result.to_json()["skipped"]] == [f"hz.csv, line {len(lines)}"]


@pytest.mark.parametrize(
    ("name", "time"),
    [
        ("2026-03-01_12-00-05.npy", "2026-03-01T12:00:05"),
        ("deck7_20260301T1230Z.csv", "2026-03-01T12:30:00+00:00"),
        ("2026-03-01T12:00:00+01:00.csv", "2026-03-01T12:00:00+01:00"),
        ("20260301_123005_123.tdms", "2026-03-01T12:30:05"),
        ("2026.03.01 12h30.txt", "2026-03-01T12:30:00"),
        ("2026-03-01.zip", "2026-03-01T00:00:00"),
        ("2026-03-01_ch2.csv", "2026-03-01T00:00:00"),
        ("event01.csv", None),
        ("2026-13-01.csv", None),
    ],
)
def test_times_in_names(name, time):
    assert time_in_name(name) == (time and datetime.fromisoformat(time))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["hz.csv", "--healthy-until=March"], "Write a date"),
        (["hz.csv", "--healthy-until=2025-01-01"], "has 0 records"),
        (["lost.csv", f"--healthy-until={MONTH}"], "lost.csv"),
        (["cold.csv", f"--healthy-until={MONTH}"], "below zero"),
        (["bare.csv", f"--healthy-until={MONTH}"], "time in the first column"),
        (["either.csv", f"--healthy-until={MONTH}"], "day"),
        (["hz.csv", f"--healthy-until={MONTH}", "--conditions=late.csv"], "Check their dates"),
        (["hz.csv", f"--healthy-until={MONTH}", "--out=taken"], "is not overwritten"),
    ],
)
def test_bad_input(shm, arguments, message):
    days, degrees, hz = bridge(14, days=40)
    save_table("hz.csv", days, f=hz[:, 0])
    save_table("cold.csv", days, f=hz[:, 0], air=degrees - 50)
    save_table("late.csv", days + 400, air=degrees)
    np.savetxt("bare.csv", hz, delimiter=",")
    Path("either.csv").write_text("".join(f"0{n}/03/2026,2.{n}\n" for n in range(1, 9)))
    Path("taken").mkdir()
    Path("taken/result.json").write_text("{}")
    run = shm("monitor", *arguments)
    assert run.status == 2
    assert message in run.err
    assert not Path("logs").exists()


def test_a_table_too_wide_is_refused():
    save_table("hz.csv", np.arange(9), **{f"f{n}": np.arange(9) + 1.0 for n in range(65)})
    with pytest.raises(InputError, match="more than 64 columns"):
        monitor("hz.csv", MONTH)


def test_the_command_loads_no_torch():
    check = "import sys, shm_lightning.cli.monitor; sys.exit('torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", check]).returncode == 0
