"""The LightningModule behind every P-PINN recipe."""

import math
import warnings
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Literal

import numpy as np
import torch
from lightning.pytorch import LightningModule
from lightning.pytorch.utilities.types import OptimizerLRScheduler
from torch import Tensor, nn
from torch.utils.data import DataLoader

from shm_lightning.errors import InputError
from shm_lightning.identify.estimate import Estimate
from shm_lightning.identify.ppinn import stored
from shm_lightning.identify.ppinn.collocation import (
    Collocation,
    Windows,
    needs_windows,
    sine_window_cycles,
    window_slices,
)
from shm_lightning.identify.ppinn.custom_networks import CustomNetworks, longest_window
from shm_lightning.identify.ppinn.equation import Equation
from shm_lightning.identify.ppinn.gauss_newton import curvature_interval, gauss_newton_step
from shm_lightning.identify.ppinn.loss import LossTerms, loss_terms
from shm_lightning.identify.ppinn.motion import EquationOfMotion, Motion
from shm_lightning.identify.ppinn.network import InitialWeights, Networks, SineNetworks, read_out
from shm_lightning.identify.ppinn.optimiser import name_unused_parameters, scheduled_adam
from shm_lightning.identify.ppinn.plain_loss import PlainLoss
from shm_lightning.identify.ppinn.problem import Problem
from shm_lightning.identify.ppinn.response import Response
from shm_lightning.identify.ppinn.result import estimate_of
from shm_lightning.identify.ppinn.schedule import Schedule
from shm_lightning.identify.ppinn.solving import best_output_layers, choose_units
from shm_lightning.identify.ppinn.trainer_options import check_trainer, watches_metrics
from shm_lightning.identify.survey import Survey
from shm_lightning.structures.building import damping_ratios
from shm_lightning.structures.scaling import Scales

_DIVERGED = (
    "The training diverged. Lower its learning rates, or check the equation's starting values."
)


def one_batch() -> DataLoader[int]:
    """An epoch is one step. The model holds the record, so the batch itself carries nothing."""
    return DataLoader([0], batch_size=None)  # type: ignore[arg-type]


class PPINN(LightningModule):
    """Find each storey's loss of stiffness with parallel physics-informed networks.

    One network a floor maps time to displacement u. They and the damage indices α minimise
    λ |M ü + C u̇ + K(α) u − f|² + |ü − ü_measured|² over the whole record at every step.

    Source: "Structural damage detection of shear frame model using parallel physics-informed
    neural network", Frontiers of Structural and Civil Engineering, 2026.

    Args:
        damping: `learn` for one learned ratio a mode, or the known ratios.
        width: Units in a hidden layer.
        depth: Hidden layers.
        shared_network: One network for all floors, the paper's first ablation.
        scale: Make the equation dimensionless; off is the paper's second ablation.
        band_limit: Filter and resample the record to the frame's band, and ignore sensor offsets.
        windows: When to cut the record into windows, each with output layers of its own.
            `if_needed` fits it whole, as the paper does, unless it is too long or noisy for that.
        solve_output: Solve for the output layers at each step, and move the indices by the loss's
            curvature. If off, Adam moves everything along the plain gradient.
        allow_stiffer: Let an index fall below zero. If off, a frame that is stiffer than its
            nominal model reads as healthy, and damage can hide in the difference.
        schedule: Learning rates and the physics weight.
        initial: How the sine networks' weights are drawn.
        network: In place of the sine network, copied for each floor: any module from scaled time,
            (time, 1), to a displacement or to features, (time, width).
        equation: In place of the linear equation of motion.
    """

    curvature: Tensor

    def __init__(
        self,
        damping: Literal["learn"] | float | list[float] = "learn",
        width: int = 100,
        depth: int = 5,
        shared_network: bool = False,
        scale: bool = True,
        band_limit: bool = True,
        windows: Windows = "always",
        solve_output: bool = True,
        allow_stiffer: bool = True,
        schedule: Schedule = Schedule(),  # noqa: B008 (it is immutable)
        initial: InitialWeights = InitialWeights(),  # noqa: B008
        network: nn.Module | None = None,
        equation: EquationOfMotion | None = None,
    ) -> None:
        super().__init__()
        if min(width, depth) < 1:
            raise InputError("model.width and model.depth must be 1 or more.")
        self.schedule = Schedule(**schedule) if isinstance(schedule, dict) else schedule
        self.initial = InitialWeights(**initial) if isinstance(initial, dict) else initial
        self.damping, self.width, self.depth = damping, width, depth
        self.shared_network, self.scale, self.band_limit = shared_network, scale, band_limit
        self.windows, self.solve_output, self.allow_stiffer = windows, solve_output, allow_stiffer
        self.parts: dict[str, Any] = {"network": network, "equation": equation}
        self.problem: Problem | None = None
        self._follows_schedule = False
        self._step: Tensor | None = None
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Attribute .* is an instance of `nn.Module`")
            self.save_hyperparameters()
        stored.keep_plain(self.hparams)
        self._hparams_initial = dict(self.hparams)  # what the loggers get

    def prepare(self, survey: Survey) -> None:
        """Build the networks, from random weights and indices. Their sizes follow the records."""
        self._build(Problem.of(survey, linear=self.parts["equation"] is None))
        if self.equation.custom is not None:
            choose_units(self.networks, self.equation, self.records[-1])

    def _build(self, problem: Problem, window_cycles: float | None = None) -> None:
        network, custom = self.parts["network"], self.parts["equation"]
        learn = self.damping == "learn"
        damping = None if learn else damping_ratios(self.damping, problem.frame.freedoms)
        self.window_cycles = window_cycles or self._choose_windows(problem)
        settings = self.window_cycles, self.band_limit, self.scale
        count = len(problem.survey.all_records)
        records = [Collocation(problem, n, *settings) for n in range(count)]
        self.records: Any = nn.ModuleList(records)
        first = records[0]
        floors, windows = first.networks, sum(points.windows for points in records)
        if network is None:
            shape = self.width, self.depth, self.shared_network, self.initial
            self.networks: Networks = SineNetworks(floors, windows, first.highest_frequency, *shape)
        else:
            self.networks = CustomNetworks(network, floors, windows, self.shared_network)
        self.equation = Equation(problem, first.scales, damping, custom)
        for points in records if custom else ():
            still = points.time.new_zeros(points.networks, 3, points.points, points.windows)
            points.register_buffer("last_motion", still)
        self.epochs_done = 0  # no buffer, which would wait for a GPU whenever it is read
        self.register_buffer("curvature", torch.eye(len(self.equation.unknowns)).double())
        self.problem = problem

    def _choose_windows(self, problem: Problem) -> float | None:
        """The cycles of the highest mode in each; None to fit the records whole."""
        windows = (
            "always" if self._has_custom_parts and self.windows == "if_needed" else self.windows
        )
        if not needs_windows(problem, self.width, windows):
            return None
        if self.parts["network"] is None:
            return sine_window_cycles(self.width)
        seconds = Scales.of(problem.frame, 1).time if self.scale else 1
        return longest_window(self.parts["network"], 2 * math.pi * problem.highest_hz * seconds)

    @property
    def _has_custom_parts(self) -> bool:
        return any(part is not None for part in self.parts.values())

    @property
    def windowed(self) -> bool:
        return self.window_cycles is not None

    def setup(self, stage: str) -> None:
        check_trainer(self.trainer)
        data = self.trainer.datamodule  # type: ignore[attr-defined]
        if data and self.problem:
            self.problem = self.problem.for_survey(data.survey)
        elif data:
            self.prepare(data.survey)

    def on_save_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        checkpoint.update(stored.pack(self._prepared(), self.parts))
        checkpoint["window_cycles"] = self.window_cycles
        checkpoint["state_dict"]["epochs_done"] = torch.tensor(self.epochs_done)

    def on_load_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        """The networks are built again as the checkpoint's fit had them."""
        problem = stored.unpack(checkpoint, self.parts)
        if self.problem:
            problem = problem.for_survey(self.problem.survey)
            if problem.survey is self.problem.survey:  # its spectral fit need not be made again
                problem = replace(problem, likeliest=self.problem.likeliest)
        self._build(problem, checkpoint.get("window_cycles"))
        self.epochs_done = int(checkpoint["state_dict"].pop("epochs_done"))

    def _prepared(self) -> Problem:
        if self.problem is None:
            raise RuntimeError("Fit the model, or load it from a checkpoint, first.")
        return self.problem

    @property
    def physics_weight(self) -> float:
        return self.schedule.physics_weight(
            self.epochs_done, self.windowed, self.equation.has_beams, self._has_custom_parts
        )

    def forward(self, update_curvature: bool = False) -> tuple[list[Tensor], list[LossTerms]]:
        """Each record's scaled outputs, (network, 3, time, window), and its loss terms."""
        equation, motions, terms = self.equation, [], []
        all_matrices = equation(equation.by_record)
        for n, windows in enumerate(window_slices(self.records)):
            matrices, points, departure = all_matrices[n], self.records[n], None
            if self.solve_output:
                motion = self._best_motion(n, windows, matrices, update_curvature)
            else:
                parts = [self.networks(points.time[at], windows) for at in points.stretches]
                motion = torch.cat(parts, dim=2).double()
            if equation.custom is not None:
                departure = equation.departure(equation.by_record[n], matrices, motion)
            motions.append(motion)
            terms.append(loss_terms(motion, matrices, points, departure=departure))
        return motions, terms

    def _best_motion(
        self, record: int, windows: slice, matrices: Tensor, update_curvature: bool
    ) -> Tensor:
        points, unknowns = self.records[record], self.equation.by_record[record]
        features = self.networks.features(points.time)
        fitted = self.equation, unknowns, matrices, points, self.physics_weight
        try:
            output, motion, curvature = best_output_layers(features, *fitted, update_curvature)
        except (torch.linalg.LinAlgError, np.linalg.LinAlgError) as error:
            raise InputError(_DIVERGED) from error
        if torch.is_grad_enabled():  # a validation leaves the course of training as it is
            self.networks.output.data[..., windows] = output
            if self.equation.custom is not None:
                points.last_motion = motion
        if curvature is not None:
            block = slice(record * len(unknowns), (record + 1) * len(unknowns))
            self.curvature[block, block] = curvature
        # At their optimum the output layers pass no gradient on, so none is taken through them.
        # The value needs float64, and the gradient does not.
        rough = read_out(features, output.to(features.dtype))
        return motion + (rough - rough.detach())

    def on_train_start(self) -> None:
        unchanged = type(self).forward is PPINN.forward and not self._has_custom_parts
        self.plain_loss = None
        if unchanged and not self.solve_output:
            self.plain_loss = PlainLoss(self.networks, self.equation, self.records)
        self._logs_every = 1 if watches_metrics(self.trainer) else self.trainer.log_every_n_steps  # type: ignore[attr-defined]

    def training_step(self, batch: int, batch_idx: int) -> Tensor:
        weight = self.physics_weight
        if self.plain_loss:
            loss, terms = self.plain_loss(weight)
        else:
            _, by_record = self(
                self.epochs_done % curvature_interval(self.equation, self.records) == 0
            )
            objectives = torch.stack([terms.objective(weight) for terms in by_record])
            loss, terms = objectives.sum(), LossTerms.summed(by_record)
            self.objectives = objectives.detach()
        if (self.global_step + 1) % max(1, self._logs_every) == 0:
            rates = [group["lr"] for group in self.trainer.optimizers[0].param_groups]
            schedule = {
                "learning_rate/networks": rates[0],
                "learning_rate/indices": self._index_rate if self.solve_output else rates[-1],
                "physics_weight": weight,
            }
            self.log_dict(self._metrics("loss", terms) | schedule, batch_size=1)
        return loss

    @property
    def _index_rate(self) -> float:
        return self.schedule.index_rate * self.schedule.index_factor(self.epochs_done)

    @torch.no_grad()
    def on_before_optimizer_step(self, optimizer: torch.optim.Optimizer) -> None:
        if self.epochs_done == 0:
            name_unused_parameters(self)
        if not self.solve_output:
            return
        equation = self.equation
        fitted = equation, self.records, self.objectives, self.curvature
        if not self.windowed and equation.is_plain and self._follows_schedule:
            equation.unknowns.grad = gauss_newton_step(*fitted) * 2 / self.records[0].count
            return
        # A high weight, or beams that trade against columns, make a valley so narrow that even
        # Adam's rescaling leaves it. So half of the step is taken, up to the same rate.
        self._step = gauss_newton_step(*fitted, longest=2 * self._index_rate) / 2
        equation.unknowns.grad = None

    def validation_step(self, batch: int, batch_idx: int) -> None:
        self.log_dict(self._metrics("val", LossTerms.summed(self()[1])), batch_size=1)

    def test_step(self, batch: int, batch_idx: int) -> None:
        self.log_dict(self._metrics("test", LossTerms.summed(self()[1])), batch_size=1)

    def predict_step(self, batch: int, batch_idx: int) -> dict[str, Any]:
        return self.estimate().to_json()

    def _metrics(self, group: str, terms: LossTerms) -> dict[str, Any]:
        values = {**terms._asdict(), "total": terms.total(self.physics_weight)}
        metrics = {f"{group}/{name}": value for name, value in values.items()}
        for storey, index in enumerate(self.equation.indices.detach(), start=1):
            metrics[f"index/storey_{storey}"] = index
        for name, value in self.equation.custom_values().items():
            for n, entry in enumerate(value.flatten(), start=1):
                metrics[f"equation/{name}" + f"_{n}" * (value.numel() > 1)] = entry
        return metrics

    def configure_optimizers(self) -> OptimizerLRScheduler:
        self._follows_schedule = True
        return scheduled_adam(self, self.schedule)

    def optimizer_step(self, *args: Any, **kwargs: Any) -> None:
        super().optimizer_step(*args, **kwargs)
        if self._step is not None:  # only now, since an optimiser may take the loss many times
            self.equation.unknowns.data.sub_(self._step)
        self.equation.keep_physical(self.allow_stiffer)
        self.epochs_done += 1

    def response(self, time: Tensor | Sequence[float] | float, record: int = -1) -> Motion:
        """The floors' motion relative to the ground, in SI, and differentiable by `time`.

        Args:
            time: Seconds on the record's clock, of any shape. A last axis of floors is added.
            record: Its place among the baselines and the records; by default the last.
        """
        time = torch.as_tensor(time, dtype=torch.float64).to(self.device)
        tracked = time.requires_grad and torch.is_grad_enabled()
        with torch.inference_mode(False), torch.set_grad_enabled(tracked):
            motion = self._response(record)(time.flatten())
        return Motion(*(values.unflatten(0, (*time.shape, 1)).squeeze(-2) for values in motion))

    @torch.no_grad()
    def _response(self, record: int) -> Response:
        given = self._prepared().survey.all_records[record]
        equation, points = self.equation, self.records[record]
        unknowns = equation.by_record[record].detach()
        output = self.networks.output[..., window_slices(self.records)[record]].detach().double()
        if self.solve_output:
            fitted = equation, unknowns, equation(unknowns), points, self.physics_weight
            output = best_output_layers(self.networks.features(points.time), *fitted)[0]
        return Response(self.networks, output, points, given, equation, unknowns)

    @torch.inference_mode(False)  # a user's parts need autograd
    @torch.no_grad()
    def estimate(self) -> Estimate:
        """The losses as they stand, with their intervals and checks."""
        problem, reasons = self._prepared(), []
        if not all(parameter.isfinite().all() for parameter in self.parameters()):
            raise InputError(_DIVERGED)
        if self.epochs_done < self.schedule.anneal_until:
            reasons.append(
                f"The fit did not converge: it stopped after {self.epochs_done} epochs, and its "
                f"schedule needs {self.schedule.anneal_until}. Resume it with a larger "
                "trainer.max_epochs."
            )
        traces = list(map(Collocation.traces, self.records, self()[0]))
        return estimate_of(problem, self.equation, traces, reasons, self._response)
