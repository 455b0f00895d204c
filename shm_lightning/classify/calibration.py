"""Probabilities and limits that hold on records that the model has not seen."""

import numpy as np
from scipy import special

from shm_lightning.arrays import Array

WIDEST = 2.0  # times the largest distance, since t has no useful bound for a handful of records


def fit_sharpness(scores: Array, labels: Array) -> float:
    """The factor s for which softmax(s × scores) best predicts held-out records.

    As in Platt's method, n records can earn a confidence of (n + 1) / (n + 2) on average and no
    more, so a few that are all right do not make the model certain.

    Args:
        scores: (record, class).
        labels: (record,).
    """
    from scipy import optimize  # slow to import, and a verdict does not need it

    count, classes = scores.shape
    doubt = 1 / (count + 2)
    spread = np.ptp(scores, axis=1).mean() + 1e-30
    # The doubt goes to the strongest rival: it is the one that a new record would be taken for.
    truth = np.eye(classes)[labels]
    targets = (1 - doubt) * truth + doubt * np.eye(classes)[
        np.where(truth, -np.inf, scores).argmax(1)
    ]

    def loss(log_factor: float) -> float:
        return -np.sum(targets * special.log_softmax(np.exp(log_factor) * scores / spread, axis=1))

    return float(
        np.exp(optimize.minimize_scalar(loss, bounds=(-8, 8), method="bounded").x) / spread
    )


def prediction_limit(distances: Array, false_alarms: float) -> Array:
    """What the distance of one more held-out record would pass with that chance.

    The cube root of a mean square is near normal (Wilson and Hilferty), so Student's t applies.
    `distances` is (record, ...), with two records or more.
    """
    roots, count = np.cbrt(distances), len(distances)
    reach = special.stdtrit(count - 1, 1 - false_alarms) * np.sqrt(1 + 1 / count)
    limit = (roots.mean(0) + reach * roots.std(0, ddof=1)) ** 3
    return np.minimum(limit, WIDEST * distances.max(0))
