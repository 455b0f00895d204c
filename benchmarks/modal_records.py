"""Simulated records of random buildings, with their exact modes. No code is the package's.

As a script, it writes a record for modal_speed.py.
"""

import argparse
from dataclasses import dataclass

import numpy as np
from scipy import fft, linalg

RATE = 100.0
LOADS = ("white", "wind", "ground unmeasured", "white", "wind", "earthquake", "force", "free")
ABOVE_NOISE = 4  # a mode's own peak over the noise's spectrum, in its best channel
TIMBER_HZ = (1.882, 2.421, 2.689)  # from pyOMA2's manual


@dataclass
class Simulated:
    load: str
    outputs: np.ndarray
    inputs: np.ndarray | None
    hz: np.ndarray
    damping: np.ndarray
    shapes: np.ndarray  # (mode, channel)
    peak_over_noise: np.ndarray
    harmonics: list


def chain(rng, storeys, first_hz):
    """Frequencies and mass-normalised shapes, (floor, mode), of an uneven shear building."""
    mass = rng.uniform(0.85, 1.15, storeys)
    stiffness = np.linspace(1, 0.6, storeys) * rng.uniform(0.85, 1.15, storeys)
    drift = np.eye(storeys) - np.eye(storeys, k=-1)
    squares, shapes = linalg.eigh(drift.T @ np.diag(stiffness) @ drift, np.diag(mass))
    return first_hz * np.sqrt(squares / squares[0]), shapes


def building(rng):
    """Half sway one way. The rest sway two ways, 1% to 8% apart, askew to the sensors."""
    two_ways = rng.random() < 0.5
    storeys = rng.integers(1, 5) if two_ways else rng.integers(2, 8)
    first_hz = rng.uniform(1, 4)
    hz, shapes = chain(rng, storeys, first_hz)
    if not two_ways:
        return hz, shapes, np.ones(storeys), np.arange(storeys)[:, None]
    other_hz, other_shapes = chain(rng, storeys, first_hz * rng.uniform(1.01, 1.08))
    angle = rng.uniform(0, np.pi / 2)
    turn = np.kron(
        [[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]], np.eye(storeys)
    )
    shapes = turn @ linalg.block_diag(shapes, other_shapes)
    along_x = np.repeat([1.0, 0.0], storeys)
    by_floor = np.arange(2 * storeys).reshape(2, -1).T
    return np.append(hz, other_hz), shapes, along_x, by_floor


def simulate(seed):
    rng = np.random.default_rng(seed)
    load = LOADS[seed % len(LOADS)]
    hz, shapes, along_x, by_floor = building(rng)
    damping = rng.uniform(0.005, 0.03, len(hz))
    if rng.random() < 0.5:  # few sensors: the roof's, and perhaps one more floor's
        by_floor = by_floor[np.unique([len(by_floor) - 1, rng.integers(len(by_floor))])]
    seen = shapes[by_floor.ravel()]
    seconds = {"earthquake": 60, "force": 60, "free": 30}.get(load, rng.choice([300, 600]))
    samples = int(seconds * RATE)

    # The response is periodic over a much longer time, of which the record is a piece.
    size = fft.next_fast_len(samples + 40_000, real=True)
    grid = fft.rfftfreq(size, 1 / RATE)[:, None]
    s = 2j * np.pi * grid + 1e-12
    omega = 2 * np.pi * hz
    receptance = 1 / (s**2 + 2 * damping * omega * s + omega**2)

    def white(count):
        return fft.rfft(rng.standard_normal((size, count)), axis=0)

    def soil(spectrum):
        """Kanai-Tajimi."""
        w, z = 2 * np.pi * rng.uniform(2, 5), rng.uniform(0.4, 0.7)
        return spectrum * (2 * z * w * s + w**2) / (s**2 + 2 * z * w * s + w**2)

    drive = None
    if load in ("white", "wind"):
        forces = white(len(shapes))
        if load == "wind":  # it falls with frequency, and the floors share a part of it
            forces = (forces + white(1)) / (1 + 1j * grid / rng.uniform(0.5, 5))
        modal = s**2 * receptance * (forces @ shapes)
    elif load == "force":
        drive = white(1)
        modal = s**2 * receptance * drive * shapes[rng.integers(len(shapes))]
    elif load != "free":
        drive = soil(white(1))
        if load == "earthquake":
            time = np.arange(size)[:, None] / RATE
            envelope = np.minimum(time / 5, 1) ** 2 * np.exp(-np.maximum(time - 15, 0) / 8)
            drive = fft.rfft(fft.irfft(drive, size, axis=0) * envelope, axis=0)
        participation = linalg.solve(shapes, along_x)
        modal = (1 - s**2 * receptance) * participation * drive  # absolute accelerations
    if load == "free":
        time = np.arange(samples)[:, None] / RATE
        decays = np.exp(time * omega * (1j * np.sqrt(1 - damping**2) - damping))
        motion = (
            decays * rng.uniform(0.3, 1, len(hz)) * np.exp(2j * np.pi * rng.random(len(hz)))
        ).real
    else:
        motion = fft.irfft(modal, size, axis=0)[:samples]

    clean = motion @ seen.T
    noise = clean.std() * np.exp(rng.uniform(np.log(0.02), np.log(0.5)))
    outputs = clean + noise * rng.standard_normal(clean.shape)
    inputs = None
    if load in ("earthquake", "force"):
        inputs = fft.irfft(drive, size, axis=0)[:samples]
        inputs = inputs + 0.02 * inputs.std() * rng.standard_normal(inputs.shape)

    harmonics = []
    if rng.random() < 0.4:  # one anywhere, and one within 5% of a mode
        harmonics = [rng.uniform(2, 44), rng.choice(hz) * rng.uniform(0.95, 1.05)]
    for line in harmonics:
        phase = 2 * np.pi * (line * np.arange(samples)[:, None] / RATE + rng.random())
        outputs += (
            clean.std() * rng.uniform(0.1, 1) * rng.standard_normal(len(seen)) * np.sin(phase)
        )

    power = np.abs(fft.rfft(motion, axis=0)) ** 2 / samples
    half_widths = np.maximum(damping * hz, 1 / seconds)
    inside = np.abs(fft.rfftfreq(samples, 1 / RATE)[:, None] - hz) <= half_widths
    peaks = (power * inside).sum(0) / np.maximum(inside.sum(0), 1) * (seen**2).max(0) / noise**2
    return Simulated(load, outputs, inputs, hz, damping, seen.T, peaks, harmonics)


def long_record(minutes, channels):
    """The six lowest modes of a building with a sensor a floor, under white forces."""
    rng, samples = np.random.default_rng(0), int(60 * RATE * minutes)
    hz, shapes = (part[..., :6] for part in chain(rng, channels, 0.8))
    ratio = hz / (fft.rfftfreq(samples, 1 / RATE)[:, None] + 1e-9)
    forces = fft.rfft(rng.standard_normal((samples, len(hz))), axis=0)
    clean = fft.irfft(forces / (1 - ratio**2 - 0.04j * ratio), axis=0) @ shapes.T
    return clean + 0.1 * clean.std() * rng.standard_normal(clean.shape), hz


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file")
    parser.add_argument("--size", nargs=2, type=int, metavar=("MINUTES", "CHANNELS"))
    parser.add_argument("--timber", help="pass on this measured record instead")
    options = parser.parse_args()
    timber = options.timber
    values, hz = (np.load(timber), TIMBER_HZ) if timber else long_record(*options.size)
    np.savez(options.file, rate=RATE, values=values, hz=hz)
