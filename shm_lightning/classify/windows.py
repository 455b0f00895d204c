"""Sliding windows over records. They are views, so overlap costs no memory."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Literal, Self

import numpy as np

from shm_lightning.arrays import Array
from shm_lightning.classify.examples import Example

Protocol = Literal["record", "paper"]

_LONGEST = 16384
_AT_ONCE = 256  # windows


@dataclass(frozen=True, eq=False)
class Windows:
    """Equal stretches of some records.

    Attributes:
        examples: The records.
        length: In samples.
        owners: Each window's record, (window,).
        starts: Its first sample there, (window,).
    """

    examples: Sequence[Example]
    length: int
    owners: Array
    starts: Array

    @classmethod
    def over(cls, examples: Sequence[Example], length: int, step: int) -> Self:
        starts = [np.arange(0, len(example.values) - length + 1, step) for example in examples]
        owners = np.repeat(np.arange(len(examples)), list(map(len, starts)))
        return cls(examples, length, owners, np.concatenate(starts))

    @classmethod
    def spanning(cls, examples: Sequence[Example], length: int) -> Self:
        """Long windows, a quarter of their length apart."""
        return cls.over(examples, length, max(1, length // 4))

    def __len__(self) -> int:
        return len(self.starts)

    def __getitem__(self, n: int) -> Array:
        """(time, channel)."""
        return self.examples[self.owners[n]].values[self.starts[n] : self.starts[n] + self.length]

    @property
    def labels(self) -> Array:
        return np.array([example.label for example in self.examples])[self.owners]

    def subset(self, chosen: Array) -> Self:
        return replace(self, owners=self.owners[chosen], starts=self.starts[chosen])

    def stack(self, chosen: Sequence[int] | Array) -> Array:
        """A copy of some, (window, time, channel)."""
        return np.stack([self[n] for n in chosen])

    def batches(self) -> Iterator[Array]:
        """All of them in turn, a few at a time."""
        return map(self.stack, np.array_split(np.arange(len(self)), -(-len(self) // _AT_ONCE)))

    def pooled(self, values: Array) -> tuple[Array, Array]:
        """The mean of (window, ...) over each record with a window, and those records' labels."""
        owners = np.unique(self.owners)
        means = np.array([values[self.owners == owner].mean(0) for owner in owners])
        return means, np.array([self.examples[owner].label for owner in owners])


def long_window(examples: Sequence[Example]) -> int:
    """Two thirds of the shortest record, for models that need fine spectra."""
    return min(_LONGEST, 2 * min(len(example.values) for example in examples) // 3)


def levelled(example: Example, protocol: Protocol) -> Example:
    """Less each sensor's offset or, as the paper has it, with each sensor scaled to 0–1."""
    values = example.values
    if protocol == "paper":
        return replace(
            example, values=(values - values.min(0)) / np.maximum(np.ptp(values, axis=0), 1e-30)
        )
    return replace(example, values=values - values.mean(0, np.float64).astype(np.float32))


def by_class(examples: Sequence[Example]) -> list[list[Array]]:
    """Each class's records' values."""
    labels = sorted({example.label for example in examples})
    return [[e.values for e in examples if e.label == label] for label in labels]
