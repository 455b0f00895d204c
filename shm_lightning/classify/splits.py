"""Parting labelled records into training, validation and test windows."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from fnmatch import fnmatch
from itertools import pairwise
from pathlib import Path
from typing import Any, Literal, Self

import numpy as np

from shm_lightning.classify.examples import Channels, Example
from shm_lightning.classify.signature import SHORTEST_WINDOW
from shm_lightning.classify.windows import Protocol, Windows, levelled, long_window
from shm_lightning.errors import InputError

_HELD_OUT = 0.2  # for validation, and again for the test
_GAP = 0.02  # of a record, between its blocks


@dataclass(frozen=True)
class Task:
    """What a trained classifier keeps of its data, in plain types."""

    classes: Sequence[str]
    channels: Channels
    protocol: Protocol
    window: int
    step: int
    simulated: bool

    @classmethod
    def unpack(cls, stored: dict[str, Any]) -> Self:
        return replace(cls(**stored), channels=Channels(**stored["channels"]))


@dataclass(frozen=True, eq=False)
class Splits:
    """The windows for training, validation and the test.

    Attributes:
        kind: What the three sets do not share: a `record`, a `block` of one, or just a `window`.
        notes: What a reader of the scores must know.
    """

    task: Task
    train: Windows
    validation: Windows
    test: Windows
    kind: Literal["record", "block", "window"]
    notes: tuple[str, ...]

    @property
    def examples(self) -> list[Example]:
        return list(
            dict.fromkeys(
                e for part in (self.train, self.validation, self.test) for e in part.examples
            )
        )


def split(examples: list[Example], task: Task, test_pattern: str | None, seed: int) -> Splits:
    """A `task.window` or `task.step` of zero is found from the records. `examples` is emptied."""
    _refuse_copies(examples)
    rng = np.random.default_rng(seed)
    ready = [levelled(examples.pop(0), task.protocol) for _ in range(len(examples))]
    parts, in_blocks = [ready] * 3, []
    if task.protocol == "record":
        parts = [[], [], []]
        for label, name in enumerate(task.classes):
            own = [example for example in ready if example.label == label]
            shares = _by_record(own, test_pattern, rng)
            in_blocks += [name] * (shares[0][0] not in own)
            for part, share in zip(parts, shares, strict=True):
                part += share
    shortest = min((example for part in parts for example in part), key=lambda e: len(e.values))
    needed = max(task.window, 3 * SHORTEST_WINDOW // 2)
    if len(shortest.values) < needed:
        raise InputError(
            f"{shortest.name}: {len(shortest.values)} samples, and {needed} are needed. "
            "Give longer records, three or more a class, or a shorter data.window."
        )
    window = task.window or long_window([shortest])
    task = replace(task, window=window, step=task.step or task.window or window // 4)
    train, validation, test = (Windows.over(part, window, task.step) for part in parts)
    if task.protocol == "paper":
        order, count = rng.permutation(len(train)), max(1, round(_HELD_OUT * len(train)))
        note = (
            "The score is not independent: as in the paper, test windows come from the training "
            "records, so a model can score by knowing the recording. Validation is on "
            "training windows."
        )
        chosen = order[count:], order[count : 2 * count], order[:count]
        train, validation, test = (train.subset(np.sort(some)) for some in chosen)
        if len(set(train.labels)) < len(task.classes):
            raise InputError("Too few windows to train every class. Give a shorter data.window.")
        return Splits(task, train, validation, test, "window", (note,))
    if in_blocks:
        note = (
            f"The score is not independent: {', '.join(in_blocks)} had too few records, "
            "so each was cut into blocks, and a model can score by knowing the recording. Give "
            "three or more a class."
        )
        return Splits(task, train, validation, test, "block", (note,))
    return Splits(task, train, validation, test, "record", ())


def _by_record(
    own: list[Example], pattern: str | None, rng: np.random.Generator
) -> list[list[Example]]:
    """One class's examples for training, validation and the test."""
    if pattern is None and len(own) < 3:
        return list(map(list, zip(*map(_blocks, own), strict=True)))
    own, count = [own[n] for n in rng.permutation(len(own))], max(1, round(_HELD_OUT * len(own)))
    test = [e for e in own if fnmatch(Path(e.name).name, pattern)] if pattern else own[:count]
    rest = [example for example in own if example not in test]
    if not test or len(rest) <= count:
        raise InputError(
            f"data.test_pattern {pattern!r} matches {len(test)} of the {len(own)} records beside "
            f"{own[0].name}. It must match one of each class, and leave {count + 1}."
        )
    return [rest[count:], rest[:count], test]


def _blocks(example: Example) -> list[Example]:
    """Validation, training and test lie in that order, so that training is nearest the middle."""
    samples, gap = len(example.values), round(_GAP * len(example.values))
    cuts = np.round(np.array([0, _HELD_OUT, 1 - _HELD_OUT, 1]) * samples).astype(int)
    spans = [(start + gap * (start > 0), end) for start, end in pairwise(cuts)]
    validation, train, test = (
        replace(
            example,
            source=f"{example.name}, samples {start + 1} to {end}",
            values=example.values[start:end],
        )
        for start, end in spans
    )
    return [train, validation, test]


def _refuse_copies(examples: list[Example]) -> None:
    seen: dict[str, Example] = {}
    for example in examples:
        if (twin := seen.setdefault(example.digest, example)) is not example:
            raise InputError(
                f"{example.name} is a copy of {twin.name}, and would leak from training into the "
                "test. Remove one."
            )
