"""A table, what it is made from, and its files."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, TypeVar

import numpy as np

from shm_lightning.report.encoding import as_csv
from shm_lightning.studies.sweep import Result, Sweep
from shm_lightning.studies.trials import Trial

Key = TypeVar("Key", bound=Hashable)

QUICK_MARK = "QUICK RUN: a check that the code runs, and no result."


@dataclass(frozen=True)
class Plan:
    """How the tables' trials are to be run.

    Attributes:
        trials: For each cell, with seeds from `first_seed`.
        recipe: The P-PINN's.
        epochs: In place of the configs'.
        accelerator: What the networks train on.
        quick: Shrink everything.
        anjneya_roy: Its DataModule's settings, for the published files.
        iit_mandi: Likewise.
    """

    sweep: Sweep
    trials: int = 10
    first_seed: int = 2000
    recipe: Literal["default", "paper"] = "default"
    epochs: int | None = None
    accelerator: Literal["cpu", "gpu"] = "cpu"
    quick: bool = False
    anjneya_roy: Mapping[str, Any] = field(default_factory=dict)
    iit_mandi: Mapping[str, Any] = field(default_factory=dict)

    @property
    def seeds(self) -> range:
        return range(self.first_seed, self.first_seed + (1 if self.quick else self.trials))

    def run(self, cells: Mapping[Key, Callable[[int], Trial]]) -> dict[Key, list[Result]]:
        """Each cell's results, from its trial for each seed."""
        trials = [make(seed).on(self.accelerator) for make in cells.values() for seed in self.seeds]
        results = iter(self.sweep.run(trials))
        return {key: [next(results) for _ in self.seeds] for key in cells}


@dataclass(frozen=True)
class Table:
    """One of the papers' tables, ready to write.

    Attributes:
        data: `simulated`, `measured`, or what else the rows come from.
        results: All the trials behind it.
        figures: PNG files, by name.
    """

    title: str
    rows: list[dict[str, Any]]
    data: str
    notes: Sequence[str] = ()
    results: Mapping[Any, list[Result]] = field(default_factory=dict)
    figures: Mapping[str, bytes] = field(default_factory=dict)

    @property
    def failures(self) -> list[str]:
        return [
            f"{key}: {r['error']}"
            for key, cell in self.results.items()
            for r in cell
            if "error" in r
        ]

    def markdown(self, quick: bool) -> str:
        def line(cells: Any) -> str:
            plain = (
                str(c).replace("|", "\\|").replace("<", "&lt;").replace("\n", " ") for c in cells
            )
            return f"| {' | '.join(plain)} |"

        head = [
            f"# {self.title}",
            *[f"**{QUICK_MARK}**"] * quick,
            f"Data: {self.data}. Trials: {self._trials}.",
        ]
        body = [
            line(self.rows[0]),
            "|---" * len(self.rows[0]) + "|",
            *(line(row.values()) for row in self.rows),
        ]
        failed = [f"Failed: {failure}" for failure in self.failures]
        pictures = [f"![{name}]({name})" for name in self.figures]
        return "\n\n".join([*head, "\n".join(body), *self.notes, *failed, *pictures]) + "\n"

    def files(self, quick: bool) -> dict[str, bytes]:
        marks = {"Data": self.data, "Trials": self._trials} | (
            {"Note": QUICK_MARK} if quick else {}
        )
        rows = [row | marks for row in self.rows]
        return {
            "table.md": self.markdown(quick).encode(),
            "table.csv": as_csv(rows),
            **self.figures,
        }

    @property
    def _trials(self) -> str:
        return str(max(map(len, self.results.values()), default="none"))


def finished(results: Sequence[Result]) -> list[Result]:
    return [result for result in results if "error" not in result]


def summary(
    results: Sequence[Result], value: str | Callable[[Result], float], form: str = ".2%"
) -> str:
    """Mean ± deviation over the trials, with a count of any that failed or are unreliable."""
    done = finished(results)
    values = [r.get(value) if isinstance(value, str) else value(r) for r in done]
    if done and values[0] is None:
        return ""
    numbers = np.array(values, float)
    text = f"{numbers.mean():z{form}}" if done else ""
    text += f" ± {numbers.std(ddof=1):{form}}" if len(done) > 1 else ""
    counts = {
        "FAILED": len(results) - len(done),
        "unreliable": sum(r["status"] != "ok" for r in done),
    }
    marks = [f"({count} of {len(results)} {what})" for what, count in counts.items() if count]
    return " ".join([text, *marks]).strip()


def origin(results: Mapping[Any, list[Result]]) -> str:
    return (
        " and ".join(sorted({r["data"] for cell in results.values() for r in finished(cell)}))
        or "none"
    )
