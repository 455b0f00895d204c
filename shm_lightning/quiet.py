"""Silencing the advice from Lightning that does not apply here."""

import logging
import re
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
    "Checkpoint directory .* exists and is not empty",  # it is the run's own
    "The dirpath has changed from",  # a resumed fit has a new folder
    "Experiment logs directory .* exists and is not empty",
    "You defined a `validation_step` but have no",
    "You called `self.log.*but have no logger",
)
_CHATTER = re.compile(
    r"\s*([GTH]PU available|Seed set|💡|Restor(ing|ed) |Load(ed|ing) model|LOCAL_RANK|Initializing "
    r"dist|---|You are using a CUDA|Trainer already configured|`Trainer.fit` stopped: `max_epochs|"
    r"`Trainer\((limit_|val_check)|Detected KeyboardInterrupt|`weights_only` was not set)"
)
_LOGGERS = ("lightning.pytorch", "lightning.fabric")


def without_chatter() -> None:
    """Leave what the user's own options print, such as a profiler's report."""
    quiet_lightning()
    for logger in map(logging.getLogger, (*_LOGGERS, "lightning")):
        logger.setLevel(logging.INFO)
        for handler in logger.handlers:
            handler.addFilter(_is_news)


def _is_news(record: logging.LogRecord) -> bool:
    return not _CHATTER.match(record.getMessage())


def quiet_lightning() -> None:
    for name in _LOGGERS:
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
