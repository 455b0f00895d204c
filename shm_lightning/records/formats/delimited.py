"""Delimited text, as people save it: any usual separator, decimal commas, titles, a units row."""

import csv
import io
import re
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice, takewhile
from pathlib import Path
from typing import Any, NamedTuple, TextIO

import numpy as np
import pandas as pd

from shm_lightning.errors import InputError
from shm_lightning.records.files import open_text
from shm_lightning.records.formats.layout import (
    COMMENT_MARKS,
    HEAD_ROWS,
    Layout,
    find_layout,
    is_comment,
    trimmed,
)
from shm_lightning.records.formats.numerals import NUMBER, decimal_mark
from shm_lightning.records.formats.spans import Span, split_lines
from shm_lightning.records.table import Table, check_width

_SEPARATORS = ("\t", ";", ",", "|", " ")
_LONGEST_LINE = 100_000
_DECIMAL_PAIRS = re.compile(r"(-?(0|[1-9]\d*),\d+(,|$))+")
_THREADS = 2
_BLOCK = 2**21  # characters parsed at a time: the text is never in memory whole


def read(path: Path, part: str | None) -> list[Table]:
    """Read a table of one sample a line. The layout is taken from the file's first lines."""
    with open_text(path) as file:
        head = list(islice(iter(lambda: file.readline(_LONGEST_LINE), ""), HEAD_ROWS))
        dialect = _Dialect.of(path, head)
        blocks = _at_once(dialect, head) or [
            dialect.parse(*text) for text in _texts(file, head, dialect.layout.first)
        ]
    cells = pd.concat([block.cells for block in blocks if len(block.cells)]).rename_axis("line")
    empty = [line for block in blocks for line in block.empty]
    return [dialect.layout.table(path, cells, empty, dialect.decimal)]


class _Block(NamedTuple):
    """Samples, indexed by line number, and the numbers of the empty lines among them."""

    cells: pd.DataFrame
    empty: list[int]

    @classmethod
    def after(cls, line: int, cells: pd.DataFrame) -> "_Block":
        return cls(cells.set_axis(pd.RangeIndex(line + 1, line + 1 + len(cells))), [])


def _at_once(dialect: "_Dialect", head: list[str]) -> list[_Block]:
    """The blocks of a long file in which every line is a full sample, as most are; else none."""
    path, line = dialect.path, dialect.layout.first
    if path.stat().st_size < _BLOCK:
        return []

    def parse(edges: tuple[int, int]) -> pd.DataFrame:
        with Span(path, *edges, "".join(COMMENT_MARKS).encode()) as span:
            return dialect.full_rows(span)

    blocks = []
    try:
        with ThreadPoolExecutor(_THREADS) as pool:
            for cells in pool.map(parse, split_lines(path, line, head[line], _THREADS)):
                blocks.append(_Block.after(line, cells))
                line += len(cells)
    except ValueError:
        return []
    return blocks


def _filled_lines(path: Path) -> int:
    with open_text(path) as file:
        return sum(not line.isspace() for line in file)


def _texts(file: TextIO, head: list[str], line: int) -> Iterator[tuple[str, int]]:
    """Blocks of whole lines, from `line` on, each with the count of lines before it."""
    text = "".join(head[line:])
    while text:
        yield text, line
        line += text.count("\n")
        text = file.read(_BLOCK) + file.readline()


@dataclass(frozen=True)
class _Dialect:
    """How one file is written.

    Attributes:
        count: Of separators in a usual line.
        is_padded: Whether cells may start with spaces, which are slow to look for.
    """

    path: Path
    separator: str
    decimal: str
    count: int
    is_padded: bool
    layout: Layout

    @classmethod
    def of(cls, path: Path, head: list[str]) -> "_Dialect":
        if any(len(line) == _LONGEST_LINE for line in head):
            raise InputError(
                f"{path}: a line is past the limit of {_LONGEST_LINE:,} characters. Save "
                "one sample a line."
            )
        body = [line for line in head if re.search(r"\d", line) and not is_comment(line)][-20:]
        separator = max(_SEPARATORS, key=lambda candidate: _fit(body, candidate))
        if separator == "," and _are_decimal_commas(head):
            if body[-1].count(",") > 1:
                raise InputError(
                    f"{path}: commas seem to part both its cells and their decimals. Save it "
                    "with semicolons between the cells, or with decimal points."
                )
            separator = ";"
        samples = [_split(line, separator) for line in body]
        check_width(path, width := max(map(len, samples), default=0))
        rows = [_split(line, separator) for line in head]
        if separator == " ":
            rows = [_spaced_row(line, width) for line in head]
        elif width == 1 and not any(" " in line.strip() for line in body):
            # The samples show no separator, though a count and a step have one.
            rows = [_two_numbers(row) or row for row in rows]
        if (layout := find_layout(rows, lambda: _filled_lines(path))) is None:
            sample = f", only such as {body[-1].strip()!r:.80}" if body else ""
            raise InputError(
                f"{path}: found no rows of numbers{sample}. Save one sample a line, as CSV."
            )
        decimal = decimal_mark(cell for row in samples for cell in row)
        counts = [line.count(separator) for line in body]
        is_padded = any(line.startswith(" ") or f"{separator} " in line for line in head)
        return cls(path, separator, decimal, max(counts, key=counts.count), is_padded, layout)

    def parse(self, text: str, start: int) -> _Block:
        """Whole lines that follow line `start`."""
        text = text.replace("\N{MINUS SIGN}", "-")
        if not any(mark in text for mark in COMMENT_MARKS):
            with suppress(ValueError):
                return _Block.after(start, self.full_rows(io.BytesIO(text.encode())))
        lines = dict(enumerate(text.removesuffix("\n").split("\n"), start + 1))
        filler = self.separator + " \t"
        empty = {n for n, line in lines.items() if not line.strip(filler + '"\x1a')}
        kept = {n: line for n, line in lines.items() if not (n in empty or self._is_remark(line))}
        for n, line in kept.items():
            self._check_count(n, line)
        try:
            text = "".join(line.rstrip(filler) + "\n" for line in kept.values())
            block = self._read(io.BytesIO(text.encode()), self.layout.width)
            return _Block(block.set_axis(list(kept)), sorted(empty))
        except ValueError as error:
            raise InputError(f"{self.path}: {error}. Check the file for stray quotes.") from error

    def full_rows(self, lines: io.IOBase) -> pd.DataFrame:
        """A row for each line. ValueError unless each is a full sample, and needs no more look."""
        cells, filled = self._read(lines), self.layout.filled
        gaps = [cells[n].isna().to_numpy() for n in cells]
        if len(gaps) < filled or any(map(np.any, gaps[:filled])) or not np.all(gaps[filled:]):
            raise ValueError("not every line is a full sample")
        return cells.reindex(columns=range(self.layout.width))

    def _is_remark(self, line: str) -> bool:
        return is_comment(line) or (self.separator != ";" and line.startswith(";"))

    def _check_count(self, number: int, line: str) -> None:
        """A lost or added cell would shift the rest of its row."""
        layout, cells = self.layout, len(_split(line, self.separator))
        gaps_are_marked = self.separator != " " and line.count(self.separator) == self.count
        if cells > layout.width or (cells < layout.filled and not gaps_are_marked):
            raise InputError(
                f"{self.path}, line {number}: {cells} values where the table has {layout.width} "
                "columns. Correct the line, or remove it if it is not a sample."
            )

    def _read(self, lines: Any, width: int | None = None) -> pd.DataFrame:
        return pd.read_csv(
            lines,
            sep=r"\s+" if self.separator == " " else self.separator,
            decimal=self.decimal,
            header=None,
            names=range(width) if width else None,
            skipinitialspace=self.is_padded,
            skip_blank_lines=False,
        )


def _split(line: str, separator: str) -> list[str]:
    line = " ".join(line.split()) if separator == " " else line.rstrip("\n")
    return trimmed(next(csv.reader([line], delimiter=separator, skipinitialspace=True)))


def _spaced_row(line: str, width: int) -> list[str]:
    """Between spaces, `A1 (g)` and `# t` are one heading each, and a longer line is a title."""
    row = _split(re.sub(r"^\s*([#%])\s+", r"\1", line), " ")
    if len(row) > width:
        row = _split(re.sub(r"\s+(?=[(\[])", "", " ".join(row)), " ")
    return row if len(row) <= width else [" ".join(row)]


def _are_decimal_commas(head: list[str]) -> bool:
    """Whether `3,05` is one number: as no whole number is written so, or as the names are few."""
    lines = [line.strip() for line in head if line.strip()]
    titles = list(takewhile(lambda line: re.search("[A-Za-z]", line), lines))
    rows = lines[len(titles) :]
    if not rows or not all(_DECIMAL_PAIRS.fullmatch(row) for row in rows):
        return False
    names, cells = (line.count(",") + 1 for line in (titles[-1] if titles else "", rows[0]))
    if titles and names == cells:
        return False
    wholes = [int(row.partition(",")[0]) for row in rows]
    has_half_the_names = (
        bool(titles) and 2 * names == cells and (names > 1 or wholes != sorted(wholes))
    )
    return has_half_the_names or any(re.search(r",0\d", row) for row in rows)


def _two_numbers(row: list[str]) -> list[str] | None:
    cells = re.split(r"[,;]?\s+|;", " ".join(row))
    is_pair = len(cells) == 2 and all(map(NUMBER.fullmatch, cells))
    return cells if is_pair else None


def _fit(lines: list[str], separator: str) -> int:
    """How well a separator parts lines into numbers: numeric cells less the others."""
    cells = [cell for line in lines for cell in _split(line, separator) if cell]
    return sum(1 if NUMBER.fullmatch(cell) else -1 for cell in cells)
