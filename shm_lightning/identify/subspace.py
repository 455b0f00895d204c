"""A record's modes with no model of the frame, by subspace identification (PO-MOESP)."""

import numpy as np

from shm_lightning.arrays import Array
from shm_lightning.records.record import Record

_SPARE = 2  # modes beyond those asked for, to take up offsets and noise


def modes_of(record: Record, loads: Array, count: int, lags: int) -> tuple[Array, Array, Array]:
    """Frequencies in Hz, damping ratios, and real shapes of unit length, (mode, sensor).

    Args:
        record: Its floors' accelerations are the outputs.
        loads: The inputs, (time, input); there may be none.
        count: How many modes to look for. A few more or fewer may be found.
        lags: Samples of the past, and of the future, that are compared.
    """

    def past_and_future(values: Array) -> list[Array]:
        rows = np.lib.stride_tricks.sliding_window_view(values, 2 * lags, axis=0).mT
        return [half.reshape(len(rows), -1) for half in np.split(rows, 2, axis=1)]

    size = record.acceleration.std(0) + 1e-300
    old_loads, new_loads = past_and_future(loads / loads.std(0))
    past, future = past_and_future(record.acceleration / size)
    triangle = np.asarray(np.linalg.qr(np.hstack([new_loads, old_loads, past, future]), "r"))
    # What the past tells of the future outputs, beyond what the future loads do.
    told = triangle[new_loads.shape[1] : -future.shape[1] + triangle.shape[1], -future.shape[1] :]
    observed = np.linalg.svd(told.T, full_matrices=False)[0][:, : 2 * (count + _SPARE)]
    sensors = len(size)
    steps, vectors = np.linalg.eig(np.linalg.lstsq(observed[:-sensors], observed[sensors:])[0])
    poles, shapes = (
        np.log(steps[steps.imag > 0]) * record.rate,
        (observed[:sensors] @ vectors).T[steps.imag > 0] * size,
    )
    shapes = (shapes * np.exp(-0.5j * np.angle(np.sum(shapes**2, axis=1)))[:, None]).real
    return (
        abs(poles) / (2 * np.pi),
        -poles.real / abs(poles),
        shapes / np.linalg.norm(shapes, axis=1)[:, None],
    )
