"""The run's folder, and the Trainer's options as a run needs them."""

import os
from pathlib import Path
from typing import Any

from lightning.pytorch import LightningModule, Trainer
from lightning.pytorch.callbacks import Callback, EarlyStopping, ModelCheckpoint, ProgressBar
from lightning.pytorch.cli import SaveConfigCallback
from lightning.pytorch.loggers import CSVLogger, TensorBoardLogger
from lightning.pytorch.plugins import CheckpointIO
from ruamel.yaml import YAML

from shm_lightning.cli.progress import EpochProgress
from shm_lightning.errors import InputError
from shm_lightning.report.folders import new_run_folder, output_folder, publish
from shm_lightning.report.last_checkpoint import LastCheckpoint, WholeCheckpoints

_FOLDER = "SHM_LIGHTNING_RUN_FOLDER"
_RARELY = 100  # epochs; the P-PINN's is one step, and a validation costs nearly as much


def listed(option: Any) -> list[Any]:
    return option if isinstance(option, list) else [option] if option else []


def run_folder(options: Any, parent: Path) -> Path:
    """A new `version_N` in `parent`. As in Lightning, a user's first logger decides it instead."""
    # A distributed run starts this program again for each further process.
    if int(os.environ.get("LOCAL_RANK", 0)) == 0:
        first = next(iter(listed(options.logger)), None)
        if isinstance(first, CSVLogger | TensorBoardLogger):
            folder = output_folder(first.log_dir, parent, ["config.yaml"])
        else:
            folder = new_run_folder(parent)
        os.environ[_FOLDER] = str(folder)
    return Path(os.environ.get(_FOLDER, "."))


def trainer_changes(
    config: Any, folder: Path, writer: Callback, notes: dict[str, Any]
) -> dict[str, Any]:
    """To the instantiated `config.trainer`. `notes` are for the checkpoint."""
    options, theirs = config.trainer, listed(config.trainer.callbacks)
    changes: dict[str, Any] = {"default_root_dir": folder, "callbacks": [*theirs, writer]}
    if options.enable_checkpointing is not False and not options.barebones:
        changes["callbacks"].append(LastCheckpoint(folder, config.checkpoint_every, notes))
    if not any(isinstance(plugin, CheckpointIO) for plugin in listed(options.plugins)):
        changes["plugins"] = [*listed(options.plugins), WholeCheckpoints()]
    if options.barebones:
        changes["log_every_n_steps"] = 0
    else:
        has_bar = any(isinstance(callback, ProgressBar) for callback in theirs)
        if options.enable_progress_bar is not False and not has_bar:
            changes["callbacks"].append(EpochProgress())
        if options.logger in (None, True):
            changes["logger"] = TensorBoardLogger(folder, "", "", default_hp_metric=False)
    for callback in theirs:
        if isinstance(callback, ModelCheckpoint) and callback.dirpath is None:
            callback.dirpath = str((folder / "checkpoints").resolve())
    if options.check_val_every_n_epoch is None and options.val_check_interval is None:
        watched = _watchers(theirs) or "monitor" in (config.lr_scheduler or {}).get("init_args", {})
        changes["check_val_every_n_epoch"] = 1 if watched else _RARELY
    elif options.check_val_every_n_epoch is None:
        changes["check_val_every_n_epoch"] = 1
    return changes


def _watchers(callbacks: list[Callback]) -> list[Callback]:
    """Those that act after each validation."""
    return [c for c in callbacks if isinstance(c, EarlyStopping | ModelCheckpoint)]


def check_watchers(trainer: Any) -> None:
    """Refuse a callback that waits for a validation which never comes."""
    every = trainer.check_val_every_n_epoch
    rare = every > 1 and (0 <= (trainer.max_epochs or -1) < every or not trainer.limit_val_batches)
    for callback in _watchers(trainer.callbacks) if rare else ():
        settings = vars(callback)
        by_epoch = settings.get("_check_on_train_epoch_end") or settings.get(
            "_save_on_train_epoch_end"
        )
        if not (
            by_epoch or settings.get("_every_n_train_steps") or settings.get("_train_time_interval")
        ):
            raise InputError(
                f"{type(callback).__name__} acts after a validation, and this fit would never "
                f"validate: trainer.check_val_every_n_epoch is {every}. Set that to 1."
            )


def idle_checkpoints(trainer: Trainer) -> list[str]:
    """What to tell a user whose `ModelCheckpoint` has saved nothing."""
    return [
        "ModelCheckpoint saved nothing. Check that its interval is within the fit"
        + (f", and that {callback.monitor} is logged." if callback.monitor else ".")
        for callback in trainer.checkpoint_callbacks
        if isinstance(callback, ModelCheckpoint)
        and not (callback.best_model_path or callback.last_model_path)
    ]


class SaveSettings(SaveConfigCallback):
    """The config as `config.yaml` in the run's folder, and as the loggers' hyperparameters."""

    def save_config(self, trainer: Trainer, pl_module: LightningModule, stage: str) -> None:
        text = self.parser.dump(self.config, skip_unset=False)
        publish({self.config_filename: text.encode()}, Path(trainer.default_root_dir))
        if trainer.enable_autolog_hparams:
            keys = "seed_everything", "data", "optimizer", "lr_scheduler"
            whole = YAML(typ="safe").load(text)
            settings = {**pl_module.hparams, **{key: whole[key] for key in keys if whole.get(key)}}
            for logger in trainer.loggers:
                logger.log_hyperparams(settings | {"seed_everything": whole["seed_everything"]})
