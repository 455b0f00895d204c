"""A building that sways both ways and twists in plan."""

import numpy as np

from shm_lightning.arrays import Array
from shm_lightning.structures.building import Building
from shm_lightning.structures.energy import GROUND, Terms
from shm_lightning.structures.plane import drift_matrix


def twisting_frame(
    mass: Array,
    stiffness: Array,
    stiffness_y: Array,
    plan: tuple[float, float],
    skew: tuple[float, float] = (1.0, 1.0),
) -> Building:
    """Rigid floors of even mass, on a shear frame along each edge of a rectangular plan.

    A floor moves by u along x, v along y and θ anticlockwise, so a point (x, y) of it moves by
    (u − y θ, v + x θ). A direction's two frames have k r / 2 and k / 2 r.

    Args:
        mass: (floor,), kg.
        stiffness: k along x, (storey,), N/m.
        stiffness_y: k along y.
        plan: Its sides along x and y, m.
        skew: r along x, in favour of the edge at +y; and along y, of the edge at +x.
    """
    storeys = len(mass)
    drift, floors = drift_matrix(storeys) / 2**0.5, np.eye(storeys)
    springs = [
        Terms({axis: drift, "twist": side * arm * drift}, {member: 1, f"skew_{axis}": side})
        for axis, member, arm in (
            ("x", "stiffness", -plan[1] / 2),
            ("y", "stiffness_y", plan[0] / 2),
        )
        for side in (1, -1)
    ]
    radius = np.hypot(*plan) / 12**0.5
    inertias = [
        Terms({"x": floors, GROUND: np.tile([1.0, 0.0], (storeys, 1))}, {"mass": 1}),
        Terms({"y": floors, GROUND: np.tile([0.0, 1.0], (storeys, 1))}, {"mass": 1}),
        Terms({"twist": radius * floors}, {"mass": 1}),
    ]
    members = {"stiffness": stiffness, "stiffness_y": stiffness_y}
    others = {"mass": mass, "skew_x": np.array(skew[:1]), "skew_y": np.array(skew[1:])}
    motion = {axis: {axis: np.eye(storeys + 1, storeys, k=-1)} for axis in ("x", "y", "twist")}
    name = "shear frame that twists"
    return Building("twisting", name, members | others, tuple(members), springs, inertias, motion)
