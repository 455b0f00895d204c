"""A sweep's table, its plot and its entries for TensorBoard's hparams."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from matplotlib.figure import Figure
from torch.utils.tensorboard import SummaryWriter

from shm_lightning.report.encoding import as_csv, as_png
from shm_lightning.report.folders import publish

_HEADLINES = ("mean_relative_error", "largest_false_loss", "misfit", "record_accuracy", "accuracy")
_MOST_INCHES = 60


class Trial(NamedTuple):
    """The config and the varied options, as they were typed, and what the fit gave."""

    setting: dict[str, str]
    result: dict[str, Any]

    @property
    def label(self) -> str:
        return ", ".join(f"{option} {value}" for option, value in self.setting.items())

    @property
    def scores(self) -> dict[str, float]:
        return self.result.get("scores", {})


def write(trials: Sequence[Trial], folder: Path) -> None:
    publish({"table.csv": as_csv(_rows(trials)), "sweep.png": as_png(_figure(trials))}, folder)
    for number, trial in enumerate(trials, start=1):
        if trial.scores:
            settings = {option: _typed(value) for option, value in trial.setting.items()}
            settings |= {key: trial.result[key] for key in ("seed", "status")}
            with SummaryWriter(str(folder / "hparams" / str(number))) as writer:
                writer.add_hparams(settings, trial.scores, run_name=".")


def summary(trials: Sequence[Trial]) -> dict[str, list[str]]:
    """A row a setting, by column: the headline scores' mean ± deviation over the seeds."""
    groups = _by_setting(trials).values()
    columns = {option: [group[0].setting[option] for group in groups] for option in _varied(trials)}
    columns["ok"] = [
        f"{sum(t.result.get('status') == 'ok' for t in group)} of {len(group)}" for group in groups
    ]
    for name in _headlines(trials):
        values = ([t.scores[name] for t in group if name in t.scores] for group in groups)
        columns[name.replace("_", " ")] = list(map(_mean_and_deviation, values))
    return columns


def _rows(trials: Sequence[Trial]) -> list[dict[str, Any]]:
    """One a trial."""
    names = dict.fromkeys(name for trial in trials for name in trial.scores)
    return [
        {option: _typed(value) for option, value in trial.setting.items()}
        | {"seed": trial.result["seed"], "status": trial.result.get("status", "failed")}
        | {name: trial.scores.get(name) for name in names}
        | {key: trial.result.get(key) for key in ("data", "epochs", "seconds", "run")}
        | {"reason": trial.result.get("error") or " ".join(trial.result["reasons"])}
        for trial in trials
    ]


def _figure(trials: Sequence[Trial]) -> Figure:
    """A panel a score, a row a setting and a dot a seed."""
    groups, varied = list(_by_setting(trials).values()), _varied(trials)
    names = _headlines(trials)
    size = 3 + 2.8 * len(names), min(_MOST_INCHES, 1.6 + 0.35 * len(groups))
    figure = Figure(size, layout="constrained")
    panels = figure.subplots(1, len(names), sharey=True, squeeze=False)[0]
    for panel, name in zip(panels, names, strict=True):
        for status, marker, colour in (("ok", "o", "C0"), ("unreliable", "x", "C3")):
            dots = [
                (trial.scores[name], row)
                for row, group in enumerate(groups)
                for trial in group
                if name in trial.scores and trial.result["status"] == status
            ]
            panel.plot(*np.reshape(dots, (-1, 2)).T, marker, color=colour, alpha=0.7, label=status)
        panel.set_xlabel(name.replace("_", " "))
        panel.locator_params("x", nbins=4)
        panel.grid(axis="y", alpha=0.3)
    labels = [", ".join(group[0].setting[option][-40:] for option in varied) for group in groups]
    panels[0].set_yticks(range(len(groups)), labels, parse_math=False)
    panels[0].set_ylim(len(groups) - 0.5, -0.5)
    panels[0].set_ylabel(", ".join(varied), parse_math=False)
    data = " and ".join(sorted({trial.result["data"] for trial in trials if trial.scores}))
    title = f"A dot a seed; {data} records"
    figure.legend(handles=panels[0].lines, loc="outside upper right", ncols=2, title=title)
    return figure


def _by_setting(trials: Sequence[Trial]) -> dict[str, list[Trial]]:
    groups: dict[str, list[Trial]] = {}
    for trial in trials:
        groups.setdefault(trial.label, []).append(trial)
    return groups


def _varied(trials: Sequence[Trial]) -> list[str]:
    options = trials[0].setting
    return [o for o in options if len({trial.setting[o] for trial in trials}) > 1] or ["config"]


def _headlines(trials: Sequence[Trial]) -> list[str]:
    return [name for name in _HEADLINES if any(name in trial.scores for trial in trials)]


def _mean_and_deviation(values: list[float]) -> str:
    text = f"{np.mean(values):.2%}" if values else ""
    return f"{text} ± {np.std(values, ddof=1):.2%}" if len(values) > 1 else text


def _typed(value: str) -> str | float:
    """A number as a number, so that it sorts as one."""
    for kind in (int, float):
        with suppress(ValueError):
            return kind(value)
    return value
