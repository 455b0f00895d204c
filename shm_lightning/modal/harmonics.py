"""Lines of machines and mains: finding them, telling them from modes, and taking them out."""

from collections.abc import Iterator

import numpy as np
from scipy import fft, ndimage

from shm_lightning.arrays import Array
from shm_lightning.modal.assessment import Assessment
from shm_lightning.modal.lines import Lines, Pole

_BLOCK = 32  # lines that a sharp peak is compared with
_CLEAR = 25.0  # its power over theirs
_MOST_PEAKS = 40
_WANDER = 0.004  # of a machine's speed, each way
_SURROUNDINGS = 0.06
LEAST_DAMPING = 0.001  # of any structure
DRIVEN = 50.0  # evidence that a measured input moves a pole
_FADING = 0.3  # of a log amplitude over the record: more than a machine's
_LEAKAGE = 2000  # lines on each side that a sinusoid is taken out of


def sharp_peaks(lines: Lines, low: float, high: float) -> Iterator[Pole]:
    """Lines far above those around them, clearest first: sinusoids, or the lightest damping.

    A peak that the caller has taken out meanwhile, along with another, is passed over.
    """
    count = int(min(len(lines) - 3, high + _BLOCK)) // _BLOCK * _BLOCK
    ratio = np.zeros(count, np.float32)
    for channel in lines.outputs[1 : 1 + count].T:
        power = np.abs(channel.astype(np.complex64)) ** 2 + 1e-30
        # An exponential variable's mean from its logarithms, which one line hardly moves.
        level = np.log(power).reshape(-1, _BLOCK).mean(1) + np.float32(np.euler_gamma)
        np.maximum(ratio, power / np.repeat(np.exp(level), _BLOCK), out=ratio)

    clear = np.flatnonzero(ratio > _CLEAR)
    clear = 1 + clear[np.argsort(-ratio[clear])]
    clear = clear[(max(low, 2) < clear) & (clear < high)]
    tried: list[int] = []
    for line, before in zip(clear, lines.outputs[clear], strict=True):
        size = float(np.linalg.norm(lines.outputs[line]))
        apart = max(4, _WANDER * line)
        if size < np.linalg.norm(before) / 2 or any(abs(line - other) <= apart for other in tried):
            continue
        shape = lines.outputs[line] / size
        below, at, above = lines.outputs[line - 1 : line + 2] @ shape.conj()
        offset = ((below - above) / (2 * at - below - above)).real  # Jacobsen's estimator
        yield Pole(line + float(np.clip(offset, -0.5, 0.5)), 1e-3 / line, shape, size**2)
        tried.append(int(line))
        if len(tried) == _MOST_PEAKS:
            return


def take_out_if_plain(lines: Lines, peak: Pole) -> float | None:
    """If a narrow peak is plainly no mode, remove it in place and give its frequency in lines."""
    numbers, signal = _around(lines, peak, max(_BLOCK, int(_SURROUNDINGS * peak.frequency)))
    if (frequency := _steady_line(signal, numbers, peak.frequency)) is not None:
        subtract_sinusoid(lines, frequency)
    elif (cluster := _wandering_line(signal, numbers, peak.frequency)) is not None:
        frequency, low, high = cluster
        bridge(lines, low, high)
    return frequency


def _steady_line(signal: Array, numbers: Array, guess: float) -> float | None:
    """The frequency of one sinusoid that leaves no peak behind. A mode would leave its skirts."""
    close = np.abs(numbers - guess) < _BLOCK
    signal, numbers = signal[close], numbers[close]
    near = np.abs(numbers - guess) < 5
    frequency = guess
    for _ in range(3):  # Gauss-Newton
        kernel = _kernel(numbers[near], frequency)
        (amplitude, slope), *_ = np.linalg.lstsq(np.column_stack([kernel, kernel**2]), signal[near])
        frequency += float(np.clip((slope / amplitude).real, -0.3, 0.3))
    sinusoid = _sinusoid(signal[:, None], numbers, frequency)[:, 0]
    left = np.abs(signal - sinusoid) ** 2
    beside, around = left[near].mean(), np.median(left[~near]) / np.log(2)
    clear = np.sum(np.abs(sinusoid) ** 2) > _CLEAR * max(beside, around)
    return frequency if clear and beside < 4 * around else None


def _wandering_line(signal: Array, numbers: Array, guess: float) -> tuple[float, int, int] | None:
    """The centre and ends of a cluster of lines that is too confined or too steady for a mode."""
    power = np.abs(signal) ** 2
    smooth = ndimage.uniform_filter1d(power, max(3, int(_WANDER * guess)))
    floor = np.quantile(smooth, 0.25)
    quiet = numbers[smooth < 2 * floor]
    below, above = quiet[quiet < guess], quiet[quiet > guess]
    if not len(below) or not len(above):
        return None
    inside = (numbers > below[-1]) & (numbers < above[0])
    if inside.sum() < 8:
        return None
    excess = np.cumsum(np.maximum(smooth - floor, 0) * inside)
    first, centre, last = numbers[np.searchsorted(excess, np.array([0.1, 0.5, 0.9]) * excess[-1])]
    distance = np.abs(numbers - (first + last) / 2) / max((last - first) / 2, 2)
    skirts = power[(distance > 1.5) & (distance < 3)]
    # Within the middle 80% of its power, a mode's peak is 18 times as high as these skirts.
    confined = len(skirts) > 12 and power[distance <= 1].mean() > 100 * skirts.mean()
    envelope = np.abs(fft.ifft(signal[inside], fft.next_fast_len(2 * inside.sum()))) ** 2
    independent = 2 * power[inside].sum() ** 2 / np.sum(power[inside] ** 2)
    steady = _too_steady(np.mean(envelope**2) / envelope.mean() ** 2, independent)
    return (float(centre), below[-1], above[0]) if confined or steady else None


def _too_steady(kurtosis: float, independent: float) -> bool:
    """A randomly driven mode's envelope has a kurtosis of 2, give or take 2 / √independent."""
    return bool(kurtosis < min(1.6, 2 - 5 / np.sqrt(independent)))


def is_harmonic(found: Assessment) -> bool:
    """Whether a pole's motion is too steady for a mode's, which swells and fades with its load."""
    damping, error = found.damping, found.errors[1]
    if found.driven > DRIVEN and not _in_the_inputs(found):
        return False
    fades = 2 * np.pi * damping * found.frequency > _FADING
    decays = fades and damping > 2 * error / np.sqrt(found.dispersion)
    if found.random < 0.05 and found.width < 1 and not decays and damping < 2 * error:
        return True  # one sinusoid from end to end
    if _too_steady(found.kurtosis, 2 * np.pi * found.width):
        return True
    return damping < LEAST_DAMPING and (found.random < 0.5 or error < LEAST_DAMPING)


def _in_the_inputs(found: Assessment) -> bool:
    """A machine shakes the ground's sensor too, and a mode does not."""
    power = np.abs(found.window.loads[:, :-1]) ** 2
    at_peak = np.abs(found.window.frequency - found.frequency) <= 2 * found.width
    return bool(np.any(power[at_peak].max(0, initial=0) > 12 * np.median(power, axis=0)))


def take_out(lines: Lines, found: Assessment) -> None:
    """Remove a pole that has proved to be a harmonic, in place."""
    pole = found.pole
    if pole.width >= 1:
        bridge(lines, int(pole.frequency - 6 * pole.width), int(pole.frequency + 6 * pole.width))
        return
    subtract_sinusoid(lines, pole.frequency)
    # A machine whose speed wanders a little is not one sinusoid, and leaves lines beside it.
    reach = max(_BLOCK, int(2 * _WANDER * pole.frequency))
    numbers, signal = _around(lines, pole, reach)
    power = np.abs(signal) ** 2
    high = power > _CLEAR * np.median(power)
    high &= np.abs(numbers - pole.frequency) <= max(4, _WANDER * pole.frequency)
    if found.random > 0.5 and high.any():
        bridge(lines, numbers[high][0] - 2, numbers[high][-1] + 2)


def _around(lines: Lines, peak: Pole, reach: int) -> tuple[Array, Array]:
    """The numbers of the lines within `reach` of a peak, and their part that has its shape."""
    centre = round(peak.frequency)
    start, stop = max(1, centre - reach), min(len(lines), centre + reach + 1)
    return np.arange(start, stop), lines.outputs[start:stop] @ peak.shape.conj()


def subtract_sinusoid(lines: Lines, frequency: float) -> None:
    start, stop = max(1, int(frequency) - _LEAKAGE), min(len(lines), int(frequency) + _LEAKAGE)
    for values in (lines.outputs, lines.inputs):
        values[start:stop] -= _sinusoid(values[start:stop], np.arange(start, stop), frequency)


def _kernel(numbers: Array, frequency: float) -> Array:
    """A sinusoid's transform near its frequency, but for a constant factor."""
    return 1 / (numbers - frequency + 1e-9j)


def _sinusoid(values: Array, numbers: Array, frequency: float) -> Array:
    """The least-squares fit of a sinusoid to (line, channel), on the lines nearest to it."""
    kernel, near = _kernel(numbers, frequency), np.abs(numbers - frequency) < 5
    amplitudes = kernel[near].conj() @ values[near] / np.sum(np.abs(kernel[near]) ** 2)
    return np.outer(kernel, amplitudes)


def bridge(lines: Lines, low: int, high: int) -> None:
    """Replace the lines from `low` to `high` by the mirror images of those on each side.

    What lay there leaks beyond them, as the record's ends cut it off, and that is taken out first.
    """
    low, high = max(1, low), min(len(lines) - 1, high)
    inside = np.arange(low, high + 1)
    power = np.sum(np.abs(lines.outputs[low : high + 1]) ** 2, axis=1)
    centre = inside @ power / (power.sum() + 1e-300)
    numbers = np.arange(max(1, low - _LEAKAGE), min(len(lines), high + _LEAKAGE))
    outside = (numbers < low) | (numbers > high)
    kernel = _kernel(numbers, centre) * outside
    beside = kernel * (np.abs(numbers - centre) < max(3 * len(inside), _BLOCK))
    mirrored = _mirrored(lines, inside)
    for values in (lines.outputs, lines.inputs):
        near = values[numbers[0] : numbers[-1] + 1]
        near -= np.outer(kernel, beside.conj() @ near / (np.vdot(beside, beside) + 1e-300))
        values[inside] = values[mirrored]


def _mirrored(lines: Lines, inside: Array) -> Array:
    """Each line's image in the nearer end, or in the quieter end where another peak lies near."""
    below = (2 * inside[0] - 1 - inside).clip(1)
    above = (2 * inside[-1] + 1 - inside).clip(max=len(lines) - 1)
    lower, upper = (np.linalg.norm(lines.outputs[side]) for side in (below, above))
    if max(lower, upper) > 1.5 * min(lower, upper):
        return below if lower < upper else above
    return np.where(inside < inside.mean(), below, above)
