"""The recommended classifier."""

from typing import Any

import numpy as np
import torch
from torch import Tensor

from shm_lightning.arrays import Array
from shm_lightning.classify.classifier import OneShotClassifier, as_arrays, as_tensors
from shm_lightning.classify.judge import Scorer
from shm_lightning.classify.predictors import Predictors
from shm_lightning.classify.signature import SHORTEST_WINDOW
from shm_lightning.classify.splits import Splits
from shm_lightning.classify.windows import Windows, by_class
from shm_lightning.errors import InputError

_FEWEST = 2  # samples in a window: one to predict, and one to predict it from
_COMPARED = 1000  # validation windows


class SignatureClassifier(OneShotClassifier):
    """Picks the class whose resonances, mode shapes and coarse spectra are nearest.

    Each of the three parts counts by its mean, since the features within one are far from
    independent. Where linear predictors get more validation windows right, as they do short ones,
    they decide instead. It has nothing to tune.
    """

    def __init__(self) -> None:
        super().__init__()
        self.predictors: Predictors | None = None

    @property
    def chosen(self) -> dict[str, Any]:
        return {"predictor_order": self.predictors.order} if self.predictors else {}

    def signature_windows(self, splits: Splits) -> Windows:
        is_long = splits.task.window >= SHORTEST_WINDOW
        return splits.train if is_long else super().signature_windows(splits)

    def prepare(self, splits: Splits) -> None:
        window, validation = splits.task.window, splits.validation
        if window < _FEWEST:
            raise InputError(f"This model needs a data.window of {_FEWEST} or more. Leave it null.")
        super().prepare(splits)
        some = validation.subset(np.arange(0, len(validation), -(-len(validation) // _COMPARED)))

        def errors(scorer: Scorer) -> int:
            scores = np.concatenate([scorer(batch) for batch in some.batches()])
            return int(np.sum(scores.argmax(1) != some.labels))

        fewest = errors(self._nearness) if window >= SHORTEST_WINDOW else np.inf
        if fewest:
            for predictors in Predictors.candidates(by_class(splits.train.examples), window):
                if (wrong := errors(predictors.scores)) < fewest:
                    self.predictors, fewest = predictors, wrong

    def _nearness(self, windows: Array) -> Array:
        return -self.novelty.signatures.distances(windows).sum(2)

    @property
    def array_scorer(self) -> Scorer | None:
        return self.predictors.scores if self.predictors else None

    def forward(self, windows: Tensor) -> Tensor:
        scores = (self.array_scorer or self._nearness)(windows.cpu().numpy())
        return torch.from_numpy(scores).log_softmax(1)

    def on_save_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        super().on_save_checkpoint(checkpoint)
        checkpoint["classifier"]["predictors"] = as_tensors(list(self.predictors or ()))

    def on_load_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        super().on_load_checkpoint(checkpoint)
        stored = checkpoint["classifier"].get("predictors")
        self.predictors = Predictors(*as_arrays(stored)) if stored else None
