"""The LightningModule behind every P-PINN recipe."""

from dataclasses import asdict
from typing import Any, Literal

import torch
from lightning.pytorch import LightningModule
from lightning.pytorch.utilities.types import OptimizerLRScheduler
from torch import Tensor
from torch.utils.data import DataLoader

from shm_lightning.errors import InputError
from shm_lightning.identify.estimate import Estimate
from shm_lightning.identify.measurement import Measurement
from shm_lightning.identify.pointwise import verified
from shm_lightning.identify.ppinn import stored
from shm_lightning.identify.ppinn.collocation import Collocation, Windows
from shm_lightning.identify.ppinn.equation import Equation
from shm_lightning.identify.ppinn.loss import LossTerms, loss_terms
from shm_lightning.identify.ppinn.network import SineNetworks, read_out
from shm_lightning.identify.ppinn.output_layers import OutputLayerSystem
from shm_lightning.identify.ppinn.plain_loss import PlainLoss
from shm_lightning.identify.ppinn.schedule import Schedule
from shm_lightning.identify.ppinn.steering import curvature_is_due, steer
from shm_lightning.structures.frame import damping_ratios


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
        solve_output: Solve for the output layers at each step, and steer the indices by the loss's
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
        self.measurement: Measurement | None = None

    def prepare(self, measurement: Measurement) -> None:
        """Build the networks, from random weights and indices. Their sizes follow the record."""
        options, frame = self.hparams, measurement.frame
        learn = options["damping"] == "learn"
        damping = None if learn else damping_ratios(options["damping"], frame.storeys)
        self.points = Collocation(
            measurement,
            options["width"],
            options["windows"],
            options["band_limit"],
            options["scale"],
        )
        self.networks = SineNetworks(
            frame.storeys,
            self.points.windows,
            self.points.first_layer_band,
            options["width"],
            options["depth"],
            options["shared_network"],
        )
        self.equation = Equation(frame, self.points.scales, damping)
        self.epochs_done = 0  # no buffer, which would wait for a GPU whenever it is read
        self.register_buffer("curvature", torch.eye(len(self.equation.unknowns)).double())
        self.measurement = measurement

    def setup(self, stage: str) -> None:
        if data := self.trainer.datamodule:  # type: ignore[attr-defined]
            self._bind(data.measurement)

    def on_save_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        checkpoint["measurement"] = stored.pack(self._prepared())
        checkpoint["state_dict"]["epochs_done"] = torch.tensor(self.epochs_done)

    def on_load_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        self._bind(stored.unpack(checkpoint["measurement"]))
        self.epochs_done = int(checkpoint["state_dict"].pop("epochs_done"))

    def _bind(self, measurement: Measurement) -> None:
        if self.measurement is None:
            self.prepare(measurement)
        elif not self.measurement.matches(measurement):
            raise InputError(
                "The checkpoint was fitted to another record or frame, and its losses say nothing "
                "of this one. Give its run's config.yaml as --config, or fit this record afresh."
            )

    def _prepared(self) -> Measurement:
        if self.measurement is None:
            raise RuntimeError("Fit the model, or load it from a checkpoint, first.")
        return self.measurement

    @property
    def physics_weight(self) -> float:
        return self.schedule.physics_weight(
            self.epochs_done, self.points.windowed, self.equation.has_beams
        )

    def forward(self, update_curvature: bool = False) -> tuple[Tensor, LossTerms]:
        """The scaled motion, (floor, 3, time, window), and the loss terms."""
        matrices, points = self.equation(self.equation.unknowns), self.points
        if self.hparams["solve_output"]:
            motion = self._best_motion(matrices, update_curvature)
        else:
            parts = [self.networks(points.time[at]) for at in points.stretches]
            motion = torch.cat(parts, dim=2).double()
        return motion, loss_terms(motion, matrices, points)

    def _best_motion(self, matrices: Tensor, update_curvature: bool) -> Tensor:
        features = self.networks.features(self.points.time)
        # At their optimum the output layers pass no gradient on, so none is taken through them.
        with torch.no_grad():
            precise = features.double()
            system = OutputLayerSystem(precise, matrices, self.points, self.physics_weight)
            output = system.solve()
            self.networks.output.copy_(output)
            motion = read_out(precise, output)
            if update_curvature:
                self.curvature.copy_(system.curvature(self.equation.sensitivities(), motion))
        # The value needs float64, and the gradient does not.
        rough = read_out(features, self.networks.output.detach())
        return motion + (rough - rough.detach())

    def on_train_start(self) -> None:
        if not self.hparams["solve_output"]:
            self.plain_loss = PlainLoss(self.networks, self.equation, self.points)

    def training_step(self, batch: int, batch_idx: int) -> Tensor:
        weight = self.physics_weight
        if self.hparams["solve_output"]:
            _, terms = self(curvature_is_due(self.equation, self.epochs_done))
            loss = terms.objective(weight)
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

    def on_before_optimizer_step(self, optimizer: torch.optim.Optimizer) -> None:
        if self.hparams["solve_output"]:
            rise = self.physics_weight / self.schedule.first_weight
            steer(
                self.equation, self.points, self.curvature, optimizer.param_groups[-1]["lr"], rise
            )

    def validation_step(self, batch: int, batch_idx: int) -> None:
        self.log_dict(self._metrics("val", self()[1]), batch_size=1)

    def test_step(self, batch: int, batch_idx: int) -> None:
        self.log_dict(self._metrics("test", self()[1]), batch_size=1)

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
        """The losses as they stand, checked against a fresh simulation."""
        measurement, equation = self._prepared(), self.equation
        remaining = equation.remaining(equation.unknowns).cpu().numpy()
        after = measurement.frame.with_members(measurement.frame.members * remaining)
        damping = equation.damping(equation.unknowns).clamp(min=0).cpu().numpy()
        reasons = []
        if self.epochs_done < self.schedule.anneal_until:
            reasons.append(
                f"The fit did not converge: it stopped after {self.epochs_done} epochs, and its "
                f"schedule needs {self.schedule.anneal_until}. Resume it with a larger "
                "trainer.max_epochs."
            )
        traces = {"measured": self.points.record, "fitted": self.points.as_record(self()[0])}
        learned = equation.given_damping is None
        return verified("ppinn", measurement, after, damping, learned, reasons, traces)
