import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from shm_lightning.errors import InputError
from shm_lightning.records.filtering import band_limit, noise_share
from shm_lightning.records.formats import read_table
from shm_lightning.records.reading import read_record
from shm_lightning.records.record import Record
from shm_lightning.records.site import read_site

SITE = """\
structure:
  mass: [10, 10]
  stiffness: [2e4, 2.0e+4]
excitation: ground
sensors:
  unit: m/s2
  floors: {1: A1, 2: A2}
  ground: base
"""
VALUES = np.random.default_rng(0).normal(size=(40, 3)).round(5)
LINES = ["time,base,A1,A2", *(f"{n / 100},{g},{a},{b}" for n, (g, a, b) in enumerate(VALUES))]


def read(folder, lines=LINES, site=SITE, encoding="utf-8", newline="\n"):
    (folder / "site.yaml").write_text(site, encoding, newline=newline)
    (folder / "record.csv").write_text("\n".join(lines) + "\n", encoding, newline=newline)
    return read_record(folder / "record.csv", read_site(folder / "site.yaml"))


def with_line(number, text):
    return [*LINES[: number - 1], *([] if text is None else [text]), *LINES[number:]]


@given(
    marks=st.sampled_from([",.", ";.", ";,", "\t.", "\t,", " .", " ,"]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
    newline=st.sampled_from(["\n", "\r\n", "\r"]),
    title=st.sampled_from([[], ["Shake test 12, März 2024", ""], ["# a b c d"]]),
    units_row=st.booleans(),
    unit=st.sampled_from([("m/s²", 1), ("g", 9.80665), ("Gal", 0.01), ("cm/s^2", 0.01)]),
    clock=st.sampled_from([("s", 0.01), ("ms", 10)]),
    trailing=st.booleans(),
    empty_rows=st.booleans(),
)
def test_a_file_reads_the_same_however_it_was_saved(
    tmp_path_factory, marks, encoding, newline, title, units_row, unit, clock, trailing, empty_rows
):
    separator, decimal = marks
    names, units = ["Time", "BASE", "a1", "A2"], [clock[0], *[unit[0]] * 3]
    head = [names, units] if units_row else [list(map("{} ({})".format, names, units))]
    table = np.column_stack([np.arange(40) * clock[1], VALUES / unit[1]])
    body = [[f"{value:.12g}".replace(".", decimal) for value in row] for row in table]
    if empty_rows:
        body = [*body[:7], [""] * 4, *body[7:], []]
    lines = [*title, *(separator.join(row) + separator * trailing for row in head + body)]
    site = SITE.replace("  unit: m/s2\n", "")
    record = read(tmp_path_factory.mktemp("saved"), lines, site, encoding, newline)
    assert record.rate == pytest.approx(100)
    np.testing.assert_allclose(np.column_stack([record.ground, record.acceleration]), VALUES)


@given(st.text('0123456789.,;e-\t \n"#a(', max_size=80) | st.text(max_size=40))
def test_any_text_gives_numbers_or_a_message(tmp_path_factory, text):
    path = tmp_path_factory.mktemp("fuzz") / "record.csv"
    path.write_text(text, "utf-8")
    try:
        outcome = all(np.isfinite(c.numbers()).all() for c in read_table(path).columns)
    except InputError as error:
        outcome = str(error).startswith(str(path))
    assert outcome


@pytest.mark.parametrize(
    "header", [[], ["0,1,2,3"], ["t,101,102,103"], ["Gain,2.5,2.5,2.5", LINES[0], "-,-,-,-"]]
)
def test_columns_by_number_are_averaged_and_made_absolute(tmp_path, header):
    site = SITE.replace("{1: A1, 2: A2}", "{2: [3, 4]}").replace("base", "2\n  relative: true")
    record = read(tmp_path, header + LINES[1:], site)
    assert (record.floors, record.rate) == ((2,), 100)
    np.testing.assert_allclose(record.acceleration[:, 0], VALUES[:, 1:].mean(1) + VALUES[:, 0])


@pytest.mark.parametrize(
    ("stamp", "rate"),
    [(lambda n: f"{n / 256:.3f}", 256), (lambda n: f"2024-03-01 10:00:{n / 50:06.3f}", 50)],
)
def test_rounded_stamps_and_dates_give_the_rate(tmp_path, stamp, rate):
    lines = [LINES[0], *(f"{stamp(n)},{LINES[1 + n % 40].split(',', 1)[1]}" for n in range(2000))]
    assert read(tmp_path, lines).rate == pytest.approx(rate, rel=1e-5)


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        (with_line(9, "0.07,1,nan,1"), "line 9, 'A1': a gap or NaN"),
        (with_line(9, "0.07,1,,1"), "line 9, 'A1': a gap or NaN"),
        (with_line(9, "0.07,1,1,1e999"), "line 9, 'A2'"),
        (with_line(9, "0.07,1,over,1"), "line 9, 'A1': 'over'"),
        (with_line(9, "0.07,1,1"), "line 9: 3 values"),
        (with_line(9, "0.07,1,1,1,1"), "line 9: 5 values"),
        (with_line(9, None), "line 9, 'time': a gap of 0.02 s"),
        (with_line(9, "0.05,1,1,1"), "line 9, 'time': time stands still or runs backwards"),
        (with_line(2, "0,1,over,1"), "line 2, 'A1': 'over'"),
        (with_line(2, "n/a,1.5,1,1"), "line 2, 'time': a gap"),
        (with_line(2, "0,1,1"), "line 2: 3 values"),
        (with_line(9, "#N/A,1,1,1"), "line 9, 'time'"),
        (with_line(1, "time,base,A1 (furlong/s2),A2"), "an unknown unit"),
        ([LINES[0], *(f"{5 * n},1,2,{n % 3}" for n in range(40))], "steps of 5 and no unit"),
        (["Sampling rate: 128 Hz", *LINES], "gives 100 Hz, but its header says 128"),
        (with_line(1, "time,base,A1,A3"), "no column 'A2'"),
        (with_line(1, "time,base,A1,A1"), "2 columns are named 'A1'"),
        (with_line(1, "time,base,A1 (g),A2"), "the file says g, but sensors.unit is m/s2"),
        (with_line(1, "time,base,A1 (mV),A2"), "the file says mV"),
        (with_line(1, "n,base,A1,A2"), "no time column"),
        (LINES[:1], "no rows of numbers"),
        (["PK\3\4\0\0\0"], "broken.* it starts as a zip"),
    ],
)
def test_a_bad_record_is_refused_with_its_place(tmp_path, lines, message):
    with pytest.raises(InputError, match=rf"record\.csv.*{message}"):
        read(tmp_path, lines)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("[10, 10]", "[10, 10, 10]", "mass has 3 values and stiffness has 2"),
        ("2e4", "0", "stiffness, storey 1: should be greater than 0"),
        ("2e4", "-2e4", "stiffness, storey 1"),
        ("2e4", ".nan", "stiffness, storey 1"),
        ("stiffness", "stifness", "structure.stifness: unknown key; use mass, stiffness"),
        ("2: A2", "3: A2", "names floor 3"),
        ("2: A2", "1: A2", "line 7: found duplicate key"),
        ("2: A2", "2: a1", "named twice"),
        ("2: A2", "2: 1", "is the time"),
        ("m/s2", "volts", "unknown unit 'volts'"),
        ("unit: m/s2", "relative: false", "no unit"),
        ("m/s2", "m/s2\n  rate: 128", "gives 100 Hz, but .*rate is 128"),
        ("excitation: ground", "excitation: free", "sensors.ground needs"),
        ("  mass", "\tmass", "line 2"),
    ],
)
def test_a_bad_site_file_is_refused(tmp_path, old, new, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, site=SITE.replace(old, new))


@pytest.mark.parametrize(
    ("second", "fault"),
    [
        (VALUES[:, 2], ()),
        (0 * VALUES[:, 2], ("is dead: it never changes",)),
        (VALUES[:, 2].clip(-0.5, 0.5), ("is clipped",)),
        (
            VALUES[:, 2] * (np.arange(40) < 15),
            ("is dead at the end, while the structure still moves",),
        ),
        (VALUES[:, 1], ("is a copy of 'A1'",)),
    ],
)
def test_broken_channels_are_named(tmp_path, second, fault):
    lines = [f"{line.rsplit(',', 1)[0]},{v}" for line, v in zip(LINES[1:], second, strict=True)]
    expected = tuple(f"Channel 'A2' of {tmp_path / 'record.csv'} {text}." for text in fault)
    assert read(tmp_path, LINES[:1] + lines).faults == expected


@pytest.mark.parametrize("rate", [36, 200, 4167])
def test_band_limiting_keeps_the_band_in_place_and_drops_the_rest(rate):
    time = np.arange(10 * rate) / rate
    outside = np.sin(2 * np.pi * 45 * time) if rate > 90 else 0
    record = Record(rate, (np.sin(2 * np.pi * 7 * time) + outside + 5)[:, None], (1,))
    limited = band_limit(record, highest_hz=10, samples_per_cycle=6)
    assert 60 <= limited.rate <= 75
    expected = np.sin(2 * np.pi * 7 * limited.time)
    np.testing.assert_allclose(limited.acceleration[:, 0], expected, atol=5e-4)


def test_noise_share_finds_planted_noise():
    time = np.arange(20_000) / 200
    values = np.sqrt(2) * np.sin(30 * time) + 0.1 * np.random.default_rng(0).normal(size=len(time))
    assert noise_share(Record(200, values[:, None], (1,)), 10) == pytest.approx(0.01, rel=0.1)
