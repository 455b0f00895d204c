"""Simulating a frame under a record's load, to compare the two."""

import numpy as np

from shm_lightning.arrays import Array
from shm_lightning.records.record import Record
from shm_lightning.structures import modal
from shm_lightning.structures.frame import Frame


def replay_misfit(frame: Frame, damping: Array, record: Record, stretches: int) -> Array:
    """The record less the frame's response, (stretch, time, sensor), m/s².

    The record is cut into equal stretches, and each is simulated from the state and with the sensor
    offsets that suit it best. Without those restarts, a tiny error in a lightly damped frequency,
    or noise on the load, would grow into a large misfit over a long record.
    """
    omega, shapes = frame.modes()
    seen = shapes[record.sensor_rows]
    forced = modal.forced_acceleration(
        omega, damping, record.rate, record.load(frame.mass) @ shapes
    )
    length = record.samples // stretches
    misfit = (record.relative_acceleration - forced @ seen.T)[: stretches * length]
    misfit = misfit.reshape(stretches, length, -1)
    misfit = misfit - misfit.mean(1, keepdims=True)

    # Least squares for the free decays, each a history times a mode shape.
    histories = modal.free_decays(omega, damping, np.arange(length) / record.rate)
    histories -= histories.mean(0)
    patterns = np.hstack([seen, seen])
    patterns /= np.linalg.norm(patterns, axis=0) + np.finfo(float).tiny
    gram = (histories.T @ histories) * (patterns.T @ patterns)
    amplitudes = (misfit @ patterns * histories).sum(1) @ np.linalg.pinv(gram, hermitian=True)
    return misfit - (histories * amplitudes[:, None]) @ patterns.T
