"""Response surfaces: a baseline.

Quadratic surfaces give the frequencies and mode shapes from the columns' log stiffness, over a
central composite design. They are matched by least squares to the modes found in the record. The
design is then centred on the match and made smaller. A moment frame's beams are held.
"""

from itertools import product

import numpy as np
from scipy import optimize

from shm_lightning.arrays import Array
from shm_lightning.errors import InputError
from shm_lightning.identify.comparison import RecordFit
from shm_lightning.identify.estimate import Estimate
from shm_lightning.identify.measurement import Measurement
from shm_lightning.identify.pointwise import compare, verified
from shm_lightning.identify.record_modes import modes_of
from shm_lightning.identify.survey import Survey
from shm_lightning.modal.shapes import pair_modes
from shm_lightning.structures.building import Building

_MOST_STOREYS = 12  # the design has 2 to that power of corners
_HALF_WIDTHS = (0.4, 0.2, 0.1, 0.03)  # of each design in turn, in log stiffness
_BELOW, _ABOVE = 0.4, 1.3  # the band's ends, over the undamaged frame's lowest and highest mode
_FREQUENCY_ERROR, _SHAPE_ERROR = 0.002, 0.02  # what the residuals are measured in


def identify(survey: Survey) -> Estimate:
    if len(survey.mass) > _MOST_STOREYS:
        raise InputError(
            f"{survey.source}: response surfaces take up to {_MOST_STOREYS} storeys. Use "
            "another method."
        )
    return compare(survey, _fit)


def _fit(measurement: Measurement) -> RecordFit:
    frame, record = measurement.frame, measurement.record
    found = modes_of(record, (_BELOW * frame.frequencies_hz[0], _ABOVE * frame.frequencies_hz[-1]))
    if not found.modes:
        raise InputError(
            f"{record.source}: no mode can be found in it. Give a longer or less noisy record."
        )

    hz, shapes = found.frequencies_hz, found.shapes / np.linalg.norm(found.shapes, axis=1)[:, None]
    ratios = np.zeros(frame.freedoms)
    for half_width in _HALF_WIDTHS:
        predicted = _modes(frame, record.sensor_rows)
        modes, paired = np.transpose(pair_modes(*predicted, hz, shapes, within=1, least_mac=0))
        frame = _match(frame, half_width, record.sensor_rows, modes, hz[paired], shapes[paired])
        ratios[modes] = found.damping[paired].clip(min=0)
    return verified("rsm", measurement, frame, ratios)


def _modes(frame: Building, rows: list[int]) -> tuple[Array, Array]:
    omega, shapes = frame.modes()
    seen = frame.floor_matrix[rows] @ shapes
    return omega / (2 * np.pi), (seen / np.linalg.norm(seen, axis=0)).T


def _match(
    centre: Building, half_width: float, rows: list[int], modes: Array, hz: Array, shapes: Array
) -> Building:
    """The frame near `centre` whose surfaces best give `hz` and `shapes` for its `modes`."""
    storeys, signs = centre.storeys, _modes(centre, rows)[1][modes]

    def at(point: Array) -> Building:
        return centre.damaged(-np.expm1(half_width * point))

    def responses(hz: Array, shapes: Array) -> Array:
        shapes = shapes * np.sign(np.sum(shapes * signs, axis=1))[:, None]
        return np.append(np.log(hz) / _FREQUENCY_ERROR, shapes / _SHAPE_ERROR)

    def terms(point: Array) -> Array:
        return np.outer(*[np.append(1, point)] * 2)[np.triu_indices(storeys + 1)]

    design = np.vstack(
        [
            list(product((-1, 1), repeat=storeys)),
            np.eye(storeys),
            -np.eye(storeys),
            np.zeros(storeys),
        ]
    )
    values = [responses(*(part[modes] for part in _modes(at(point), rows))) for point in design]
    surfaces = np.linalg.lstsq(np.array([terms(point) for point in design]), values)[0]
    wanted = responses(hz, shapes)
    # The soft loss keeps one badly identified mode from deciding.
    found = optimize.least_squares(
        lambda point: terms(point) @ surfaces - wanted,
        np.zeros(storeys),
        bounds=(-2, 2),
        loss="soft_l1",
    )
    return at(found.x)
