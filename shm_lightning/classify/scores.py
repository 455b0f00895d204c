"""A split's scores, by window and by record."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import torch
from torchmetrics.functional import classification

from shm_lightning.arrays import Array
from shm_lightning.classify.windows import Windows

_METRICS: dict[str, Callable[..., torch.Tensor]] = {
    "accuracy": classification.multiclass_accuracy,
    "precision": classification.multiclass_precision,
    "recall": classification.multiclass_recall,
    "f1": classification.multiclass_f1_score,
}


def score_windows(
    windows: Windows, log_probabilities: Array, classes: Sequence[str]
) -> dict[str, Any]:
    """Overall precision, recall and F1 are means over the classes. Confusion rows are true."""
    pair = torch.from_numpy(log_probabilities.argmax(1)), torch.from_numpy(windows.labels)
    pooled, labels = windows.pooled(log_probabilities)
    by_class = {
        name: metric(*pair, len(classes), average=None) for name, metric in _METRICS.items()
    }
    confusion = classification.multiclass_confusion_matrix(*pair, len(classes))
    return {
        **{name: values.mean().item() for name, values in by_class.items()},
        "accuracy": classification.multiclass_accuracy(*pair, len(classes), average="micro").item(),
        "record_accuracy": float((pooled.argmax(1) == labels).mean()),
        "chance": float(np.bincount(labels).max() / len(labels)),
        "windows": len(windows),
        "records": len(labels),
        "per_class": {
            name: {key: values[n].item() for key, values in by_class.items()}
            | {"windows": int(confusion[n].sum())}
            for n, name in enumerate(classes)
        },
        "confusion": confusion.tolist(),
    }
