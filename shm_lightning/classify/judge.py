"""From a record to its verdict. Nothing here needs torch, which takes seconds to import."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from scipy import special

from shm_lightning.arrays import Array
from shm_lightning.classify.chance import Score, doubts
from shm_lightning.classify.examples import Example
from shm_lightning.classify.novelty import Novelty, distances_of
from shm_lightning.classify.predictors import Predictors
from shm_lightning.classify.splits import Task
from shm_lightning.classify.verdicts import UNKNOWN, Verdict
from shm_lightning.classify.windows import Windows, levelled
from shm_lightning.errors import InputError
from shm_lightning.records.recording import Recording

Scorer = Callable[[Array], Array]  # from (window, time, channel) to (window, class)


@dataclass(frozen=True, eq=False)
class Judge:
    """All of a trained classifier that its verdicts and their report need.

    Attributes:
        model: Its name.
        scorer: None where the signatures decide, so that they are measured once.
        sharpness: The factor that makes the scores calibrated log-probabilities.
    """

    model: str
    task: Task
    novelty: Novelty
    scorer: Scorer | None
    sharpness: float
    validation: Score | None
    test: Score | None = None

    @classmethod
    def of_signatures(cls, checkpoint: Mapping[str, Any]) -> Self:
        """From a `SignatureClassifier`'s checkpoint, with arrays for its tensors."""
        stored = checkpoint["classifier"]
        return cls(
            stored["kind"],
            Task.unpack(stored["task"]),
            Novelty.unpack(stored["novelty"]),
            Predictors(*stored["predictors"]).scores if stored.get("predictors") else None,
            float(checkpoint["state_dict"]["sharpness"]),
            Score(*stored["validation"]) if stored.get("validation") else None,
        )

    @property
    def score(self) -> Score | None:
        return self.test or self.validation

    @property
    def doubts(self) -> list[str]:
        return doubts(self.score, self.validation)

    def read(self, name: str, rate: float | None, columns: list[int | str] | None) -> Recording:
        """`columns` are the file's, in the order of the run's channels, whatever their names."""
        channels = self.task.channels
        if not columns:
            return channels.read(name, rate, "--rate")[0]
        if len(columns) != len(names := channels.names or ()):
            raise InputError(f"--columns needs one for each of {', '.join(names)}, in that order.")
        chosen = replace(channels, columns=columns, names=None)
        return replace(chosen.read(name, rate, "--rate")[0], channels=())

    def verdict(self, recording: Recording) -> Verdict:
        """From the mean of its windows' scores."""
        task, needed = self.task, max(self.task.window, self.novelty.window)
        example = levelled(task.channels.conform(recording)[0], task.protocol)
        if example.samples < needed:
            raise InputError(
                f"{example.name}: {example.samples} samples, and this classifier "
                f"needs {needed}. Give a longer record."
            )
        scores, distances = self._assess(example)
        chances = special.softmax(self.sharpness * scores.mean(0, float))
        best, remarks = int(chances.argmax()), example.remarks
        reason = "it has a broken channel" if example.faults else None
        reason = reason or self.novelty.objection(example, best, distances)
        if not reason and (obstacle := self.novelty.obstacle(example, best)):
            remarks += (f"Damage of a new kind may pass for a known class. {obstacle}",)
        return Verdict(
            example.name,
            example.samples,
            example.faults,
            remarks,
            UNKNOWN if reason else task.classes[best],
            0.0 if reason else float(chances[best]),
            dict(zip(task.classes, chances.tolist(), strict=True)),
            scores.argmax(1),
            task.classes[best],
            reason,
        )

    def _assess(self, example: Example) -> tuple[Array, Array]:
        """The scores, (window, class), and the signatures' distances, (window, class, part)."""
        windows, novelty = Windows.over([example], self.task.window, self.task.step), self.novelty
        if self.scorer is None:
            distances = novelty.signatures.distances(windows[n] for n in range(len(windows)))
            return -distances.sum(2), distances
        scores = np.concatenate([self.scorer(batch) for batch in windows.batches()])
        return scores, distances_of(novelty.signatures, example, novelty.window)
