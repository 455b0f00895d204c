"""The callback that fills a classifier's run folder."""

from pathlib import Path
from typing import Any

import numpy as np
import torch
from lightning.pytorch import LightningModule, Trainer
from lightning.pytorch.callbacks import Callback

from shm_lightning.classify.chance import Score, doubts
from shm_lightning.classify.scores import score_windows
from shm_lightning.report import class_figures
from shm_lightning.report.classification import common_fields
from shm_lightning.report.encoding import as_json, as_png
from shm_lightning.report.folders import publish
from shm_lightning.report.tensorboard import log_figures

_TSNE_POINTS = 600


class ScoreWriter(Callback):
    """Puts a validation's or a test's scores in `folder`, TensorBoard and `self.result`."""

    result: dict[str, Any]

    def __init__(self, folder: Path, figures: bool = True) -> None:
        self.folder, self.figures = folder, figures
        self.history: list[dict[str, float]] = []

    def state_dict(self) -> dict[str, Any]:
        return {"history": self.history}

    def load_state_dict(self, state_dict: dict[str, Any]) -> None:
        self.history = state_dict["history"]

    def on_train_epoch_end(self, trainer: Trainer, pl_module: LightningModule) -> None:
        metrics = {
            name: float(value)
            for name, value in trainer.callback_metrics.items()
            if name.count("/") == 1
        }
        self.history.append(metrics | {"epoch": trainer.current_epoch + 1})

    def on_validation_end(self, trainer: Trainer, pl_module: LightningModule) -> None:
        if trainer.state.fn == "validate":
            self._write(trainer, pl_module, "validation")

    def on_test_end(self, trainer: Trainer, pl_module: LightningModule) -> None:
        self._write(trainer, pl_module, "test")

    def _write(self, trainer: Any, model: Any, stage: str) -> None:
        splits, task, (windows, chances) = trainer.datamodule.splits, model.task, model.outcome
        reasons = [fault for example in splits.examples for fault in example.faults]
        notes = [
            *splits.notes,
            *(remark for example in splits.examples for remark in example.remarks),
        ]
        scores = {
            "model": model.title,
            "split": splits.kind,
            "scored_on": stage,
            "independent": splits.kind == "record" and stage == "test",
            **score_windows(windows, chances, task.classes),
        }
        reasons += doubts(Score.of(scores), model.validation)
        self.result = common_fields(task, reasons, notes) | {
            **scores,
            "chosen": getattr(model, "chosen", {}),
            "examples": {
                name: [example.name for example in getattr(splits, name).examples]
                for name in ("train", "validation", "test")
            },
        }
        if trainer.is_global_zero:
            files = self._draw(model, stage) if self.figures else {}
            publish(files | {"result.json": as_json(self.result)}, self.folder)
            log_figures(trainer, self.folder)

    def _draw(self, model: Any, stage: str) -> dict[str, bytes]:
        task, windows = model.task, model.outcome[0]
        mark = ", simulated" * task.simulated
        confusion = np.array(self.result["confusion"])
        figures = {
            "confusion": class_figures.confusion_figure(
                confusion, task.classes, f"Windows, {stage}{mark}"
            )
        }
        if len(windows) > 3:
            some = np.linspace(0, len(windows) - 1, min(len(windows), _TSNE_POINTS)).astype(int)
            batches = (
                torch.from_numpy(windows.stack(part))
                for part in np.array_split(some, 1 + len(some) // 64)
            )
            features = (
                torch.cat([model.features(batch.to(model.device)) for batch in batches])
                .cpu()
                .numpy()
            )
            title = f"t-SNE of the last features, {stage}{mark}"
            figures["tsne"] = class_figures.tsne_figure(
                features, windows.labels[some], task.classes, title
            )
        if any("train/loss" in epoch for epoch in self.history):
            figures["learning"] = class_figures.learning_figure(
                self.history, f"Learning curves{mark}"
            )
        return {f"{name}.png": as_png(figure) for name, figure in figures.items()}
