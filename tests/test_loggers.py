"""Files as loggers and spreadsheets write them: each gives its true values, or the cause."""

from datetime import UTC, datetime, timedelta

import nptdms
import numpy as np
import pandas as pd
import pytest
from agency_files import block
from scipy import io
from test_formats import xlsx

from shm_lightning.errors import InputError
from shm_lightning.records.dates import read_dates
from shm_lightning.records.formats import read_table
from shm_lightning.records.inspection import inspect_file
from shm_lightning.records.reading import read_recording
from shm_lightning.records.site import checked_site

TIME = np.arange(200) / 100


def first(time):
    return np.round(1500 * np.sin(9.7 * time + 0.3) * np.cos(time), 1)


def second(time):
    return np.round(750 * np.sin(23.1 * time + 0.3) * np.cos(time / 2), 1)


A, B = first(TIME), second(TIME)
BOTH = np.column_stack([A, B])
MIDNIGHT = [datetime(2020, 3, 4, 23, 59, 59) + timedelta(seconds=t) for t in TIME]


def rows(form, time=TIME, head=""):
    return head + "".join(form.format(*row) + "\n" for row in zip(time, A, B, strict=True))


def read(tmp_path, content, **options):
    path = tmp_path / "a"
    content(path) if callable(content) else path.write_text(content, "utf-8")
    return read_recording(path, **options)


def european(text):
    return text.translate(str.maketrans(",.", ".,"))


def uff(values, name="A1", start=0.0, step=0.01, axis=(17, "s"), kind=(12, "mg"), **stated):
    """One data set 58. `stated` may change its count, its direction and its type of number."""
    count, direction = stated.get("count", len(values)), stated.get("direction", 1)
    lines = ["    -1", "    58", name, *["NONE"] * 4]
    lines += [f"{1:5}{0:10}{0:5}{0:10} {'NONE':10}{1:10}{direction:4} {'NONE':10}{0:10}{0:4}"]
    lines += [f"{stated.get('type', 2):10}{count:10}{int(bool(step)):10}"]
    lines[-1] += f"{start:13.5E}{step:13.5E}{0:13.5E}"
    for code, unit in (axis, kind, (0, "NONE"), (0, "NONE")):
        lines.append(f"{code:10}{0:5}{0:5}{0:5} {'NONE':20} {unit:20}")
    return "\n".join([*lines, *block(values, "13.5E", 6), "    -1\n"])


def lvm(body, x_columns="One", step=0.01):
    gap = "\t\t" if x_columns == "Multi" else "\t"
    names = "X_Value\tA1\tX_Value\tA2" if x_columns == "Multi" else "X_Value\tA1\tA2"
    stated = {"Samples": 200, "Y_Unit_Label": "mg", "X_Dimension": "Time", "X0": "0.000000"}
    lines = ["LabVIEW Measurement\t", "Writer_Version\t2", "Separator\tTab"]
    lines += [f"X_Columns\t{x_columns}", "***End_of_Header***\t", "\t", f"Channels\t2{gap}\t"]
    lines += [f"{k}\t{v}{gap}{v}\t" for k, v in (stated | {"Delta_X": f"{step:f}"}).items()]
    return "\n".join([*lines, "***End_of_Header***\t\t", f"{names}\tComment", body])


def tdms(*others, cut=0, **stated):
    def write(path):
        properties = {"wf_increment": 0.01, "unit_string": "mg"} | stated
        channels = [("A1", A, properties), ("A2", B, properties), *others]
        with nptdms.TdmsWriter(path) as writer:
            writer.write_segment([nptdms.ChannelObject("g", *channel) for channel in channels])
        path.write_bytes(path.read_bytes()[: -cut or None])

    return write


def sheet(times):
    body = zip(times, A, B, strict=True)
    return lambda path: xlsx(path, data=[["Time", "A1 (mg)", "A2 (mg)"], *body])


def npz(path):
    with path.open("wb") as file:
        np.savez(file, A1=A, A2=B, fs=100, unit="mg", notes=np.array({"by": "rig"}))


NAMES = "Time,A1 (mg),A2 (mg)\n"
SAME = {
    "rows of filters": "HEAD\n\nTime 1\tA1\tA2\ns\tmg\tmg\ndt =10 ms\tdt =10 ms\tdt =10 ms\n"
    + "Off\tBessel\tBessel\nT1\tS2\tS3\n\n"
    + rows("{}\t{}\t{}"),
    "a row of statistics": '"TOA5","Rig","a","b","c","d"\n"TIMESTAMP","RECORD","A1","A2"\n'
    + '"TS","RN","mg","mg"\n"","","Smp","Smp"\n'
    + rows('"{0[1]}",{0[0]},{1},{2}', list(enumerate(MIDNIGHT))),
    "a named heading row": ";Rig, 1\n;SampleRate, 100,Hz\n;Units: mg\n;Headers, time,A1,A2\n"
    + rows("{},{},{}")
    + ";shutdown\n",
    "a rate in the titles": rows("{1} {2}", head="Sample rate (kHz): 0.1\nA1 A2\nmg mg\n"),
    "a step in the titles": rows("{1};{2}", head="Delta t = 10 ms\nSamples: 200\nA1_mg;A2_mg\n"),
    "named rows": rows("{},{},{}", head="Channel,A1,A2\nUnit,mg,mg\nSensitivity,100.2,99.8\n"),
    "wide brackets": rows("{},{},{}", head="时间（s）,A1（mg）,A2（mg）\n"),
    "thousands": rows('{},"{:,g}","{:,g}"', head=NAMES),
    "European thousands": european(rows("{:.2f};{:,g};{:,g}", head=NAMES.replace(",", ";"))),
    "spaced thousands": rows("{};{:_};{:_}", head=NAMES.replace(",", ";")).replace("_", " "),
    "minutes and seconds": rows("10:{:05.2f},{},{}", head=NAMES),
    "a duration": rows("{},{},{}", pd.to_timedelta(TIME, "s").round("ms"), NAMES),
    "spreadsheet days": rows("{:.11f},{},{}", 43831.4 + TIME / 86400, NAMES),
    "past midnight": rows("{:%d/%m/%Y %H:%M:%S.%f},{},{}", MIDNIGHT, NAMES),
    "two time columns": "time,seconds_elapsed,A1 (mg),A2 (mg)\n"
    + rows("{0[0]},{0[1]},{1},{2}", [(16 * 10**17 + n * 10**7, n / 100) for n in range(200)]),
    "a letter across the first block": "#" * 65_535 + "²\n" + rows("{},{},{}", head=NAMES),
    "dates in a sheet": sheet(MIDNIGHT),
    "durations in a sheet": sheet([timedelta(seconds=t) for t in TIME]),
    "UFF, filled up with zeros": uff([*A, 0, 0, 0, 0], count=200) + uff(B, "A2"),
    "UFF in ms": uff(A, step=10, axis=(17, "ms")) + uff(B, "A2"),
    "UFF with times": uff(np.column_stack([TIME, A]).ravel(), step=0, count=200) + uff(B, "A2"),
    "UFF, reversed": uff(A) + uff(-B, "A2", direction=-1),
    "LVM with decimal commas": lvm(rows("{:f}\t{:f}\t{:f}")).replace(".", ","),
    "TDMS with stamps": tdms(("Time", np.array(MIDNIGHT, "M8[us]"), {}), wf_increment=0.0),
    "an archive with notes": npz,
}


@pytest.mark.parametrize("kind", SAME)
def test_each_way_of_saving_gives_the_same_record(tmp_path, kind):
    recording = read(tmp_path, SAME[kind])
    np.testing.assert_allclose(recording.values, BOTH)
    assert [(c.name, c.unit) for c in recording.channels] == [("A1", "mg"), ("A2", "mg")]
    assert (recording.rate, recording.remarks) == (pytest.approx(100, rel=1e-6), ())


@pytest.mark.parametrize(
    "text",
    [
        rows("{} {}", head="200 0.01\n"),
        rows("{1}", head="200\n0.01\n"),
        rows("{1}", head="A quake\n0.01, 200\n"),
        european(rows("{1}", head="fs: 100\nA1\n")),
    ],
)
def test_one_channel_is_told_from_its_count_its_step_and_its_commas(tmp_path, text):
    recording = read(tmp_path, text)
    assert recording.rate == 100
    np.testing.assert_array_equal(recording.values, A[:, None])


def test_a_first_sample_is_not_taken_for_a_count_and_a_step(tmp_path):
    recording = read(tmp_path, rows("{:g},{}", 199 + TIME).replace(f",{A[0]}", ",0.5", 1))
    np.testing.assert_array_equal(recording.values[:, 0], [0.5, *A[1:]])


@pytest.mark.parametrize("head", ["200\n", "200 100\n"])
def test_a_count_alone_is_no_sample(tmp_path, head):
    recording = read(tmp_path, rows("{1}", head=head), rate=100)
    np.testing.assert_array_equal(recording.values, A[:, None])


def two_files(later):
    def write(path):
        path.mkdir()
        (path / "A1.csv").write_text(rows("{},{}", head="Start time: 2020-03-04 10:00:00\nt,a\n"))
        body = "".join(f"{t},{b}\n" for t, b in zip(TIME, second(TIME + 0.5), strict=True))
        (path / "A2.csv").write_text(f"Start time: 2020-03-04 {later}\nt,a\n{body}")

    return write


def two_clocks(time):
    body = zip(TIME, A, time, second(time), strict=True)
    return lvm("".join("{:f}\t{:f}\t{:f}\t{:f}\n".format(*row) for row in body), "Multi")


def structs(path):
    fast = 9.80665e-3 * second(np.arange(300) / 200)
    one, other = {"data": A, "fs": 100, "unit": "mg"}, {"data": fast, "fs": 200, "unit": "m/s2"}
    io.savemat(path, {"A1": one, "A2": other}, appendmat=False)


@pytest.mark.parametrize(
    ("content", "time"),
    [
        (uff(A) + uff(second(TIME + 0.5), "A2", start=0.5), TIME[50:]),
        (uff(A) + uff(second(TIME + 0.505), "A2", start=0.505), TIME[50:-1] + 0.005),
        (two_clocks(TIME + 0.5), TIME[50:]),
        (two_clocks(2 * TIME), TIME[::2]),
        (two_files("10:00:00.5"), TIME[50:]),
        (structs, TIME[:150]),
    ],
)
def test_clocks_are_aligned_and_the_result_says_so(tmp_path, content, time):
    recording = read(tmp_path, content)
    np.testing.assert_allclose(recording.time, time - time[0], atol=1e-9)
    np.testing.assert_allclose(recording.values.T, [first(time), second(time)], atol=1.5)
    assert "They were aligned" in recording.remarks[0]


def lost_rows(path):
    head = [["Sample rate (Hz)", 100], ["A1", "A2"]]
    xlsx(path, data=[*head, *BOTH[:89].tolist(), ["#N/A"] * 2, *BOTH[90:].tolist()])


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (lost_rows, "row 92, 'A1': '#N/A'"),
        (european(rows("{1:,.0f};{2:,.0f}", head="A1;A2\n")), r"among whole numbers, so it may be"),
        (rows("{1}", head="400000\n0.01\n"), "gives 400000 points, and 200 follow"),
        ("\n".join(block(A, "9.1f", 8)), "one channel's, 8 to a line"),
        (rows("{}|{}|{}", head=NAMES).replace(".", ",").replace("|", ","), "commas seem to part"),
        (
            european("".join(f"{t:.2f};{5000 + a:,.0f}\n" for t, a in zip(TIME, A, strict=True))),
            "may be 5443",
        ),
        (rows("{1} {2}", head="No. of points: 400\n"), "one channel's, 2 to a line"),
        (rows("{},{},{}", head="Frequency (Hz),A1,A2\n"), "no time history"),
        (rows("{},{},{}", 5000 + 2e4 * TIME), r"`time \(us\)`"),
        (two_files("11:00:00"), "hardly overlap"),
        (uff(A[:120], count=200), "gives 200 points, and 120 follow"),
        (uff(BOTH.ravel(), count=200, type=5), "complex"),
        (uff(A, axis=(18, "Hz")), "no time history"),
        (tdms(cut=400), "cut off"),
        (tdms(wf_xunit_string="Hz"), "no time history"),
        (
            tdms(**{"NI_Number_Of_Scales": 1, "NI_Scale[0]_Scale_Type": "MapRanges"}),
            "cannot be applied",
        ),
    ],
)
def test_what_cannot_be_read_rightly_is_refused(tmp_path, content, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, content)


@pytest.mark.parametrize(
    ("content", "remark"),
    [
        (rows("{},{},{}", head="Samples: 300\n" + NAMES), "gives 300 samples, and 200 follow"),
        (rows("{},{},{}", head="Scale factor: 0.5\n" + NAMES), "scale of 0.5, which is not"),
        (rows("{1},{2}", head="fs: 100\n").replace(f"\n{A[9]},", f"\n,\n,\n{A[9]},"), "from 11"),
        (rows("{0},{1},{2},{1}", head="t,Acc_X,Acc_Y,Gyr_X\n"), "holding rotation"),
        (rows("{1},{2}", head="fs: 100\nSignal,A1,A2\n"), "no values under 'A2'"),
        (tdms(("Temp", np.array([20.0, 20.1]), {"wf_increment": 1.0})), "only 1 Hz: 'Temp'"),
        (uff(A) + uff(B, "A2") + uff(A, "V", kind=(11, "NONE")), "holding velocity: 'V'"),
        (lvm(rows("\t{1:f}\t{2:f}"), "No", 1 / 5120), "taken as 5120 Hz"),
    ],
)
def test_a_doubt_is_passed_on_with_the_values(tmp_path, content, remark):
    recording = read(tmp_path, content)
    np.testing.assert_allclose(recording.values, BOTH)
    assert remark in " ".join(recording.remarks)


@pytest.mark.parametrize("names", ["Roof_N,Roof_V,Roof 90 deg", "L,V,T", "N,E,V"])
def test_a_letter_is_a_direction_and_no_unit(tmp_path, names):
    recording = read(tmp_path, rows("{2},{1},{1}", head=f"Rig,of,March\n{names}\n"), rate=100)
    assert [(c.name, c.unit) for c in recording.channels] == [(n, None) for n in names.split(",")]
    np.testing.assert_array_equal(recording.values.T, [B, A, A])


def test_a_reversal_does_not_excuse_a_unit(tmp_path):
    site = checked_site({"sensors": {"unit": "g", "floors": {1: "A"}, "scale": {"A": -1}}}, "site")
    with pytest.raises(InputError, match="the file says mV"):
        read(tmp_path, rows("{},{}", head="t,A (mV)\n"), site=site)
    assert "'A' in mV" in inspect_file(tmp_path / "a").warnings[0]


@pytest.mark.parametrize(
    ("cells", "outcome"),
    [
        (["03/04/2024", "13/04/2024"], [datetime(2024, 4, 3), datetime(2024, 4, 13)]),
        (["03/04/2024", "03/14/2024"], [datetime(2024, 3, 4), datetime(2024, 3, 14)]),
        (["3 Apr 2024 1:30 PM CEST"], [datetime(2024, 4, 3, 11, 30, tzinfo=UTC)]),
        (["03/04/2024", "05/04/2024"], "line 2.* is ambiguous"),
        (["13/04/2024", "04/14/2024"], "line 3.* in the format of the rows above"),
        (["2024-02-28", "2024-02-30"], "line 3.* is not a date"),
    ],
)
def test_a_column_of_dates_has_one_format(tmp_path, cells, outcome):
    (path := tmp_path / "a.csv").write_text("day,f\n" + "".join(f"{c},1.5\n" for c in cells))
    column = read_table(path).columns[0]
    if isinstance(outcome, str):
        with pytest.raises(InputError, match=outcome):
            read_dates(column)
    else:
        assert read_dates(column).tolist() == outcome


def test_wireless_sensors_exports_are_the_record_that_was_made_of_them(shared_data):
    folder, floors = shared_data / "three_storey_model", ["ground", "floor1", "floor2", "floor3"]
    exported = read_recording(folder / "as_exported")
    shaking = [exported.names.index(f"{floor}/Acc_X") for floor in floors]
    joined = read_recording(folder / "northridge.csv", rate=120).values[:599]
    np.testing.assert_allclose(exported.values[1:, shaking], joined, atol=1e-5)
    assert (len(exported.channels), exported.rate) == (12, pytest.approx(120, rel=1e-4))
