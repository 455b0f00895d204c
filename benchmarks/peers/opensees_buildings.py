"""Simulated earthquakes in shear buildings that stay elastic, yield or degrade, by OpenSeesPy.

    python opensees_buildings.py FOLDER FIRST_SEED COUNT [MOTION.npy ...]

Each seed gives FOLDER/SEED.npz: the accelerations free of noise, and the truth to score against.
The ground's motion is simulated, or else drawn from the MOTION files, which are at 100 Hz.
"""

import sys
import tempfile
from pathlib import Path

import numpy as np
import openseespy.opensees as ops
from scipy import linalg, signal

RATE, SUBSTEPS = 100, 5
FAST = RATE * SUBSTEPS
KINDS = ("elastic", "elastic", "bilinear", "degrading", "degrading", "pinching")
LAST_SECONDS = 10  # over which the final stiffness is measured


def ground_motion(rng, is_still):
    """Kanai-Tajimi noise with a peak of 1: a weak P wave or stillness, strong motion, a coda."""
    lead, rise, hold, decay = rng.uniform([3, 1, 3, 3], [15, 4, 12, 8])
    time = np.arange(int(lead + rise + hold + rng.uniform(30, 50)) * FAST) / FAST
    omega, zeta = 2 * np.pi * rng.uniform(1, 4), rng.uniform(0.4, 0.7)
    soil = signal.bilinear([2 * zeta * omega, omega**2], [1, 2 * zeta * omega, omega**2], FAST)
    motion = signal.lfilter(*soil, rng.standard_normal(len(time)))
    envelope = np.clip((time - lead) / rise, 0, 1) ** 2
    envelope *= np.exp(-np.maximum(time - lead - rise - hold, 0) / decay)
    p_wave = rng.uniform(0.02, 0.1) * np.minimum(time, 1) * np.exp(-time / 40)
    envelope += 0 if is_still else p_wave
    band = signal.butter(3, [rng.uniform(0.08, 0.3), 25], "band", fs=FAST, output="sos")
    motion = signal.sosfilt(band, motion * envelope)
    return motion / np.abs(motion).max()


def frequencies_hz(mass, stiffness):
    drifts = np.eye(len(mass)) - np.eye(len(mass), k=-1)
    squares = linalg.eigvalsh(drifts.T @ np.diag(stiffness) @ drifts, np.diag(mass))
    return np.sqrt(squares) / (2 * np.pi)


def define_storey(tag, kind, stiffness, yield_drift, hardening, degradation):
    force = stiffness * yield_drift
    if kind == "elastic":
        ops.uniaxialMaterial("Elastic", tag, stiffness)
    elif kind == "bilinear":
        ops.uniaxialMaterial("Steel01", tag, force, stiffness, hardening)
    else:
        backbone = [force, yield_drift, force * (1 + 39 * hardening), 40 * yield_drift]
        pinch = (0.6, 0.3) if kind == "pinching" else (1.0, 1.0)
        both_ways = [*backbone, *(-value for value in backbone)]
        ops.uniaxialMaterial("Hysteretic", tag, *both_ways, *pinch, 0.0, 0.0, degradation)


def shake(mass, stiffness, damping, storeys, ground):
    """Relative accelerations and displacements, and storey shears: each (time, floor)."""
    floors = range(1, len(mass) + 1)
    ops.wipe()
    ops.model("basic", "-ndm", 1, "-ndf", 1)
    ops.node(0, 0.0)
    ops.fix(0, 1)
    for n in floors:
        ops.node(n, 0.0, "-mass", mass[n - 1])
        define_storey(n, *storeys[n - 1])
        ops.element("zeroLength", n, n - 1, n, "-mat", n, "-dir", 1, "-doRayleigh", 1)
    first, third = 2 * np.pi * frequencies_hz(mass, stiffness)[[0, 2]]
    ops.rayleigh(2 * damping * first * third / (first + third), 0, 2 * damping / (first + third), 0)
    ops.timeSeries("Path", 1, "-dt", 1 / FAST, "-values", *ground)
    ops.pattern("UniformExcitation", 1, 1, "-accel", 1)
    with tempfile.TemporaryDirectory() as folder:
        files = [f"{folder}/{name}" for name in ("accel", "disp", "shear")]
        for file, name in zip(files, ("accel", "disp"), strict=False):
            ops.recorder("Node", "-binary", file, "-node", *floors, "-dof", 1, name)
        ops.recorder("Element", "-binary", files[2], "-ele", *floors, "material", "1", "stress")
        ops.constraints("Plain")
        ops.numberer("Plain")
        ops.system("BandGeneral")
        ops.test("NormDispIncr", 1e-10, 50)
        ops.algorithm("Newton")
        ops.integrator("Newmark", 0.5, 0.25)
        ops.analysis("Transient")
        failed = ops.analyze(len(ground) - 1, 1 / FAST)
        ops.wipe()
        if failed:
            raise RuntimeError("OpenSees did not converge")
        row = np.dtype([("values", float, len(mass)), ("newline", "S1")])
        return [np.pad(np.fromfile(file, row)["values"], ((1, 0), (0, 0))) for file in files]


def recorded_motion(rng, files):
    motion = signal.resample_poly(np.load(rng.choice(files)), SUBSTEPS, 1, window=("kaiser", 8.0))
    return motion / np.abs(motion).max()


def building(seed, motions):
    rng = np.random.default_rng(seed)
    kind, count = KINDS[seed % len(KINDS)], int(rng.integers(3, 13))
    height = np.r_[rng.uniform(3.2, 4.5), np.full(count - 1, 3.2)]
    mass = 3e5 * rng.uniform(0.9, 1.1, count)
    stiffness = np.linspace(1, rng.uniform(0.4, 0.9), count) * rng.uniform(0.85, 1.15, count)
    stiffness *= (frequencies_hz(mass, stiffness)[0] * count * rng.uniform(0.07, 0.15)) ** -2
    damping, is_still = rng.uniform(0.02, 0.05), seed % 7 < 2
    ground = recorded_motion(rng, motions) if motions else ground_motion(rng, is_still)

    # Scale the motion so that, were the building elastic, its worst storey would drift this much.
    yield_drift = rng.uniform(0.003, 0.007) * height * rng.uniform(0.85, 1.15, count)
    demand = 10 ** rng.uniform(-1.3, 0) if kind == "elastic" else rng.uniform(1.3, 5)
    elastic = [("elastic", k, 0, 0, 0) for k in stiffness]
    drift = np.diff(shake(mass, stiffness, damping, elastic, ground)[1], prepend=0)
    ground = ground * demand / (np.abs(drift) / yield_drift).max()

    hardening, degradation = rng.uniform(0.02, 0.1), rng.uniform(0.3, 0.7)
    storeys = [
        (kind, k, y, hardening, degradation) for k, y in zip(stiffness, yield_drift, strict=True)
    ]
    acceleration, displacement, shear = shake(mass, stiffness, damping, storeys, ground)
    last = slice(-LAST_SECONDS * FAST, None)
    drift, shear = np.diff(displacement[last], prepend=0), shear[last]
    final = [np.polyfit(drift[:, n], shear[:, n], 1)[0] for n in range(count)]
    absolute = np.column_stack([ground, acceleration + ground[:, None]])
    return {
        "kind": kind,
        "rate": RATE,
        "height": height,
        "acceleration": signal.resample_poly(absolute, 1, SUBSTEPS, window=("kaiser", 8.0)),
        "displacement": np.pad(displacement[::SUBSTEPS], ((0, 0), (1, 0))),
        "start_hz": frequencies_hz(mass, stiffness)[0],
        "end_hz": frequencies_hz(mass, final)[0],
    }


if __name__ == "__main__":
    folder, first, count = Path(sys.argv[1]), int(sys.argv[2]), int(sys.argv[3])
    folder.mkdir(parents=True, exist_ok=True)
    for seed in range(first, first + count):
        if not (file := folder / f"{seed}.npz").exists():
            np.savez(file, **building(seed, sys.argv[4:]))
