"""The callback that keeps a run's checkpoint."""

from pathlib import Path

from lightning.pytorch import LightningModule, Trainer
from lightning.pytorch.callbacks import Checkpoint


class LastCheckpoint(Checkpoint):
    """Keeps `checkpoints/last.ckpt`: now and then, and at the end.

    Lightning's own either saves at every epoch, which is every step here, or misses the last ones.
    """

    def __init__(self, folder: Path, every: int) -> None:
        self.path, self.every = folder / "checkpoints" / "last.ckpt", every

    def on_train_epoch_end(self, trainer: Trainer, pl_module: LightningModule) -> None:
        if (trainer.current_epoch + 1) % self.every == 0:
            trainer.save_checkpoint(self.path)

    def on_train_end(self, trainer: Trainer, pl_module: LightningModule) -> None:
        trainer.save_checkpoint(self.path)
