"""The P-PINN's own Adam, with a rate for each kind of parameter."""

from collections.abc import Callable
from typing import Any

import torch
from lightning.pytorch.utilities import rank_zero_warn
from lightning.pytorch.utilities.types import OptimizerLRScheduler
from torch import nn

from shm_lightning.identify.ppinn.schedule import Schedule


def scheduled_adam(model: nn.Module, plan: Schedule) -> OptimizerLRScheduler:
    """A subclass's own parameters move as the indices do, and its submodules' as weights."""
    layers, frequencies, unknowns = [], [], []
    for name, parameter in model.named_parameters():
        if name == "networks.frequency":
            frequencies.append(parameter)
        elif name == "equation.unknowns" or "." not in name:
            unknowns.append(parameter)
        else:
            layers.append(parameter)
    optimizer = torch.optim.Adam(
        [
            {"params": layers, "lr": plan.network_rate},
            {"params": frequencies, "lr": plan.frequency_rate},
            {"params": unknowns, "lr": plan.index_rate, "betas": plan.index_betas},
        ],
        betas=plan.network_betas,
        fused=True,
    )
    # Lambdas, since the scheduler would store a bound method's object in the checkpoint.
    factors: list[Callable[[int], float]] = [lambda epoch: plan.network_factor(epoch)] * 2
    factors.append(lambda epoch: plan.index_factor(epoch))
    scheduler = torch.optim.lr_scheduler.LambdaLR(optimizer, factors)
    return {"optimizer": optimizer, "lr_scheduler": {"scheduler": scheduler, "interval": "step"}}


def name_unused_parameters(model: Any) -> None:
    """After a backward pass. The output layers and an equation's unknowns move by other means."""
    custom = model.equation.custom
    solved = {model.networks.output, *(custom.learned.values() if custom else ())}
    for name, parameter in model.named_parameters():
        if parameter.requires_grad and parameter.grad is None and parameter not in solved:
            rank_zero_warn(f"The loss does not depend on {name}, so it cannot be trained.")
