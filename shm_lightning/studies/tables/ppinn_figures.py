"""The figures beside the P-PINN's tables, as PNG files."""

from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from shm_lightning.arrays import Array
from shm_lightning.report.encoding import as_png
from shm_lightning.studies.sweep import Result
from shm_lightning.studies.tables.table import finished


def _finish(figure: Figure, title: str, results: Sequence[Result], quick: bool) -> bytes:
    done = finished(results)
    marks = [title, *{result["data"] for result in done}, *["QUICK RUN: no result"] * quick]
    figure.suptitle(
        ", ".join(marks + [f"{len(results) - len(done)} FAILED"] * (len(done) < len(results)))
    )
    return as_png(figure)


def by_storey(series: Mapping[str, Sequence[float] | Array], label: str) -> bytes:
    figure = Figure(figsize=(6, 3.5), layout="constrained")
    axes, width = figure.subplots(), 0.8 / len(series)
    for n, (name, values) in enumerate(series.items()):
        axes.bar(np.arange(len(values)) + 0.6 + (n + 0.5) * width, values, width, label=name)
    axes.set(xlabel="Storey", ylabel=label)
    figure.legend(loc="outside right center", frameon=False)
    return as_png(figure)


def convergence(results: Sequence[Result], title: str, quick: bool) -> bytes:
    """Each trial's total loss and indices by epoch, with the true losses dashed."""
    figure = Figure(figsize=(10, 3.8), layout="constrained")
    losses, indices = figure.subplots(1, 2)
    for n, result in enumerate(finished(results)):
        epochs, total, *storeys = np.transpose(result["history"])
        losses.semilogy(epochs, total, color="C0", alpha=0.5)
        for storey, (values, true) in enumerate(zip(storeys, result["true_loss"], strict=True)):
            indices.plot(
                epochs,
                values,
                color=f"C{storey}",
                alpha=0.6,
                label="" if n else f"storey {storey + 1}",
            )
            indices.axhline(true, color=f"C{storey}", linestyle="--", linewidth=0.6)
    losses.set(xlabel="Epoch", ylabel="Total loss")
    indices.set(xlabel="Epoch", ylabel="Damage index")
    if finished(results):
        figure.legend(loc="outside right center", frameon=False)
    return _finish(figure, title, results, quick)


def bars(series: Mapping[str, Sequence[Result]], title: str, quick: bool) -> bytes:
    """Each series' mean loss and its deviation by storey, with the true loss as a line."""
    figure = Figure(figsize=(7.5, 3.8), layout="constrained")
    axes, width = figure.subplots(), 0.8 / len(series)
    for n, (name, results) in enumerate(series.items()):
        if done := finished(results):
            losses = np.array([result["loss"] for result in done])
            left = np.arange(losses.shape[1]) + 0.6
            axes.bar(
                left + (n + 0.5) * width, losses.mean(0), width, yerr=losses.std(0), label=name
            )
            axes.hlines(
                done[0]["true_loss"],
                left,
                left + 0.8,
                color="black",
                linewidth=1,
                label="" if n else "true",
            )
    axes.set(xlabel="Storey", ylabel="Loss of stiffness")
    if axes.patches:
        figure.legend(loc="outside right center", frameon=False)
    return _finish(figure, title, [r for results in series.values() for r in results], quick)


def errors_by_size(
    curves: Mapping[str, Mapping[int, Sequence[Result]]], label: str, quick: bool
) -> bytes:
    figure = Figure(figsize=(6.5, 3.8), layout="constrained")
    axes = figure.subplots()
    for name, by_size in curves.items():
        errors = [
            [r["mean_relative_error"] for r in finished(cell)] or [np.nan]
            for cell in by_size.values()
        ]
        axes.semilogy(list(by_size), [np.mean(values) for values in errors], "o-", label=name)
    axes.set(xlabel=label, ylabel="Mean error")
    axes.yaxis.set_major_formatter(PercentFormatter(1, decimals=2))
    figure.legend(loc="outside right center", frameon=False)
    results = [r for by_size in curves.values() for cell in by_size.values() for r in cell]
    return _finish(figure, "Error against size", results, quick)
