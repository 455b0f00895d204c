"""A user's network for each floor, with its time derivatives by autograd."""

import copy
import math

import torch
from torch import Tensor, nn

from shm_lightning.errors import InputError
from shm_lightning.identify.ppinn.collocation import window_time
from shm_lightning.identify.ppinn.network import Networks, jet_of
from shm_lightning.identify.ppinn.output_layers import RIDGE, with_bias

_CYCLES = (12, 8, 6, 4, 3, 2, 1)  # of the highest mode, in a window
_FOLLOWED = 1e-3  # the error with which features count as following a sinusoid


class CustomNetworks(Networks):
    """Copies of a module from time, (time, 1), to features, (time, width).

    Args:
        module: If it ends in a linear layer with one output, ours takes that layer's place.
        floors: Networks, and outputs.
        windows: Each has its output layer.
        shared: One copy for all floors.
    """

    def __init__(self, module: nn.Module, floors: int, windows: int, shared: bool = False) -> None:
        super().__init__()
        hidden, width = _hidden_layers(module)
        self.copies = nn.ModuleList(copy.deepcopy(hidden) for _ in range(1 if shared else floors))
        self.add_output_layers(floors, width, windows)

    def hidden(self, time: Tensor) -> Tensor:
        return torch.stack([_apply(network, time) for network in self.copies])


def longest_window(module: nn.Module, highest: float) -> float:
    """The most cycles at `highest`, a scaled angular frequency, that the features can follow.

    They must be able to add up to any sinusoid in the band, and to its derivatives.
    """
    networks, errors = CustomNetworks(module, 1, 1), {}
    omega = highest * torch.linspace(0.1, 1, 10).double().repeat(2)
    phase = torch.tensor([0, math.pi / 2]).repeat_interleave(10)
    for cycles in _CYCLES:
        time = torch.from_numpy(window_time(cycles, highest))
        with torch.no_grad():
            features = networks.features(time).double()
            wanted = jet_of(lambda t: torch.sin(t[:, None] * omega + phase)[None], time)
        if not features[:, 2].any():
            raise InputError(
                f"{type(module).__name__} has no second derivative by time, so it cannot follow an "
                "acceleration. Use a smooth activation, such as tanh or the sine, in place of ReLU."
            )
        per_order = highest ** -torch.arange(3.0)[:, None, None]
        basis, wanted = ((v[0] * per_order).flatten(0, 1) for v in (with_bias(features), wanted))
        normal = basis.T @ basis
        normal.diagonal().add_(RIDGE * normal.diagonal().mean())
        left = wanted - basis @ torch.linalg.solve(normal, basis.T @ wanted)
        errors[cycles] = (left.norm() / wanted.norm()).item()
        if errors[cycles] < _FOLLOWED:
            break
    return min(errors, key=errors.__getitem__)


def _apply(module: nn.Module, time: Tensor) -> Tensor:
    dtype = next((p.dtype for p in (*module.parameters(), *module.buffers())), time.dtype)
    return module(time[:, None].to(dtype)).reshape(len(time), -1)


@torch.no_grad()
def _hidden_layers(module: nn.Module) -> tuple[nn.Module, int]:
    """A copy without its output layer, and its count of features."""
    module, outputs = copy.deepcopy(module), {}
    linear = {name: part for name, part in module.named_modules() if isinstance(part, nn.Linear)}
    hooks = [
        part.register_forward_hook(lambda part, _, output: outputs.update({part: output}))
        for part in linear.values()
    ]
    time = torch.linspace(-1, 1, 7)
    try:
        features = _apply(module, time)
    except (RuntimeError, TypeError, AttributeError) as error:
        raise InputError(
            f"model.network: {type(module).__name__} must map time, (time, 1), to (time, 1) or to "
            f"features, (time, width). It failed with: {error}"
        ) from error
    for hook in hooks:
        hook.remove()
    if not torch.allclose(_apply(module, time[:3]), features[:3], atol=1e-4):
        raise InputError(
            f"model.network: {type(module).__name__} is no function of each time alone, so it has "
            "no derivatives by time. Leave out dropout, batch normalisation and recurrence."
        )
    for name, part in linear.items():
        is_last = part in outputs and outputs[part].data_ptr() == features.data_ptr()
        if name and is_last and part.out_features == 1:
            module.set_submodule(name, nn.Identity())
            return module, part.in_features
    return module, features.shape[1]
