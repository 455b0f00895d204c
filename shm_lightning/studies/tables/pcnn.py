"""The IPM-PCNN paper's tables."""

import base64
from functools import partial
from typing import Any

import numpy as np
import torch
from torch import nn

from shm_lightning.classify.ipm_classifier import ESTIMATORS
from shm_lightning.classify.networks import Architecture, Network, Sizes
from shm_lightning.classify.signal_branch import SignalBranch
from shm_lightning.classify.splits import Splits
from shm_lightning.studies.sweep import Result
from shm_lightning.studies.tables.pcnn_figures import signals_and_matrices
from shm_lightning.studies.tables.table import Plan, Table, finished, origin, summary
from shm_lightning.studies.trials import Trial

_MODELS = {
    "ipm_pcnn": "IPM-PCNN",
    "cnn2d": "2DCNN",
    "cnn1d": "1DCNN",
    "ipm_knn": "IPM-KNN",
    "ipm_dtc": "IPM-DTC",
    "ipm_svm": "IPM-SVM",
    "classify": "Ours",
}
_SPLITS = {"paper": "the paper's split", "record": "by record"}
_METRICS = ("accuracy", "precision", "recall", "f1")
_LEAK = (
    "Under the paper's split, test windows come from the training records, so those scores are not "
    "independent. The paper's figures are for the measured frame. Scores are by window, and ours "
    "has far longer windows, so compare it by record."
)

# What the paper's text gives, in the order of `_METRICS`.
_PRINTED = {
    "ipm_pcnn": ("96.60%",) * 4,
    "cnn2d": ("93.69%", "92.70%", "", ""),
    "cnn1d": ("92.70%", "92.70%", "", ""),
    "ipm_knn": ("89.00%", "89.34%", "", ""),
    "ipm_dtc": ("86.33%", "86.21%", "", ""),
    "ipm_svm": ("80.27%", "84.67%", "80.27%", "80.48%"),
    "classify": ("",) * 4,
}
_PRINTED_BY_CLASS = (
    ("95.69%", "96.91%"),
    ("96.24%", "95.84%"),
    ("98.01%", "97.13%"),
    ("96.35%", "96.35%"),
)
_PRINTED_SAMPLES = (137_500, 120_250, 139_500, 109_500)
_PRINTED_CHOICE = {
    "svm": {"C": 100, "gamma": 1},
    "dtc": {"max_depth": 10},
    "knn": {"n_neighbors": 4},
}


def _trial(plan: Plan, model: str, protocol: str, seed: int) -> Trial:
    data = {"protocol": protocol, **({"records": 3} if plan.quick else {}), **plan.iit_mandi}
    changes: dict[str, Any] = {f"data.init_args.{key}": value for key, value in data.items()}
    if "cnn" in model and (plan.quick or plan.epochs):
        changes["trainer.max_epochs"] = 1 if plan.quick else plan.epochs
    if plan.quick and model != "classify":
        changes["data.init_args.step"] = 1000
    return Trial.of("classifier", model, seed, changes, figures=seed == plan.first_seed)


def _run(plan: Plan, models: Any = _MODELS) -> dict[Any, list[Result]]:
    return plan.run(
        {(m, protocol): partial(_trial, plan, m, protocol) for m in models for protocol in _SPLITS}
    )


def _splits(plan: Plan, protocol: str) -> Splits:
    return _trial(plan, "ipm_pcnn", protocol, plan.first_seed).build("data").splits


def _mark(plan: Plan, splits: Splits) -> str:
    return (
        "simulated" if splits.task.simulated else "measured"
    ) + ", QUICK RUN: no result" * plan.quick


def window_counts(plan: Plan) -> Table:
    splits = _splits(plan, "paper")
    classes = splits.task.classes
    train, test = (
        np.bincount(part.labels, minlength=len(classes)) for part in (splits.train, splits.test)
    )
    printed = _PRINTED_SAMPLES if len(classes) == len(_PRINTED_SAMPLES) else [0] * len(classes)
    rows = [
        {
            "Class": name,
            "Samples": sum(len(e.values) for e in splits.examples if e.label == n),
            "The paper's samples": printed[n] or "",
            "Windows": train[n] + test[n],
            "The paper's windows": printed[n] // 50 or "",
            "Training": train[n],
            "Test": test[n],
        }
        for n, name in enumerate(classes)
    ]
    notes = ["The paper splits its 10,135 windows 8,108 : 2,027."]
    return Table(
        "IPM-PCNN Table 1: windows", rows, _mark(plan, splits), notes, figures=_data_figures(plan)
    )


def _data_figures(plan: Plan) -> dict[str, bytes]:
    splits = _splits(plan, "record")
    return signals_and_matrices(splits, _mark(plan, splits))


def grid_search(plan: Plan) -> Table:
    results = _run(plan, [f"ipm_{name}" for name in ESTIMATORS])
    rows = [
        {
            "Model": _MODELS[f"ipm_{name}"],
            "Parameter": parameter,
            "Grid (assumed)": ", ".join(map(str, values)),
        }
        | {"The paper's choice": _PRINTED_CHOICE[name][parameter]}
        | {
            f"Chosen in each trial, {label}": ", ".join(
                "FAILED" if "error" in r else str(r["chosen"][parameter])
                for r in results[f"ipm_{name}", protocol]
            )
            for protocol, label in _SPLITS.items()
        }
        for name, (_, grid) in ESTIMATORS.items()
        for parameter, values in grid.items()
    ]
    return Table("IPM-PCNN Table 2: grid search", rows, origin(results), results=results)


def layers(title: str, architectures: tuple[Architecture, ...], plan: Plan) -> Table:
    """Read off the models as one window passes through them."""
    rows: list[dict[str, Any]] = []

    def note(architecture: str, layer: Any, _: Any, output: torch.Tensor) -> None:
        if isinstance(layer, nn.Dropout) and not layer.p:
            return
        size = getattr(layer, "kernel_size", ())
        rows.append(
            {
                "Model": _MODELS[architecture],
                "Layer": type(layer)
                .__name__.removesuffix("2d")
                .removesuffix("1d")
                .replace("Adaptive", "Global"),
                "Kernel": " × ".join(str(n) for n in np.atleast_1d(size) if n > 1),
                "Output": " × ".join(str(n) for n in (*output.shape[2:], output.shape[1]) if n > 1),
                "Parameters": sum(p.numel() for p in layer.parameters()),
            }
        )

    for architecture in architectures:
        network = Network(architecture, Sizes(), 50, 12, 4)
        if isinstance(network.signal, SignalBranch):
            network.signal = network.signal.plain()
        for layer in network.modules():
            if not (
                list(layer.children())
                or isinstance(layer, nn.ReLU | nn.Flatten | nn.Unflatten | nn.Sequential)
            ):
                layer.register_forward_hook(partial(note, architecture))
        network(torch.zeros(1, 50, 12))
    notes = [
        "Every convolution and hidden layer ends in ReLU. The widths, kernels and pools "
        "are the paper's; the order of 1DCNN's and 2DCNN's layers is assumed."
    ]
    return Table(title, rows, "none; for a window of 50 samples and 12 channels", notes)


def _trial_figures(
    plan: Plan, results: dict[Any, list[Result]], kinds: tuple[str, ...]
) -> dict[str, bytes]:
    """Of each cell's first trial."""
    return {
        f"{'QUICK-' * plan.quick}{model}-{protocol}-{kind}.png": base64.b64decode(content)
        for (model, protocol), cell in results.items()
        for kind, content in cell[0].get("figures", {}).items()
        if kind in kinds
    }


def accuracies(plan: Plan) -> Table:
    results = _run(plan)
    rows = [
        {"Model": name, "The paper's": _PRINTED[model][0]}
        | {
            f"Windows, {label}": summary(results[model, protocol], "accuracy")
            for protocol, label in _SPLITS.items()
        }
        | {"Whole records, by record": summary(results[model, "record"], "record_accuracy")}
        for model, name in _MODELS.items()
    ]
    figures = _data_figures(plan) | _trial_figures(plan, results, ("learning", "tsne"))
    return Table("IPM-PCNN Table 5: accuracy", rows, origin(results), [_LEAK], results, figures)


def overall_scores(plan: Plan) -> Table:
    results = _run(plan)
    rows = [
        {"Model": name, "Metric": metric, "The paper's": printed}
        | {
            label.capitalize(): summary(results[model, protocol], metric)
            for protocol, label in _SPLITS.items()
        }
        for model, name in _MODELS.items()
        for metric, printed in zip(_METRICS, _PRINTED[model], strict=True)
    ]
    figures = _trial_figures(plan, results, ("confusion",))
    return Table(
        "IPM-PCNN Table 7: overall scores", rows, origin(results), [_LEAK], results, figures
    )


def class_scores(plan: Plan) -> Table:
    results = _run(plan)
    classes = next((r["classes"] for cell in results.values() for r in finished(cell)), ["none"])

    def score(state: str, metric: str, result: Result) -> float:
        return result["per_class"][state][metric]

    rows = [
        {"Model": name, "Class": state}
        | {
            "The paper's precision and recall": " and ".join(_PRINTED_BY_CLASS[n])
            if model == "ipm_pcnn" and n < 4
            else ""
        }
        | {
            f"{metric.capitalize()}, {label}": summary(
                results[model, protocol], partial(score, state, metric)
            )
            for protocol, label in _SPLITS.items()
            for metric in _METRICS[1:]
        }
        for model, name in _MODELS.items()
        for n, state in enumerate(classes)
    ]
    figures = _trial_figures(plan, results, ("confusion",))
    return Table("IPM-PCNN: scores by class", rows, origin(results), [_LEAK], results, figures)
