"""The paper's three networks, from windows, (window, time, channel), to class scores."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Literal

import torch
from torch import Tensor, nn

from shm_lightning.classify.ipm import inner_product_matrix
from shm_lightning.classify.signal_branch import SignalBranch
from shm_lightning.errors import InputError

Architecture = Literal["ipm_pcnn", "cnn1d", "cnn2d"]


@dataclass(frozen=True)
class Sizes:
    """The layers' sizes. IPM-PCNN's are those of the paper's Table 4.

    Args:
        widths: Of the two convolutions in each of IPM-PCNN's branches.
        signal_kernels: Of its 1D branch.
        matrix_kernels: Of its 2D branch.
        dense: Its layers after the branches join.
        dropout: Before its output layer.
        pool: Of every network.
        baseline_widths: Of the four convolutions of 1DCNN and 2DCNN.
        cnn1d_kernels: Before the pool, and after it.
        cnn2d_kernels: Likewise.
    """

    widths: tuple[int, int] = (64, 128)
    signal_kernels: tuple[int, int] = (7, 5)
    matrix_kernels: tuple[int, int] = (3, 3)
    dense: tuple[int, int] = (150, 100)
    dropout: float = 0.5
    pool: int = 2
    baseline_widths: tuple[int, int, int, int] = (4, 20, 32, 32)
    cnn1d_kernels: tuple[int, int] = (3, 3)
    cnn2d_kernels: tuple[int, int] = (5, 3)

    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            if not (0 <= value < 1 if name == "dropout" else torch.tensor(value).min() >= 1):
                raise InputError(f"model.sizes.{name} cannot be {value}.")


class Network(nn.Module):
    """IPM-PCNN has both branches and dense layers; 1DCNN and 2DCNN have one branch and none.

    The 1D branch reads a window flattened, and the 2D branch its inner product matrix.
    """

    def __init__(
        self, architecture: Architecture, sizes: Sizes, window: int, channels: int, classes: int
    ) -> None:
        super().__init__()
        self.signal: nn.Module | None = None
        self.matrix: nn.Module | None = None
        self.dense, width = nn.Sequential(), sizes.baseline_widths[-1]
        if architecture == "ipm_pcnn":
            self.signal = SignalBranch(sizes.widths, sizes.signal_kernels, sizes.pool)
            self.matrix = _branch(2, channels, sizes.widths, sizes.matrix_kernels, sizes.pool)
            for inputs, width in pairwise([2 * sizes.widths[1], *sizes.dense]):
                self.dense.extend([nn.Linear(inputs, width), nn.ReLU()])
        elif architecture == "cnn1d":
            self.signal = _branch(
                1, window * channels, sizes.baseline_widths, sizes.cnn1d_kernels, sizes.pool
            )
        else:
            self.matrix = _branch(
                2, channels, sizes.baseline_widths, sizes.cnn2d_kernels, sizes.pool
            )
        dropout = sizes.dropout * (architecture == "ipm_pcnn")
        self.head = nn.Sequential(nn.Dropout(dropout), nn.Linear(width, classes))

    def features(self, windows: Tensor) -> Tensor:
        """The last hidden layer, (window, width)."""
        found = [] if self.signal is None else [self.signal(windows.flatten(1))]
        if self.matrix is not None:
            found.append(self.matrix(inner_product_matrix(windows).flatten(1)))
        return self.dense(torch.cat(found, dim=1))

    def forward(self, windows: Tensor) -> Tensor:
        return self.head(self.features(windows))


def _branch(
    dimensions: int, size: int, widths: Sequence[int], kernels: tuple[int, int], pool: int
) -> nn.Module:
    """Half the convolutions, a pool, the other half, and a global maximum, over a flat input.

    Where the input is too small for unpadded kernels, padding keeps its size. A 1D signal is an
    image one sample high, since channels-last kernels exist for images alone.
    """
    half = len(widths) // 2
    fits = (size - half * (kernels[0] - 1)) // pool > half * (kernels[1] - 1)

    def shape(extent: int) -> tuple[int, int]:
        return (extent if dimensions == 2 else 1), extent

    layers = nn.Sequential(nn.Unflatten(1, (1, *shape(size))))
    for n, (inputs, outputs) in enumerate(pairwise([1, *widths])):
        layers.append(
            nn.Conv2d(inputs, outputs, shape(kernels[n // half]), padding=0 if fits else "same")
        )
        # A maximum commutes with ReLU, which has less to do after it.
        if n == half - 1:
            layers.append(nn.MaxPool2d(shape(pool), ceil_mode=not fits))
        if n == len(widths) - 1:
            layers.extend([nn.AdaptiveMaxPool2d(1), nn.Flatten()])
        layers.append(nn.ReLU())
    return layers.to(memory_format=torch.channels_last)  # type: ignore[call-overload]
