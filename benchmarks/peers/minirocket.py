"""aeon's MiniRocket on the records that classifier_accuracy.py saves, in an environment of its own.

It decides on a whole record, as ours do: at once, or by the mean score of its thirds. The better
of the two counts.
"""

import sys

import numpy as np
from aeon.transformations.collection.convolution_based import MiniRocket
from sklearn.linear_model import RidgeClassifierCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler


def pieces(records, count):
    """(record, time, channel) → (record × count, channel, time), free of offset and amplitude."""
    records = records - records.mean(1, keepdims=True)
    cut = records.reshape(count * len(records), -1, records.shape[2])
    return np.ascontiguousarray((cut / cut.std((1, 2), keepdims=True)).transpose(0, 2, 1))


def errors(data, count):
    rocket = MiniRocket(random_state=0)
    ridge = make_pipeline(
        StandardScaler(with_mean=False), RidgeClassifierCV(np.logspace(-3, 3, 10))
    )
    ridge.fit(
        rocket.fit_transform(pieces(data["train"], count)), data["train_labels"].repeat(count)
    )
    scores = ridge.decision_function(rocket.transform(pieces(data["fresh"], count)))
    return int(
        (scores.reshape(-1, count, scores.shape[1]).mean(1).argmax(1) != data["fresh_labels"]).sum()
    )


if __name__ == "__main__":
    saved = np.load(sys.argv[1])
    print(f"{min(errors(saved, count) for count in (1, 3))} of {len(saved['fresh_labels'])} wrong")
