"""The LightningModule behind every P-PINN recipe."""

from dataclasses import asdict, replace
from typing import Any, Literal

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
    window_slices,
)
from shm_lightning.identify.ppinn.equation import Equation
from shm_lightning.identify.ppinn.gauss_newton import curvature_interval, gauss_newton_step
from shm_lightning.identify.ppinn.loss import LossTerms, loss_terms
from shm_lightning.identify.ppinn.network import SineNetworks, read_out
from shm_lightning.identify.ppinn.output_layers import OutputLayerSystem
from shm_lightning.identify.ppinn.plain_loss import PlainLoss
from shm_lightning.identify.ppinn.problem import Problem
from shm_lightning.identify.ppinn.result import estimate_of
from shm_lightning.identify.ppinn.schedule import Schedule
from shm_lightning.identify.survey import Survey
from shm_lightning.structures.building import damping_ratios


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
    ) -> None:
        super().__init__()
        if min(width, depth) < 1:
            raise InputError("model.width and model.depth must be 1 or more.")
        # A checkpoint holds plain types only, so that it loads with weights_only.
        self.schedule = Schedule(**schedule) if isinstance(schedule, dict) else schedule
        self.save_hyperparameters(logger=False)
        self.hparams["schedule"] = asdict(self.schedule)
        self.problem: Problem | None = None

    def prepare(self, survey: Survey) -> None:
        """Build the networks, from random weights and indices. Their sizes follow the records."""
        self._build(Problem.of(survey))

    def _build(self, problem: Problem) -> None:
        options, modes = self.hparams, problem.frame.freedoms
        learn = options["damping"] == "learn"
        damping = None if learn else damping_ratios(options["damping"], modes)
        self.windowed = needs_windows(problem, options["width"], options["windows"])
        settings = options["width"], self.windowed, options["band_limit"], options["scale"]
        records = [
            Collocation(problem, n, *settings) for n in range(len(problem.survey.all_records))
        ]
        self.records: Any = nn.ModuleList(records)
        first = records[0]
        self.networks = SineNetworks(
            first.networks,
            sum(points.windows for points in records),
            first.first_layer_band,
            options["width"],
            options["depth"],
            options["shared_network"],
        )
        self.equation = Equation(problem, first.scales, damping)
        self.epochs_done = 0  # no buffer, which would wait for a GPU whenever it is read
        self.register_buffer("curvature", torch.eye(len(self.equation.unknowns)).double())
        self.problem = problem

    def setup(self, stage: str) -> None:
        data = self.trainer.datamodule  # type: ignore[attr-defined]
        if data and self.problem:
            self.problem = self.problem.for_survey(data.survey)
        elif data:
            self.prepare(data.survey)

    def on_save_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        checkpoint.update(stored.pack(self._prepared()))
        checkpoint["state_dict"]["epochs_done"] = torch.tensor(self.epochs_done)

    def on_load_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        """The networks are built again as the checkpoint's fit had them."""
        problem = stored.unpack(checkpoint)
        if self.problem:
            problem = problem.for_survey(self.problem.survey)
            if problem.survey is self.problem.survey:  # its spectral fit need not be made again
                problem = replace(problem, likeliest=self.problem.likeliest)
        self._build(problem)
        self.epochs_done = int(checkpoint["state_dict"].pop("epochs_done"))

    def _prepared(self) -> Problem:
        if self.problem is None:
            raise RuntimeError("Fit the model, or load it from a checkpoint, first.")
        return self.problem

    @property
    def physics_weight(self) -> float:
        return self.schedule.physics_weight(
            self.epochs_done, self.windowed, self.equation.has_beams
        )

    def forward(self, update_curvature: bool = False) -> tuple[list[Tensor], list[LossTerms]]:
        """Each record's scaled outputs, (network, 3, time, window), and its loss terms."""
        motions, terms = [], []
        all_matrices = self.equation(self.equation.by_record)
        for n, windows in enumerate(window_slices(self.records)):
            matrices, points = all_matrices[n], self.records[n]
            if self.hparams["solve_output"]:
                motions.append(self._best_motion(n, windows, matrices, update_curvature))
            else:
                parts = [self.networks(points.time[at], windows) for at in points.stretches]
                motions.append(torch.cat(parts, dim=2).double())
            terms.append(loss_terms(motions[-1], matrices, points))
        return motions, terms

    def _best_motion(
        self, record: int, windows: slice, matrices: Tensor, update_curvature: bool
    ) -> Tensor:
        points, unknowns = self.records[record], self.equation.by_record[record]
        features = self.networks.features(points.time)
        # At their optimum the output layers pass no gradient on, so none is taken through them.
        with torch.no_grad():
            precise = features.double()
            system = OutputLayerSystem(precise, matrices, points, self.physics_weight)
            output = system.solve()
            self.networks.output[..., windows] = output
            motion = read_out(precise, output)
            if update_curvature:
                own = slice(record * len(unknowns), (record + 1) * len(unknowns))
                self.curvature[own, own] = system.curvature(
                    self.equation.jacobian(unknowns), motion
                )
        # The value needs float64, and the gradient does not.
        rough = read_out(features, output.to(features.dtype))
        return motion + (rough - rough.detach())

    def on_train_start(self) -> None:
        if not self.hparams["solve_output"]:
            self.plain_loss = PlainLoss(self.networks, self.equation, self.records)

    def training_step(self, batch: int, batch_idx: int) -> Tensor:
        weight = self.physics_weight
        if self.hparams["solve_output"]:
            interval = curvature_interval(self.equation, self.records)
            _, by_record = self(self.epochs_done % interval == 0)
            objectives = torch.stack([terms.objective(weight) for terms in by_record])
            loss, terms = objectives.sum(), LossTerms.summed(by_record)
            self.objectives = objectives.detach()
        else:
            loss, terms = self.plain_loss(weight)
        if (self.global_step + 1) % max(1, self.trainer.log_every_n_steps) == 0:  # type: ignore[attr-defined]
            rates = [group["lr"] for group in self.trainer.optimizers[0].param_groups]
            schedule = {
                "learning_rate/networks": rates[0],
                "learning_rate/indices": rates[-1],
                "physics_weight": weight,
            }
            self.log_dict(self._metrics("loss", terms) | schedule, batch_size=1)
        return loss

    @torch.no_grad()
    def on_before_optimizer_step(self, optimizer: torch.optim.Optimizer) -> None:
        if not self.hparams["solve_output"]:
            return
        equation = self.equation
        fitted = equation, self.records, self.objectives, self.curvature
        if not self.windowed and equation.is_plain:
            equation.unknowns.grad = gauss_newton_step(*fitted) * 2 / self.records[0].count
            return
        # A high weight, or beams that trade against columns, make a valley so narrow that even
        # Adam's rescaling leaves it. So half of the step is taken, up to the same rate.
        step = gauss_newton_step(*fitted, longest=2 * optimizer.param_groups[-1]["lr"]) / 2
        equation.unknowns.grad = None
        equation.unknowns.sub_(step)

    def validation_step(self, batch: int, batch_idx: int) -> None:
        self.log_dict(self._metrics("val", LossTerms.summed(self()[1])), batch_size=1)

    def test_step(self, batch: int, batch_idx: int) -> None:
        self.log_dict(self._metrics("test", LossTerms.summed(self()[1])), batch_size=1)

    def predict_step(self, batch: int, batch_idx: int) -> dict[str, Any]:
        return self.estimate().to_json()

    def _metrics(self, group: str, terms: LossTerms) -> dict[str, Any]:
        values = {**terms._asdict(), "total": terms.total(self.physics_weight)}
        return {f"{group}/{name}": value for name, value in values.items()} | {
            f"index/storey_{storey}": index
            for storey, index in enumerate(self.equation.indices.tolist(), start=1)
        }

    def configure_optimizers(self) -> OptimizerLRScheduler:
        plan, networks = self.schedule, self.networks
        layers = [networks.phase, networks.weight, networks.bias, networks.output]
        optimizer = torch.optim.Adam(
            [
                {"params": layers, "lr": plan.network_rate},
                {"params": [networks.frequency], "lr": plan.frequency_rate},
                {
                    "params": [self.equation.unknowns],
                    "lr": plan.index_rate,
                    "betas": plan.index_betas,
                },
            ],
            betas=plan.network_betas,
            fused=True,
        )
        # Lambdas, since the scheduler would store a bound method's object in the checkpoint.
        factors = [lambda epoch: plan.network_factor(epoch)] * 2 + [lambda e: plan.index_factor(e)]
        scheduler = torch.optim.lr_scheduler.LambdaLR(optimizer, factors)
        return {
            "optimizer": optimizer,
            "lr_scheduler": {"scheduler": scheduler, "interval": "step"},
        }

    def optimizer_step(self, *args: Any, **kwargs: Any) -> None:
        super().optimizer_step(*args, **kwargs)
        self.equation.keep_physical(self.hparams["allow_stiffer"])
        self.epochs_done += 1

    @torch.no_grad()
    def estimate(self) -> Estimate:
        """The losses as they stand, with their intervals and checks."""
        problem, reasons = self._prepared(), []
        if self.epochs_done < self.schedule.anneal_until:
            reasons.append(
                f"The fit did not converge: it stopped after {self.epochs_done} epochs, and its "
                f"schedule needs {self.schedule.anneal_until}. Resume it with a larger "
                "trainer.max_epochs."
            )
        traces = list(map(Collocation.traces, self.records, self()[0]))
        return estimate_of(problem, self.equation, traces, reasons)
