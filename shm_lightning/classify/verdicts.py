"""What a classifier says of a record."""

from typing import Any, NamedTuple

from shm_lightning.arrays import Array

UNKNOWN = "unknown"


class Verdict(NamedTuple):
    """The first four fields are the record's.

    Attributes:
        label: A class, or `unknown`.
        confidence: That the label is right, given that the record is of one of the classes. Zero
            for `unknown`.
        probabilities: Of each class, on the same condition.
        votes: Each window's best class, along time.
        nearest: The likeliest class, which is the label unless that is `unknown`.
        reason: Why it is `unknown`, or None.
    """

    name: str
    samples: int
    faults: tuple[str, ...]
    remarks: tuple[str, ...]
    label: str
    confidence: float
    probabilities: dict[str, float]
    votes: Array
    nearest: str
    reason: str | None

    def to_json(self) -> dict[str, Any]:
        fields = {"file": self.name, "label": self.label, "confidence": self.confidence}
        return fields | {"nearest": self.nearest, "reason": self.reason}
