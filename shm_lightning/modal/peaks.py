"""Peaks that the eye would pick from a smoothed spectrum."""

import numpy as np
from scipy import ndimage

from shm_lightning.arrays import Array
from shm_lightning.modal.lines import Lines, Pole

_STEP = 0.01  # between a smoothed spectrum's points, in log frequency
_FEWEST_LINES = 3  # to a point
_KERNEL = np.array([1, 2, 3, 2, 1]) / 9
_PROMINENCE = 5.0  # a peak's height over the higher of its two valleys
_SPIKE = 2.5  # a bin's power over the median of those around it
_HIDDEN_REACH = 0.15  # of a mode's frequency, on each side
_RIPPLE_BLOCK, _RIPPLE_BLOCKS = 8, 160  # lines to a block, and blocks around a pole
_ROUGHEST = 5.0  # one tooth of a comb holds only so much evidence, however deep the comb
_MEDIAN_CHI_SQUARE = 0.455  # of one degree of freedom


class Smoothed:
    """A record's mean power over all channels, in bins that widen with frequency.

    Attributes:
        starts: Each bin's first line, (bin,).
        binned: The outputs' power, (bin,).
        response: That, smoothed over a few bins.
        drive: The inputs', or 1 where there are none, (bin,).
    """

    def __init__(self, lines: Lines) -> None:
        starts = [1]
        while (edge := starts[-1] + max(_FEWEST_LINES, int(_STEP * starts[-1]))) < len(lines):
            starts.append(edge)
        self.lines, self.starts = lines, np.array(starts)
        self.sizes = np.diff(starts, append=len(lines))
        self.binned = self._power(lines.outputs)
        drive = self._power(lines.inputs) if lines.inputs.size else np.ones(len(starts))
        self.response, self.drive = (ndimage.convolve1d(v, _KERNEL) for v in (self.binned, drive))

    def _power(self, values: Array) -> Array:
        parts = values.T.view(float)  # real and imaginary by turns, (channel, 2 line)
        sums = np.add.reduceat(np.einsum("cl,cl->l", parts, parts), 2 * self.starts)
        return sums / self.sizes + 1e-300

    def spikes(self) -> list[Pole]:
        """The highest line of each bin that stands far above those around it, highest first."""
        height = self.binned / ndimage.median_filter(self.binned, 13)
        tops = (height > _SPIKE) & (self.binned == ndimage.maximum_filter1d(self.binned, 3))
        poles = []
        for top in sorted(np.flatnonzero(tops), key=lambda n: -height[n]):
            inside = self.lines.outputs[self.starts[top] :][: self.sizes[top]]
            sizes = np.linalg.norm(inside, axis=1)
            n = sizes.argmax()
            poles.append(Pole(float(self.starts[top] + n), 0, inside[n] / sizes[n], sizes[n] ** 2))
        return poles

    def resonances(self) -> list[Pole]:
        """A pole for each peak of the response over the drive, with its width at half height."""
        gain, poles = self.response / self.drive, []
        for top in _prominent(gain):
            first, last = _run(gain > gain[top] / 2, top)
            start, stop = self.starts[first], self.starts[last] + self.sizes[last]
            inside = self.lines.outputs[start:stop]
            powers, shapes = np.linalg.eigh(inside.T @ inside.conj())
            middle = (start + stop - 1) / 2
            width = max(stop - start - 2.5 * self.sizes[top], 1) / 2  # less the kernel's own
            poles.append(Pole(middle, width / middle, shapes[:, -1], 2 * powers[-1]))
        return poles

    def highest(self) -> float:
        """The line of the peak whose gain, over its frequency, is largest."""
        gain = self.response / (self.drive + 0.01 * self.drive.max())
        centres = self.starts + (self.sizes - 1) / 2
        tops = _prominent(gain) or [int(gain.argmax())]
        return float(centres[max(tops, key=lambda top: gain[top] / centres[top])])

    def input_peaks(self) -> list[float]:
        """The lines at which the inputs peak, and so make the outputs peak."""
        tops = _prominent(self.drive)
        return list(self.starts[tops] + (self.sizes[tops] - 1) / 2)


def hidden_peak(lines: Lines, pole: Pole, modes: list[Pole]) -> Pole | None:
    """A peak of another shape under a mode's, such as a second singular value shows.

    It is sought in what is left of the lines around `pole` once the shapes of the `modes` there
    are taken out.
    """
    reach = max(8 * pole.width, _HIDDEN_REACH * pole.frequency, 24)
    start, stop = int(max(1, pole.frequency - reach)), int(min(len(lines), pole.frequency + reach))
    shapes = np.array([m.shape for m in modes if m is pole or start <= m.frequency < stop])
    outputs = lines.outputs[start:stop]
    if len(shapes) >= outputs.shape[1]:
        return None
    others = np.linalg.svd(shapes)[2][len(shapes) :].conj().T
    directions = np.linalg.eigh(others.conj().T @ (outputs.conj().T @ outputs) @ others)[1]
    left = outputs @ (others @ directions[:, -1])
    smoothing = max(5, int(2 * pole.width))
    power = ndimage.uniform_filter1d(np.abs(left) ** 2, smoothing)
    top = int(power.argmax())
    valleys = np.quantile(power[: top + 1], 0.2), np.quantile(power[top:], 0.2)
    if not power[top] > _PROMINENCE * max(valleys) > 1e-20 * pole.power:
        return None
    first, last = _run(power > power[top] / 2, top)
    motion = left[first : last + 1]
    shape = motion.conj() @ outputs[first : last + 1] / np.linalg.norm(motion)
    size, middle = float(np.linalg.norm(shape)), start + (first + last) / 2
    return Pole(middle, (last + 1 - first) / 2 / middle, shape / size, 2 * size**2)


def roughness(lines: Lines, pole: Pole) -> float:
    """How much more the spectrum far around a pole ripples than chance makes a smooth one ripple.

    A shaker that repeats its signal leaves a comb, whose teeth look like modes. The measure is the
    median square of the second differences of log power in blocks, which a few true peaks hardly
    move, over its value for independent lines, less two standard errors. It is 1 for a pole
    that towers over the teeth around it.
    """
    start = max(1, int(pole.frequency) - _RIPPLE_BLOCK * _RIPPLE_BLOCKS // 2)
    blocks = min(_RIPPLE_BLOCKS, (len(lines) - start) // _RIPPLE_BLOCK)
    if blocks < _RIPPLE_BLOCKS / 4:
        return 1.0
    signal = lines.outputs[start : start + blocks * _RIPPLE_BLOCK] @ pole.shape.conj()
    power = np.abs(signal) ** 2 + 1e-300
    smooth = ndimage.uniform_filter1d(power, _RIPPLE_BLOCK)
    distance = np.abs(start + np.arange(len(power)) - pole.frequency) / _RIPPLE_BLOCK
    own, teeth = smooth[distance < 0.5], smooth[(distance > 1.5) & (distance < 10)]
    if own.max(initial=0) > 2 * teeth.max(initial=0):
        return 1.0
    levels = np.log(power.reshape(blocks, -1).sum(1))
    by_chance = _MEDIAN_CHI_SQUARE * 6 / (_RIPPLE_BLOCK - 0.5)
    squares = np.sort(np.diff(levels, 2) ** 2)
    ratio = squares[len(squares) // 2] / by_chance / (1 + 5 / np.sqrt(blocks))
    return min(float(ratio), _ROUGHEST)


def _prominent(power: Array) -> list[int]:
    """The points that fall by `_PROMINENCE` on both sides before they meet a higher one."""
    found = []
    tops = (power == ndimage.maximum_filter1d(power, 3)) & (power > _PROMINENCE * power.min())
    for top in np.flatnonzero(tops).tolist():
        first, last = _run(power <= power[top], top)
        if power[top] > _PROMINENCE * max(
            power[first : top + 1].min(), power[top : last + 1].min()
        ):
            found.append(top)
    return found


def _run(true: Array, inside: int) -> tuple[int, int]:
    """The first and last index of the run of true values around one."""
    false = np.flatnonzero(~true)
    below, above = false[false < inside], false[false > inside]
    return below.max(initial=-1) + 1, above.min(initial=len(true)) - 1
