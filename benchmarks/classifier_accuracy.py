"""Every classifier's errors on whole records, through `lightning fit`.

python benchmarks/classifier_accuracy.py stand-in [--epochs 200] [--minirocket PYTHON]
python benchmarks/classifier_accuracy.py bearings FOLDER
python benchmarks/classifier_accuracy.py frame FOLDER

PYTHON is that of the peers' environment, .venv-peers/bin/python.
"""

import argparse
import contextlib
import io
import json
import tempfile
from pathlib import Path

import numpy as np
from against_peers import compete
from contest_inputs import FRESH_RECORDS, FRESH_SEED, TRAIN_SEED, hammer_tests
from processes import CONFIGS

from datamodules.iit_mandi import stand_in
from shm_lightning.classify.runs import load_classifier
from shm_lightning.cli.main import main

NETWORKS = ("ipm_pcnn", "cnn1d", "cnn2d")
MODELS = ("classify", *NETWORKS, "ipm_svm", "ipm_dtc", "ipm_knn")


def fit(model, *settings):
    folder = Path(tempfile.mkdtemp(dir=scratch))
    epochs = [f"--trainer.max_epochs={options.epochs}"] * (model in NETWORKS)
    run = [f"--config={CONFIGS}/{model}.yaml", f"--trainer.default_root_dir={folder}"]
    with contextlib.redirect_stdout(io.StringIO()):
        assert main(["fit", *run, *epochs, *settings]) in (0, 3)
    run = next(folder.rglob("version_0"))
    return run, json.loads((run / "result.json").read_text())


def simulated(model):
    """Errors on fresh records. Each model is scored by its best class; `unknown` is apart."""
    for snr_db in options.snr:
        fresh = stand_in(FRESH_RECORDS, snr_db, FRESH_SEED)
        if model == "minirocket":
            yield minirocket(snr_db)
            continue
        classifier = load_classifier(
            fit(model, f"--seed_everything={TRAIN_SEED}", f"--data.snr_db={snr_db}")[0]
        )
        verdicts = [classifier.judge(example) for example in fresh]
        wrong = sum(
            np.argmax([*v.probabilities.values()]) != e.label
            for v, e in zip(verdicts, fresh, strict=True)
        )
        unknown = sum(verdict.label == "unknown" for verdict in verdicts)
        confidence = np.mean([max(verdict.probabilities.values()) for verdict in verdicts])
        yield (
            f"{wrong} of {len(fresh)} wrong, at {confidence:.0%} confidence"
            + f"; {unknown} unknown" * (model == "classify")
        )


def minirocket(snr_db):
    """It trains on all nine records a class, where ours use five."""
    np.savez(path := Path(scratch, "records.npz"), **hammer_tests(snr_db))
    return compete(options.minirocket, "peers.minirocket", path)["error"]


def bearings(model):
    for load in range(4):
        result = fit(
            model,
            f"--data.root={options.folder}",
            "--data.rate=12000",
            f"--data.test_pattern=load{load}*",
        )[1]
        yield f"{result['record_accuracy']:.0%} of records, {result['accuracy']:.0%} of windows"


def frame(model):
    root = Path(tempfile.mkdtemp(dir=scratch))
    for record in options.folder.glob("*.xlsx"):
        (root / record.stem).mkdir()
        (root / record.stem / record.name).symlink_to(record.resolve())
    result = fit(model, f"--data.root={root}", "--data.rate=200")[1]
    yield f"{result['accuracy']:.0%} of {result['windows']} windows, by {result['split']}"


if __name__ == "__main__":
    studies = {"stand-in": simulated, "bearings": bearings, "frame": frame}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("study", choices=studies)
    parser.add_argument("folder", nargs="?", type=Path)
    parser.add_argument("--epochs", type=int, default=200)
    parser.add_argument("--models", nargs="*", default=MODELS)
    parser.add_argument("--snr", nargs="+", type=float, default=[40, 20, 10], help="dB")
    parser.add_argument("--minirocket", metavar="PYTHON")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        for name in [*options.models, *["minirocket"] * bool(options.minirocket)]:
            print(f"| {name} | {' | '.join(studies[options.study](name))} |", flush=True)
