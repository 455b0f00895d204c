"""A model's score on held-out records, and whether guessing could have earned it."""

from collections.abc import Mapping
from typing import Any, NamedTuple, Self

from scipy import special

_SIGNIFICANCE = 0.05


class Score(NamedTuple):
    """Records count, and not windows, since one record's windows are far from independent.

    Attributes:
        scored_on: `test` or `validation`.
        right: Of `records`.
        chance: The share of them that always naming one class would get right.
        accuracy: By window.
        independent: Whether the records had no part in training or in choosing the model.
    """

    scored_on: str
    right: int
    records: int
    chance: float
    accuracy: float
    independent: bool

    @classmethod
    def of(cls, result: Mapping[str, Any]) -> Self:
        """From the fields of a fit's `result.json`."""
        records = int(result["records"])
        return cls(
            result["scored_on"],
            round(result["record_accuracy"] * records),
            records,
            float(result.get("chance", 1 / len(result["per_class"]))),
            float(result["accuracy"]),
            bool(result["independent"]),
        )

    def __str__(self) -> str:
        return (
            f"{self.right} of {self.records} {self.scored_on} records right, and "
            f"{self.accuracy:.0%} of their windows"
            + "; the score is not independent"
            * (not self.independent)
        )


def doubts(score: Score | None, validation: Score | None) -> list[str]:
    """Why the model's verdicts cannot be relied on, by a one-sided binomial test.

    Where the records are too few for that, all must be right, and the validation must agree.
    """
    if score is None:
        return ["The model's score is not known. Give its run's folder, with the result.json."]
    if special.bdtrc(score.right - 1, score.records, score.chance) <= _SIGNIFICANCE:
        return []
    if score.right == score.records:
        if validation is None or validation.right > validation.chance * validation.records:
            return []
        score = validation
    return [
        f"The model is not shown to be better than chance ({score.chance:.0%}): it got "
        f"{score.right} of {score.records} {score.scored_on} records right. Give more records, "
        "or fit another model."
    ]
