import numpy as np
import pytest
import torch
from truth import matrices, relative_motion, smooth_noise

from shm_lightning.errors import InputError
from shm_lightning.identify.ppinn import PPINN
from shm_lightning.identify.ppinn.collocation import combine
from shm_lightning.identify.ppinn.equation import Equation
from shm_lightning.identify.ppinn.loss import loss_terms, residual_forces
from shm_lightning.identify.ppinn.network import SineNetworks, read_out
from shm_lightning.identify.ppinn.output_layers import OutputLayerSystem
from shm_lightning.identify.ppinn.plain_loss import PlainLoss
from shm_lightning.identify.ppinn.problem import Problem
from shm_lightning.identify.survey import Survey
from shm_lightning.structures.kinds.shear import shear_frame
from shm_lightning.structures.scaling import Scales
from shm_lightning.structures.simulation import simulate

MASS, STIFFNESS = np.array([3e4, 2e4, 1e4]), np.array([5e7, 3e7, 1e7])


def problem_of(simulation, load_weights=None):
    """On the true healthy frame, with no search."""
    survey, frame = Survey(simulation.structure, "ground", [simulation.record]), simulation.frame
    return Problem(survey, frame, False, False, frame.frequencies_hz[-1], load_weights)


def prepared(simulation, load_weights=None, **options):
    torch.manual_seed(0)
    model = PPINN(**options)
    model._build(problem_of(simulation, load_weights))
    return model


def test_derivatives_and_their_gradients_agree_with_autograd():
    torch.manual_seed(0)
    networks = SineNetworks(floors=3, windows=1, highest_frequency=1.0, width=12).double()
    time = torch.linspace(-5, 5, 17, dtype=torch.float64, requires_grad=True)
    expected = []
    for floor in range(3):
        hidden = torch.sin(time[:, None] * networks.frequency[floor] + networks.phase[floor])
        for weight, bias in zip(networks.weight, networks.bias, strict=True):
            hidden = torch.sin(hidden @ weight[floor] + bias[floor])
        orders = [(hidden @ networks.output[floor, :-1] + networks.output[floor, -1])[:, 0]]
        for _ in range(2):
            orders += torch.autograd.grad(orders[-1].sum(), time, create_graph=True)
        expected.append(torch.stack(orders))
    ours, theirs = networks(time.detach())[..., 0], torch.stack(expected)
    torch.testing.assert_close(ours, theirs)
    probe, parameters = torch.randn_like(ours), list(networks.parameters())
    torch.testing.assert_close(*(torch.autograd.grad(m, parameters, probe) for m in (ours, theirs)))


@pytest.mark.parametrize("scaled", [True, False])
def test_the_true_motion_satisfies_the_equation_scaled_or_not(scaled):
    loss, damping = np.array([0.3, 0.0, 0.1]), np.array([0.01, 0.03, 0.05])
    load = -np.outer(smooth_noise(0, np.arange(400) / 100, 10), MASS)
    u, velocity, acceleration = relative_motion(MASS, STIFFNESS * (1 - loss), damping, 100, load)
    frame = shear_frame(MASS, STIFFNESS)
    scales = Scales.of(frame, np.abs(acceleration).max()) if scaled else Scales()
    motion = (
        np.stack([u, velocity * scales.time, acceleration * scales.time**2]) / scales.displacement
    )
    problem = problem_of(simulate(mass=MASS.tolist(), stiffness=STIFFNESS.tolist(), duration=1))
    ours = Equation(problem, scales, damping)(torch.tensor(loss))[..., :3]
    inner = combine(ours, torch.tensor(motion).permute(2, 0, 1)[..., None])[..., 0].T
    np.testing.assert_allclose(inner * scales.force, load, atol=1e-9 * np.abs(load).max())
    m, c, k = matrices(MASS, STIFFNESS * (1 - loss), damping)
    paper = [k / 8e7, c / np.sqrt(8e7 * 3e4), m / 3e4]  # its Eq. 11
    np.testing.assert_allclose(ours, paper if scaled else [k, c, m])


@pytest.mark.parametrize(
    ("windows", "damping", "load_weight"),
    [("always", "learn", None), ("never", 0.0, None), ("always", "learn", 4.0)],
)
def test_solved_output_layers_and_curvature_agree_with_dense_least_squares(
    windows, damping, load_weight
):
    simulation = simulate(storeys=4, floors=[1, 4], duration=2.5, excitation="white_noise")
    weights = load_weight and np.array([[load_weight]])
    model = prepared(simulation, weights, width=30, windows=windows, damping=damping)
    points, equation, weight = model.records[0], model.equation.requires_grad_(False), 7.0
    features = torch.randn(points.networks, 3, points.points, 5, dtype=torch.float64)
    start, end = points.joints

    def residuals(output, unknowns):
        motion = read_out(features, output)
        physics = residual_forces(equation(unknowns), motion, points)
        seen = motion[[0, 3], 2]
        if load_weight:  # the last network is the ground's acceleration
            seen = torch.cat([seen + motion[4, 0], load_weight**0.5 * motion[4:, 0]])
        misfit = seen - points.measured
        misfit = (misfit - misfit.mean(1, keepdim=True)) / weight**0.5
        jumps = motion[:4, :2, end, :-1] - motion[:4, :2, start, 1:]
        return torch.cat([physics.flatten(), misfit.flatten(), jumps.flatten()])

    unknowns = equation.unknowns.data
    system = OutputLayerSystem(features, equation(unknowns), points, weight)
    output = system.solve()
    by_output, by_unknown = torch.func.jacfwd(residuals, (0, 1))(output, unknowns)
    by_output = by_output.flatten(1)
    best = torch.linalg.lstsq(by_output, -residuals(0 * output, unknowns)).solution
    torch.testing.assert_close(output.flatten(), best, atol=1e-6, rtol=1e-6)

    motion = read_out(features, output)
    total = loss_terms(motion, equation(unknowns), points).total(weight)
    count = points.points * points.windows
    torch.testing.assert_close(total, weight * residuals(output, unknowns).square().sum() / count)
    unexplained = by_unknown - by_output @ torch.linalg.lstsq(by_output, by_unknown).solution
    curvature = system.curvature(equation.jacobian(unknowns), motion)
    torch.testing.assert_close(curvature, unexplained.T @ unexplained, atol=1e-6, rtol=1e-5)


@pytest.mark.parametrize("band_limit", [False, True])
def test_the_gradient_by_stretches_is_that_of_the_whole_loss(band_limit):
    options = {"solve_output": False, "windows": "never", "band_limit": band_limit}
    model = prepared(simulate(duration=5), width=10, **options).double()
    networks, equation, points = model.networks, model.equation, model.records[0]
    assert len(points.stretches) == (1 if band_limit else 3)
    whole = loss_terms(networks(points.time), equation(equation.unknowns), points)
    loss, terms = PlainLoss(networks, equation, [points])(7.0)
    torch.testing.assert_close(terms, whole)
    slopes = (
        torch.autograd.grad(v, [*model.parameters()]) for v in (3 * loss, 3 * whole.total(7) / 7)
    )
    torch.testing.assert_close(*slopes)


def test_the_papers_step_reads_no_value_as_a_cuda_graph_needs():
    """Tensors on the meta device have no values, and do not mix with the CPU's."""
    options = {"solve_output": False, "windows": "never", "band_limit": False, "damping": 0.0}
    model = prepared(simulate(duration=3), **options).to("meta")
    PlainLoss(model.networks, model.equation, model.records)(1.0)[0].backward()
    assert all(parameter.grad.is_meta for parameter in model.parameters())


def test_a_record_is_fitted_whole_unless_it_is_long_or_noisy():
    def windows(**settings):
        return prepared(simulate(**settings), windows="if_needed").records[0].windows

    assert windows() == 1
    assert windows(snr_db=10) > 1
    assert windows(duration=30) > 1


def test_a_record_past_the_limit_is_refused():
    with pytest.raises(InputError, match="too long for the P-PINN with 60 storeys"):
        prepared(simulate(storeys=60, duration=120, rate=40))
