"""Every classifier's errors on whole records, through `lightning fit`.

python benchmarks/classifier_accuracy.py stand-in [--epochs 200] [--minirocket PYTHON]
python benchmarks/classifier_accuracy.py eased [--epochs 200]
python benchmarks/classifier_accuracy.py bearings FOLDER

PYTHON is that of the peers' environment, .venv-peers/bin/python.
"""

import argparse
import contextlib
import io
import json
import tempfile
from dataclasses import replace
from itertools import product
from pathlib import Path

import numpy as np
from against_peers import compete
from contest_inputs import FRESH_RECORDS, FRESH_SEED, TRAIN_SEED, hammer_tests
from processes import CONFIGS

from datamodules.iit_mandi import stand_in
from shm_lightning.classify.runs import load_classifier
from shm_lightning.cli.main import main
from shm_lightning.structures import iit_mandi

NETWORKS = ("ipm_pcnn", "cnn1d", "cnn2d")
MODELS = ("classify", *NETWORKS, "ipm_svm", "ipm_dtc", "ipm_knn")


def fit(model, scratch, epochs, *settings):
    folder = Path(tempfile.mkdtemp(dir=scratch))
    epochs = [f"--trainer.max_epochs={epochs}"] * (model in NETWORKS)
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
            fit(
                model,
                scratch,
                options.epochs,
                f"--seed_everything={TRAIN_SEED}",
                f"--data.snr_db={snr_db}",
            )[0]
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


def eased(model):
    """Why the paper's models fail on the stand-in: its ringing, with easier strikes or damage."""
    sound, third = iit_mandi.frame(0.0), np.eye(5)[2, :, None]
    beam = [iit_mandi.frame(loss) for loss in iit_mandi.STATES.values()]
    columns = [
        replace(sound, columns=sound.columns * (1 - loss * third) ** 0.25)
        for loss in (0, 0.2, 0.4, 0.6)
    ]
    for frames, same_spot in product((beam, columns), (False, True)):
        root, rng = Path(tempfile.mkdtemp(dir=scratch)), np.random.default_rng(TRAIN_SEED)
        for (state, frame), n in product(enumerate(frames), range(20)):
            strikes = iit_mandi.hammer_test(frame, 20, rng, same_spot).reshape(3, -1, 12)
            (root / str(state)).mkdir(exist_ok=True)
            np.save(root / f"{state}/{n:02}.npy", np.vstack(strikes[:, 750:1750]))  # 2 s of each
        data = f"--data.root={root}", "--data.rate=500", "--data.test_pattern=1*"
        result = fit(model, scratch, options.epochs, *data, "--data.batch_size=32")[1]
        yield f"{result['record_accuracy']:.0%} of records, {result['accuracy']:.0%} of windows"


def bearings(model):
    """Each motor load is held out in turn."""
    right = unknown = records = 0
    for load in range(4):
        data = f"--data.root={options.folder}", "--data.rate=12000"
        run, result = fit(model, scratch, options.epochs, *data, f"--data.test_pattern=load{load}*")
        classifier = load_classifier(run)
        for name in result["examples"]["test"]:
            verdict = classifier.judge(classifier.read(name))
            right += verdict.nearest == Path(name).parent.name
            unknown, records = unknown + (verdict.label == "unknown"), records + 1
    yield f"{right} of {records} right; {unknown} unknown"


if __name__ == "__main__":
    studies = {"stand-in": simulated, "eased": eased, "bearings": bearings}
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
