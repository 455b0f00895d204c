"""The inner product matrix of He et al., Scientific Reports 14, 30548, 2024."""

from torch import Tensor


def inner_product_matrix(windows: Tensor) -> Tensor:
    """YᵀY / n for a window Y of n samples: (window, time, channel) → (window, channel, channel).

    It is the channels' correlation at zero lag, and so a weighted sum of the mode shapes' products.
    """
    return windows.mT @ windows / windows.shape[1]
