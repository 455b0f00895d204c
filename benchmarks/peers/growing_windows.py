"""scipy's least squares on the simulated response, over windows that double.

It is told that the frame has no damping.
"""

import numpy as np
from peers import contest
from scipy import linalg, optimize, signal


def response(data, loss, ground):
    """Forced from rest, then the modes' shapes and free swings."""
    stiffness = contest.stiffness_matrix(data.stiffness * (1 - loss))
    squares, shapes = linalg.eigh(stiffness, np.diag(data.mass))
    angles = np.sqrt(squares) / data.rate
    # Impulse invariance is exact at the resonance for a band-limited load.
    modal = [signal.lfilter([0, a * np.sin(a)], [1, -2 * np.cos(a), 1], ground) for a in angles]
    phase = np.outer(np.arange(len(ground)), angles)
    forced = np.column_stack(modal) * (data.mass @ shapes) @ shapes.T
    return forced, shapes, np.hstack([np.cos(phase), np.sin(phase)])


def misfit(loss, data, ground, floors, weights):
    """Weighted, with the initial state solved for."""
    forced, shapes, swings = response(data, loss, ground)
    left, patterns = (floors - forced) * weights, np.tile(shapes * weights[:, None], 2)
    gram = (swings.T @ swings) * (patterns.T @ patterns)
    state = np.linalg.solve(gram, (left @ patterns * swings).sum(0))
    return (left - swings * state @ patterns.T).ravel()


def identify(data, ground, floors):
    loss, weights = np.zeros(len(data.mass)), 1 / floors.std(0)
    for end in len(ground) // 2 ** np.arange(4, -1, -1):
        fixed = data, ground[:end], floors[:end], weights
        loss = optimize.least_squares(misfit, loss, bounds=(-1, 0.95), args=fixed).x
    return loss


if __name__ == "__main__":
    contest.identifications(identify)
