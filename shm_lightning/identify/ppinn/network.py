"""One network a floor, from time to displacement. The paper's have closed-form derivatives."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import torch
from torch import Tensor, nn

from shm_lightning.errors import InputError
from shm_lightning.identify.ppinn.sine_layers import SineLayers


@dataclass(frozen=True)
class InitialWeights:
    """How the sine networks' weights are drawn, which the paper leaves open.

    Args:
        band: The share of the frame's band that the first layer covers. Harmonics reach the rest.
        gain: Of the hidden layers: enough to make harmonics, too little to scatter them.
        output: The length of an output layer's weights.
    """

    band: float = 0.17
    gain: float = 1.15
    output: float = 1.0

    def __post_init__(self) -> None:
        if not all(0 < value < math.inf for value in vars(self).values()):
            raise InputError("model.initial's values must be above zero.")


class Networks(nn.Module):
    """Hidden layers that all windows share, under an output layer for each floor and window."""

    def add_output_layers(self, floors: int, width: int, windows: int) -> None:
        # The last row holds the biases.
        self.output = nn.Parameter(torch.randn(floors, width + 1, windows) / math.sqrt(width))

    def hidden(self, time: Tensor) -> Tensor:
        """The last hidden layer: (floor, time, width), or one for all floors."""
        raise NotImplementedError

    def jet(self, time: Tensor) -> Tensor:
        return jet_of(self.hidden, time)

    def features(self, time: Tensor) -> Tensor:
        """The last hidden layer and its first two time derivatives: (floor, 3, time, width)."""
        return self.jet(time).expand(len(self.output), -1, -1, -1)

    def forward(self, time: Tensor, windows: slice = slice(None)) -> Tensor:
        """Displacement, velocity and acceleration: (floor, 3, time, window)."""
        features = self.features(time)
        return read_out(features, self.output[..., windows].to(features.dtype))


class SineNetworks(Networks):
    """The floors' networks (the paper's Eq. 12), evaluated together in batched products.

    Args:
        floors: Networks, and outputs: one a freedom of the frame, and one a learned load.
        windows: Stretches of the records. They share the hidden layers; each has its output layer.
        highest_frequency: The top of the band, as a scaled angular frequency.
        width: Units in a hidden layer.
        depth: Hidden layers.
        shared: One network with an output a floor, as in the paper's ablation.
        initial: How the weights are drawn.
    """

    def __init__(
        self,
        floors: int,
        windows: int,
        highest_frequency: float,
        width: int = 100,
        depth: int = 5,
        shared: bool = False,
        initial: InitialWeights = InitialWeights(),
    ) -> None:
        super().__init__()
        count = 1 if shared else floors
        # One frequency from each equal slice of the range, so that the draw leaves no hole.
        slices = (torch.arange(width) + torch.rand(count, 1, width)) / width
        self.frequency = nn.Parameter(initial.band * highest_frequency * slices)
        self.phase = nn.Parameter(math.pi * (2 * torch.rand(count, 1, width) - 1))
        # A product of Gaussian matrices is nearly singular; orthogonal ones keep features distinct.
        weight = torch.empty(depth - 1, count, width, width)
        for matrix in weight.flatten(0, 1):
            nn.init.orthogonal_(matrix, initial.gain)
        self.weight = nn.Parameter(weight)
        self.bias = nn.Parameter(0.1 * (2 * torch.rand(depth - 1, count, 1, width) - 1))
        self.add_output_layers(floors, width, windows)
        self.output.data *= initial.output

    def hidden(self, time: Tensor) -> Tensor:
        """In the precision of `time`."""
        layer = torch.sin(time[:, None] * self.frequency + self.phase)
        for weight, bias in zip(self.weight, self.bias, strict=True):
            layer = torch.sin(layer @ weight.to(layer.dtype) + bias)
        return layer

    def jet(self, time: Tensor) -> Tensor:
        layers = self.frequency, self.phase, self.weight, self.bias
        return SineLayers.apply(time.to(self.phase.dtype), *layers)


def jet_of(function: Callable[[Tensor], Tensor], time: Tensor) -> Tensor:
    """A function of each time, (floor, time, width), and two derivatives: (floor, 3, time, width).

    A backward pass is linear in its seed, so its own derivative by that gives all the slopes.
    """
    tracked = torch.is_grad_enabled()
    with torch.inference_mode(False), torch.enable_grad():
        time = time if time.requires_grad else time.clone().requires_grad_()
        orders = [function(time)]
        for _ in range(2):
            seed = torch.zeros_like(orders[-1], requires_grad=True)
            orders.append(_slope(_slope(orders[-1] * seed, time), seed))
        jet = torch.stack(orders, dim=1)
    return jet if tracked else jet.detach()


def _slope(values: Tensor, by: Tensor) -> Tensor:
    return torch.autograd.grad(values.sum(), by, create_graph=True, materialize_grads=True)[0]


def read_out(features: Tensor, output: Tensor) -> Tensor:
    """Apply output layers, (floor, width + 1, window): gives (floor, 3, time, window)."""
    weights, bias = output[:, None, :-1], output[:, None, -1:]
    if features.requires_grad and output.shape[-1] == 1:  # BLAS is slow at an outer product
        motion = (features * weights.mT).sum(-1, keepdim=True)
    else:
        motion = (features.flatten(1, 2) @ weights[:, 0]).unflatten(1, (3, -1))
    motion[:, :1] += bias
    return motion
