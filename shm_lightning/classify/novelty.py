"""Whether a record is like any class at all. Every model's verdicts pass through this."""

from dataclasses import dataclass, fields
from typing import Any, Self

import numpy as np
import torch

from shm_lightning.arrays import Array
from shm_lightning.classify.examples import Example
from shm_lightning.classify.signature import Signatures
from shm_lightning.classify.windows import Windows

_MARGIN = 1.5  # over the furthest of the known records
_LEAST_LIMIT = 2.5  # a distance at which most features are over two scatters off
_LOUDER = 10.0  # times the known records' range of RMS


@dataclass(frozen=True, eq=False)
class Novelty:
    """The known classes' signatures, and how far a record may lie from them.

    Attributes:
        window: The signatures' length in samples, which is the shortest record that can be judged.
        limits: Of the distance to the nearest class, by part of the signature.
        loudness: The least and the most RMS.
    """

    signatures: Signatures
    window: int
    limits: Array
    loudness: Array

    @classmethod
    def fit(cls, train: Windows, validation: Windows) -> Self:
        labels = train.labels
        samples = np.bincount(
            [e.label for e in train.examples], [len(e.values) for e in train.examples]
        )
        signatures = Signatures.fit(
            [train[n] for n in range(len(train))], labels, samples / train.length
        )
        known = list(dict.fromkeys([*train.examples, *validation.examples]))
        furthest = np.max(
            [_nearest(distances_of(signatures, e, train.length)) for e in validation.examples],
            axis=0,
        )
        rms = [example.values.std(0).mean() for example in known]
        loudness = np.array([min(rms) / _LOUDER, max(rms) * _LOUDER])
        return cls(signatures, train.length, np.maximum(_LEAST_LIMIT, _MARGIN * furthest), loudness)

    def is_strange(self, example: Example, distances: Array) -> bool:
        """`distances` are those of its windows, (window, class, part)."""
        usual = self.loudness[0] <= example.values.std(0).mean() <= self.loudness[1]
        return not usual or bool((_nearest(distances) > self.limits).any())

    def pack(self) -> dict[str, Any]:
        """As tensors, which load without pickle."""
        parts = {field.name: getattr(self.signatures, field.name) for field in fields(Signatures)}
        parts |= {"window": self.window, "limits": self.limits, "loudness": self.loudness}
        return {name: torch.tensor(values) for name, values in parts.items()}

    @classmethod
    def unpack(cls, packed: dict[str, Any]) -> Self:
        parts = {name: values.cpu().numpy() for name, values in packed.items()}
        signatures = Signatures(*(parts[field.name] for field in fields(Signatures)))
        return cls(signatures, int(parts["window"]), parts["limits"], parts["loudness"])


def distances_of(signatures: Signatures, example: Example, length: int) -> Array:
    windows = Windows.spanning([example], length)
    return signatures.distances(windows[n] for n in range(len(windows)))


def _nearest(distances: Array) -> Array:
    """A record's distance from its nearest class, (part,)."""
    mean = distances.mean(0)
    return mean[mean.sum(1).argmin()]
