"""`lightning fit`, `validate`, `test` and `predict`."""

import os
from pathlib import Path
from typing import Any

from jsonargparse.typing import PositiveInt
from lightning.pytorch import LightningDataModule, LightningModule, Trainer
from lightning.pytorch.callbacks import ProgressBar
from lightning.pytorch.cli import LightningArgumentParser, LightningCLI
from lightning.pytorch.loggers import TensorBoardLogger
from lightning.pytorch.utilities.exceptions import MisconfigurationException
from omegaconf.errors import OmegaConfBaseException

from datamodules.folders import FolderDataModule
from datamodules.measurement import MeasurementDataModule
from shm_lightning.classify.classifier import Classifier
from shm_lightning.cli.jobs import Classification, Identification
from shm_lightning.cli.progress import EpochProgress
from shm_lightning.errors import InputError, root_cause
from shm_lightning.identify.ppinn import PPINN
from shm_lightning.locations import allow_own_classes
from shm_lightning.quiet import quiet_lightning
from shm_lightning.report.folders import new_run_folder
from shm_lightning.report.last_checkpoint import LastCheckpoint

_FOLDER = "SHM_LIGHTNING_RUN_FOLDER"
_TRAINER_DEFAULTS = {
    "accelerator": "cpu",
    "devices": 1,
    "max_epochs": 260,
    # The P-PINN's epoch is one step, so logging and validating at each would cost too much.
    "log_every_n_steps": 2,
    "check_val_every_n_epoch": 100,
    "num_sanity_val_steps": 0,
    "enable_model_summary": False,
}


class TrainingCLI(LightningCLI):
    """Builds a run, with a folder of its own, from a config.

    It has no subcommands, so that `${...}` means the same in a file and on the command line, and
    so that Lightning does not lay a checkpoint's settings over the user's in silence.
    """

    def __init__(self, command: str, arguments: list[str]) -> None:
        self.command, self.arguments = command, arguments
        super().__init__(
            LightningModule,
            LightningDataModule,
            subclass_mode_model=True,
            subclass_mode_data=True,
            auto_configure_optimizers=False,
            trainer_defaults=_TRAINER_DEFAULTS,
            parser_kwargs={
                "prog": f"lightning {command}",
                "description": "Run a config. Any of its keys can be given as an option too.",
                "parser_mode": "omegaconf+",
                "exit_on_error": False,
            },
            args=arguments,
            run=False,
        )

    def add_arguments_to_parser(self, parser: LightningArgumentParser) -> None:
        parser.add_argument("--name", default="ppinn", help="Runs go to logs/NAME/version_N.")
        parser.add_argument("--ckpt_path", type=str | None, help="A checkpoint to resume or use.")
        parser.add_argument("--checkpoint_every", type=PositiveInt, default=100, help="In epochs.")

    def before_instantiate_classes(self) -> None:
        if self.config.ckpt_path is None and self.command != "fit":
            raise InputError(
                f"`{self.command}` needs trained weights. "
                "Give --ckpt_path RUN/checkpoints/last.ckpt."
            )

    def instantiate_trainer(self, **kwargs: Any) -> Trainer:
        config = self.config_init
        options = config.trainer
        job: type[Identification | Classification] = Identification
        if isinstance(self.model, Classifier) and isinstance(self.datamodule, FolderDataModule):
            job = Classification
        elif not (
            isinstance(self.model, PPINN) and isinstance(self.datamodule, MeasurementDataModule)
        ):
            raise InputError(
                f"{type(self.model).__name__} cannot learn from {type(self.datamodule).__name__}. "
                "Take the model and the data from one config."
            )
        self.job = job(
            [self.command, *self.arguments], self.model, self.datamodule, config.ckpt_path
        )
        # A distributed run starts this program again for each further process.
        if int(os.environ.get("LOCAL_RANK", 0)) == 0:
            os.environ[_FOLDER] = str(
                new_run_folder(Path(options.default_root_dir or "", "logs", config.name))
            )
        folder = Path(os.environ.get(_FOLDER, "."))
        callbacks = options.callbacks or []
        callbacks = [
            *(callbacks if isinstance(callbacks, list) else [callbacks]),
            self.job.writer_into(folder),
        ]
        if options.enable_checkpointing is not False:
            callbacks.append(LastCheckpoint(folder, config.checkpoint_every))
        has_bar = any(isinstance(callback, ProgressBar) for callback in callbacks)
        if options.enable_progress_bar is not False and not has_bar:
            callbacks.append(EpochProgress())
        if options.logger in (None, True):
            kwargs["logger"] = TensorBoardLogger(folder, "", "", default_hp_metric=False)
        try:
            return super().instantiate_trainer(
                callbacks=callbacks, default_root_dir=folder, **kwargs
            )
        except (ValueError, MisconfigurationException) as error:
            folder.rmdir()
            raise InputError(f"trainer: {error}") from error


def run(command: str, arguments: list[str]) -> int:
    quiet_lightning()
    allow_own_classes()
    try:
        cli = TrainingCLI(command, arguments)
    except OmegaConfBaseException as error:
        problem = str(error).splitlines()[0]
        raise InputError(f"{error.full_key}: {problem}. Correct its ${{...}}.") from error
    except ValueError as error:  # jsonargparse wraps what a constructor raises
        raise root_cause(error) from None
    return cli.job.run(cli.trainer)
