"""Simulated records of a damaged shear frame."""

import math
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import numpy as np

from shm_lightning.arrays import Array
from shm_lightning.errors import InputError
from shm_lightning.records.reading import read_ground_motion
from shm_lightning.records.record import Record
from shm_lightning.records.structure import MAX_STOREYS, Structure
from shm_lightning.records.units import GRAVITY
from shm_lightning.structures import ground_motions, newmark
from shm_lightning.structures.building import Building, damping_ratios, per_storey
from shm_lightning.structures.kinds.shear import shear_frame

MAX_SAMPLES = 2_000_000

# Assumed: the paper's text gives only some of these values.
DAMAGE_CASES = {
    "healthy": (0.0,),
    "case1": (0.0, 0.0, 0.20, 0.0, 0.0, 0.0),
    "case2": (0.0, 0.0, 0.20, 0.0, 0.10, 0.0),
    "case3": (0.30, 0.25, 0.15, 0.20, 0.10, 0.05),
}


@dataclass(frozen=True)
class Simulation:
    """A simulated record with its undamaged frame and the loss that was planted, (storey,)."""

    frame: Building
    record: Record
    true_loss: Array

    @property
    def structure(self) -> Structure:
        """The undamaged frame, as a site file has it."""
        mass, stiffness = self.frame.mass.tolist(), self.frame.stiffness.tolist()
        return Structure(mass=mass, stiffness=stiffness, model="shear")


def simulate(
    storeys: int | None = None,
    mass: float | list[float] = 1e5,
    stiffness: float | list[float] = 2e8,
    damage: Literal["healthy", "case1", "case2", "case3"] | list[float] = "case2",
    damping: float | list[float] = 0.0,
    excitation: Literal["el_centro", "white_noise", "file", "free"] = "el_centro",
    peak: float | None = None,
    ground_file: str | None = None,
    ground_column: int | str | None = None,
    ground_unit: str | None = None,
    ground_rate: float | None = None,
    initial_displacement: float | list[float] = 0.001,
    rate: float | None = None,
    duration: float = 15.0,
    snr_db: float | None = 30.0,
    input_snr_db: float | None = None,
    floors: list[int] | None = None,
    seed: int = 0,
) -> Simulation:
    """Simulate a record of a damaged shear frame. Lists run from the lowest storey up.

    Args:
        storeys: How many; by default as many as the lists have, or else six.
        mass: Of each floor, kg.
        stiffness: Of each undamaged storey, N/m.
        damage: Each storey's loss of stiffness, or a named case, repeated up the frame.
        damping: Ratio of each mode.
        excitation: What drives the frame; `free` releases it from `initial_displacement`.
        peak: Scale the ground motion to this peak, in g; white noise has 0.01 by default.
        ground_file: Delimited text with a ground acceleration, for `excitation: file`.
        ground_column: Its column, where it has several.
        ground_unit: Its unit, where the file does not say.
        ground_rate: Its rate in Hz, where it has no time column.
        initial_displacement: Of each floor, m.
        rate: Of the record, Hz; by default 500 for white noise and 200 for the rest.
        duration: Of the record, s.
        snr_db: Each floor channel's power over its noise's; null for no noise.
        input_snr_db: The same for the ground channel.
        floors: The floors with a sensor; all by default.
        seed: For the white noise and the sensors' noise.
    """
    if storeys is None:
        storeys = next((len(v) for v in (mass, stiffness, damage) if isinstance(v, list)), 6)
    if rate is None:
        rate = 500.0 if excitation == "white_noise" else 200.0
    _require(1 <= storeys <= MAX_STOREYS, f"storeys must be 1 to {MAX_STOREYS}, not {storeys}.")
    frame = shear_frame(
        per_storey("mass", mass, storeys), per_storey("stiffness", stiffness, storeys)
    )
    planted = np.resize(DAMAGE_CASES[damage], storeys) if isinstance(damage, str) else damage
    loss = per_storey("damage", planted, storeys)
    sensors = tuple(range(1, storeys + 1) if floors is None else sorted(set(floors)))
    _require(bool((loss < 1).all()), f"damage must be below 1 (0.2 is 20%), not {damage}.")
    _require(
        bool(sensors) and sensors[0] >= 1 and sensors[-1] <= storeys,
        f"floors must be among 1 to {storeys}, not {floors}.",
    )
    _require(
        rate > 0 and 2 <= rate * duration <= MAX_SAMPLES,
        f"rate and duration must be positive and give 2 to {MAX_SAMPLES:,} samples.",
    )
    _require(
        (ground_file is not None) == (excitation == "file"),
        "ground_file and `excitation: file` go together. Give both or none.",
    )
    _require(peak is None or 0 < peak < math.inf, f"peak must be above zero, not {peak}.")
    _require(seed >= 0, f"seed must be zero or more, not {seed}.")
    for name, level in (("snr_db", snr_db), ("input_snr_db", input_snr_db)):
        _require(level is None or level > -100, f"{name} must be above -100, not {level}.")

    # Separate streams, so that adding noise to one channel changes nothing else.
    motion_rng, floor_rng, input_rng = np.random.default_rng(seed).spawn(3)
    samples, start = round(rate * duration), None
    if excitation == "free":
        ground = np.zeros(samples)
        start = per_storey("initial_displacement", initial_displacement, storeys)
    elif excitation == "white_noise":
        ground, peak = motion_rng.standard_normal(samples), peak or 0.01
    else:
        motion = (
            read_ground_motion(Path(ground_file), ground_column, ground_unit, ground_rate)
            if ground_file is not None
            else ground_motions.el_centro()
        )
        ground = ground_motions.resample(*motion, rate, samples)
    _require(bool(np.any(ground if start is None else start)), "Nothing moves the frame.")
    if peak is not None and start is None:
        ground = ground * peak * GRAVITY / np.abs(ground).max()

    ratios = damping_ratios(damping, storeys)
    response = newmark.respond(frame.damaged(loss), ratios, rate, ground, start)
    record = Record(
        rate=rate,
        acceleration=add_noise(response, snr_db, floor_rng)[:, np.array(sensors) - 1],
        floors=sensors,
        ground=add_noise(ground, input_snr_db, input_rng) if start is None else None,
        source="the simulated record",
        simulated=True,
    )
    return Simulation(frame, record, loss)


def add_noise(values: Array, snr_db: float | Array | None, rng: np.random.Generator) -> Array:
    """Add white Gaussian noise `snr_db` below each channel's RMS; time is the first axis."""
    if snr_db is None:
        return values
    deviation = np.sqrt(np.mean(values**2, axis=0)) * 10 ** (-snr_db / 20)
    return values + deviation * rng.standard_normal(values.shape)


def _require(condition: bool, message: str) -> None:
    if not condition:
        raise InputError(message)
