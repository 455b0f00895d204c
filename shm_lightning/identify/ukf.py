"""The unscented Kalman filter, on filterpy: a baseline.

The state holds the acceleration y = −M⁻¹(K u + C u̇) that springs and dampers give each floor, its
rate in free vibration, the logarithm of each member's stiffness, and each mode's damping. The
sensors read y itself, which suits the filter far better than reading K u. Time is in radians of the
highest mode, and acceleration in the record's RMS.
"""

import numpy as np
from filterpy.kalman import MerweScaledSigmaPoints, UnscentedKalmanFilter
from scipy import integrate
from threadpoolctl import threadpool_limits

from shm_lightning.arrays import Array
from shm_lightning.identify.comparison import RecordFit
from shm_lightning.identify.estimate import Estimate
from shm_lightning.identify.measurement import Measurement
from shm_lightning.identify.pointwise import compare, verified
from shm_lightning.identify.survey import Survey
from shm_lightning.records import filtering
from shm_lightning.structures.energy import natural_modes

_UPDATES, _LOAD_POINTS = 4, 8  # a cycle of the highest mode; a step
_LEAST_NOISE = 1e-4  # of a sensor's power
_FIRST_DAMPING, _MOST_DAMPING = 0.01, 0.5
# Each pass starts from the last one's frame. Its deviations of log stiffness and of damping, and
# the power of the forces that it allows beside the load, fall as the frame is found.
_PASSES = ((0.2, 0.01, 1e-2), (0.05, 0.003, 1e-5), (0.01, 0.001, 1e-9))


def identify(survey: Survey) -> Estimate:
    return compare(survey, _fit)


@threadpool_limits.wrap(limits=1)  # the matrices are too small to gain from threads
def _fit(measurement: Measurement) -> RecordFit:
    frame, tracker = measurement.frame, _Filter(measurement)
    members = frame.logs(frame.members)
    unknowns = np.append(np.zeros(len(members)), np.full(frame.freedoms, _FIRST_DAMPING))
    reasons = []
    try:
        for settings in _PASSES:
            unknowns = tracker.run(unknowns, *settings)
    except np.linalg.LinAlgError:
        reasons.append("The filter diverged. Use the default method.")
    logs, damping = np.split(unknowns, [len(members)])
    after = frame.with_logs(frame.members, members + logs.clip(-6, 6))
    return verified("ukf", measurement, after, damping.clip(0, _MOST_DAMPING), reasons=reasons)


class _Filter(UnscentedKalmanFilter):
    """Moves all its sigma points at once, each exactly, by its own modes."""

    def __init__(self, measurement: Measurement) -> None:
        self.frame = frame = measurement.frame
        self.logs, self.members = frame.logs(), frame.positions(frame.members)
        highest = frame.frequencies_hz[-1]
        record = filtering.band_limit(measurement.record, highest, _UPDATES * _LOAD_POINTS)
        scale, self.top = record.acceleration.std(), 2 * np.pi * highest
        self.times = np.arange(_LOAD_POINTS + 1) * self.top / record.rate
        self.weights = integrate.simpson(np.eye(len(self.times)), x=self.times)
        self.loads = np.linalg.solve(frame.matrices.mass, frame.load(record).T).T / scale
        seen = frame.floor_matrix[record.sensor_rows]
        self.readings = record.relative_acceleration / scale - self.loads @ seen.T
        in_band = record.rate / _LOAD_POINTS / measurement.record.rate
        share = min(0.3, filtering.noise_share(measurement.record, highest)) * min(1, in_band)
        size = 3 * frame.freedoms + len(self.members)
        points = MerweScaledSigmaPoints(size, alpha=0.1, beta=2, kappa=0)
        reads = np.pad(seen, ((0, 0), (0, size - frame.freedoms))).dot
        super().__init__(size, len(seen), self.times[-1], reads, None, points)
        self.R = np.diag((share + _LEAST_NOISE) * (record.acceleration / scale).var(0))

    def run(self, unknowns: Array, spread: float, damping_spread: float, slack: float) -> Array:
        freedoms = self.frame.freedoms
        counts = [freedoms, freedoms, len(self.members), freedoms]
        self.x = np.append(np.zeros(2 * freedoms), unknowns)
        self.P = np.diag(np.repeat([10, 10, spread**2, damping_spread**2], counts))
        self.Q = np.diag(np.repeat([slack, slack, 0, 0], counts) + 1e-14)
        for end in range(_LOAD_POINTS, len(self.loads), _LOAD_POINTS):
            self.predict(load=self.loads[end - _LOAD_POINTS : end + 1])
            self.update(self.readings[end])
        return self.x[2 * freedoms :]

    def compute_process_sigmas(self, dt: float, fx: None = None, *, load: Array) -> None:
        """With z = ẏ − s̄ y for a mode of pole s, ż = s z + s² p, and z(h) follows by quadrature."""
        freedoms, sigmas = self.frame.freedoms, self.points_fn.sigma_points(self.x, self.P)
        y, rate, changes, damping = np.split(
            sigmas, np.cumsum([freedoms, freedoms, len(self.members)]), axis=1
        )
        logs = np.tile(self.logs, (len(sigmas), 1))
        logs[:, self.members] += changes.clip(-6, 6)
        matrices = self.frame.energy.matrices(logs)
        omega, shapes = natural_modes(matrices)
        to_modes = matrices.mass @ shapes
        damping = damping.clip(-_MOST_DAMPING, _MOST_DAMPING)
        pole = omega / self.top * (1j * np.sqrt(1 - damping**2) - damping)
        y, rate = (np.einsum("sf,sfm->sm", part, to_modes) for part in (y, rate))
        fades = np.exp(pole[:, None] * self.times[::-1, None])
        forced = pole**2 * (self.weights @ (fades * (load @ to_modes)))
        z = fades[:, 0] * (rate - pole.conj() * y) + forced
        y, rate = (np.einsum("sfm,sm->sf", shapes, part.imag / pole.imag) for part in (z, pole * z))
        self.sigmas_f = np.hstack([y, rate, sigmas[:, 2 * freedoms :]])
