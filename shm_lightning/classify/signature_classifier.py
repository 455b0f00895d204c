"""The recommended classifier."""

import torch
from torch import Tensor

from shm_lightning.arrays import Array
from shm_lightning.classify.classifier import OneShotClassifier
from shm_lightning.classify.signature import SHORTEST_WINDOW
from shm_lightning.classify.splits import Splits
from shm_lightning.classify.windows import Windows
from shm_lightning.errors import InputError


class SignatureClassifier(OneShotClassifier):
    """Picks the class whose resonances, mode shapes and coarse spectra are nearest.

    It has nothing to tune. Each of the three parts counts by its mean, since the features within
    one are far from independent.
    """

    def __init__(self) -> None:
        super().__init__()
        self.save_hyperparameters(logger=False)

    def signature_windows(self, splits: Splits) -> Windows:
        if splits.task.window < SHORTEST_WINDOW:
            raise InputError(
                f"This model needs a data.window of {SHORTEST_WINDOW} or more. Leave it null."
            )
        return splits.train

    def assess(self, windows: Windows) -> tuple[Array, bool]:
        """Both answers come from the same distances, so they are measured once."""
        distances = self.novelty.signatures.distances(windows[n] for n in range(len(windows)))
        return -distances.sum(2), self.novelty.is_strange(windows.examples[0], distances)

    def features(self, windows: Tensor) -> Tensor:
        """The distance to each class, by part."""
        return torch.from_numpy(self.novelty.signatures.distances(windows.cpu().numpy())).flatten(1)

    def forward(self, windows: Tensor) -> Tensor:
        distances = self.features(windows).unflatten(1, (len(self.task.classes), -1))
        return (-distances.sum(2)).log_softmax(1)
