"""The files of a classifier's results: its scores on a split, or its verdicts on records."""

import os
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from shm_lightning.classify.judge import Judge
from shm_lightning.classify.splits import Task
from shm_lightning.classify.verdicts import UNKNOWN, Verdict
from shm_lightning.report.encoding import as_csv, as_json
from shm_lightning.report.frame import Provenance, render

VERDICT_FILES = ("result.json", "report.html", "records.csv")
_COLOURS = (
    "#1565c0",
    "#ef8f00",
    "#00897b",
    "#c62828",
    "#7b1fa2",
    "#795548",
    "#ec6aa8",
    "#9e9d24",
    "#00b8d4",
)
_CELLS = 120  # along a record's strip of votes


def common_fields(task: Task, reasons: Sequence[str], notes: Sequence[str]) -> dict[str, Any]:
    if task.simulated:
        notes = ["The classifier was trained on simulated records.", *notes]
    return {
        "schema": 1,
        "status": "unreliable" if reasons else "ok",
        "reasons": list(dict.fromkeys(reasons)),
        "notes": list(dict.fromkeys(notes)),
        "data": "simulated" if task.simulated else "measured",
        "classes": list(task.classes),
    }


def verdict_result(judge: Judge, verdicts: Sequence[Verdict]) -> dict[str, Any]:
    reasons = [*judge.doubts, *(fault for verdict in verdicts for fault in verdict.faults)]
    notes = [remark for verdict in verdicts for remark in verdict.remarks]
    records = [verdict.to_json() | {"probabilities": verdict.probabilities} for verdict in verdicts]
    model = {"model": judge.model, "score": judge.score and judge.score._asdict()}
    return common_fields(judge.task, reasons, notes) | model | {"records": records}


def model_line(judge: Judge) -> str:
    return f"Model: {judge.model}" + (f", with {judge.score}." if judge.score else ".")


def unknown_lines(verdicts: Sequence[Verdict]) -> list[str]:
    return [
        f"{verdict.name} is nearest to {verdict.nearest!r}, but {verdict.reason}."
        for verdict in verdicts
        if verdict.reason
    ]


def verdict_columns(verdicts: Sequence[Verdict]) -> dict[str, list[str]]:
    return {
        "Record": [verdict.name for verdict in verdicts],
        "Verdict": [verdict.label for verdict in verdicts],
        "Confidence": [
            "" if v.label == UNKNOWN else f"{min(v.confidence, 0.99):.0%}" for v in verdicts
        ],
    }


def verdict_files(
    judge: Judge, verdicts: Sequence[Verdict], origin: Provenance
) -> dict[str, bytes]:
    task, result = judge.task, verdict_result(judge, verdicts)
    counts = {label: sum(v.label == label for v in verdicts) for label in (*task.classes, UNKNOWN)}
    hide = _folder_hider(verdicts)
    shown = [verdict._replace(name=hide(verdict.name)) for verdict in verdicts]
    page = render(
        "classify.html",
        task=task,
        status=result["status"],
        reasons=list(map(hide, result["reasons"])),
        notes=list(map(hide, result["notes"])),
        model=model_line(judge),
        origin=origin,
        counts={label: count for label, count in counts.items() if count},
        verdicts=verdict_columns(shown),
        unknowns=unknown_lines(shown),
        strips=[_strip(verdict, task) for verdict in shown],
        colours=np.resize(_COLOURS, len(task.classes)).tolist(),
    )
    rows = [verdict.to_json() | {"data": result["data"]} for verdict in verdicts]
    return dict(zip(VERDICT_FILES, (as_json(result), page, as_csv(rows)), strict=True))


def _folder_hider(verdicts: Sequence[Verdict]) -> Callable[[str], str]:
    """A report is passed on, so it leaves out the folder that absolute paths share."""
    folders = [path.parent for verdict in verdicts if (path := Path(verdict.name)).is_absolute()]
    shared = os.path.commonpath(folders).rstrip(os.sep) if folders else ""
    return lambda text: text.replace(shared + os.sep, "") if shared else text


def _strip(verdict: Verdict, task: Task) -> Mapping[str, Any]:
    """Each class's share of the votes in each stretch of time: (stretch, class)."""
    stretches = np.array_split(verdict.votes, min(_CELLS, len(verdict.votes)))
    shares = [
        (np.bincount(votes, minlength=len(task.classes)) / len(votes)).tolist()
        for votes in stretches
    ]
    seconds = verdict.samples / (task.channels.rate or 1)
    return {
        "name": verdict.name,
        "unknown": verdict.label == UNKNOWN,
        "shares": shares,
        "seconds": seconds,
        "windows": len(verdict.votes),
    }
