"""Silencing the advice from Lightning that does not apply here."""

import logging
import warnings

_NEEDLESS = (
    "The number of training batches",
    "LightningCLI's args parameter",
    ".*does not have many workers",
    "GPU available but not used",
    r".*LeafSpec",
    "You defined a `validation_step` but have no",
    "You called `self.log.*but have no logger",
)


def quiet_lightning() -> None:
    for name in ("lightning.pytorch", "lightning.fabric"):
        logging.getLogger(name).setLevel(logging.WARNING)
    for message in _NEEDLESS:
        warnings.filterwarnings("ignore", message)
