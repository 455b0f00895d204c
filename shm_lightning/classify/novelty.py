"""Whether a record is of a known class at all. Every model's verdicts pass through this."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from typing import Any, Self

import numpy as np

from shm_lightning.arrays import Array
from shm_lightning.classify.calibration import WIDEST, prediction_limit
from shm_lightning.classify.examples import Example
from shm_lightning.classify.mode_check import ModeCheck
from shm_lightning.classify.signature import Signatures
from shm_lightning.classify.windows import Protocol, Windows, by_class

_PARTS = ("resonances lie at other frequencies", "resonances have other shapes", "spectrum differs")
# The least limits, where a record of the class has a distance of about 0.8. The frequencies err
# independently, so theirs falls with their number.
_LEAST_LIMIT, _LEAST_SPREAD = 2.5, 4.5
_FALSE_ALARMS = 0.001
_LOUDER = 10.0  # times the known records' range of RMS


@dataclass(frozen=True, eq=False)
class Novelty:
    """The known classes' signatures and modes, and how far a record may lie from them.

    Signatures are the finer measure of a struck structure, and modes of one under steady loads.

    Attributes:
        window: The signatures' length in samples, which is the shortest record that can be judged.
        limits: Of the distance to the nearest class, by part of the signature.
        loudness: The least and the most RMS.
        modes: None in a run of version 0.2.0.
    """

    signatures: Signatures
    window: int
    limits: Array
    loudness: Array
    modes: ModeCheck | None

    @classmethod
    def fit(cls, train: Windows, validation: Sequence[Example], protocol: Protocol) -> Self:
        signatures, unseen = Signatures.fit(train)
        held_out = unseen + [distances_of(signatures, e, train.length).mean(0) for e in validation]
        distances = np.array(list(map(_nearest, held_out)))
        # Where no training record could be left out, the few others show too little of the scatter.
        limits = prediction_limit(distances, _FALSE_ALARMS) if unseen else WIDEST * distances.max(0)
        least = [1 + _LEAST_SPREAD / np.sqrt(signatures.sizes[0]), _LEAST_LIMIT, _LEAST_LIMIT]
        known = list(dict.fromkeys([*train.examples, *validation]))
        rms = list(map(_rms, known))
        loudness = np.array([min(rms) / _LOUDER, max(rms) * _LOUDER])
        modes = ModeCheck.fit(by_class(known), rescaled=protocol == "paper")
        return cls(signatures, train.length, np.maximum(least, limits), loudness, modes)

    def obstacle(self, example: Example, label: int) -> str | None:
        """Why the record's modes cannot be checked against that class's; None where they can."""
        if self.modes is None:
            return "A run of version 0.2.0 does not check the modes: fit it again."
        return self.modes.obstacle(example.samples, label)

    def objection(self, example: Example, label: int, distances: Array) -> str | None:
        """Why it is not of that class, if so. `distances` is (window, class, part)."""
        (least, most), rms = self.loudness, _rms(example)
        if not least <= rms <= most:
            way = "louder" if rms > most else "quieter"
            return f"it is over {_LOUDER:g} times {way} than any known record; check its unit"
        far = _nearest(distances.mean(0)) > self.limits
        if self.modes and not self.obstacle(example, label):
            if objection := self.modes.objection(example.values, label, example.rate):
                return objection
            far[-1] = False  # with the same modes, another spectrum is another load or noise
        return f"its {_PARTS[far.argmax()]}" if far.any() else None

    def pack(self) -> dict[str, Any]:
        parts = {field.name: getattr(self.signatures, field.name) for field in fields(Signatures)}
        parts |= {"window": self.window, "limits": self.limits, "loudness": self.loudness}
        return parts | {"modes": self.modes and self.modes.pack()}

    @classmethod
    def unpack(cls, parts: Mapping[str, Any]) -> Self:
        signatures = Signatures(*(parts[field.name] for field in fields(Signatures)))
        modes = ModeCheck.unpack(parts["modes"]) if parts.get("modes") else None
        return cls(signatures, int(parts["window"]), parts["limits"], parts["loudness"], modes)


def distances_of(signatures: Signatures, example: Example, length: int) -> Array:
    windows = Windows.spanning([example], length)
    return signatures.distances(windows[n] for n in range(len(windows)))


def _nearest(distances: Array) -> Array:
    """A record's distance from its nearest class: (class, part) → (part,)."""
    return distances[distances.sum(1).argmin()]


def _rms(example: Example) -> float:
    return float(example.values.std(0).mean())
