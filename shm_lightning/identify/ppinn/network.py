"""One sine network a floor, from time to displacement, with derivatives in closed form."""

import math
from typing import Any

import torch
from torch import Tensor, nn

_GAIN = 1.15  # of the hidden layers: enough to make harmonics, too little to scatter them


class SineNetworks(nn.Module):
    """The floors' networks (the paper's Eq. 12), evaluated together in batched products.

    Args:
        floors: Networks, and outputs.
        windows: Stretches of the record. They share the hidden layers; each has its output layer.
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
        angle = torch.addcmul(self.phase, time[:, None].to(self.phase.dtype), self.frequency)
        sine = angle.sin()
        jet = torch.stack([sine, angle.cos() * self.frequency, sine * -(self.frequency**2)], dim=1)
        for weight, bias in zip(self.weight, self.bias, strict=True):
            jet = _SineJet.apply((jet.flatten(1, 2) @ weight).view_as(jet), bias)
        return jet.expand(len(self.output), -1, -1, -1)

    def forward(self, time: Tensor) -> Tensor:
        """Displacement, velocity and acceleration: (floor, 3, time, window)."""
        return read_out(self.features(time), self.output)


def read_out(features: Tensor, output: Tensor) -> Tensor:
    """Apply output layers, (floor, width + 1, window): gives (floor, 3, time, window)."""
    motion = (features.flatten(1, 2) @ output[:, :-1]).unflatten(1, (3, -1))
    motion[:, 0] += output[:, -1:]
    return motion


class _SineJet(torch.autograd.Function):
    """(z, ż, z̈) → (sin y, ż cos y, z̈ cos y − ż² sin y), with y = z + bias.

    The backward pass is written out because autograd's makes several times more passes over memory.
    """

    @staticmethod
    def forward(ctx: Any, jet: Tensor, bias: Tensor) -> Tensor:
        angle, rate = jet[:, 0] + bias, jet[:, 1]
        sine, cosine = angle.sin(), angle.cos_()
        result = jet * cosine[:, None]
        result[:, 0] = sine
        sine_rate = sine.mul_(rate)
        result[:, 2].addcmul_(sine_rate, rate, value=-1)
        ctx.save_for_backward(jet, result, cosine, sine_rate)
        return result

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor, Tensor]:
        jet, result, cosine, sine_rate = ctx.saved_tensors
        back = grad * cosine[:, None]
        back[:, 1].addcmul_(grad[:, 2], sine_rate, value=-2)
        curvature = (result[:, 0] * jet[:, 2]).addcmul_(result[:, 1], jet[:, 1])
        back[:, 0].addcmul_(grad[:, 1], sine_rate, value=-1)
        back[:, 0].addcmul_(grad[:, 2], curvature, value=-1)
        return back, back[:, 0].sum(1, keepdim=True)
