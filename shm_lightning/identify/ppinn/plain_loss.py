"""The loss of the paper's recipe, in which Adam moves every layer, with little waste a step.

On a CPU the record is taken in stretches, each backward at once, so that its features stay in the
cache and are never all in memory. On a GPU the whole is recorded once as a CUDA graph and replayed.
"""

from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch import Tensor

from shm_lightning.identify.ppinn.collocation import Collocation, window_slices
from shm_lightning.identify.ppinn.equation import Equation
from shm_lightning.identify.ppinn.loss import LossTerms, loss_terms
from shm_lightning.identify.ppinn.network import Networks

Outputs = tuple[Tensor, ...]  # the terms, stacked, then the gradient by each parameter


class PlainLoss:
    """For one fit, during which the parameters stay on their device."""

    def __init__(
        self, networks: Networks, equation: Equation, records: Sequence[Collocation]
    ) -> None:
        self.networks, self.equation, self.records = networks, equation, records
        self.parameters = [*networks.parameters(), equation.unknowns]
        self.weight = records[0].time.new_ones(())
        # Damping and beams need LAPACK, which waits for the GPU and so cannot be recorded.
        recordable = self.weight.is_cuda and equation.is_plain and not equation.damped
        self.evaluate = _recorded(self._evaluate) if recordable else self._evaluate

    def __call__(self, physics_weight: float) -> tuple[Tensor, LossTerms]:
        """The loss over λ, which can be differentiated, and its terms, which cannot."""
        self.weight.fill_(physics_weight)
        stacked, *gradients = self.evaluate()
        terms = LossTerms(*stacked.clone())
        return _Known.apply(terms.objective(self.weight), gradients, *self.parameters), terms

    def _evaluate(self) -> Outputs:
        matrices, parts = self.equation(self.equation.by_record), list[Tensor]()
        held = matrices.detach().requires_grad_()
        for n, windows in enumerate(window_slices(self.records)):
            points = self.records[n]
            for at in points.stretches:
                motion = self.networks(points.time[at], windows).double()
                terms = loss_terms(motion, held[n], points, at)
                slopes = torch.autograd.grad(
                    terms.objective(self.weight), [*self.networks.parameters(), held]
                )
                part = [torch.stack(terms).detach(), *slopes]
                parts = list(map(Tensor.add_, parts, part)) if parts else part
        return *parts[:-1], *torch.autograd.grad(matrices, self.equation.unknowns, parts[-1])


class _Known(torch.autograd.Function):
    """A value whose gradients have been worked out already."""

    @staticmethod
    def forward(ctx: Any, value: Tensor, gradients: list[Tensor], *parameters: Tensor) -> Tensor:
        ctx.gradients = gradients
        return value.clone()

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor | None, ...]:
        return None, None, *(gradient * grad for gradient in ctx.gradients)


def _recorded(evaluate: Callable[[], Outputs]) -> Callable[[], Outputs]:
    """The same function as one CUDA graph. Each call overwrites the last one's outputs."""
    graph, stream = torch.cuda.CUDAGraph(), torch.cuda.Stream()
    stream.wait_stream(torch.cuda.current_stream())
    with torch.cuda.stream(stream):
        evaluate()  # the libraries set themselves up at their first call
    with torch.cuda.graph(graph, stream=stream):
        outputs = evaluate()

    def replay() -> Outputs:
        graph.replay()
        return outputs

    return replay
