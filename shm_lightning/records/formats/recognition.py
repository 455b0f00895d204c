"""Which format a file has. Its first bytes decide, and its name does not."""

import re
import zipfile
from collections.abc import Callable
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

from shm_lightning.records.files import head_text, read_head
from shm_lightning.records.formats import (
    arrays,
    cosmos,
    csmip,
    delimited,
    lvm,
    national,
    peer,
    seismic,
    smc,
    tdms,
    uff,
    workbook,
)
from shm_lightning.records.table import Table


class Format(NamedTuple):
    """A kind of file.

    Attributes:
        read: Takes the path and any `#PART`. None where the format is known but not read.
        extra: The optional dependencies that `read` needs.
        has_parts: Whether `FILE#PART` can name a sheet, a variable or a group.
        published: Whether it is an agency's, whose folders also hold files that are no channels.
    """

    name: str
    read: Callable[[Path, str | None], list[Table]] | None = None
    extra: str | None = None
    has_parts: bool = False
    published: bool = False


ZIP = Format("a zip archive")
STATION_XML = Format("a StationXML file, which describes sensors and holds no samples")
TEXT = Format("delimited text", delimited.read)
BINARY = Format("not a text file")
_WORKBOOK = Format("a workbook", workbook.read, has_parts=True)
_NPZ = Format("a NumPy .npz archive", arrays.read_npz, has_parts=True)
_UFF = Format("a universal file", uff.read, "formats")


def _published(name: str, read: Callable[[Path, str | None], list[Table]]) -> Format:
    return Format(name, read, "seismic" if read is seismic.read else None, published=True)


_BY_BYTES = {
    rb"\xd0\xcf\x11\xe0": _WORKBOOK,
    rb"MATLAB \d\.\d MAT": Format("a MATLAB file", arrays.read_mat, has_parts=True),
    rb"\x93NUMPY": Format("a NumPy .npy array", arrays.read_npy),
    rb"TDSm": Format("a TDMS file", tdms.read, "formats", has_parts=True),
    rb"\s*-1 *\r?\n +\d{2,4}(b| *\r?\n.*[A-Za-z])": _UFF,
    rb"[\d ]{6}[DRQMV][ \0*].*\0": _published("a miniSEED file", seismic.read),
    rb".{304}(\0\0\0[\6\7]|[\6\7]\0\0\0).*-12345": _published("a SAC file", seismic.read),
    rb"\x89HDF": Format("an HDF5 file"),
    rb"PAR1.*\0": Format("a Parquet file"),
    rb"\x1f\x8b|7z\xbc\xaf|Rar!\x1a|.{257}ustar": Format("an archive other than zip; unpack it"),
    rb"%PDF": Format("a PDF document"),
    rb"\x89PNG|\xff\xd8\xff": Format("an image"),
}
# The first that matches at a text's start, in any letter case.
_BY_TEXT = {
    r"LabVIEW Measurement": Format("a LabVIEW measurement file", lvm.read, "formats"),
    r"-1 *\n +\d{2,4} *\n.*[A-Z]": _UFF,
    r"response spectr.*\(format v": Format("a COSMOS V3 file, of spectra"),
    cosmos.TITLE: _published("a COSMOS file", cosmos.read),
    national.GEONET_TITLE: _published("a GeoNet file", national.read_geonet),
    r"(corrected accelerogram.*\n\s*)?uncorrected accelerogram data": _published(
        "a CSMIP file", csmip.read
    ),
    r"corrected accelerogram.*chan\s*\d+:": _published("a CSMIP file", csmip.read),
    r"[12] (un)?corrected accelerogram": _published("a USGS SMC file", smc.read),
    r"(#.*\n|\n)*?#SampleRate\(Hz\):": _published("a CWB file", national.read_cwb),
    r"EVENT_NAME:(.*\n)+?DATA_TYPE:.*spectrum": Format("an ESM file of spectra"),
    r"EVENT_NAME:(.*\n)+NDATA:": _published("an ESM file", national.read_esm),
    rf"(.*\n){{0,19}}.{{0,99}}?({peer.COUNT_AND_STEP})": _published("a PEER record", peer.read),
    r"Origin Time .*\nLat\.": _published("a K-NET file", seismic.read),
    r"TIMESERIES \w*_\w*_|(.*\n){0,9}WID[12] |DELTA: |(.*\n){22,29}.*-12345 +-12345": (
        _published("a seismic text file", seismic.read)
    ),
    r"(<\?xml.*?>\s*)?<FDSNStationXML": STATION_XML,
    r"response and fourier amplitude spectra": Format("a CSMIP V3 file, of spectra"),
    r"EVENT_NAME:": Format("an ESM file whose header is cut off"),
    r"3 velocity *\n": Format("a USGS SMC file of velocities"),
    r"4 displacement *\n": Format("a USGS SMC file of displacements"),
    r"[056] (unknown|response spectra|fourier amplitude)": Format("a USGS SMC file, of spectra"),
    r"(.*\n)?.*corrected accelerogram": Format("a USC or Caltech strong-motion file"),
    r"\* VOL\dDS": Format("a BHRC strong-motion file, from Iran"),
    r"STRONG GROUND MOTION RECORDS OF TURK": Format("an NSMN strong-motion file, from Türkiye"),
    r"(.*\n){0,12}.*ARCHIVO ESTANDAR DE ACELERACION": Format("an ASA file, from Mexico"),
    r"<(\?xml|!doctype|html)": Format("an XML or HTML page"),
}
_LOOKED_AT = 8192  # bytes or characters


def recognise(path: Path) -> Format:
    head = read_head(path)
    if head.startswith((b"PK\3\4", b"PK\5\6")):
        return _in_zip(path)
    for mark, found in _BY_BYTES.items():
        if re.match(mark, head[:_LOOKED_AT], re.DOTALL):
            return found
    if (text := head_text(path)) is None:
        name = seismic.recognise(path) if find_spec("obspy") else None
        return _published(f"a {name} file", seismic.read) if name else BINARY
    start = re.sub(r"\r\n?", "\n", text[:_LOOKED_AT]).lstrip()
    return next((f for mark, f in _BY_TEXT.items() if re.match(mark, start, re.IGNORECASE)), TEXT)


def _in_zip(path: Path) -> Format:
    with zipfile.ZipFile(path) as archive:
        names = archive.namelist()
    if {"xl/workbook.xml", "xl/workbook.bin", "content.xml"} & set(names):
        return _WORKBOOK
    if "[Content_Types].xml" in names:
        return Format("an Office document")
    is_npz = path.suffix.lower() != ".zip" and all(name.endswith(".npy") for name in names)
    return _NPZ if is_npz else ZIP
