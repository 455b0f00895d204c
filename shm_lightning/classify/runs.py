"""A trained classifier from its run's folder. No code in that folder is executed."""

import json
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from shm_lightning.classify.chance import Score
from shm_lightning.classify.judge import Judge
from shm_lightning.classify.light_checkpoint import read_without_torch

if TYPE_CHECKING:
    from shm_lightning.classify.classifier import Classifier

_KIND = "SignatureClassifier"
_RECOMMENDED = f"shm_lightning.classify.signature_classifier.{_KIND}"


def checkpoint_of(run: str | Path) -> Path:
    return Path(run, "checkpoints", "last.ckpt") if Path(run).is_dir() else Path(run)


def load_classifier(run: str | Path) -> "Classifier":
    """From the folder that a fit wrote, or from its checkpoint."""
    from shm_lightning.classify.rebuilding import rebuild  # it imports torch

    return rebuild(checkpoint_of(run))


def load_judge(run: str | Path) -> Judge:
    """The same for its verdicts alone. For the recommended model, this does without torch."""
    judge, checkpoint = None, read_without_torch(path := checkpoint_of(run))
    with suppress(AttributeError, LookupError, TypeError, ValueError):  # the long way names those
        stored = checkpoint["classifier"]
        if (stored["kind"], stored.get("class_path", _RECOMMENDED)) == (_KIND, _RECOMMENDED):
            judge = Judge.of_signatures(checkpoint)
    return with_test_score(judge or load_classifier(path).as_judge(), path)


def with_test_score(judge: Judge, checkpoint: Path) -> Judge:
    """A fit's test follows its last checkpoint, so the score is in the result beside that."""
    if checkpoint.resolve().parts[-2:] != ("checkpoints", "last.ckpt"):
        return judge
    try:
        result = json.loads((checkpoint.resolve().parents[1] / "result.json").read_bytes())
        return replace(judge, test=Score.of(result))
    except (OSError, ArithmeticError, LookupError, TypeError, ValueError):
        return judge
