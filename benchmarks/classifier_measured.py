"""Every classifier on the measured two-storey frame, given the same stretches of unseen records.

python benchmarks/classifier_measured.py FOLDER [--epochs 200] [--minirocket PYTHON]

FOLDER holds states/CLASS/rNN.npy and load0_other_batch/. PYTHON is .venv-peers/bin/python.
"""

import argparse
import tempfile
from collections import Counter
from pathlib import Path

import numpy as np
import torch
from against_peers import compete
from classifier_accuracy import MODELS, fit

from datamodules import FolderDataModule
from shm_lightning.classify.runs import load_classifier
from shm_lightning.classify.windows import Windows

RATE, WHOLE = 500, 4096
STRETCHES = (50, 500, WHOLE)  # samples
FOLDS = ("r1*", "r0[0-4]*", "r0[5-9]*")  # a third of each state's records, consecutive


def data(fold):
    return (
        f"--data.root={options.folder / 'states'}",
        f"--data.rate={RATE}",
        f"--data.test_pattern={fold}",
    )


def splits(fold):
    return FolderDataModule(str(options.folder / "states"), RATE, test_pattern=fold).splits


def errors(model, fold):
    """Wrong stretches, and all. A stretch's windows are pooled; ours is fitted to each length."""
    test, classifier = splits(fold).test.examples, None
    for length in STRETCHES:
        if classifier is None or model == "classify":
            window = [f"--data.window={length}"] * (model == "classify" and length < WHOLE)
            classifier = load_classifier(
                fit(model, scratch, options.epochs, *data(fold), *window)[0]
            )
        task, stretches = classifier.task, Windows.over(test, length, length)
        starts = np.arange(0, length - task.window + 1, task.step)
        windows = Windows(
            test,
            task.window,
            stretches.owners.repeat(len(starts)),
            np.add.outer(stretches.starts, starts).ravel(),
        )
        with torch.no_grad():
            scores = torch.cat([classifier(torch.from_numpy(some)) for some in windows.batches()])
        given = scores.unflatten(0, (len(stretches), -1)).mean(1).argmax(1).numpy()
        wrong = np.sum(given != stretches.labels)
        yield wrong, len(stretches)


def minirocket(fold):
    """It trains on the validation records too."""
    parts = splits(fold)
    named = {
        "train": [*parts.train.examples, *parts.validation.examples],
        "fresh": parts.test.examples,
    }
    arrays = {name: [e.values for e in part] for name, part in named.items()}
    arrays |= {f"{name}_labels": [e.label for e in part] for name, part in named.items()}
    np.savez(path := Path(scratch, "records.npz"), stretches=STRETCHES, **arrays)
    return compete(options.minirocket, "peers.minirocket", path)["error"]


def verdicts():
    """Ours, with its test for unknown records, on every fold."""
    known, apart = Counter(), Counter()
    for fold in FOLDS:
        classifier = load_classifier(fit("classify", scratch, None, *data(fold))[0])
        for example in splits(fold).test.examples:
            label = classifier.judge(example).label
            right = label == classifier.task.classes[example.label]
            known["right" if right else "unknown" if label == "unknown" else "wrong"] += 1
        for path in (options.folder / "load0_other_batch").iterdir():
            verdict = classifier.judge(classifier.read(path))
            apart[f"{verdict.label}, nearest {verdict.nearest}"] += 1
    print(f"Verdicts of `classify`: {dict(known)}. The other batch, once a fold: {dict(apart)}.")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--epochs", type=int, default=200)
    parser.add_argument("--folds", type=int, choices=[1, 2, 3], default=1)
    parser.add_argument("--models", nargs="*", default=MODELS)
    parser.add_argument("--minirocket", metavar="PYTHON")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        for name in [*options.models, *["minirocket"] * bool(options.minirocket)]:
            counts = sum(
                np.array(minirocket(fold) if name == "minirocket" else list(errors(name, fold)))
                for fold in FOLDS[: options.folds]
            )
            cells = (f"{wrong} of {count}" for wrong, count in counts)
            print(f"| {name} | {' | '.join(cells)} |", flush=True)
        if "classify" in options.models:
            verdicts()
