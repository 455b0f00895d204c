"""What the lines above a table's headings state: its rate, length, unit, scale and start."""

import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from shm_lightning.errors import InputError
from shm_lightning.records import units
from shm_lightning.records.dates import read_dates
from shm_lightning.records.formats.agency import check_count
from shm_lightning.records.roles import signal_columns
from shm_lightning.records.table import FEWEST_SAMPLES, Column, Table, rate_of

# 1,000 and 1.000 could be either of two numbers, and are not taken.
_VALUE = r"(?P<value>(?![1-9]\d{0,2}[.,]\d{3}\b)(?:\d+(?:[.,]\d*)?|\.\d+)(?:e[-+]?\d+)?)"
_HERTZ = {"hz": 1.0, "sps": 1.0, "s/s": 1.0, "khz": 1e3, "ks/s": 1e3}


def _statement(keys: str, unit_names: Sequence[str] = ()) -> re.Pattern[str]:
    """As `Key: 5 Hz` or `Key (Hz) = 5`, once or under each channel."""
    unit = "|".join(unit_names) or "(?!)"
    return re.compile(
        rf"\W*(?P<said>(?:{keys})\b\W*(?P<before>{unit})?[^\w.-]*{_VALUE}\W*(?P<after>{unit})?)"
        r"(?:\s+(?:(?P=said)|(?P=value)))*\W*",
        re.IGNORECASE,
    )


_RATE = _statement(r"sampl\w*[ _]?(?:rate|freq\w*)|fs|rate(?=.*hz)", list(_HERTZ))
_STEP = _statement(r"dt|delta[ _]?t|time[ _]?step|sampl\w*[ _]?interval", list(units.TIME))
_COUNT = _statement(r"npts|(?:(?:number|no\.?|num) ?(?:of )?)?(?:data )?(?:samples|points)")
_SCALE = _statement(r"scale(?:[ _]?factor)?|calibration factor|multiplier")
_BARE_STEP = re.compile(r"0?[.,]\d*[1-9]\d*|[\d.]+[eE]-\d+")
_UNIT = re.compile(r"\W*units?[\s:=]+(\S+)", re.IGNORECASE)
_START = re.compile(r"\W*(?:start[ _]?(?:date)?[ _/]?(?:time)?|t0)[\s:=]+(\d.*\d:\d\d.*)", re.I)


class Titles(NamedTuple):
    """None is "not stated".

    Attributes:
        rate: Hz.
        rate_error: How far it may be off, as a share, where it comes from a rounded step.
        is_bare: Whether they are only a count and a step, with no word beside them.
    """

    rate: float | None = None
    rate_error: float = 0.0
    samples: int | None = None
    unit: str | None = None
    scale: float | None = None
    date: datetime | None = None
    is_bare: bool = False

    def table(self, path: Path, columns: list[Column], remarks: Sequence[str]) -> Table:
        """The columns below these titles, checked against them."""
        table = Table(path, columns, self.rate, None, self.date, tuple(remarks), self.rate_error)
        if self.unit:
            signals = [column for column in signal_columns(table) if not column.unit]
            columns = [replace(c, unit=self.unit) if c in signals else c for c in columns]
        return replace(table, columns=columns, remarks=(*remarks, *self._doubts(table)))

    def _doubts(self, table: Table) -> list[str]:
        path, doubts = table.path, []
        if self.samples and self.samples != table.samples:
            if self.is_bare:
                check_count(path, self.samples, table.samples)
            # Not refused, since whoever trims a file by hand leaves its titles.
            doubts.append(
                f"{path} may be cut off or edited: its header gives {self.samples} samples, and "
                f"{table.samples} follow."
            )
        if self.scale not in (None, 1):
            doubts.append(
                f"The header of {path} gives a scale of {self.scale:g}, which is not applied. If "
                "the values still lack it, give it in the site file's sensors.scale."
            )
        return doubts


def read_titles(rows: list[list[str]]) -> tuple[Titles, list[list[str]]]:
    """What the rows state, and those that state none of it."""
    titles, others = Titles(), []
    for row in rows:
        stated = _stated(" ".join(row).strip())
        titles = titles._replace(**{k: v for k, v in stated.items() if not getattr(titles, k)})
        others += [] if stated else [row]
    return titles, others


def _stated(line: str) -> dict[str, Any]:
    if len(line) > 2000:
        return {}
    if found := _RATE.fullmatch(line):
        return {"rate": _number(found) * _HERTZ[_unit(found) or "hz"]}
    if found := _STEP.fullmatch(line):
        size = units.TIME.get(_unit(found) or "s", 1.0)
        # With no unit, a step of 1 or more is hardly in seconds.
        return _step(found["value"], size) if _unit(found) or _number(found) < 1 else {}
    if found := _COUNT.fullmatch(line):
        return {"samples": int(_number(found))}
    if found := _SCALE.fullmatch(line):
        return {"scale": _number(found)}
    if (found := _UNIT.fullmatch(line)) and units.is_unit(found[1]):
        return {"unit": found[1]}
    if found := _START.fullmatch(line):
        text = re.sub(r"(?<=:\d\d)_(?=\d{3}\b)", ".", found[1])
        with suppress(InputError):  # a date that is ambiguous is no date
            dates = read_dates(Column.of(Path(), "", pd.Series([text])))
            return {"date": dates.iloc[0].to_pydatetime(warn=False)}
    return {}


def _number(found: re.Match[str]) -> float:
    return float(found["value"].replace(",", "."))


def _unit(found: re.Match[str]) -> str:
    return units.canonical(found["before"] or found["after"] or "")


def _step(text: str, size: float) -> dict[str, Any]:
    """0.0039 s may be 256 Hz rounded; a step with a whole rate is taken as exact."""
    step = float(text.replace(",", "."))
    rate = rate_of(step * size)
    digits = re.sub(r"e.*|\D", "", text.lower()).lstrip("0")
    return {"rate": rate, "rate_error": 0.5 / int(digits) if rate % 1 else 0.0}


def bare_titles(rows: list[list[str]], total: Callable[[], int]) -> tuple[Titles, int] | None:
    """A count of points at the top of the numbers, with any time step, and the rows that they take.

    They must not pass for samples: they are laid out or written unlike those below, and the
    count is that of all the `total` rows, or else far from the values.
    """
    counts = [cell for cell in rows[0] if cell.isdecimal() and int(cell) >= FEWEST_SAMPLES]
    body = list(filter(None, rows[1:]))
    if not counts or len(rows[0]) > 3 or len(body) < 4:
        return None
    count, stands_out = int(counts[0]), len(body[-2]) != len(rows[0])
    taken = 2 if len(rows[0]) == len(rows[1]) == 1 else 1
    if not stands_out:
        place = rows[0].index(counts[0])
        texts = [row[place].replace(",", ".") for row in body if len(row) > place]
        below = pd.to_numeric(pd.Series(texts), errors="coerce")
        runs_on = count < below.iloc[0] and below.is_monotonic_increasing  # as a time does
        if runs_on or not (below % 1).any():
            return None
        stands_out = abs(count - below.iloc[0]) > 10 * max(below.diff().abs().max(), 1)
    following = total() - 1
    taken = 1 if count == following else taken
    steps = [cell for row in rows[:taken] for cell in row if _BARE_STEP.fullmatch(cell)]
    if count != following + 1 - taken and not (stands_out and len(steps) == 1):
        return None
    step = _step(steps[0], 1.0) if len(steps) == 1 else {}
    return Titles(samples=count, is_bare=True, **step), taken
