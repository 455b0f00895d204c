"""Surveys of random simulated frames with planted damage, for checking the intervals."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from shm_lightning.arrays import Array
from shm_lightning.identify.survey import Survey
from shm_lightning.identify.verdicts import Z95
from shm_lightning.records.record import Record
from shm_lightning.records.site import Structure
from shm_lightning.structures import ground_motions, newmark
from shm_lightning.structures.building import Building
from shm_lightning.structures.kinds.moment_frame import moment_frame
from shm_lightning.structures.kinds.shear import shear_frame
from shm_lightning.structures.simulation import add_noise
from shm_lightning.structures.space_frame import SpaceFrame

LOADS = ("ground", "hidden ground", "force", "free", "ambient")
_DEFAULTS = Structure(mass=[1.0])


@dataclass(frozen=True, eq=False)
class Trial:
    """A random frame's records, and the truth about them.

    Attributes:
        survey: All that a method may see, with the default `model`, `tolerance` and `variation`.
        loss: Planted in each storey's columns, (storey,). The common shift is no part of it.
        beam_loss: Planted in each floor's beams, (floor,).
        apparent_loss: With the common shift and any error in the nominal stiffness, (storey,).
        kind: What was simulated: `shear`, `moment_frame` or `space_frame`.
        load: One of `LOADS`.
    """

    survey: Survey
    loss: Array
    beam_loss: Array
    apparent_loss: Array
    kind: str
    load: str


def random_trial(seed: int) -> Trial:
    """3 to 12 storeys, uneven in mass, stiffness and height, with 0.5 to 4% damping in each mode.

    Two in three have a baseline and no nominal stiffness; the others have a nominal stiffness that
    is off as `tolerance` allows. All shift together as `variation` allows. One in three is healthy.
    """
    rng = np.random.default_rng(seed)
    storeys, load = int(rng.integers(3, 13)), LOADS[seed % len(LOADS)]
    kind = str(rng.choice(["shear", "moment_frame", "space_frame"], p=[0.35, 0.4, 0.25]))
    loss, beam_loss = np.zeros((2, storeys))
    if rng.random() > 1 / 3:
        hit = rng.choice(storeys, rng.integers(1, 3), replace=False)
        loss[hit] = rng.uniform(0.1, 0.4, len(hit))
        if kind != "shear" and rng.random() < 0.35:
            beam_loss[rng.integers(storeys)] = rng.uniform(0.2, 0.5)
            loss *= rng.random() < 0.5
    floors = np.arange(1, storeys + 1)
    if rng.random() < 0.3:
        floors = np.sort(rng.choice(floors, max(2, round(rng.uniform(0.5, 0.8) * storeys)), False))
    shift = 1 + rng.normal() * _DEFAULTS.variation / Z95
    height = rng.uniform(0.85, 1.15, storeys) * np.append(rng.uniform(1, 1.5), np.ones(storeys - 1))
    build = _space_frames if kind == "space_frame" else _plane_frames
    healthy, damaged, plane = build(rng, kind, height, shift, loss, beam_loss)

    hz = plane.frequencies_hz
    shaking = _Shaking(rng, load, tuple(floors.tolist()), plane.mass, hz[0], hz[-1])
    structure = Structure(mass=plane.mass.tolist(), height=height.tolist())
    baselines = [shaking.record(healthy)] if rng.random() < 2 / 3 else []
    if not baselines:
        nominal = plane.stiffness * (1 + rng.normal(size=storeys) * _DEFAULTS.tolerance / Z95)
        structure = structure.model_copy(update={"stiffness": nominal.tolist()})
    excitation: Any = load.removeprefix("hidden ")
    survey = Survey(structure, excitation, [shaking.record(damaged)], baselines)
    reference = plane.stiffness if survey.nominal is None else survey.nominal
    apparent = 1 - plane.stiffness * (1 - loss) * shift / reference
    return Trial(survey, loss, beam_loss, apparent, kind, load)


def rough_trial(seed: int) -> Trial:
    """A `random_trial` under a noisy ground motion or force, whose masses are up to 7% off."""
    trial = random_trial(len(LOADS) * seed + LOADS.index("force" if seed % 2 else "ground"))
    structure = trial.survey.structure
    mass = trial.survey.mass * np.random.default_rng(seed).uniform(0.93, 1.07, structure.storeys)
    structure = structure.model_copy(update={"mass": mass.tolist()})
    return replace(trial, survey=replace(trial.survey, structure=structure))


def _plane_frames(
    rng: np.random.Generator, kind: str, height: Array, shift: float, loss: Array, beam_loss: Array
) -> tuple[Building, Building, Building]:
    """The healthy frame, the damaged one, and the healthy one again as the engineer's model."""
    mass, stiffness = rng.uniform(0.7, 1.3, (2, len(height)))
    taper = np.linspace(1, rng.uniform(0.5, 1), len(height))
    frame = shear_frame(mass * 10 ** rng.uniform(0, 5), stiffness * taper)
    if kind == "moment_frame":
        ratio = 10 ** rng.uniform(-0.6, 0.6) * rng.uniform(0.8, 1.2, len(height))
        frame = moment_frame(
            frame.mass, frame.stiffness, height, ratio * frame.stiffness * height**2
        )
    frame = frame.tuned(first_hz=10 ** rng.uniform(-0.2, 1))
    losses = {"stiffness": loss, "beams": beam_loss}
    left = {name: frame.parameters[name] * (1 - losses[name]) * shift for name in frame.members}
    return frame, frame.with_parameters(**left), frame


def _space_frames(
    rng: np.random.Generator, kind: str, height: Array, shift: float, loss: Array, beam_loss: Array
) -> tuple[SpaceFrame, SpaceFrame, Building]:
    """A laboratory frame whose members differ a little, so that it twists as it sways."""
    storeys = len(height)

    def sides(side: float) -> Array:
        return side * rng.uniform(0.94, 1.06, (storeys, 1)) * rng.uniform(0.99, 1.01, (storeys, 4))

    columns, beams = sides(0.008) * height[:, None] ** 0.5, sides(rng.uniform(0.007, 0.011))
    frame = SpaceFrame(
        0.3 * height, (0.35, 0.3), columns, beams, 8 * rng.uniform(0.7, 1.3, storeys)
    )
    damaged = replace(
        frame,
        columns=columns * (1 - loss[:, None]) ** 0.25,
        beams=beams * (1 - beam_loss[:, None]) ** 0.25,
        modulus=frame.modulus * shift,
    )
    springs = frame.modulus * (beams[:, ::2] ** 4).sum(1) / frame.bay[0]
    return frame, damaged, moment_frame(frame.mass, frame.stiffness, frame.height, springs)


class _Shaking:
    """One way of testing a frame: the load, the sensors, their noise, and the record's length."""

    def __init__(
        self,
        rng: np.random.Generator,
        load: str,
        floors: tuple[int, ...],
        mass: Array,
        lowest_hz: float,
        highest_hz: float,
    ) -> None:
        self.rng, self.load, self.floors, self.mass = rng, load, floors, mass
        self.rate, self.lowest_hz = highest_hz * rng.uniform(4, 8), lowest_hz
        self.quake = load.endswith("ground") and rng.random() < 0.4
        steady = load in ("ambient", "hidden ground") and not self.quake
        periods = rng.uniform(100, 300) if steady else rng.uniform(25, 60)
        self.samples = round(periods * self.rate / lowest_hz)
        self.snr_db, self.input_snr_db = rng.uniform(20, 40), rng.uniform(15, 40)
        self.pushed = int(rng.choice([len(mass) - 1, int(rng.integers(len(mass)))]))
        self.damping = rng.uniform(0.005, 0.04, 24 * len(mass))
        self.exposure = mass * rng.uniform(0.5, 1.5, len(mass))

    def record(self, frame: Building | SpaceFrame) -> Record:
        rng, samples, storeys = self.rng, self.samples, len(self.mass)
        lead = samples // 4 * (self.load == "ambient")  # so that the record starts in motion
        ground, force = np.zeros(samples + lead), np.zeros((samples + lead, storeys))
        release = np.zeros(storeys)
        if self.quake:  # El Centro, as if the frame's first mode were at 1 Hz
            motion, rate = ground_motions.el_centro()
            ground = ground_motions.resample(motion, rate * self.lowest_hz, self.rate, samples)
        elif self.load.endswith("ground"):
            ground = rng.standard_normal(samples)
        elif self.load == "force":
            force[:, self.pushed] = self.mass.mean() * rng.standard_normal(samples)
        elif self.load == "ambient":
            force = self.exposure * rng.standard_normal(force.shape)
        else:
            release[self.pushed] = self.mass.mean()
        response = self._respond(frame, ground, force, release)[lead:, np.array(self.floors) - 1]
        snr_db = self.snr_db + rng.uniform(-3, 3, len(self.floors))
        return Record(
            rate=self.rate,
            acceleration=add_noise(response, snr_db, rng),
            floors=self.floors,
            ground=add_noise(ground, self.input_snr_db, rng) if self.load == "ground" else None,
            force=add_noise(force, self.input_snr_db, rng) if self.load == "force" else None,
            source="the simulated record",
            simulated=True,
        )

    def _respond(
        self, frame: Building | SpaceFrame, ground: Array, force: Array, release: Array
    ) -> Array:
        """Absolute accelerations, (time, floor). `release` is a static force let go at first."""
        if isinstance(frame, SpaceFrame):
            omega, joints, share = frame.modes(0.4 * self.rate)
            shapes = joints[:, :, 0].mean(1)
        else:
            omega, shapes = frame.modes()
            share = frame.mass @ shapes
        damping = self.damping[: len(omega)] * self.rng.uniform(0.8, 1.25, len(omega))
        load = force @ shapes - np.outer(ground, share)
        start = release @ shapes / omega**2
        return newmark.superpose(omega, damping, self.rate, load, shapes, start) + ground[:, None]
