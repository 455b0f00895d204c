"""Simulating a frame under a record's load, to compare the two."""

import numpy as np

from shm_lightning.arrays import Array
from shm_lightning.identify.measurement import Measurement
from shm_lightning.records.filtering import band_limit
from shm_lightning.records.record import Record
from shm_lightning.structures import modal
from shm_lightning.structures.building import Building

_SAMPLES_PER_CYCLE = 6  # of the highest mode
_STRETCH_PERIODS = 10  # of the first mode


def replay(frame: Building, damping: Array, measurement: Measurement) -> tuple[Record, Record]:
    """The record within the undamaged frame's band, and `frame`'s response to its load."""
    lowest, highest = measurement.frame.frequencies_hz[[0, -1]]
    record = band_limit(measurement.record, highest, _SAMPLES_PER_CYCLE)
    stretches = max(1, int(record.duration * lowest / _STRETCH_PERIODS))
    misfit = np.concatenate(replay_misfit(frame, damping, record, stretches))
    return record, record.with_response(record.acceleration[: len(misfit)] - misfit)


def replay_misfit(frame: Building, damping: Array, record: Record, stretches: int) -> Array:
    """The record less the frame's response, (stretch, time, sensor), m/s².

    The record is cut into equal stretches, and each is simulated from the state and with the sensor
    offsets that suit it best. Without those restarts, a tiny error in a lightly damped frequency,
    or noise on the load, would grow into a large misfit over a long record.
    """
    omega, shapes = frame.modes()
    seen = frame.floor_matrix[record.sensor_rows] @ shapes
    forced = modal.forced_acceleration(omega, damping, record.rate, frame.load(record) @ shapes)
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
