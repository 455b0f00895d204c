"""A progress bar over epochs. Lightning's own starts afresh at each, and many of ours are brief."""

from lightning.pytorch import LightningModule, Trainer
from lightning.pytorch.callbacks import ProgressBar
from rich.progress import MofNCompleteColumn, Progress, TimeElapsedColumn


class EpochProgress(ProgressBar):
    def __init__(self) -> None:
        super().__init__()
        columns = (*Progress.get_default_columns(), MofNCompleteColumn(), TimeElapsedColumn())
        self.bar = Progress(*columns, refresh_per_second=4)

    def disable(self) -> None:
        self.bar.disable = True

    def enable(self) -> None:
        self.bar.disable = False

    def on_train_start(self, trainer: Trainer, pl_module: LightningModule) -> None:
        count = sum(p.numel() for p in pl_module.parameters() if p.requires_grad)
        if count and trainer.is_global_zero:
            print(f"Training {count:,} parameters.")
        total = trainer.max_epochs if (trainer.max_epochs or -1) > 0 else None
        self.task = self.bar.add_task("Epochs", total=total, completed=trainer.current_epoch)
        self.bar.start()

    def on_train_epoch_end(self, trainer: Trainer, pl_module: LightningModule) -> None:
        self.bar.update(self.task, completed=trainer.current_epoch + 1)

    def on_train_end(self, trainer: Trainer, pl_module: LightningModule) -> None:
        self.bar.stop()

    def on_exception(
        self, trainer: Trainer, pl_module: LightningModule, exception: BaseException
    ) -> None:
        if self.bar.live.is_started:
            self.bar.stop()
