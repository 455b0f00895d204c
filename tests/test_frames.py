"""Each kind of building, and the space frame, against closed forms and PyNiteFEA."""

import numpy as np
import pytest
import torch
from Pynite import FEModel3D

from shm_lightning import (
    Place,
    moment_frame,
    on_soil,
    shear_frame,
    twisting_frame,
    wall,
    wall_frame,
    with_column_mass,
)
from shm_lightning.structures.energy import Energy
from shm_lightning.structures.space_frame import SpaceFrame

SHEAR = shear_frame(np.array([3.0, 2.0, 2.5]), np.array([5e3, 3e3, 4e3]))
HEIGHT = np.array([4.5, 3.0, 3.2])
MOMENT = moment_frame(SHEAR.mass, SHEAR.stiffness, HEIGHT, [5e4, 3e4, 8e4])
BUILDINGS = [
    SHEAR,
    MOMENT,
    wall(SHEAR.mass, SHEAR.stiffness, HEIGHT, 3.0),
    wall_frame(SHEAR.mass, SHEAR.stiffness, HEIGHT, 2.0, 3.0),
    with_column_mass(MOMENT, HEIGHT, 0.2),
    on_soil(MOMENT, HEIGHT, (2e4, 3e6), (4.0, 50.0)),
    twisting_frame(SHEAR.mass, SHEAR.stiffness, 2 * SHEAR.stiffness, (20, 12), (1.2, 0.9)),
]


def test_rigid_beams_give_the_shear_frame():
    frame = moment_frame(SHEAR.mass, SHEAR.stiffness, HEIGHT, 1e14)
    np.testing.assert_allclose(frame.stiffness_matrix, SHEAR.stiffness_matrix, atol=1e-4)
    np.testing.assert_allclose(frame.drift_stiffness, SHEAR.stiffness)


def test_no_beams_give_a_cantilever():
    bending, levels = 7e3, np.cumsum(HEIGHT)
    frame = moment_frame(SHEAR.mass, 12 * bending / HEIGHT**3, HEIGHT, np.full(3, 1e-9))
    near, far = np.minimum.outer(levels, levels), np.maximum.outer(levels, levels)
    flexibility = near**2 * (3 * far - near) / (6 * bending)
    np.testing.assert_allclose(np.linalg.inv(frame.stiffness_matrix), flexibility)


def test_a_wall_is_timoshenkos_cantilever_and_a_wall_frame_adds_a_frame():
    bending, shear, height = 7e5, 4e4, np.full(3, 3.0)
    squatness = 1 + 12 * bending / (shear * 3.0**2)
    stiffness = np.full(3, 12 * bending / (squatness * 3.0**3))
    levels = np.cumsum(height)
    near, far = np.minimum.outer(levels, levels), np.maximum.outer(levels, levels)
    expected = np.linalg.inv(near**2 * (3 * far - near) / (6 * bending) + near / shear)
    alone = wall(SHEAR.mass, stiffness, height, squatness)
    np.testing.assert_allclose(alone.stiffness_matrix, expected)
    both = wall_frame(SHEAR.mass, stiffness / 4, height, 4.0, squatness)
    frame = shear_frame(SHEAR.mass, stiffness / 4)
    np.testing.assert_allclose(both.stiffness_matrix, expected + frame.stiffness_matrix)


def test_soil_lengthens_the_period_as_veletsos_and_meek_give():
    mass, stiffness, height, sway, rocking = 2e5, 8e7, 9.0, 3e8, 2e10
    fixed = shear_frame(np.array([mass]), stiffness)
    founded = on_soil(fixed, np.array([height]), (sway, rocking), (1e-3, 1e-3))
    longer = np.sqrt(1 + stiffness / sway + stiffness * height**2 / rocking)
    assert founded.frequencies_hz[0] == pytest.approx(fixed.frequencies_hz[0] / longer, rel=1e-6)
    # Under a steady acceleration the roof leans by all three springs in series.
    lean = np.linalg.solve(founded.stiffness_matrix, founded.matrices.ground_load[:, 0])
    assert founded.floor_matrix @ lean == pytest.approx(-mass / stiffness * longer**2, rel=1e-6)


def test_an_eccentric_storey_couples_sway_and_twist_as_the_closed_form_gives():
    mass, along_x, along_y, (length, width), skew = 1e5, 4e7, 9e7, (30.0, 16.0), 1.5
    building = twisting_frame(
        np.array([mass]), np.array([along_x]), np.array([along_y]), (length, width), (skew, 1.0)
    )
    north, south = along_x * skew / 2, along_x / skew / 2
    inertia = mass * (length**2 + width**2) / 12
    sway = (north + south) / mass
    twist = ((north + south) * width**2 + along_y * length**2) / 4 / inertia
    coupling = ((north - south) * width / 2) ** 2 / (mass * inertia)
    split = np.sqrt((sway - twist) ** 2 / 4 + coupling)
    squares = [(sway + twist) / 2 - split, (sway + twist) / 2 + split, along_y / mass]
    omega, shapes = building.modes()
    np.testing.assert_allclose(omega**2, sorted(squares))
    edges = building.sensor_matrix([Place(1, "x", (0, 8)), Place(1, "x", (0, -8))])
    turn = mass * (sway - squares[0]) / ((north - south) * width / 2)  # θ over u, in that mode
    stiff_edge, soft_edge = edges @ shapes[:, 0]
    assert stiff_edge / soft_edge == pytest.approx((1 - 8 * turn) / (1 + 8 * turn))


def test_columns_with_all_the_mass_ring_as_a_continuous_cantilever():
    storeys, bending, per_metre = 12, 5e4, 3.0
    height = np.full(storeys, 0.5)
    mass = per_metre * 0.5 * np.append(np.ones(storeys - 1), 0.5)
    column = moment_frame(mass, 12 * bending / height**3, height, 1e-9)
    whole = with_column_mass(column, height, per_metre * height.sum() / mass.sum())
    exact = np.array([1.8751041, 4.6940911]) ** 2 * np.sqrt(bending / per_metre) / height.sum() ** 2
    np.testing.assert_allclose(whole.modes()[0][:2], exact, rtol=1e-4)
    assert abs(column.modes()[0][1] / exact[1] - 1) > 1e-2  # which lumped masses miss


@pytest.mark.parametrize("building", BUILDINGS, ids=lambda building: building.name)
def test_the_jacobian_is_torchs_own_derivative_of_the_same_matrices(building):
    energy, logs = Energy(*map(torch.tensor, building.energy)), torch.tensor(building.logs())
    slopes = torch.func.jacfwd(lambda logs: tuple(energy.matrices(logs, torch)))(logs)
    in_torch = energy.matrices(logs, torch), energy.jacobian(logs, torch.arange(len(logs)), torch)
    in_numpy = building.matrices, building.jacobian(building.parameters)
    for n, slope in enumerate(slopes):
        tolerance = 1e-10 * np.abs(building.matrices[n]).max()
        np.testing.assert_allclose(in_numpy[1][n], slope.permute(2, 0, 1), atol=tolerance)
        for ours, theirs in zip(in_numpy, in_torch, strict=True):
            np.testing.assert_allclose(ours[n], theirs[n], atol=tolerance)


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
    plane = moment_frame(space.mass, space.stiffness, height, np.full(3, 2 * 2e11 * 0.006**4 / 0.3))
    omega, _, share = space.modes(highest_hz=50)
    sway = np.abs(share) > 1e-3
    np.testing.assert_allclose(omega[sway], plane.modes()[0], rtol=3e-3)
    assert (share**2).sum() == pytest.approx(space.mass.sum(), rel=0.01)
