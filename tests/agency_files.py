"""Strong-motion files in the agencies' layouts, of a made-up station and simulated motion."""

import numpy as np

TIME = np.arange(403) / 100  # so that the last line is not full


def motion(seed=0, peak=150.0, time=TIME):
    """In cm/s², large enough that fixed-width fields run together."""
    rng = np.random.default_rng(seed)
    values = sum(np.sin(2 * np.pi * hz * time + 6 * rng.random()) for hz in rng.uniform(1, 6, 5))
    values = values * np.sin(np.pi * time / time[-1]) ** 2
    return peak * values / np.abs(values).max()


def block(values, form, across):
    cells = [format(value, form) for value in values]
    return ["".join(cells[n : n + across]) for n in range(0, len(cells), across)]


def _csmip_head(number, direction, location, start):
    return [
        "Uncorrected Accelerogram Data             Processed: 01/02/20, CGS",
        "Record of a test",
        "",
        f"12345-A0001-20001.01                 Start time:  1/02/20, 03:04:{start:4.1f} UTC (GPS)",
        "Station No. 12345   34.000N, 118.000W      Etna  s/n 1  (3 Chns of  3 at Sta)",
        "Testville - 3-story Office",
        f"Chan {number:2}: {direction:9}                   Location: {location}",
        "Record of a test",
        "Hypocenter:  To be determined.",
        "Instr Period =  .0100 sec,  Damping =  .700,  Sensitivity =  1.25  v/g",
    ]


def csmip_v2(values, number=1, direction="90 Deg", location="Roof", start=5.0, old=False):
    count, peak = len(values), values[np.abs(values).argmax()]
    lines = [
        f"Corrected accelerogram   12345-A0001-20001.01       Chan {number:2}: {direction}  from",
        *_csmip_head(number, direction, location, start),
        f"                        Record length = {count / 100:.3f} sec.",
        f"{count:6} points of instrument- and baseline-corrected accel, veloc and displ data",
        "At equally-spaced intervals of    .010  sec.",
        f"Peak acceleration = {peak:9.3f}    cm/sec/sec  at    2.000   sec.",
        *block([1] * 100, "5", 16),
        *block([0.0] * 100, "10.3f", 8),
    ]
    for kind, unit, factor in (("accel", "cm/sec2", 1), ("veloc", "cm/sec", 9), ("displ", "cm", 5)):
        ending = f".  (units: {unit.replace('2', '/sec')})" if old else f", in {unit}. (8f10.5)"
        lines.append(f"{count:6} points of {kind} data equally spaced at  .010 sec{ending}")
        lines += block(values / factor, "10.5f", 8)
    text = "\n".join([*lines, f"/&  ----------  End of data for channel {number:2}  ----------\n"])
    return text.upper() if old else text


def csmip_v1(values, number=1, time=None):
    """In g, or with `time` in the old layout: pairs of time and tenths of g."""
    g, unit = values / 980.665, "g" if time is None else "g/10"
    lines = [
        *_csmip_head(number, "90 Deg", "Roof", 5.0),
        f"No. of Points = {len(g):6}  Record Length =  4.030 sec   at 100 Samples/sec",
        f"Units of uncor data are sec and {unit}.         Max  = {np.abs(g).max():6.3f} g",
        "RMS calc for complete record =        .",
        *block([1] * 100, "5", 16),
        *block([0.0] * 50, "10.3f", 8),
    ]
    if time is None:
        lines.append(
            f"{len(g):6} Accelerogram points at 100 pts/sec in units of g. Format: (8f9.6)"
        )
        lines += block(g, "9.6f", 8)
    else:
        lines += block(np.column_stack([time, 10 * g]).ravel(), "7.3f", 10)
    return "\n".join([*lines, "/&  End of Data for Channel\n"])


def smc(values, name="9.HNE.XX.R", azimuth=90, location="Roof", title="2 CORRECTED ACCELEROGRAM"):
    integers, reals = [-32768] * 48, [1.7e38] * 50
    integers[1:7], integers[12:17] = [2020, 2, 3, 4, 5, 0], [90, azimuth, 0, 2, len(values)]
    reals[1], reals[29], reals[31] = 100, values.max(), values.min()
    lines = [title, "*", "9", "     2020  01  02    0304 A TEST", "*", "station = Testville"]
    lines += [*"*****", *block(integers, "10", 8), *block(reals, "15.7E", 5)]
    lines += [f"|<SCNL>{name}", f"|<loclbl=>{location}<end>"]
    cells = [f"{value:11.4E}".replace("E+0", "E+").replace("E-0", "E-")[-10:] for value in values]
    return "\n".join([*lines, *block(cells, ">10", 8), ""])


def cosmos(values, quantity=1, unit=("cm/sec2", 4), factors=False, code="HNE", azimuth=90):
    integers, reals = [-999] * 100, [-999.0] * 100
    integers[:3], integers[7], integers[53] = [int(unit[1] != 50), quantity, unit[1]], 9, azimuth
    integers[39:45] = [2020, 2, 1, 2, 3, 4]
    reals[29], reals[61], reals[63] = 5.0, 10.0, np.abs(values).max()
    if factors:
        reals[21], reals[41] = 2.0, 1.25  # µV a count, and V a g
    lines = ["Uncorrected acceleration  (Format v01.20 with 13 text lines)", *["A test"] * 7]
    lines += ["Sta Chan   ?: 90 Deg (Rcrdr Chan  ?) Location:Roof", *["A test"] * 3]
    lines += ["Values used when parameter or data value is unknown/unspecified:   -999, -999.0"]
    lines += [" 100 Integer-header values follow on  10 lines, Format= (10I8)"]
    lines += block(integers, "8", 10)
    lines += [" 100 Real-header values follow on  20 lines, Format= (5F15.6)"]
    lines += [*block(reals, "15.6f", 5), "   1 Comment line(s) follow", f"|<SCNL>9.{code}.XX.R"]
    lines += [f"{len(values):8} pts, approx 4 secs, units={unit[0]}({unit[1]:02}),Format=(5F14.5)"]
    return "\n".join([*lines, *block(values, "14.5f", 5), "End-of-data\n"])


def knet(values):
    counts = np.round(1000 * values[:400]).astype(int)
    head = {
        "Origin Time": "2020/01/02 12:04:00",
        "Lat.": 35.0,
        "Long.": 139.0,
        "Depth. (km)": 10,
        "Mag.": 5.0,
        "Station Code": "TST001",
        "Station Lat.": 35.1,
        "Station Long.": 139.1,
        "Station Height(m)": 5,
        "Record Time": "2020/01/02 12:04:20",  # in Japan, and 15 s after the first sample
        "Sampling Freq(Hz)": "100Hz",
        "Duration Time(s)": 4,
        "Dir.": "E-W",
        "Scale Factor": "2000(gal)/2000000",
        "Max. Acc. (gal)": f"{np.abs(counts - counts.mean()).max() / 1000:.3f}",
        "Last Correction": "2020/01/02 12:04:20",
        "Memo.": "",
    }
    lines = [f"{key:18}{value}" for key, value in head.items()]
    return "\n".join([*lines, *block(counts + 5000, "9", 8), ""])


def cwb(values):
    lines = [
        "#StationCode: TST",
        "#StartTime(GMT+08): 2020/01/02-11:04:05.000",
        f"#RecordLength(sec): {len(values) / 100}",
        "#SampleRate(Hz): 100",
        "#AmplitudeUnit:  gal. DCoffset(corr)",
        f"#AmplitudeMAX. E: {values.max():8.3f}~ {values.min():8.3f}",
        "#DataSequence: Time E(+)",
    ]
    return "\n".join([*lines, *block(np.column_stack([TIME, values]).ravel(), "10.3f", 2), ""])


def esm(values):
    lines = [
        "EVENT_NAME: A TEST",
        "STATION_CODE: TST",
        "DATE_TIME_FIRST_SAMPLE_YYYYMMDD_HHMMSS: 20200102_030405.000",
        "SAMPLING_INTERVAL_S: 0.010000",
        f"NDATA: {len(values)}",
        "STREAM: HNE",
        "UNITS: cm/s^2",
        f"PGA_CM/S^2: {np.abs(values).max():.3f}",
    ]
    return "\n".join([*lines, *block(values, ".6f", 1), ""])


def geonet(values):
    integers = np.zeros(40, int)
    integers[[8, 9, 18, 19, 38, 39]], integers[33] = [2020, 1, 2, 3, 4, 5000], len(values)
    lines = ["Corrected accelerogram 20200102_TST GNS Science", "Site TST", *["A test"] * 7]
    lines += [f"Number of points {len(values)}", "Instrument corrected data at 0.010 sec intervals"]
    lines += ["", "Component N90E", f"Acceleration:  peak {10 * np.abs(values).max():.1f} mm/s/s"]
    lines += ["", "", *block(integers, "8", 10), *block([0.0] * 60, "8.1f", 10)]
    return "\n".join([*lines, *block(10 * values, "8.1f", 10), ""])
