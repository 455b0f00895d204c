"""Units as people write them, and their size in SI."""

import re
import unicodedata

GRAVITY = 9.80665

_LENGTH = {"m": 1.0, "cm": 1e-2, "mm": 1e-3, "in": 0.0254, "ft": 0.3048}
_PER_SECOND_SQUARED = ("/s2", "/sec2", "/s/s", "/sec/sec", "s-2")

ACCELERATION = {
    "g": GRAVITY,
    "g's": GRAVITY,
    "mg": GRAVITY * 1e-3,
    "μg": GRAVITY * 1e-6,
    "gal": 1e-2,
} | {length + per: size for length, size in _LENGTH.items() for per in _PER_SECOND_SQUARED}
FORCE = {"n": 1.0, "kn": 1e3, "lbf": 4.4482216152605}
TIME = dict.fromkeys(("s", "sec", "secs", "second", "seconds"), 1.0) | {
    "ms": 1e-3,
    "millisecond": 1e-3,
    "milliseconds": 1e-3,
    "msec": 1e-3,
    "us": 1e-6,
    "μs": 1e-6,
    "usec": 1e-6,
    "microseconds": 1e-6,
    "ns": 1e-9,
    "nanoseconds": 1e-9,
}
# Known so that they are refused, and not taken for a remark such as "(east)".
_RAW = ("v", "mv", "μv", "uv", "volt", "volts", "count", "counts")  # a factor may convert these
_STAMPS = ("ts", "rn")  # a Campbell logger's time stamp and record number
_OTHER_QUANTITIES = {
    "displacement": tuple(_LENGTH),
    "velocity": tuple(length + per for length in _LENGTH for per in ("/s", "/sec")),
    "rotation": ("rad", "rad/s", "deg", "deg/s", "°", "°/s"),
    "temperature": ("°c", "degc", "°f", "degf"),
    "strain": ("με", "ue", "microstrain", "μm/m", "um/m"),
    "pressure": ("pa", "kpa", "hpa"),
    "frequency": ("hz", "khz"),
}
_QUANTITY = {unit: quantity for quantity, listed in _OTHER_QUANTITIES.items() for unit in listed}
_QUANTITY |= dict.fromkeys(ACCELERATION, "acceleration") | dict.fromkeys(FORCE, "force")
_KNOWN = {*_QUANTITY, *TIME, *_RAW, *_STAMPS}

_LIKE_A_UNIT = re.compile(r"[a-zμ]+/(g|(s|sec|min|h)\^?\d|sec)|([kμun]|milli-?|micro-?|%)(g|gal)")

# One letter after a name is a direction or a place, as in Roof_N, unless the name bears it out.
_LETTER_UNITS = {"n": "force|load|hammer|^f\\d*$", "v": "volt", "s": "time|^t$", "m": "disp"}

ACCELERATION_EXAMPLES = "g, mg, gal, m/s2, cm/s2, mm/s2, in/s2 or ft/s2"


def canonical(unit: str) -> str:
    """The key of a unit in the tables above: `[M/S²]` and `m/s^2` both give `m/s2`."""
    return re.sub(r"[\s^*·()\[\]]", "", unicodedata.normalize("NFKC", unit)).lower()


def is_unit(text: str) -> bool:
    """Whether a text is a unit, even one that is not in the tables."""
    alike = _LIKE_A_UNIT.fullmatch(unicodedata.normalize("NFKC", text).strip("()[] ").lower())
    return bool(alike) or canonical(text) in _KNOWN


def quantity(unit: str | None) -> str | None:
    """What is measured in a unit; None for volts, counts, times and what is not known."""
    return _QUANTITY.get(canonical(unit or ""))


def split_unit(label: str) -> tuple[str, str | None]:
    """Part a column's label into name and unit: `A1 (g)`, `A1 [g]` and `A1_g` give A1 and g."""
    if bracketed := re.fullmatch(r"(.+?)\s*[(\[（]([^()\[\]（）]+)[)\]）]", label):
        return bracketed[1], bracketed[2].strip()
    suffixed = re.fullmatch(r"(.+?)(?:[_ ]+in |[_ ,]+| / )([^_ ]+)", label)
    if not suffixed or not is_unit(suffixed[2]):
        return label, None
    # In `Roof 90 deg` and `Mast 30 m`, the unit is the number's.
    if re.search(r"[_ ][\d.]+$", suffixed[1]) and quantity(suffixed[2]) in _OTHER_QUANTITIES:
        return label, None
    if re.search(_LETTER_UNITS.get(suffixed[2].lower(), ""), suffixed[1], re.IGNORECASE):
        return suffixed[1], suffixed[2]
    return label, None
