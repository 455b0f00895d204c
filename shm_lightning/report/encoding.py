"""Figures and tables as the bytes of their files."""

import csv
import io
import json
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:  # matplotlib is slow to import, and not every command draws with it
    from matplotlib.figure import Figure


def as_png(figure: "Figure") -> bytes:
    from shm_lightning.report.fonts import make_legible

    make_legible(figure)
    figure.savefig(buffer := io.BytesIO(), dpi=110, pil_kwargs={"compress_level": 2})
    return buffer.getvalue()


def as_json(content: Mapping[str, Any]) -> bytes:
    return (json.dumps(content, indent=2, allow_nan=False) + "\n").encode()


def as_csv(rows: Sequence[Mapping[str, Any]], header: Sequence[str] = ()) -> bytes:
    """`header` is the rows' keys, and is needed only where there may be no rows."""

    def inert(cell: Any) -> Any:
        """A spreadsheet would run a name such as `=cmd()` as a formula."""
        runs = isinstance(cell, str) and cell.lstrip().startswith(("=", "+", "-", "@"))
        return f"'{cell}" if runs else cell

    writer = csv.writer(text := io.StringIO())
    writer.writerows([map(inert, header or rows[0]), *(map(inert, r.values()) for r in rows)])
    return text.getvalue().encode(errors="replace")
