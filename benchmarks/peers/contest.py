"""The rules that ours and the peers share. Each is given an .npz file and prints a line of JSON."""

import json
import statistics
import sys
import time
from types import SimpleNamespace

import numpy as np

EPOCHS, BATCH = 8, 128


def given():
    return SimpleNamespace(**np.load(sys.argv[-1]))


def report(seconds, error=""):
    print("\n" + json.dumps({"seconds": seconds, "error": error}))


def timed(work, *arguments):
    start = time.perf_counter()
    result = work(*arguments)
    return time.perf_counter() - start, result


def epochs(epoch, count=EPOCHS):
    """The first one warms up."""
    report(statistics.median([timed(epoch)[0] for _ in range(count)][1:]))


def identifications(identify):
    """`identify(data, ground, floors)` gives each storey's loss. It is warmed up first."""
    data = given()
    records = list(zip(data.ground, data.floors, strict=True))
    identify(data, *records[0])
    times, losses = zip(*(timed(identify, data, *record) for record in records), strict=True)
    report(statistics.median(times), f"{np.mean(np.abs(np.array(losses) / data.loss - 1)):.3%}")


def modal_search(search):
    """`search(rate, values)` gives frequencies. The error is the worst of the expected modes'."""
    data = given()
    search(float(data.rate), data.values[:30_000])
    start = time.process_time()
    found = np.append(search(float(data.rate), data.values), np.inf)
    seconds = time.process_time() - start
    report(seconds, f"{np.abs(found[:, None] / data.hz - 1).min(0).max():.2%}")


def wrong(verdicts, labels):
    return f"{np.sum(np.array(verdicts) != labels)} of {len(labels)} wrong"


def stiffness_matrix(storeys):
    """Of a shear frame."""
    drift = np.eye(len(storeys)) - np.eye(len(storeys), k=-1)
    return drift.T * storeys @ drift
