"""Silencing the advice from Lightning that does not apply here."""

import logging
import warnings
from typing import Any

from lightning.pytorch import Trainer

_NEEDLESS = (
    "The number of training batches",
    "LightningCLI's args parameter",
    ".*does not have many workers",
    "GPU available but not used",
    r".*LeafSpec",
    "`LightningModule.configure_optimizers` returned `None`",
    "It is recommended to use `self.log.*sync_dist=True",  # the scores are gathered before
    r"Using `DistributedSampler`|.*uses `DistributedSampler`",  # and its repeats are dropped
    "Grad strides do not match bucket view strides",
    "You defined a `validation_step` but have no",
    "You called `self.log.*but have no logger",
)


def quiet_lightning() -> None:
    for name in ("lightning.pytorch", "lightning.fabric"):
        logging.getLogger(name).setLevel(logging.WARNING)
    for message in _NEEDLESS:
        warnings.filterwarnings("ignore", message)


def quiet_trainer(**options: Any) -> Trainer:
    """One that prints and writes nothing."""
    quiet_lightning()
    extras = ("logger", "enable_checkpointing", "enable_progress_bar", "enable_model_summary")
    plain: dict[str, Any] = {"accelerator": "cpu", "devices": 1, "num_sanity_val_steps": 0}
    plain.update(dict.fromkeys(extras, False), **options)
    return Trainer(**plain)
