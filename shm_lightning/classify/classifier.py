"""What all the classifiers share: scaling, scoring, verdicts and storage."""

from dataclasses import asdict
from pathlib import Path
from typing import Any, Literal

import numpy as np
import torch
from lightning.pytorch import LightningModule
from lightning_utilities import apply_to_collection
from torch import Tensor
from torch import distributed as processes
from torch.nn import functional

from shm_lightning.arrays import Array
from shm_lightning.classify.calibration import fit_sharpness
from shm_lightning.classify.chance import Score
from shm_lightning.classify.examples import Example
from shm_lightning.classify.judge import Judge, Scorer
from shm_lightning.classify.novelty import Novelty
from shm_lightning.classify.scores import score_windows
from shm_lightning.classify.splits import Splits, Task
from shm_lightning.classify.verdicts import Verdict
from shm_lightning.classify.windows import Windows, long_window
from shm_lightning.errors import InputError
from shm_lightning.records.recording import Recording

Batch = tuple[Tensor, Tensor, Tensor]  # windows, labels, and their places in the split
Scaling = Literal["standard", "minmax"]


def as_tensors(content: Any) -> Any:
    """With tensors for its arrays, since those load without pickle."""
    return apply_to_collection(content, np.ndarray, torch.tensor)


def as_arrays(content: Any) -> Any:
    return apply_to_collection(content, Tensor, lambda values: values.cpu().numpy())


class Classifier(LightningModule):
    """A subclass gives `forward`, from windows to log-probabilities, and how it learns.

    Attributes:
        task: The classes, the channels and the windows.
        seen: Digests of the records that training and validation used.
        validation: The score on the validation records, of the model that is kept.
        outcome: The last validation's or test's windows, and their log-probabilities.
    """

    scaling: Scaling = "standard"
    task: Task
    novelty: Novelty
    offset: Tensor
    scale: Tensor
    sharpness: Tensor
    outcome: tuple[Windows, Array]

    def __init__(self) -> None:
        super().__init__()
        self.save_hyperparameters(logger=False)  # a subclass's too
        # Its config, where one made it, from which a subclass may yet drop what it needs to load.
        self._settings = dict(self.hparams) if "_class_path" in self.hparams else None
        self.seen: list[str] = []
        self.validation: Score | None = None
        self._results: list[tuple[Array, Array]] = []

    @property
    def title(self) -> str:
        """What reports call it."""
        return type(self).__name__

    def build(self, task: Task) -> None:
        """Make the parts whose sizes follow the data."""
        self.task, channels = task, len(task.channels.names or ())
        self.register_buffer("offset", torch.zeros(channels))
        self.register_buffer("scale", torch.ones(channels))
        self.register_buffer("sharpness", torch.tensor(1.0))

    def prepare(self, splits: Splits) -> None:
        """Fit the scaling and the test for unknown records, with no use of the test records."""
        self.build(splits.task)
        train = [example.values for example in splits.train.examples]
        if splits.task.protocol != "paper":  # which has scaled each record by itself
            if self.scaling == "minmax":
                low, high = (
                    np.min([v.min(0) for v in train], 0),
                    np.max([v.max(0) for v in train], 0),
                )
                offset, scale = low, high - low
            else:
                offset, scale = (
                    0,
                    np.sqrt(np.average([v.var(0) for v in train], 0, list(map(len, train)))),
                )
            self.offset += torch.as_tensor(offset)
            self.scale *= torch.as_tensor(np.where(scale > 0, scale, 1))
        self.novelty = Novelty.fit(
            self.signature_windows(splits), splits.validation.examples, splits.task.protocol
        )
        self.seen = [e.digest for part in (splits.train, splits.validation) for e in part.examples]

    def signature_windows(self, splits: Splits) -> Windows:
        return Windows.spanning(splits.train.examples, long_window(splits.examples))

    def scaled(self, windows: Tensor) -> Tensor:
        return (windows - self.offset) / self.scale

    def features(self, windows: Tensor) -> Tensor:
        """What the t-SNE figure shows, (window, feature)."""
        return self(windows)

    def check_data(self, splits: Splits) -> None:
        """Refuse data on which this trained model's scores would mislead."""
        for name, ours in vars(self.task).items():
            theirs = getattr(splits.task, name)
            agrees = ours.admits(theirs) if name == "channels" else theirs == ours
            if name != "simulated" and not agrees:
                raise InputError(
                    f"The checkpoint was trained with {name} {ours}, not {theirs}. "
                    "Give its run's config.yaml as --config."
                )
        if splits.kind != "window" and (
            leaked := [e for e in splits.test.examples if e.digest in self.seen]
        ):
            raise InputError(
                f"{leaked[0].name} is in the test split, but the checkpoint was trained on it. "
                "Give its run's config.yaml as --config."
            )

    def on_fit_start(self) -> None:
        trainer = self.trainer
        if not trainer.enable_validation or 0 <= (trainer.max_epochs or 0) < (
            trainer.check_val_every_n_epoch or 1
        ):
            raise InputError(
                "This fit would never validate, and validation picks and calibrates the model. Set "
                "trainer.check_val_every_n_epoch to 1, and leave trainer.limit_val_batches out."
            )

    def on_save_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        checkpoint["classifier"] = {
            "schema": 1,
            "kind": type(self).__name__,
            "class_path": f"{type(self).__module__}.{type(self).__qualname__}",
            "settings": self._settings,
            "task": asdict(self.task),
            "novelty": as_tensors(self.novelty.pack()),
            "seen": self.seen,
            "validation": self.validation and list(self.validation),
        }

    def on_load_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        stored = checkpoint["classifier"]
        if not hasattr(self, "task"):
            self.build(Task.unpack(stored["task"]))
        self.novelty, self.seen = Novelty.unpack(as_arrays(stored["novelty"])), stored["seen"]
        self.validation = Score(*stored["validation"]) if stored.get("validation") else None

    def validation_step(self, batch: Batch, batch_idx: int) -> None:
        self._results.append((batch[2].cpu().numpy(), self(batch[0]).cpu().numpy()))

    test_step = validation_step

    def on_validation_epoch_end(self) -> None:
        self._close("val", self.trainer.datamodule.splits.validation)  # type: ignore[attr-defined]

    def on_test_epoch_end(self) -> None:
        self._close("test", self.trainer.datamodule.splits.test)  # type: ignore[attr-defined]

    def _close(self, stage: str, windows: Windows) -> None:
        """Score each window once, though a distributed sampler repeats some to even the shares."""
        shares: list[Any] = [self._results] * self.trainer.world_size
        if len(shares) > 1:
            processes.all_gather_object(shares, self._results)
        places, values = map(
            np.concatenate, zip(*(result for share in shares for result in share), strict=True)
        )
        places, first = np.unique(places, return_index=True)
        self._results, self.outcome = [], (windows.subset(places), values[first])
        scores = score_windows(*self.outcome, self.task.classes)
        labels = torch.from_numpy(self.outcome[0].labels)
        scores["loss"] = functional.nll_loss(torch.from_numpy(values[first]), labels).item()
        scalars = {name: value for name, value in scores.items() if isinstance(value, float)}
        del scalars["chance"]
        for name, own in scores["per_class"].items():
            scalars |= {f"{key}/{name}": own[key] for key in ("precision", "recall", "f1")}
        self.log_dict({f"{stage}/{name}": value for name, value in scalars.items()})
        choosing = self.trainer.state.fn == "fit" and not self.trainer.sanity_checking
        if choosing and self.keep_if_best(scores["loss"]):
            self.sharpness.fill_(fit_sharpness(*self.outcome[0].pooled(self.outcome[1])))
            self.validation = Score.of(scores | {"scored_on": "validation", "independent": False})

    def keep_if_best(self, validation_loss: float) -> bool:
        """Whether the model as it stands is the one to use."""
        return True

    def predict_step(self, batch: int, batch_idx: int) -> Verdict:
        return self.judge(self.trainer.datamodule.to_predict[batch])  # type: ignore[attr-defined]

    def read(self, path: str | Path, rate: float | None = None) -> Example:
        """A record in this classifier's channels and units. `rate` is for a file that has none."""
        return self.task.channels.read(path, rate, "--rate")[0]

    def judge(self, recording: Recording) -> Verdict:
        """One verdict for a record, from the mean of its windows' log-probabilities."""
        return self.as_judge().verdict(recording)

    def as_judge(self) -> Judge:
        sharpness = self.sharpness.item()
        return Judge(
            self.title, self.task, self.novelty, self.array_scorer, sharpness, self.validation
        )

    @property
    def array_scorer(self) -> Scorer | None:
        @torch.no_grad()
        def scores(windows: Array) -> Array:
            return self(torch.from_numpy(windows).to(self.device)).cpu().numpy()

        return scores


class OneShotClassifier(Classifier):
    """One that is fitted in one go, without gradients, and still runs under `lightning fit`."""

    def __init__(self) -> None:
        super().__init__()
        self.automatic_optimization = False

    def setup(self, stage: str) -> None:
        if self.trainer.world_size > 1:
            raise InputError("This model has no gradients to share. Set trainer.devices to 1.")

    def configure_optimizers(self) -> None:
        return None

    def training_step(self, batch: Batch, batch_idx: int) -> None:
        return None
