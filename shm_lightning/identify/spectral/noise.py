"""The power of all that was not measured, as smooth functions of frequency."""

import numpy as np

from shm_lightning.arrays import Array, block_diagonal
from shm_lightning.identify.spectral.lines import Lines

_KNOTS = 8
# Prior deviations, of logarithms of power.
_SENSOR_SPREAD, _FLOOR_SPREAD, _FREE = 3.0, 1.0, 20.0
_SENSOR_SLOPE, _SOURCE_SLOPE = 0.7, 2.5  # from one knot to the next
_ROUNDING = 0.1  # of the corner at which a measured input turns into pure noise


class Noise:
    """log power = a channel's level + its group's curve, piecewise linear in √frequency.

    The channels are the sensors, then the sources. The sensors share a curve, the floors' forces
    another, and unmeasured ground motion has its own. A measured input has a level alone: that of
    its sensor's white noise.

    Attributes:
        start: The levels, then each curve's knots. It credits the unknown forces with the whole
            record, which makes the basin of the answer wide; they shrink as the frame is found.
        precision: Of the Gaussian prior about `start`.
    """

    def __init__(self, lines: Lines) -> None:
        sensors, floors = len(lines.record.floors), len(lines.patterns)
        self.channels = sensors + lines.patterns.shape[1]
        channel = np.arange(self.channels)
        groups = [channel < sensors, channel >= self.channels - floors]
        self.groups = np.array(groups + [channel == sensors] * lines.hidden_ground, float)
        root = np.sqrt(lines.frequency)
        knots = np.linspace(root[0], root[-1], _KNOTS)
        self.basis = np.maximum(0, 1 - np.abs(root[:, None] - knots) / (knots[1] - knots[0]))

        power = np.concatenate([np.abs(segment.response) ** 2 for segment in lines.segments])
        inputs = np.concatenate([segment.input_power for segment in lines.segments])
        typical = np.median(power.mean(1))
        levels = np.full(self.channels, typical + 0.1 * (not lines.hidden_ground))
        levels[:sensors] = 0.03 * typical
        levels[sensors : sensors + lines.measured] = 0.03 * np.median(inputs, axis=0)
        self.start = np.append(np.log(levels + 1e-12), np.zeros(len(self.groups) * _KNOTS))

        spread = np.select(groups, [_SENSOR_SPREAD, _FLOOR_SPREAD], _FREE)
        steps = np.diff(np.eye(_KNOTS), axis=0)
        slopes = [_SENSOR_SLOPE, _SOURCE_SLOPE, _SOURCE_SLOPE][: len(self.groups)]
        curves = [steps.T @ steps / slope**2 + np.eye(_KNOTS) / _FREE**2 for slope in slopes]
        self.precision = block_diagonal(np.diag(spread**-2), *curves)

    def power(self, values: Array) -> Array:
        """(line, channel)."""
        curves = self.basis @ values[self.channels :].reshape(-1, _KNOTS).T
        return np.exp(values[: self.channels] + curves @ self.groups)


def trusted_share(noise: Array, power: Array) -> tuple[Array, Array]:
    """κ = 1 − noise / power, kept above zero, and ∂ log κ / ∂ log noise.

    Given a measured input U of that power, the true one has mean κ U and variance κ × noise.
    Taking U at face value would read its noise as damping, with intervals far too narrow.
    """
    signal = 1 - noise / power
    root = np.hypot(signal, _ROUNDING)
    share = np.where(signal > 0, root + signal, _ROUNDING**2 / (root + np.abs(signal)))
    return share / (1 + np.hypot(1, _ROUNDING)), (signal - 1) / root
