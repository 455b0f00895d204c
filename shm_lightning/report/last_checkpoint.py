"""Keeping a run's checkpoint: now and then, at the end, and when the run is told to stop."""

import io
import os
import signal
import threading
from pathlib import Path
from typing import Any

import torch
from lightning.pytorch import LightningModule, Trainer
from lightning.pytorch.callbacks import Checkpoint
from lightning.pytorch.plugins import TorchCheckpointIO

from shm_lightning.errors import InputError


class Stopped(BaseException):
    """A signal ended the fit. Lightning would make an exit status of 1 of a KeyboardInterrupt."""

    def __init__(self, signal_number: int, kept: Path | None = None, epochs: int = 0) -> None:
        super().__init__(signal_number, kept, epochs)
        self.signal, self.kept, self.epochs = signal.Signals(signal_number), kept, epochs


class LastCheckpoint(Checkpoint):
    """Keeps `checkpoints/last.ckpt`. After SIGTERM or Ctrl-C it does so at the epoch's end.

    Lightning's own either saves at every epoch, which is every step here, or misses the last ones.

    Args:
        folder: The run's.
        every: In epochs.
        notes: Further entries for the checkpoint.
    """

    def __init__(self, folder: Path, every: int, notes: dict[str, Any]) -> None:
        self.path, self.every, self.notes = folder / "checkpoints" / "last.ckpt", every, notes
        self._signal, self._saved_epochs = 0, 0
        self._handlers: dict[int, Any] = {}

    def state_dict(self) -> dict[str, Any]:
        """So that shuffling and dropout go on as in an unbroken fit."""
        on_gpus = torch.cuda.get_rng_state_all() if torch.cuda.is_initialized() else []
        return {"random": torch.get_rng_state(), "random_on_gpus": on_gpus}

    def load_state_dict(self, state_dict: dict[str, Any]) -> None:
        torch.set_rng_state(state_dict["random"])
        torch.cuda.set_rng_state_all(state_dict["random_on_gpus"][: torch.cuda.device_count()])

    def on_save_checkpoint(
        self, trainer: Trainer, pl_module: LightningModule, checkpoint: dict[str, Any]
    ) -> None:
        checkpoint.update(self.notes)

    def on_train_start(self, trainer: Trainer, pl_module: LightningModule) -> None:
        if threading.current_thread() is threading.main_thread():
            for number in (signal.SIGINT, signal.SIGTERM):
                self._handlers[number] = signal.signal(number, self._note_signal)

    def _note_signal(self, number: int, _: Any) -> None:
        if self._signal and number == signal.SIGINT:  # a second Ctrl-C does not wait
            raise self._stopped()
        self._signal = number

    def _stopped(self) -> Stopped:
        kept = self.path if self._saved_epochs else None
        return Stopped(self._signal or signal.SIGTERM, kept, self._saved_epochs)

    def on_train_epoch_end(self, trainer: Trainer, pl_module: LightningModule) -> None:
        stopping = trainer.strategy.reduce_boolean_decision(bool(self._signal), all=False)
        if stopping or (trainer.current_epoch + 1) % self.every == 0:
            trainer.save_checkpoint(self.path)
            self._saved_epochs = trainer.current_epoch + 1
        if stopping:
            raise self._stopped()

    def on_train_end(self, trainer: Trainer, pl_module: LightningModule) -> None:
        trainer.save_checkpoint(self.path)
        self._saved_epochs = trainer.current_epoch
        self._restore_handlers()
        if self._signal:
            raise self._stopped()

    def on_exception(
        self, trainer: Trainer, pl_module: LightningModule, exception: BaseException
    ) -> None:
        self._restore_handlers()

    def _restore_handlers(self) -> None:
        while self._handlers:
            signal.signal(*self._handlers.popitem())


class WholeCheckpoints(TorchCheckpointIO):
    """Writes beside the file and then renames. Lightning's own may copy over it from elsewhere."""

    def save_checkpoint(self, checkpoint: Any, path: Any, storage_options: Any = None) -> None:
        if "://" in str(path):
            return super().save_checkpoint(checkpoint, path, storage_options)
        torch.save(checkpoint, content := io.BytesIO())
        path = Path(path)
        draft = path.with_name(f".{path.name}.part")
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            with draft.open("wb") as file:
                file.write(content.getbuffer())
                file.flush()
                os.fsync(file.fileno())
            draft.replace(path)
        except OSError as error:
            earlier = " The earlier one there is whole, and resumes." * path.is_file()
            raise InputError(
                f"{path}: the checkpoint cannot be written ({error.strerror}). Make room, or "
                f"choose another place by --trainer.default_root_dir.{earlier}"
            ) from error
        finally:
            if draft.is_file():
                draft.unlink()
