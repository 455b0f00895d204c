"""Figures of a classifier's fit. Class names are users' text, so none is parsed as mathematics."""

from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.figure import Figure
from sklearn.manifold import TSNE

from shm_lightning.arrays import Array


def learning_figure(history: Sequence[Mapping[str, float]], title: str) -> Figure:
    figure = Figure(figsize=(9, 3.5), layout="constrained")
    for axes, name in zip(figure.subplots(1, 2), ("loss", "accuracy"), strict=True):
        for stage, label in (("train", "training"), ("val", "validation")):
            values = [epoch.get(f"{stage}/{name}", np.nan) for epoch in history]
            axes.plot(
                [epoch["epoch"] for epoch in history], values, ".-", markersize=3, label=label
            )
        axes.set(xlabel="Epoch", ylabel=name.capitalize())
        axes.legend(frameon=False)
    figure.suptitle(title)
    return figure


def confusion_figure(confusion: Array, classes: Sequence[str], title: str) -> Figure:
    size = min(14, 3.5 + 0.45 * len(classes))
    figure = Figure(figsize=(size, size), layout="constrained")
    axes = figure.subplots()
    shares = confusion / np.maximum(confusion.sum(1, keepdims=True), 1)
    axes.imshow(shares, cmap="Blues", vmin=0, vmax=1)
    for true, given in np.argwhere(confusion):
        colour = "white" if shares[true, given] > 0.6 else "black"
        axes.text(given, true, confusion[true, given], ha="center", va="center", color=colour)
    axes.set_xticks(range(len(classes)), classes, rotation=45, ha="right", parse_math=False)
    axes.set_yticks(range(len(classes)), classes, parse_math=False)
    axes.set(xlabel="Predicted", ylabel="True", title=title)
    return figure


def tsne_figure(features: Array, labels: Array, classes: Sequence[str], title: str) -> Figure:
    perplexity = min(30, (len(features) - 1) / 3)
    points = TSNE(perplexity=perplexity, init="random", max_iter=500, random_state=0).fit_transform(
        features
    )
    figure = Figure(figsize=(6.5, 5), layout="constrained")
    axes = figure.subplots()
    groups = [
        axes.scatter(points[labels == n, 0], points[labels == n, 1], s=12)
        for n in range(len(classes))
    ]
    legend = figure.legend(
        groups, [f" {name}" for name in classes], loc="outside right center", frameon=False
    )
    for text in legend.get_texts():
        text.set_parse_math(False)
    axes.set(xticks=[], yticks=[], title=title)
    return figure
