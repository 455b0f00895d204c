"""Cholesky's factor of a matrix of blocks, which skips those outside its band."""

import torch
from torch import Tensor


class BlockCholesky:
    """N = L Lᵀ. A banded N, such as an undamped shear frame gives, costs time linear in its size.

    Args:
        columns: Each block column of N from its diagonal down, (blocks × size, size). None may end
            above the one before it. They are overwritten with L's.
    """

    def __init__(self, columns: list[Tensor]) -> None:
        self.size = size = columns[0].shape[1]
        self.diagonal, self.below = [], [column[size:] for column in columns]
        for k, (column, below) in enumerate(zip(columns, self.below, strict=True)):
            self.diagonal.append(torch.linalg.cholesky(column[:size]))
            below.copy_(
                torch.linalg.solve_triangular(self.diagonal[k].T, below, upper=True, left=False)
            )
            for later, start in zip(columns[k + 1 :], range(0, len(below), size), strict=False):
                rest = below[start:]
                later[: len(rest)].addmm_(rest, rest[:size].T, alpha=-1)

    def forward(self, sides: Tensor) -> Tensor:
        """L⁻¹ sides, for (row, side)."""
        result = sides.clone(memory_format=torch.contiguous_format)
        for diagonal, below, beside, lower in self._steps(result):
            beside.copy_(torch.linalg.solve_triangular(diagonal, beside, upper=False))
            lower.addmm_(below, beside, alpha=-1)
        return result

    def backward(self, sides: Tensor) -> Tensor:
        """L⁻ᵀ sides."""
        result = sides.clone(memory_format=torch.contiguous_format)
        for diagonal, below, beside, lower in reversed(self._steps(result)):
            beside.addmm_(below.T, lower, alpha=-1)
            beside.copy_(torch.linalg.solve_triangular(diagonal.T, beside, upper=True))
        return result

    def _steps(self, sides: Tensor) -> list[tuple[Tensor, Tensor, Tensor, Tensor]]:
        """Each block column's two parts, and the rows of `sides` beside them."""
        ends = range(self.size, len(sides) + 1, self.size)
        return [
            (diagonal, below, sides[end - self.size : end], sides[end : end + len(below)])
            for diagonal, below, end in zip(self.diagonal, self.below, ends, strict=True)
        ]
