"""How far an estimate lies from planted damage."""

import numpy as np

from shm_lightning.arrays import Array


def errors(loss: Array, true_loss: Array) -> dict[str, float]:
    """The mean of |loss − true| / true over damaged storeys, and the largest |loss| on the rest.

    Each is left out where the frame has no such storey.
    """
    damaged, found = true_loss != 0, {}
    if damaged.any():
        found["mean_relative_error"] = float(np.abs(loss[damaged] / true_loss[damaged] - 1).mean())
    if not damaged.all():
        found["largest_false_loss"] = float(np.abs(loss[~damaged]).max())
    return found
