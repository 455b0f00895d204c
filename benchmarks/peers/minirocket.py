"""aeon's MiniRocket and a ridge classifier, on all cores. Compiling it is not timed.

It decides on a whole record, as ours does: at once, or by the mean score of its thirds. The one
with fewer errors counts. Given `stretches`, it is scored on stretches of each of those lengths.
"""

import numpy as np
from aeon.transformations.collection.convolution_based import MiniRocket
from peers import contest
from sklearn.linear_model import RidgeClassifierCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler


def pieces(records, count):
    """(record, time, channel) → (record × count, channel, time), free of offset and amplitude."""
    records = records - records.mean(1, keepdims=True)
    cut = records.reshape(count * len(records), -1, records.shape[2])
    return np.ascontiguousarray((cut / cut.std((1, 2), keepdims=True)).transpose(0, 2, 1))


def scores_of(train, labels, fresh, count):
    """Of each piece of the fresh records, (record, piece, class)."""
    rocket = MiniRocket(random_state=0, n_jobs=-1)
    ridge = make_pipeline(
        StandardScaler(with_mean=False), RidgeClassifierCV(np.logspace(-3, 3, 10))
    )
    ridge.fit(rocket.fit_transform(pieces(train, count)), labels.repeat(count))
    scores = ridge.decision_function(rocket.transform(pieces(fresh, count)))
    return scores.reshape(-1, count, scores.shape[1])


def verdicts(train, labels, fresh, count):
    return scores_of(train, labels, fresh, count).mean(1).argmax(1)


def by_stretch(data):
    """The wrong stretches of each length, and all of them."""
    for length in data.stretches:
        count = data.train.shape[1] // length
        train, fresh = data.train[:, : count * length], data.fresh[:, : count * length]
        given = scores_of(train, data.train_labels, fresh, count).argmax(2)
        yield int(np.sum(given != data.fresh_labels[:, None])), given.size


def race(data):
    verdicts(data.train[:, :60], data.train_labels, data.fresh[:, :60], 1)
    runs = [contest.timed(verdicts, data.train, data.train_labels, data.fresh, n) for n in (1, 3)]
    seconds, best = min(runs, key=lambda run: np.sum(run[1] != data.fresh_labels))
    contest.report(seconds, contest.wrong(best, data.fresh_labels))


if __name__ == "__main__":
    if hasattr(given := contest.given(), "stretches"):
        contest.report(*contest.timed(list, by_stretch(given)))
    else:
        race(given)
