"""What a Trainer's options mean for a model whose epoch is one step over the whole record."""

from typing import Any

from lightning.pytorch.callbacks import (
    GradientAccumulationScheduler,
    LearningRateFinder,
    StochasticWeightAveraging,
)

from shm_lightning.errors import InputError

_USELESS = {
    GradientAccumulationScheduler: "has one batch, and so nothing to accumulate",
    LearningRateFinder: "has no single learning rate, and its loss's weights change as it trains",
    StochasticWeightAveraging: "solves for its output layers and indices, and averages spoil them",
}


def check_trainer(trainer: Any) -> None:
    """Refuse those that could only be ignored, or would spoil the fit."""
    if trainer.precision not in ("32-true", "64-true"):
        raise InputError(
            f"trainer.precision {trainer.precision} is too coarse for the P-PINN's second "
            "derivatives and normal equations. Use 32-true or 64-true."
        )
    if trainer.accumulate_grad_batches != 1:
        raise InputError(
            "The P-PINN's one batch is the whole record, so there is nothing to accumulate. Leave "
            "trainer.accumulate_grad_batches out."
        )
    for kind, reason in _USELESS.items():
        if any(isinstance(callback, kind) for callback in trainer.callbacks):
            raise InputError(f"The P-PINN {reason}. Leave {kind.__name__} out.")
    if trainer.world_size > 1:
        raise InputError(
            "The P-PINN's one batch is the whole record, so devices cannot share it. Set "
            "trainer.devices to 1; `shm sweep` runs many fits at once."
        )


def watches_metrics(trainer: Any) -> bool:
    """Whether a user's callback or scheduler may read the metrics of any epoch."""
    theirs = (not type(c).__module__.startswith("shm_lightning.") for c in trainer.callbacks)
    return any(theirs) or any(config.reduce_on_plateau for config in trainer.lr_scheduler_configs)
