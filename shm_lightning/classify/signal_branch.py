"""IPM-PCNN's 1D branch, with the outputs and gradients of plain layers in a fraction of the time.

After the global maximum, one position a filter carries all the gradient. So the backward pass is
written for those positions alone, and the forward pass runs in blocks that stay in the cache.
A GPU gains from neither, and takes the plain layers.
"""

from typing import Any, cast

import torch
from torch import Tensor, nn
from torch.nn import functional

_BLOCK = 8  # windows


class SignalBranch(nn.Module):
    """Convolution, ReLU, max pool, convolution, ReLU, global max.

    It takes (window, sample) and gives (window, width). A signal too short for the kernels is
    padded with zeros.
    """

    def __init__(self, widths: tuple[int, int], kernels: tuple[int, int], pool: int) -> None:
        super().__init__()
        self.first = nn.Conv1d(1, widths[0], kernels[0])
        self.second = nn.Conv1d(widths[0], widths[1], kernels[1])
        self.pool, self.shortest = pool, kernels[1] * pool + kernels[0] - 1

    def plain(self) -> nn.Module:
        """The same parameters in plain layers."""
        pool, peak = nn.MaxPool1d(self.pool), nn.AdaptiveMaxPool1d(1)
        layers = [self.first, nn.ReLU(), pool, self.second, nn.ReLU(), peak]
        return nn.Sequential(nn.Unflatten(1, (1, -1)), *layers, nn.Flatten())

    def forward(self, signal: Tensor) -> Tensor:
        signal = functional.pad(signal, (0, max(0, self.shortest - signal.shape[1])))
        if signal.is_cuda:
            return self.plain()(signal)
        # A column of ones makes the bias one more weight.
        patches = functional.pad(signal.unfold(1, self.first.kernel_size[0], 1), (0, 1), value=1)
        patches = patches[:, : patches.shape[1] // self.pool * self.pool].unflatten(
            1, (-1, self.pool)
        )
        first = torch.column_stack([self.first.weight[:, 0], cast(Tensor, self.first.bias)])
        peaks = _Peaks.apply(patches.permute(2, 0, 1, 3).contiguous(), first, self.second.weight)
        return (peaks + self.second.bias).relu()


class _Peaks(torch.autograd.Function):
    """The second convolution's maxima. `patches` is (pool, window, position, kernel)."""

    @staticmethod
    def forward(ctx: Any, patches: Tensor, first: Tensor, second: Tensor) -> Tensor:
        kernels = second[:, :, None].contiguous(memory_format=torch.channels_last)
        hidden = patches.new_empty(*patches.shape[1:3], len(first))
        found = []
        for block, kept in zip(patches.split(_BLOCK, 1), hidden.split(_BLOCK), strict=True):
            torch.mm(block[0].flatten(0, 1), first.T, out=kept.flatten(0, 1)).relu_()
            for place in block[1:]:
                kept.clamp_(min=place @ first.T)
            responses = functional.conv2d(kept[:, None].permute(0, 3, 1, 2), kernels)
            found.append(functional.adaptive_max_pool2d(responses, 1, return_indices=True))
        peaks, places = (torch.cat(parts).flatten(1) for parts in zip(*found, strict=True))
        ctx.save_for_backward(patches, first, second, hidden, places)
        return peaks

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[None, Tensor, Tensor]:
        patches, first, second, hidden, places = ctx.saved_tensors
        (windows, length, width), (filters, _, kernel) = hidden.shape, second.shape
        # The row of `hidden` under each tap of each filter, at its peak: (window, filter × tap).
        starts = places + length * torch.arange(windows)[:, None]
        rows = (starts[..., None] + torch.arange(kernel)).flatten(1)
        weights = grad.repeat_interleave(kernel, dim=1)
        by_second = functional.embedding_bag(
            rows.T.contiguous(),
            hidden.view(-1, width),
            mode="sum",
            per_sample_weights=weights.T.contiguous(),
        )
        order = rows.flatten().int().argsort(stable=True)
        counts = rows.flatten().bincount(minlength=windows * length)
        by_hidden = functional.embedding_bag(
            order % (filters * kernel),
            second.mT.reshape(-1, width),
            counts.cumsum(0) - counts,
            mode="sum",
            per_sample_weights=weights.flatten()[order],
        ).view_as(hidden)
        by_first = first.new_zeros(first.T.shape)
        blocks = zip(
            patches.split(_BLOCK, 1), hidden.split(_BLOCK), by_hidden.split(_BLOCK), strict=True
        )
        for block, kept, left in blocks:
            left *= kept.sign()
            for place in block[:-1]:  # the first to reach the pool's maximum takes it
                share = (place @ first.T).ge_(kept).mul_(left)
                by_first.addmm_(place.flatten(0, 1).T, share.flatten(0, 1))
                left -= share
            by_first.addmm_(block[-1].flatten(0, 1).T, left.flatten(0, 1))
        return None, by_first.T, by_second.view(filters, kernel, width).mT
