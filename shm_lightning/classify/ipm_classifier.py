"""The paper's scikit-learn baselines on the inner product matrix."""

from typing import Any, Literal

import numpy as np
import torch
from joblib import parallel_config
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier
from torch import Tensor

from shm_lightning.arrays import Array
from shm_lightning.classify.classifier import OneShotClassifier, Scaling
from shm_lightning.classify.ipm import inner_product_matrix
from shm_lightning.classify.stored_estimators import load_estimator
from shm_lightning.classify.windows import Windows
from shm_lightning.errors import InputError

# The grids are assumed: the paper's text gives only what they chose.
ESTIMATORS: dict[str, tuple[Any, dict[str, list[Any]]]] = {
    "svm": (SVC(), {"C": [0.1, 1, 10, 100, 1000], "gamma": [0.001, 0.01, 0.1, 1, 10]}),
    "dtc": (DecisionTreeClassifier(random_state=0), {"max_depth": list(range(2, 21))}),
    "knn": (KNeighborsClassifier(algorithm="brute"), {"n_neighbors": list(range(1, 11))}),
}
_LEAST_CHANCE = 0.02  # so that one window's zero does not veto a class for its whole record


class IpmClassifier(OneShotClassifier):
    """IPM-SVM, IPM-DTC or IPM-KNN, with its settings chosen on the validation windows.

    Args:
        estimator: An RBF support vector machine, a decision tree, or nearest neighbours.
        grid: The values to try for each of scikit-learn's parameters, in place of the usual ones.
        scaling: Of each channel, by the training records: to unit variance, or to 0–1.
    """

    def __init__(
        self,
        estimator: Literal["svm", "dtc", "knn"] = "svm",
        grid: dict[str, list[int | float | str]] | None = None,
        scaling: Scaling = "standard",
    ) -> None:
        super().__init__()
        self.estimator, self.grid, self.scaling = estimator, grid, scaling
        self.fitted: Any = None
        self.chosen: dict[str, Any] = {}

    @property
    def title(self) -> str:
        return f"{super().title} ({self.estimator})"

    def features(self, windows: Tensor) -> Tensor:
        """The matrix's upper triangle, weighted to keep the whole matrix's distances."""
        rows, columns = torch.triu_indices(*windows.shape[2:] * 2, device=windows.device)
        return (
            inner_product_matrix(self.scaled(windows))[:, rows, columns]
            * (1 + (rows != columns)) ** 0.5
        )

    def _all_features(self, windows: Windows) -> Array:
        features = [self.features(torch.from_numpy(b).to(self.device)) for b in windows.batches()]
        return torch.cat(features).cpu().numpy()

    def on_fit_start(self) -> None:
        super().on_fit_start()
        splits = self.trainer.datamodule.splits  # type: ignore[attr-defined]
        train, validation = splits.train, splits.validation
        searched = train
        if splits.kind == "window":  # the validation windows are among the training ones
            keys = [part.owners * 2**32 + part.starts for part in (train, validation)]
            searched = train.subset(~np.isin(*keys))
        estimator, grid = ESTIMATORS[self.estimator]
        fold = np.split(np.arange(len(searched) + len(validation)), [len(searched)])
        search = GridSearchCV(estimator, self.grid or grid, cv=[fold], refit=False)
        try:
            with parallel_config("threading", n_jobs=torch.get_num_threads()):
                search.fit(
                    np.vstack([self._all_features(part) for part in (searched, validation)]),
                    np.append(searched.labels, validation.labels),
                )
        except ValueError as error:
            raise InputError(f"model.grid: {str(error).strip().splitlines()[-1]}") from error
        self.chosen = search.best_params_
        self.fitted = (
            clone(estimator).set_params(**self.chosen).fit(self._all_features(train), train.labels)
        )

    def forward(self, windows: Tensor) -> Tensor:
        features = self.features(windows).cpu().numpy()
        if isinstance(self.fitted, SVC):
            scores = self.fitted.decision_function(features)
            scores = scores if scores.ndim == 2 else np.column_stack([-scores, scores])
        else:
            scores = np.log(self.fitted.predict_proba(features) + _LEAST_CHANCE)
        return torch.from_numpy(scores).log_softmax(1)

    def on_save_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        from skops import io  # slow to import

        super().on_save_checkpoint(checkpoint)
        content = torch.frombuffer(bytearray(io.dumps(self.fitted)), dtype=torch.uint8)
        checkpoint["classifier"] |= {"skops": content, "chosen": self.chosen}

    def on_load_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        super().on_load_checkpoint(checkpoint)
        stored = checkpoint["classifier"]
        content, kind = stored["skops"].cpu().numpy().tobytes(), type(ESTIMATORS[self.estimator][0])
        features = len(self.scale) * (len(self.scale) + 1) // 2
        self.fitted = load_estimator(content, kind, features, len(self.task.classes))
        self.chosen = stored["chosen"]
