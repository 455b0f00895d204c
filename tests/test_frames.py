"""The moment frame and the space frame, against closed forms and PyNiteFEA."""

import numpy as np
import pytest
from Pynite import FEModel3D

from shm_lightning.structures.moment_frame import MomentFrame
from shm_lightning.structures.shear_frame import ShearFrame
from shm_lightning.structures.space_frame import SpaceFrame

SHEAR = ShearFrame(np.array([3.0, 2.0, 2.5]), np.array([5e3, 3e3, 4e3]))
HEIGHT = np.array([4.5, 3.0, 3.2])


def test_rigid_beams_give_the_shear_frame():
    frame = MomentFrame.of(SHEAR, HEIGHT, 1e9)
    np.testing.assert_allclose(frame.stiffness_matrix, SHEAR.stiffness_matrix, atol=1e-4)
    np.testing.assert_allclose(frame.drift_stiffness, SHEAR.stiffness)


def test_no_beams_give_a_cantilever():
    bending, levels = 7e3, np.cumsum(HEIGHT)
    frame = MomentFrame(SHEAR.mass, 12 * bending / HEIGHT**3, HEIGHT, np.full(3, 1e-9))
    near, far = np.minimum.outer(levels, levels), np.maximum.outer(levels, levels)
    flexibility = near**2 * (3 * far - near) / (6 * bending)
    np.testing.assert_allclose(np.linalg.inv(frame.stiffness_matrix), flexibility)


def test_member_matrices_are_the_slopes_of_the_stiffness_matrix():
    frame = MomentFrame.of(SHEAR, HEIGHT, [0.5, 1, 2])
    for nudge, part in zip(1e-7 * np.eye(6), frame.member_matrices(), strict=True):
        change = frame.with_members(frame.members * np.exp(nudge)).stiffness_matrix
        np.testing.assert_allclose((change - frame.stiffness_matrix) / 1e-7, part, atol=1e-3)


def space_frame(floor_mass):
    columns, beams = np.full((3, 4), 0.008), np.full((3, 4), 0.006)
    columns[1, 2], beams[2, 0] = 0.006, 0.004
    return SpaceFrame(np.array([0.3, 0.2, 0.25]), (0.3, 0.22), columns, beams, floor_mass)


def test_the_space_frame_agrees_with_pynite():
    frame, model = space_frame(np.zeros(3)), FEModel3D()
    model.add_material("steel", 2e11, 2e11 / 2.6, 0.3, 7850)
    corners = np.array([[0, 0], [0.3, 0], [0.3, 0.22], [0, 0.22]])
    for level, z in enumerate([0, 0.3, 0.5, 0.75]):
        for corner, (x, y) in enumerate(corners):
            model.add_node(f"{level}{corner}", x, y, z)
            model.def_support(f"{level}{corner}", *[level == 0] * 6)
    for storey, corner in np.ndindex(3, 4):
        for other, side in (
            (f"{storey}{corner}", frame.columns[storey, corner]),
            (f"{storey + 1}{(corner + 1) % 4}", frame.beams[storey, corner]),
        ):
            ends = f"{storey + 1}{corner}", other
            name = "-".join(ends)
            middle = np.mean(
                [[model.nodes[e].X, model.nodes[e].Y, model.nodes[e].Z] for e in ends], 0
            )
            model.add_node(name, *middle)
            model.add_section(name, side**2, side**4 / 12, side**4 / 12, 0.1406 * side**4)
            model.add_member(name, *ends, "steel", name)
    model.add_member_self_weight("FY", -1)
    model.add_load_combo("Combo 1", {"Case 1": 1})
    model.analyze_modal(num_modes=9, mass_combo_name="Combo 1", mass_direction="Y", gravity=1)
    ours = frame.modes(highest_hz=1000)[0][:9] / (2 * np.pi)
    np.testing.assert_allclose(ours, model.frequencies, rtol=2e-3)


def test_a_symmetric_space_frame_sways_as_the_moment_frame():
    height, load = np.array([0.3, 0.2, 0.25]), np.full(3, 50.0)
    space = SpaceFrame(height, (0.3, 0.22), np.full((3, 4), 0.008), np.full((3, 4), 0.006), load)
    plane = MomentFrame(space.mass, space.stiffness, height, np.full(3, 2 * 2e11 * 0.006**4 / 0.3))
    omega, _, share = space.modes(highest_hz=50)
    sway = np.abs(share) > 1e-3
    np.testing.assert_allclose(omega[sway], plane.modes()[0], rtol=3e-3)
    assert (share**2).sum() == pytest.approx(space.mass.sum(), rel=0.01)
