"""pyOMA2's input-output subspace identification, then least squares on frequencies and shapes.

It is told the count of modes. The settings were the best of a grid on other seeds.
"""

import numpy as np
from peers import contest
from pyoma2.functions import ssi
from scipy import linalg, optimize, signal

DECIMATION, BLOCK_ROWS, SHAPE_WEIGHT = 14, 60, 0.01


def modes(data, loss):
    stiffness = contest.stiffness_matrix(data.stiffness * (1 - loss))
    squares, shapes = linalg.eigh(stiffness, np.diag(data.mass))
    return np.sqrt(squares) / (2 * np.pi), (shapes / np.linalg.norm(shapes, axis=0)).T


def measured_modes(data, ground, floors):
    load, response = (signal.resample_poly(v, 1, DECIMATION).T for v in (ground[:, None], floors))
    order = 2 * len(data.mass)
    hankel, _ = ssi.build_hank(response, response, BLOCK_ROWS, "IOcov", U=load)
    observed, states, outputs, _ = ssi.SSI_fast(hankel, BLOCK_ROWS, order, step=order)
    step = DECIMATION / data.rate
    # Its test for positive damping would drop half of an undamped frame's modes.
    hz, _, shapes, *_ = ssi.SSI_poles(observed, states, outputs, order, step, order, HC=False)
    found = np.isfinite(hz[:, -1])
    hz, first = np.unique(hz[found, -1].round(9), return_index=True)
    shapes = shapes[found, -1][first].real
    return hz, shapes / np.linalg.norm(shapes, axis=1)[:, None]


def identify(data, ground, floors):
    start, (hz, shapes) = np.zeros(len(data.mass)), measured_modes(data, ground, floors)
    nominal_hz, nominal = modes(data, start)
    apart = np.abs(np.log(nominal_hz[:, None] / hz)) - (nominal @ shapes.T) ** 2
    own, paired = optimize.linear_sum_assignment(apart)
    alike = apart[own, paired] < -0.5  # a mode that was missed must not be paired with noise
    own, paired = own[alike], paired[alike]
    hz, shapes = hz[paired], shapes[paired]

    def misfit(loss):
        fitted_hz, fitted = (part[own] for part in modes(data, loss))
        fitted = fitted * np.sign(np.sum(fitted * shapes, axis=1))[:, None]
        return np.append(np.log(fitted_hz / hz), SHAPE_WEIGHT * (fitted - shapes))

    return optimize.least_squares(misfit, start, bounds=(-1, 0.95), gtol=1e-12).x


if __name__ == "__main__":
    contest.identifications(identify)
