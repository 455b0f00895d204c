"""What `lightning fit` and its fellows do for each of the two kinds of model."""

from pathlib import Path
from typing import Any

from lightning.pytorch import Callback, Trainer
from lightning.pytorch.callbacks import StochasticWeightAveraging

from shm_lightning.classify.runs import with_test_score
from shm_lightning.cli.checkpoints import check_checkpoint
from shm_lightning.cli.classify import finish_verdicts
from shm_lightning.cli.printing import print_estimate
from shm_lightning.cli.terminal import exit_status, print_ending, print_table
from shm_lightning.errors import InputError
from shm_lightning.identify.ppinn.trainer_options import check_trainer
from shm_lightning.report.classification import verdict_files
from shm_lightning.report.estimate_writer import EstimateWriter
from shm_lightning.report.folders import publish
from shm_lightning.report.frame import Provenance
from shm_lightning.report.score_writer import ScoreWriter


class Identification:
    """Making one prepares the model, which finds bad input before a folder is made."""

    def __init__(self, arguments: list[str], model: Any, data: Any, checkpoint: str | None) -> None:
        self.command, self.model, self.data, self.checkpoint = arguments[0], model, data, checkpoint
        model.prepare(data.survey)
        if checkpoint is not None:
            check_checkpoint(checkpoint, model)

    def writer_into(self, folder: Path) -> Callback:
        self.writer = EstimateWriter(folder, self.data.true_loss)
        return self.writer

    def check(self, trainer: Trainer) -> None:
        check_trainer(trainer)

    def train(self, trainer: Trainer) -> None:
        getattr(trainer, self.command)(
            self.model, datamodule=self.data, ckpt_path=self.checkpoint, weights_only=True
        )

    def run(self, trainer: Trainer) -> int:
        self.train(trainer)
        print_estimate(self.writer.estimate, self.writer.true_loss, self.writer.folder)
        return exit_status(self.writer.estimate.reasons)


class Classification:
    """The same for a classifier, whose fit ends with its test."""

    def __init__(self, arguments: list[str], model: Any, data: Any, checkpoint: str | None) -> None:
        self.arguments, self.model, self.data, self.checkpoint = arguments, model, data, checkpoint
        if checkpoint is None:
            model.prepare(data.splits)
            return
        check_checkpoint(checkpoint, model)
        if arguments[0] != "predict" or not data.predict:
            model.check_data(data.splits)
        if arguments[0] == "predict":
            data.choose_records(model.task)

    def writer_into(self, folder: Path) -> Callback:
        self.writer = ScoreWriter(folder)
        return self.writer

    def check(self, trainer: Any) -> None:
        if any(isinstance(callback, StochasticWeightAveraging) for callback in trainer.callbacks):
            raise InputError(
                "A classifier keeps its epoch of least validation loss, and would drop an average. "
                "Leave StochasticWeightAveraging out."
            )
        if trainer.precision != "32-true":
            raise InputError(
                f"trainer.precision {trainer.precision}: a classifier is calibrated, stored and "
                "used in 32 bits. Leave the option out."
            )

    def train(self, trainer: Trainer) -> Any:
        quietly = {"verbose": False} if self.arguments[0] in ("validate", "test") else {}
        return getattr(trainer, self.arguments[0])(
            self.model,
            datamodule=self.data,
            ckpt_path=self.checkpoint,
            weights_only=True,
            **quietly,
        )

    def run(self, trainer: Trainer) -> int:
        command, model, folder = self.arguments[0], self.model, self.writer.folder
        outputs = self.train(trainer)
        if command == "predict":
            origin = Provenance.of(
                self.arguments, [str(self.checkpoint), *(self.data.predict or ())]
            )
            judge = with_test_score(model.as_judge(), Path(str(self.checkpoint)))
            publish(verdict_files(judge, outputs, origin), folder)
            return finish_verdicts(judge, outputs, folder)
        if command == "fit":
            trainer.test(model, datamodule=self.data, verbose=False)
        if not trainer.is_global_zero:
            return 0
        _print_scores(self.writer.result, folder)
        return exit_status(self.writer.result["reasons"])


def _print_scores(result: dict[str, Any], folder: Path) -> None:
    print(f"Scores by window on the {result['scored_on']} split, of {result['data']} records:")
    rows = [*result["per_class"].values(), result]
    scores = {
        name.capitalize(): [f"{row[name]:.1%}" for row in rows]
        for name in ("precision", "recall", "f1")
    }
    print_table(
        {"Class": [*result["classes"], "mean"], "Windows": [row["windows"] for row in rows]}
        | scores
    )
    accuracy = (
        f"Accuracy: {result['accuracy']:.1%} of {result['windows']} windows, "
        f"{result['record_accuracy']:.1%} of {result['records']} records."
    )
    print_ending([accuracy, *result["notes"]], result["reasons"], folder)
