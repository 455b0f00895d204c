import json
import pickle
import sys
from datetime import datetime, timedelta
from pathlib import Path

import nptdms
import numpy as np
import openpyxl
import pytest
import xlwt
from hypothesis import given
from hypothesis import strategies as st
from scipy import io

from shm_lightning.errors import InputError
from shm_lightning.records import files
from shm_lightning.records.formats import delimited, read_table
from shm_lightning.records.inspection import inspect_file
from shm_lightning.records.reading import read_ground_motion, read_record
from shm_lightning.records.site import checked_site, read_site

VALUES = np.random.default_rng(0).normal(size=(60, 3)).round(6)
TIME, NAMES = np.arange(60) / 100, ["A1", "A2", "A3"]
ROWS = [["time (s)", *NAMES], *np.column_stack([TIME, VALUES]).tolist()]


def site(floors=NAMES, **sensors):
    sensors = {"unit": "m/s2", "floors": dict(enumerate(floors, start=1))} | sensors
    return checked_site(
        {"structure": {"mass": [1, 1, 1]}, "excitation": "free", "sensors": sensors}, "site"
    )


def xlsx(path, **sheets):
    book = openpyxl.Workbook()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(path)


def xls(path):
    sheet = (book := xlwt.Workbook()).add_sheet("data")
    for r, row in enumerate(ROWS):
        for c, cell in enumerate(row):
            sheet.write(r + 2, c + 1, cell)
    book.save(path)


def tdms(path):
    properties = {"wf_increment": 0.01, "unit_string": "m/s^2"}
    with nptdms.TdmsWriter(path) as writer:
        writer.write_segment(
            [
                nptdms.ChannelObject("g", n, v, properties)
                for n, v in zip(NAMES, VALUES.T, strict=True)
            ]
        )


def folder(path, lag=0):
    path.mkdir()
    (path / ".DS_Store").write_bytes(b"\0")
    for n, name in enumerate(NAMES):
        np.savetxt(path / f"{name}.txt", np.column_stack([TIME + n * lag, VALUES[:, n]]))


def typed_sheet(path):
    start = datetime(2024, 3, 1, 23, 59, 59, 800_000)
    rows = [
        [start + timedelta(seconds=t), a, f"{b}".replace(".", ","), c] for t, a, b, c in ROWS[1:]
    ]
    head = [["Shake test"], [], ["Time", " a1", "A2", "a3 "], [None, *["m/s²"] * 3]]
    xlsx(path, notes=[["Operator", 7]], data=[*head, *rows[:9], [], *rows[9:]])


@pytest.mark.parametrize(
    ("name", "write", "floors"),
    [
        ("a.xlsx", lambda p: xlsx(p, data=ROWS), NAMES),
        ("a.xlsx", typed_sheet, NAMES),
        ("a.xlsx#After", lambda p: xlsx(p, before=ROWS[:30], after=ROWS), NAMES),
        ("a.xls", xls, NAMES),
        ("a.npy", lambda p: np.save(p, ROWS[1:]), [2, 3, 4]),
        ("a.npz", lambda p: np.savez(p, acc=VALUES.T, fs=100), [1, 2, 3]),
        ("a.npz#b", lambda p: np.savez(p, a=2 * VALUES, b=VALUES, t=TIME), [1, 2, 3]),
        ("a.mat", lambda p: io.savemat(p, {"test": {"acc": VALUES, "dt": 0.01}}), [1, 2, 3]),
        (
            "a.mat",
            lambda p: io.savemat(p, {"t": TIME, **dict(zip(NAMES, VALUES.T, strict=True))}),
            NAMES,
        ),
        ("a.tdms", tdms, NAMES),
        ("a.csv", lambda p: xlsx(p, data=ROWS), NAMES),
        ("a.xls", lambda p: p.write_text("\n".join("\t".join(map(str, r)) for r in ROWS)), NAMES),
        ("channels", folder, NAMES),
    ],
)
def test_every_format_gives_the_same_record(tmp_path, name, write, floors):
    write(tmp_path / name.partition("#")[0])
    record = read_record(tmp_path / name, site(floors))
    assert (record.rate, record.remarks) == (pytest.approx(100), ())
    np.testing.assert_allclose(record.acceleration, VALUES, atol=1e-12)


@given(
    samples=st.integers(16, 40),
    channels=st.integers(1, 5),
    dtype=st.sampled_from(["f4", ">f8", "i2"]),
    in_rows=st.booleans(),
    suffix=st.sampled_from([".npy", ".npz", ".mat"]),
)
def test_arrays_read_back(tmp_path_factory, samples, channels, dtype, in_rows, suffix):
    values = (100 * np.random.default_rng(samples).normal(size=(samples, channels))).astype(dtype)
    path, saved = tmp_path_factory.mktemp("arrays") / f"a{suffix}", values.T if in_rows else values
    {".npy": np.save, ".npz": np.savez, ".mat": lambda p, a: io.savemat(p, {"x": a})}[suffix](
        path, saved
    )
    np.testing.assert_array_equal(
        np.transpose([c.values for c in inspect_file(path).channels]), values
    )


@pytest.mark.parametrize("header", ["NPTS=    4, DT=   .0200 SEC", "4    0.0200    NPTS, DT"])
def test_peer_records(tmp_path, header):
    text = f"PEER\nA quake, 090\nACCELERATION TIME HISTORY IN UNITS OF G\n{header}\n"
    (path := tmp_path / "quake.AT2").write_text(text + " .1E-01-.2E-01 3.0E-02\n-.4E+00\n")
    motion, rate = read_ground_motion(path, None, None, None)
    np.testing.assert_allclose([*motion / 9.80665, rate], [0.01, -0.02, 0.03, -0.4, 50])
    path.write_text(text + " .1E-01-.2E-01 3.0E-02\n")
    with pytest.raises(InputError, match="gives 4 points, and 3 follow"):
        read_table(path)


@given(
    st.sampled_from(["at2", "lvm", "uff", "csv"]), st.text("0123456789.,E- \t\nNPTS=D", max_size=60)
)
def test_any_text_gives_a_listing_or_a_message(tmp_path_factory, suffix, text):
    (path := tmp_path_factory.mktemp("fuzz") / f"a.{suffix}").write_text("NPTS=2, DT=.01\n" + text)
    try:
        outcome = json.dumps(inspect_file(path).to_json(), allow_nan=False).startswith("{")
    except InputError as error:
        outcome = str(error).startswith(str(path))
    assert outcome


@pytest.mark.parametrize(
    ("name", "write", "message"),
    [
        (
            "a.npz",
            lambda p: np.savez(p, a=VALUES, b=VALUES),
            r"2 variables could each be.*a\.npz#NAME",
        ),
        (
            "a.xlsx",
            lambda p: xlsx(p, a=ROWS, b=ROWS),
            "2 sheets could each be the record. It holds 'a', 'b'",
        ),
        ("a.xlsx#c", lambda p: xlsx(p, a=ROWS), "no sheet 'c'"),
        (
            "a.xlsx",
            lambda p: xlsx(p, a=[*ROWS[:5], [0.04, 1, None, 1], *ROWS[6:]]),
            "row 6, 'A2': a gap",
        ),
        ("a.csv", lambda p: p.write_bytes(b"%PDF-1.7"), "a PDF document. That is not read"),
        (
            "a.mat",
            lambda p: p.write_bytes(b"MATLAB 5.0 MAT-file" + bytes(200)),
            "broken, or not what",
        ),
        ("a.csv", lambda p: p.write_bytes(b""), "empty"),
        ("a.npy", lambda p: np.save(p, VALUES * 1j), "complex128"),
        ("a.npy", lambda p: np.save(p, np.ones((1001, 1002), "i1")), "the limit is 1,000"),
        ("a.csv", lambda p: p.write_text("1.5," * 50_000), "past the limit"),
        ("channels", lambda p: folder(p, lag=0.5), "starts 1 s after"),
    ],
)
def test_what_could_be_misread_is_refused(tmp_path, name, write, message):
    write(tmp_path / name.partition("#")[0])
    with pytest.raises(InputError, match=message):
        read_record(tmp_path / name, site())


class Trap:
    def __reduce__(self):
        return Path.touch, (Path("sprung"),)


def test_no_pickle_is_loaded(shm):
    np.save("a.npy", np.array([Trap()] * 20))
    np.savez("a.npz", a=np.array([Trap()] * 20))
    Path("a.pkl").write_bytes(pickle.dumps(Trap()))
    assert [shm("inspect", name).status for name in ("a.npy", "a.npz", "a.pkl")] == [2, 2, 2]
    assert not Path("sprung").exists()


def test_the_size_limit_holds_for_what_an_archive_unpacks_to(tmp_path, monkeypatch):
    np.savez_compressed(tmp_path / "a.npz", a=np.zeros(100_000))
    monkeypatch.setattr(files, "MAX_BYTES", 10_000)
    with pytest.raises(InputError, match="larger than the limit"):
        read_table(tmp_path / "a.npz")


def test_a_missing_extra_is_named(tmp_path, monkeypatch):
    tdms(tmp_path / "a.tdms")
    monkeypatch.setitem(sys.modules, "nptdms", None)
    with pytest.raises(InputError, match=r"shm-lightning\[formats\]"):
        read_table(tmp_path / "a.tdms")


def test_lines_keep_their_numbers_across_blocks(tmp_path, monkeypatch):
    monkeypatch.setattr(delimited, "_BLOCK", 500)
    lines = ["A1,A2,A3", *(f"{n}.5,{n % 7},{n % 5}" for n in range(1500))]
    lines[1100:1100] = ["", "# paused"]
    (path := tmp_path / "a.csv").write_text("\n".join(lines))
    np.testing.assert_array_equal(read_table(path).column("A1").numbers(), np.arange(1500) + 0.5)
    lines[1400] = "1,2"
    path.write_text("\n".join(lines))
    with pytest.raises(InputError, match="line 1401: 2 values"):
        read_table(path)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("odd", [None, "# 1.5,2,3", "", "−7.5,2,3"])
def test_a_long_file_reads_the_same_in_halves(tmp_path, monkeypatch, encoding, newline, odd):
    monkeypatch.setattr(delimited, "_BLOCK", 500)
    lines = ['Rig "Süd', "A1,A2,A3", *(f"{n}.5,{n % 7},{n % 5}" for n in range(1500))]
    lines += [] if odd is None else [odd, "9.5,1,1"]
    (path := tmp_path / "a.csv").write_text("\n".join(lines) + "\n\n", encoding, newline=newline)
    cells = read_table(path).column("A1").cells
    ending = [] if odd is None else [-7.5, 9.5] if odd.startswith("−") else [9.5]
    np.testing.assert_array_equal(cells, [*np.arange(1500) + 0.5, *ending])
    assert (cells.index[0], cells.index[-1]) == (3, len(lines))


def test_jittering_stamps_are_resampled_and_said_so(tmp_path):
    time = (np.arange(500) + np.random.default_rng(0).uniform(-0.3, 0.3, 500)) / 100
    table = np.column_stack([time, *(np.sin(30 * time + phase) for phase in range(3))])
    np.savetxt(tmp_path / "a.csv", table, delimiter=",", header="t,A1,A2,A3", comments="")
    record = read_record(tmp_path / "a.csv", site())
    np.testing.assert_allclose(
        record.acceleration[:, 0], np.sin(30 * (time[0] + record.time)), atol=1e-3
    )
    assert "resampled" in record.remarks[0]


def test_a_scale_reverses_a_channel_or_converts_its_volts(tmp_path):
    table = np.column_stack([TIME, VALUES * [1, -1, 0.25]])
    np.savetxt(tmp_path / "a.csv", table, delimiter=",", header="t,A1,A2,A3 (V)", comments="")
    record = read_record(tmp_path / "a.csv", site(scale={"a2": -1, 4: 4}))
    np.testing.assert_allclose(record.acceleration, VALUES)


def test_inspect_plots_and_starts_a_site_file(shm):
    names = ["base", "A1a", "A1b", "$x^: #2"]
    table = np.column_stack([TIME, VALUES, VALUES[::-1, 0]])
    np.savetxt(
        "a.csv",
        table,
        delimiter=",",
        header=",".join(["t", *(f"{n} [g]" for n in names)]),
        comments="",
    )
    run = shm("inspect", "a.csv", "--json", "--plot=a.png", "--site=site.yaml")
    listed = json.loads(run.out)
    assert (run.status, listed["samples"], listed["rate"], listed["problems"]) == (0, 60, 100, [])
    assert listed["channels"][1] == {
        "name": "A1a",
        "unit": "g",
        "peak": abs(VALUES[:, 1]).max(),
        "column": 3,
    }
    assert Path("a.png").read_bytes().startswith(b"\x89PNG")
    with pytest.raises(InputError, match=r"structure\.mass"):
        read_site(Path("site.yaml"))
    Path("site.yaml").write_text(Path("site.yaml").read_text().replace("'?'", "5"))
    assert read_site(Path("site.yaml")).sensors.floors == {1: names[1:3], 2: names[3:]}
    assert "not overwritten" in shm("inspect", "a.csv", "--site=site.yaml").err


def test_inspect_lists_every_problem_and_fails(shm):
    Path("a.csv").write_text("t,a,b\n0,1,5\n0.1,,5\n0.2,3,5\n0.1,4,5\n")
    run = shm("inspect", "a.csv")
    assert run.status == 2
    for problem in ("line 5, 't': time stands still", "line 3, 'a': a gap", "'b' of a.csv is dead"):
        assert problem in run.out


@pytest.mark.parametrize(
    ("name", "samples", "rate", "channels", "unit"),
    [
        ("NIS090.AT2", 4096, 100, 1, "g"),
        ("ARL360.at2", 2000, 50, 1, "g"),
        ("long_single_header_multi_ch.lvm", 16384, 1 / 0.000977, 3, "g"),
        ("with_empty_fields.lvm", 7, 1000, 3, None),
        ("raw1.tdms", 2000, 50_000, 7, "Volts"),
        ("Sample_UFF58b_bin.uff", 79292, 65536, 1, "Pa"),
        ("case_1.mat", 26624, None, 12, None),
        ("phyphox_linear_acc.csv", 2273, 100, 4, "m/s^2"),
        ("DFree.out", 6999, 200, 3, None),
    ],
)
def test_other_peoples_files(shared_data, name, samples, rate, channels, unit):
    file = inspect_file(shared_data / "formats" / name)
    assert (file.samples, file.rate) == (samples, rate and pytest.approx(rate, rel=1e-4))
    assert (len(file.channels), file.channels[0].unit, file.errors) == (channels, unit, [])


@pytest.mark.parametrize(
    ("name", "message"),
    [("measurement.uff", "no time history"), ("testfile1_v73.mat", "'secondvar'")],
)
def test_other_peoples_files_without_a_record(shared_data, name, message):
    with pytest.raises(InputError, match=message):
        read_table(shared_data / "formats" / name)
