"""The IPM-PCNN paper's figures of its data."""

import numpy as np
import torch
from matplotlib.figure import Figure

from shm_lightning.classify.ipm import inner_product_matrix
from shm_lightning.classify.splits import Splits
from shm_lightning.report.encoding import as_png


def signals_and_matrices(splits: Splits, mark: str) -> dict[str, bytes]:
    """Each class's first training record, and the inner product matrix of its strongest window."""
    classes, size = splits.task.classes, splits.task.window
    signals, matrices = (
        Figure(figsize=(3 * len(classes), height), layout="constrained") for height in (5, 3.3)
    )
    for label, name in enumerate(classes):
        values = next(e.values for e in splits.train.examples if e.label == label)
        traces, matrix = (f.add_subplot(1, len(classes), label + 1) for f in (signals, matrices))
        traces.plot(values / np.ptp(values) + np.arange(1, values.shape[1] + 1), linewidth=0.4)
        traces.set(xlabel="Sample", ylabel="Channel")
        start = min(int(np.abs(values).max(1).argmax()), len(values) - size)
        matrix.imshow(
            inner_product_matrix(torch.tensor(values[None, start : start + size]))[0].numpy(),
            cmap="viridis",
        )
        for axes in (traces, matrix):
            axes.set_title(name, parse_math=False)
    signals.suptitle(f"Signals, {mark}")
    matrices.suptitle(f"Inner product matrices, {mark}")
    return {"signals.png": as_png(signals), "ipm.png": as_png(matrices)}
