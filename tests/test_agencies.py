"""What strong-motion agencies publish: single files, zips and folders."""

import json
import zipfile
from datetime import UTC, datetime
from pathlib import Path

import numpy as np
import obspy
import pytest
from agency_files import TIME, cosmos, csmip_v1, csmip_v2, cwb, esm, geonet, knet, motion, smc

from shm_lightning.errors import InputError
from shm_lightning.records import files, units
from shm_lightning.records.inspection import inspect_file
from shm_lightning.records.reading import read_recording
from shm_lightning.records.site import read_site

GAL, START = motion(), datetime(2020, 1, 2, 3, 4, 5, tzinfo=UTC)
COUNTS_A_GAL = 1.25 / 2e-6 / 980.665
TEXTS = {
    "V2": csmip_v2(GAL),
    "old V2": csmip_v2(GAL, old=True),
    "V1": csmip_v1(GAL),
    "old V1": csmip_v1(GAL, time=TIME),
    "SMC": smc(GAL),
    "COSMOS": cosmos(GAL),
    "COSMOS in counts": cosmos(GAL * COUNTS_A_GAL, unit=("counts", 50), factors=True),
    "COSMOS with velocity": cosmos(GAL) + cosmos(GAL / 9, 2, ("cm/sec", 5)),
    "K-NET": knet(GAL),
    "CWB": cwb(GAL),
    "GeoNet": geonet(GAL),
    "ESM": esm(GAL),
}


def written(path, text, newline=None):
    path.write_text(text, newline=newline)
    return path


def zipped(path, members):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return path


def in_gal(recording):
    sizes = [units.ACCELERATION[units.canonical(channel.unit)] for channel in recording.channels]
    return 100 * recording.values * sizes


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize("kind", TEXTS)
def test_each_format_gives_its_motion_whatever_the_file_is_called(tmp_path, kind, newline):
    recording = read_recording(written(tmp_path / "a.csv", TEXTS[kind], newline))
    expected = GAL[:400] - GAL[:400].mean() if kind == "K-NET" else GAL
    np.testing.assert_allclose(in_gal(recording), expected[:, None], atol=0.06)
    assert (recording.rate, recording.start_time, recording.remarks) == (100, START, ())
    assert recording.channels[0].azimuth == (None if kind == "ESM" else 90)


@pytest.mark.parametrize("kind", TEXTS)
def test_a_cut_off_file_is_refused(tmp_path, kind):
    lines = TEXTS[kind].split("\n")
    with pytest.raises(InputError, match=r"(points, and \d+ follow|cut off).* Get the whole file"):
        read_recording(written(tmp_path / "a", "\n".join([*lines[:-9], ""])))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (TEXTS["V2"].replace("150.000 ", "15.000 "), "peak of 15 cm/s2, but the samples' is 150"),
        (TEXTS["V1"].replace("100 pts", "200 pts"), "the rate as both 200 and 100"),
        (TEXTS["V2"].replace("in cm/sec2", "in cm"), "not an acceleration's"),
        (smc(GAL, title="3 VELOCITY"), "SMC file of velocities. That is not read"),
        ("Response and Fourier amplitude spectra\n1 2 3\n4 5 6\n", "CSMIP V3 file"),
    ],
)
def test_a_header_is_held_to_what_follows(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        read_recording(written(tmp_path / "a", text))


def test_a_film_is_resampled_and_counts_with_no_factor_stay_counts(tmp_path):
    time = (TIME + np.random.default_rng(0).uniform(0, 0.004, len(TIME))).round(3)
    film = read_recording(written(tmp_path / "a", csmip_v1(50 * np.sin(5 * time), time=time)))
    np.testing.assert_allclose(in_gal(film)[:, 0], 50 * np.sin(5 * (film.time + 0.005)), atol=0.1)
    assert "uneven steps" in film.remarks[0]
    raw = inspect_file(written(tmp_path / "b", cosmos(GAL, unit=("counts", 50), code="HNZ")))
    assert (raw.channels[0].unit, raw.channels[0].column.header.axis) == ("counts", "z")
    assert "sensors.scale" in raw.warnings[0]


def trace(values, channel="HNE", start=START):
    stats = {"network": "XX", "station": "T", "channel": channel, "sampling_rate": 100}
    dated = {"starttime": obspy.UTCDateTime(start)} if start else {}
    return obspy.Trace(values, stats | dated)


def test_miniseed_channels_are_aligned_by_their_dates_and_a_gap_is_refused(tmp_path):
    counts, later = np.round(100 * GAL).astype("i4"), START.replace(second=6)
    stream = obspy.Stream([trace(counts), trace(-counts[100:], "HN2", later)])
    stream.write(path := tmp_path / "a", "MSEED")
    recording = read_recording(path)
    named = dict(zip(recording.names, recording.values.T, strict=True))
    np.testing.assert_array_equal([named["XX.T..HNE"], -named["XX.T..HN2"]], [counts[100:]] * 2)
    assert {(c.unit, c.azimuth) for c in recording.channels} == {("counts", None)}
    assert (recording.start_time, "start up to 1 s apart" in recording.remarks[0]) == (later, True)
    obspy.Stream([trace(counts[:50]), trace(counts[100:], start=later)]).write(path, "MSEED")
    with pytest.raises(InputError, match=r"a gap or overlap of 0\.5 s"):
        read_recording(path)


def test_a_sac_file_with_no_date_has_no_start(tmp_path):
    trace(GAL.astype("f4"), start=None).write(str(tmp_path / "a"), "SAC")
    recording = read_recording(tmp_path / "a")
    np.testing.assert_allclose(recording.values[:, 0], GAL, atol=1e-4)
    assert (recording.rate, recording.start_time) == (100, None)


ROOF, BASE, SIDE, UP = (motion(seed) for seed in range(1, 5))
BUILDING = {
    "v1/CHAN01.V1": csmip_v1(0.9 * BASE),
    "CHAN01.V2": csmip_v2(BASE, 1, "80 Deg", "1st Floor: Center"),
    "CHAN02.V2": csmip_v2(-ROOF, 2, "260 Deg", "4th Floor: Center"),
    "CHAN03.V2": csmip_v2(SIDE, 3, "350 Deg", "Roof: East Wall"),
    "CHAN04.V2": csmip_v2(UP, 4, "Up", "1st Floor: Center"),
    "CHAN05.V2": csmip_v2(GAL, 5, "Tran", "2nd Floor"),
    "CHAN06.V2": csmip_v2(motion(5), 6, "80 Deg", "Free Field"),
    "CHAN01.V3": "Response and Fourier amplitude spectra\n1 2 3\n",
    "plots.pdf": "%PDF-1.4",
}


def test_a_zip_is_one_record_and_its_headers_draft_the_site_file(shm):
    zipped("event.zip", {"inner.zip": zipped(Path("inner.zip"), BUILDING).read_bytes()})
    listed = json.loads(shm("inspect", "event.zip", "--json", "--site=site.yaml").out)
    assert [channel["name"] for channel in listed["channels"]] == [f"ch{n}" for n in range(1, 7)]
    assert (listed["channels"][2]["location"], listed["problems"]) == ("Roof: East Wall", [])
    blanks = (
        r"structure\.storeys, sensors\.channels\.ch3\.floor, sensors\.channels\.ch5\.direction\."
    )
    with pytest.raises(InputError, match=blanks):
        read_site("site.yaml")
    filled = Path("site.yaml").read_text().replace("n: '?'", "n: y").replace("'?'", "4")
    recording = read_recording("event.zip", read_site(written(Path("site.yaml"), filled)))
    places = [(channel.place.floor, channel.place.direction) for channel in recording.channels]
    assert places == [(0, "x"), (3, "x"), (4, "y"), (0, "z"), (1, "y")]
    np.testing.assert_allclose(in_gal(recording).T, [BASE, ROOF, SIDE, UP, GAL], atol=1e-4)


def test_a_site_file_that_contradicts_a_header_is_refused(tmp_path):
    site = "sensors: {floors: {1: ch1, 2: ch3}}"
    with pytest.raises(InputError, match="'ch3' along x, but its header gives 350°"):
        read_recording(zipped(tmp_path / "a", BUILDING), read_site(written(tmp_path / "s", site)))


def test_a_folder_leaves_velocities_and_refuses_a_second_event(tmp_path):
    written(tmp_path / "r_a.smc", smc(ROOF))
    written(tmp_path / "r_u.smc", smc(1.1 * ROOF, title="1 UNCORRECTED ACCELEROGRAM"))
    written(tmp_path / "r_v.smc", smc(ROOF / 9, title="3 VELOCITY"))
    np.testing.assert_allclose(in_gal(read_recording(tmp_path)), ROOF[:, None], atol=0.01)
    written(tmp_path / "later_a.smc", smc(BASE))
    with pytest.raises(InputError, match="two records of"):
        read_recording(tmp_path)


def test_a_zip_is_measured_first_and_unpacked_nowhere_else(tmp_path, monkeypatch):
    (scratch := tmp_path / "deep" / "scratch").mkdir(parents=True)
    monkeypatch.setattr("tempfile.tempdir", str(scratch))
    members = {"../../up.V2": csmip_v2(ROOF), str(tmp_path / "rooted.V2"): csmip_v2(BASE, 2)}
    path = zipped(tmp_path / "a.zip", members)
    assert read_recording(path).names == ["ch1", "ch2"]
    assert [file for file in tmp_path.rglob("*") if file.is_file()] == [path]
    monkeypatch.setattr(zipfile.ZipFile, "extractall", None)
    for limit, value in (("MAX_FILES", 1), ("MAX_BYTES", path.stat().st_size + 1)):
        monkeypatch.setattr(files, limit, value)
        with pytest.raises(InputError, match="than the limit" if "BYTES" in limit else "1 files"):
            read_recording(path)


@pytest.mark.parametrize(
    ("name", "channels", "rate", "samples", "peak"),
    [
        ("berkeley_np1103p.zip", 14, 200, 8200, 54.285),
        ("imperialvalley79_ce01336p.zip", 26, 50, 1138, 171.589),
        ("CE89146.V1", 3, 200, 13200, 0.0791795),
        ("CE89146.V2", 3, 200, 12000, 77.280),
        ("Cosmos12TimeSeriesTest.v1", 1, 100, 7000, 161.96),
        ("AOM0011801241951.EW", 1, 100, 10200, 4.078),
        ("1-EAS.dat", 3, 50, 6000, 0.837),
        ("HI.ARS1..HNE.D.20190728.160908.C.ACC.ASC", 1, 200, 19128, 0.300022),
        ("20180212_211557_WPWS_20.V2A", 3, 50, 5800, 41.6),
    ],
)
def test_published_files_give_their_headers(shared_data, name, channels, rate, samples, peak):
    file = inspect_file(shared_data / "agency" / name)
    assert (len(file.channels), file.rate, file.samples, file.errors) == (
        channels,
        rate,
        samples,
        [],
    )
    assert file.channels[0].peak == pytest.approx(peak, rel=1e-4)


def test_a_published_zip_gives_the_buildings_sway(shm, shared_data):
    """The roof's spectra peak at 1.05 Hz along one axis, and at 1.27 Hz along the other."""
    modes = shm("modes", shared_data / "agency" / "berkeley_np1103p.zip").result["modes"]
    assert [mode["frequency_hz"] for mode in modes[:2]] == pytest.approx([1.05, 1.27], rel=0.04)
