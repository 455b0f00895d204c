"""Sine layers that carry a value and its first two time derivatives, together called a jet.

    (z, ż, z̈) → (sin y, ż cos y, z̈ cos y − ż² sin y),    y = z + bias

Both passes are written out and work in place. Autograd's would spend longer on moving memory than
on the products.
"""

import math
from typing import Any

import torch
from torch import Tensor

_PIECES = 75  # at most; a GPU needs many small products where a CPU wants a few long ones


class SineLayers(torch.autograd.Function):
    """From time, (time,), to the last layer's jet, (network, 3, time, width).

    The first layer has `frequency` and `phase`, (network, 1, width). The others have `weight`,
    (layer, network, width, width), and `bias`, (layer, network, 1, width).
    """

    @staticmethod
    def forward(
        ctx: Any, time: Tensor, frequency: Tensor, phase: Tensor, weight: Tensor, bias: Tensor
    ) -> Tensor:
        jet = phase.new_empty(len(phase), 3, len(time), phase.shape[2])
        value, rate, change = jet.unbind(1)
        torch.addcmul(phase, time[:, None], frequency, out=value)
        first_cosine = value.cos()
        torch.mul(first_cosine, frequency, out=rate)
        torch.mul(value.sin_(), -(frequency**2), out=change)
        kept: list[Tensor] = []
        for matrices, shift in zip(weight, bias, strict=True):
            before, jet = jet, (jet.flatten(1, 2) @ matrices).view_as(jet)
            value, rate, change = jet.unbind(1)
            cosine = value.add_(shift).cos()
            sine_rate, cosine_rate = value.sin_() * rate, cosine * rate
            bend = (value * change).addcmul_(cosine_rate, rate)
            change.mul_(cosine).addcmul_(sine_rate, rate, value=-1)
            rate.copy_(cosine_rate)
            kept += [before, cosine, sine_rate, bend]
        ctx.save_for_backward(time, frequency, weight, first_cosine, *kept, jet)
        return jet

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[None, Tensor, Tensor, Tensor, Tensor]:
        time, frequency, weight, first_cosine, *kept = ctx.saved_tensors
        by_weight, by_bias = torch.empty_like(weight), torch.empty_like(weight[:, :, :1])
        grad = grad.clone(memory_format=torch.contiguous_format)
        spare, width = torch.empty_like(grad), grad.shape[-1]
        pieces = math.gcd(3 * len(time), _PIECES) if grad.is_cuda else 1
        for layer in reversed(range(len(weight))):
            before, cosine, sine_rate, bend = kept[4 * layer : 4 * layer + 4]
            value, rate, change = grad.unbind(1)
            value.mul_(cosine).addcmul_(rate, sine_rate, value=-1).addcmul_(change, bend, value=-1)
            rate.mul_(cosine).addcmul_(change, sine_rate, value=-2)
            change.mul_(cosine)
            torch.sum(value, 1, keepdim=True, out=by_bias[layer])
            left, right = (part.view(len(grad), pieces, -1, width) for part in (before, grad))
            torch.sum(left.mT @ right, 1, out=by_weight[layer])
            torch.bmm(grad.flatten(1, 2), weight[layer].mT, out=spare.flatten(1, 2))
            grad, spare = spare, grad

        (value, rate, change), sine = grad.unbind(1), kept[0][:, 0]
        rate_part = (rate * first_cosine).addcmul_(change, sine * frequency, value=-2)
        by_angle = value.addcmul_(change, frequency**2, value=-1).mul_(first_cosine)
        by_angle.addcmul_(rate.mul_(frequency), sine, value=-1)
        by_frequency = rate_part.addcmul_(by_angle, time[:, None]).sum(1, keepdim=True)
        return None, by_frequency, by_angle.sum(1, keepdim=True), by_weight, by_bias
