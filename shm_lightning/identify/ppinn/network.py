"""One sine network a floor, from time to displacement, with derivatives in closed form."""

import math

import torch
from torch import Tensor, nn

from shm_lightning.identify.ppinn.sine_layers import SineLayers

_GAIN = 1.15  # of the hidden layers: enough to make harmonics, too little to scatter them


class SineNetworks(nn.Module):
    """The floors' networks (the paper's Eq. 12), evaluated together in batched products.

    Args:
        floors: Networks, and outputs: one a freedom of the frame, and one a learned load.
        windows: Stretches of the records. They share the hidden layers; each has its output layer.
        highest_frequency: The first layer's frequencies are drawn from zero to this.
        width: Units in a hidden layer.
        depth: Hidden layers.
        shared: One network with an output a floor, as in the paper's ablation.
    """

    def __init__(
        self,
        floors: int,
        windows: int,
        highest_frequency: float,
        width: int = 100,
        depth: int = 5,
        shared: bool = False,
    ) -> None:
        super().__init__()
        count = 1 if shared else floors
        # One frequency from each equal slice of the range, so that the draw leaves no hole.
        slices = (torch.arange(width) + torch.rand(count, 1, width)) / width
        self.frequency = nn.Parameter(highest_frequency * slices)
        self.phase = nn.Parameter(math.pi * (2 * torch.rand(count, 1, width) - 1))
        # A product of Gaussian matrices is nearly singular; orthogonal ones keep features distinct.
        weight = torch.empty(depth - 1, count, width, width)
        for matrix in weight.flatten(0, 1):
            nn.init.orthogonal_(matrix, _GAIN)
        self.weight = nn.Parameter(weight)
        self.bias = nn.Parameter(0.1 * (2 * torch.rand(depth - 1, count, 1, width) - 1))
        # The last row holds the biases.
        self.output = nn.Parameter(torch.randn(floors, width + 1, windows) / math.sqrt(width))

    def features(self, time: Tensor) -> Tensor:
        """The last hidden layer and its first two time derivatives: (floor, 3, time, width)."""
        layers = self.frequency, self.phase, self.weight, self.bias
        jet = SineLayers.apply(time.to(self.phase.dtype), *layers)
        return jet.expand(len(self.output), -1, -1, -1)

    def forward(self, time: Tensor, windows: slice = slice(None)) -> Tensor:
        """Displacement, velocity and acceleration: (floor, 3, time, window)."""
        return read_out(self.features(time), self.output[..., windows])


def read_out(features: Tensor, output: Tensor) -> Tensor:
    """Apply output layers, (floor, width + 1, window): gives (floor, 3, time, window)."""
    weights, bias = output[:, None, :-1], output[:, None, -1:]
    if features.requires_grad and output.shape[-1] == 1:  # BLAS is slow at an outer product
        motion = (features * weights.mT).sum(-1, keepdim=True)
    else:
        motion = (features.flatten(1, 2) @ weights[:, 0]).unflatten(1, (3, -1))
    motion[:, :1] += bias
    return motion
