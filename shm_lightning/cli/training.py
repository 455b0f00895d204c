"""`lightning fit`, `validate`, `test` and `predict`."""

import os
import shlex
import signal
import sys
import tempfile
from contextlib import suppress
from pathlib import Path
from types import MethodType
from typing import Any

from jsonargparse.typing import PositiveInt
from lightning.pytorch import LightningDataModule, LightningModule, Trainer
from lightning.pytorch.cli import LightningArgumentParser, LightningCLI, instantiate_class
from lightning.pytorch.utilities.exceptions import MisconfigurationException, SIGTERMException
from omegaconf.errors import OmegaConfBaseException

from datamodules.folders import FolderDataModule
from datamodules.measurement import MeasurementDataModule
from shm_lightning.classify.classifier import Classifier
from shm_lightning.cli import trainer_setup
from shm_lightning.cli.checkpoints import check_optimizer
from shm_lightning.cli.jobs import Classification, Identification
from shm_lightning.errors import InputError, root_cause
from shm_lightning.identify.ppinn import PPINN
from shm_lightning.locations import allow_own_classes
from shm_lightning.quiet import without_chatter
from shm_lightning.records.yaml_files import read_yaml
from shm_lightning.report.last_checkpoint import Stopped

_TRAINER_DEFAULTS = {
    "accelerator": "cpu",
    "devices": 1,
    "max_epochs": 260,
    "log_every_n_steps": 2,  # the P-PINN's epoch is one step, and logging each would cost too much
    "check_val_every_n_epoch": None,  # chosen with the callbacks
    "num_sanity_val_steps": 0,
    "enable_model_summary": False,
}
_EARLY_STOPPING = "Early stopping conditioned on metric"


class TrainingCLI(LightningCLI):
    """Builds a run from a config, with a folder of its own in `parent` or `logs/NAME`.

    It has no subcommands, so that `${...}` means the same in a file and on the command line, and
    so that Lightning does not lay a checkpoint's settings over the user's in silence.
    """

    def __init__(self, command: str, arguments: list[str], parent: Path | None = None) -> None:
        self.command, self.arguments, self.parent = command, arguments, parent
        without_chatter()
        allow_own_classes()
        try:
            super().__init__(
                LightningModule,
                LightningDataModule,
                subclass_mode_model=True,
                subclass_mode_data=True,
                auto_configure_optimizers=False,
                save_config_callback=trainer_setup.SaveSettings,
                save_config_kwargs={"save_to_log_dir": False},
                trainer_defaults=_TRAINER_DEFAULTS,
                parser_kwargs={
                    "prog": f"lightning {command}",
                    "description": "Run a config. Any of its keys can be given as an option too.",
                    "parser_mode": "omegaconf+",
                    "exit_on_error": False,
                },
                args=_with_seeds_linked(arguments),
                run=False,
            )
        except OmegaConfBaseException as error:
            problem = str(error).splitlines()[0]
            raise InputError(f"{error.full_key}: {problem}. Correct its ${{...}}.") from error
        except ValueError as error:  # jsonargparse wraps what a constructor raises
            raise root_cause(error) from None

    def add_arguments_to_parser(self, parser: LightningArgumentParser) -> None:
        parser.add_argument("--name", default="ppinn", help="Runs go to logs/NAME/version_N.")
        parser.add_argument("--ckpt_path", type=str | None, help="A checkpoint to resume or use.")
        parser.add_argument("--checkpoint_every", type=PositiveInt, default=100, help="In epochs.")
        parser.add_optimizer_args()
        parser.add_lr_scheduler_args()

    def before_instantiate_classes(self) -> None:
        if self.config.ckpt_path is None and self.command != "fit":
            raise InputError(
                f"`{self.command}` needs trained weights. "
                "Give --ckpt_path RUN/checkpoints/last.ckpt."
            )

    def instantiate_trainer(self, **kwargs: Any) -> Trainer:
        config, options = self.config_init, self.config_init.trainer
        self.job = self._job_class()(
            [self.command, *self.arguments], self.model, self.datamodule, config.ckpt_path
        )
        notes = {"optimizer_settings": self._hand_in_optimizer()}
        if config.ckpt_path and self.command == "fit":
            check_optimizer(config.ckpt_path, notes["optimizer_settings"])
        if options.fast_dev_run:
            kwargs = {"enable_checkpointing": False, "default_root_dir": tempfile.gettempdir()}
            kwargs["check_val_every_n_epoch"] = 1
        else:
            parent = self.parent or Path(options.default_root_dir or "", "logs", config.name)
            folder = trainer_setup.run_folder(options, parent)
            writer = self.job.writer_into(folder)
            kwargs = trainer_setup.trainer_changes(config, folder, writer, notes)
        try:
            trainer = super().instantiate_trainer(**kwargs)
            self.job.check(trainer)
            if self.command == "fit":
                trainer_setup.check_watchers(trainer)
        except (ValueError, MisconfigurationException, ModuleNotFoundError) as error:
            if not options.fast_dev_run:
                with suppress(OSError):
                    folder.rmdir()
            raise InputError(
                f"trainer: {error}".replace("trainer: trainer.", "trainer.")
            ) from error
        return trainer

    def _job_class(self) -> type[Identification | Classification]:
        if isinstance(self.model, Classifier) and isinstance(self.datamodule, FolderDataModule):
            return Classification
        if isinstance(self.model, PPINN) and isinstance(self.datamodule, MeasurementDataModule):
            return Identification
        raise InputError(
            f"{type(self.model).__name__} cannot learn from {type(self.datamodule).__name__}. "
            "Take the model and the data from one config."
        )

    def _hand_in_optimizer(self) -> list[Any]:
        """As Lightning does, but when the fit starts, since the parameters follow the data."""
        self._dump_config()
        optimizer, scheduler = map(self.config_dump.get, ("optimizer", "lr_scheduler"))
        if scheduler and not optimizer:
            raise InputError("--lr_scheduler needs an --optimizer, such as --optimizer Adam.")
        if not optimizer:
            return []
        if not self.model.automatic_optimization:
            raise InputError("This model is fitted without gradients. Leave --optimizer out.")

        def configure_optimizers(model: LightningModule) -> Any:
            trained = [parameter for parameter in model.parameters() if parameter.requires_grad]
            try:
                made = instantiate_class(trained, self.config_init.optimizer)
                schedule = scheduler and instantiate_class(made, self.config_init.lr_scheduler)
            except ValueError as error:
                raise InputError(f"optimizer: {error}") from error
            return self.configure_optimizers(model, made, schedule)

        configure_optimizers(self.model)  # for what it refuses
        self.model.configure_optimizers = MethodType(configure_optimizers, self.model)
        return [optimizer, scheduler]

    def run(self) -> int:
        try:
            if self.trainer.fast_dev_run:  # type: ignore[attr-defined]
                self.job.train(self.trainer)
                print("fast_dev_run: the code ran. Nothing was scored or written.")
                return 0
            status = self.job.run(self.trainer)
        except SIGTERMException as error:  # with no checkpoints, Lightning takes the signals
            raise Stopped(signal.SIGTERM) from error
        except SystemExit as error:
            if isinstance(error.__context__, KeyboardInterrupt):
                raise Stopped(signal.SIGINT) from error
            raise
        except (MisconfigurationException, RuntimeError) as error:
            if isinstance(error, MisconfigurationException) or _EARLY_STOPPING in str(error):
                raise InputError(f"trainer: {error}") from error
            raise
        for remark in trainer_setup.idle_checkpoints(self.trainer) * (self.command == "fit"):
            print(f"warning: {remark}", file=sys.stderr)
        return status


def _with_seeds_linked(arguments: list[str]) -> list[str]:
    """A saved config has a number where `${seed_everything}` stood, so the link is put back."""
    linked = []
    for before, argument in zip(["", *arguments], arguments, strict=False):
        linked.append(argument)
        option, _, value = argument.partition("=")
        path = argument if before in ("-c", "--config") else value * (option in ("-c", "--config"))
        with suppress(InputError, LookupError, TypeError):  # the parser says what is wrong
            config = read_yaml(Path(path)) if os.path.isfile(path) else {}  # noqa: PTH113 (it never raises)
            seed = config["data"]["init_args"]["seed"]
            if type(seed) is type(config["seed_everything"]) is int:
                linked += ["--data.seed=${seed_everything}"] * (seed == config["seed_everything"])
    return linked


def run(command: str, arguments: list[str]) -> int:
    cli = TrainingCLI(command, arguments)
    try:
        return cli.run()
    except Stopped as stopped:
        if cli.trainer.is_global_zero:
            print(f"Stopped by {stopped.signal.name}. {_what_is_kept(stopped)}", file=sys.stderr)
        return 128 + stopped.signal


def _what_is_kept(stopped: Stopped) -> str:
    if stopped.kept is None:
        return "No checkpoint was kept."
    config = stopped.kept.parents[1] / "config.yaml"
    resume = ["lightning", "fit", "--config", str(config), "--ckpt_path", str(stopped.kept)]
    return f"The checkpoint holds {stopped.epochs} epochs. Resume with:\n  {shlex.join(resume)}"
