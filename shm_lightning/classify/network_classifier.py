"""The LightningModule of IPM-PCNN, 1DCNN and 2DCNN."""

import copy
import math
from dataclasses import asdict

import torch
from torch import Tensor, nn
from torch.nn import functional

from shm_lightning.classify.classifier import Batch, Classifier, Scaling
from shm_lightning.classify.networks import Architecture, Network, Sizes
from shm_lightning.classify.splits import Task
from shm_lightning.errors import InputError


class NetworkClassifier(Classifier):
    """A network trained by Adam on cross-entropy. The epoch of least validation loss is kept.

    A subclass gives a network of its own by `make_network`.

    Source: He et al., "Damage identification based on the inner product matrix and parallel
    convolution neural network for frame structure", Scientific Reports 14, 30548, 2024.

    Args:
        architecture: Which network.
        sizes: Of its layers.
        learning_rate: Adam's.
        l2: The weight of the squared parameters in the loss.
        scaling: Of each channel, by the training records: to unit variance, or to 0–1.
    """

    least_loss: Tensor

    def __init__(
        self,
        architecture: Architecture = "ipm_pcnn",
        sizes: Sizes = Sizes(),  # noqa: B008 (it is immutable)
        learning_rate: float = 5e-4,
        l2: float = 1e-4,
        scaling: Scaling = "standard",
    ) -> None:
        super().__init__()
        if not (learning_rate > 0 and l2 >= 0):
            raise InputError("model.learning_rate must be above zero, and model.l2 zero or more.")
        self.sizes = Sizes(**sizes) if isinstance(sizes, dict) else sizes
        self.architecture, self.scaling = architecture, scaling
        self.learning_rate, self.l2 = learning_rate, l2
        if "sizes" in self.hparams:
            self.hparams["sizes"] = asdict(self.sizes)

    @property
    def title(self) -> str:
        return super().title + f" ({self.architecture})" * isinstance(self.network, Network)

    def make_network(self, window: int, channels: int, classes: int) -> nn.Module:
        """Any module from scaled windows, (window, time, channel), to scores, (window, class)."""
        return Network(self.architecture, self.sizes, window, channels, classes)

    def build(self, task: Task) -> None:
        super().build(task)
        self.network = self.make_network(task.window, len(self.scale), len(task.classes))
        self.best = copy.deepcopy(self.network).requires_grad_(False)
        self.register_buffer("least_loss", torch.tensor(math.inf))

    def forward(self, windows: Tensor) -> Tensor:
        fitting = self._trainer is not None and self.trainer.state.fn == "fit"
        return (self.network if fitting else self.best)(self.scaled(windows)).log_softmax(1)

    def features(self, windows: Tensor) -> Tensor:
        return getattr(self.best, "features", self.best)(self.scaled(windows))

    def training_step(self, batch: Batch, batch_idx: int) -> Tensor:
        windows, labels, _ = batch
        scores = self(windows)
        loss = functional.nll_loss(scores, labels)
        curves = {"train/loss": loss, "train/accuracy": (scores.argmax(1) == labels).float().mean()}
        self.log_dict(curves, on_step=False, on_epoch=True, sync_dist=True, batch_size=len(labels))
        return loss

    def keep_if_best(self, validation_loss: float) -> bool:
        if better := validation_loss < self.least_loss.item():
            self.least_loss.fill_(validation_loss)
            self.best.load_state_dict(self.network.state_dict())
        return better

    def configure_optimizers(self) -> torch.optim.Optimizer:
        rate, decay = self.learning_rate, 2 * self.l2  # the slope of l2 w²
        trained = [parameter for parameter in self.parameters() if parameter.requires_grad]
        return torch.optim.Adam(trained, rate, weight_decay=decay, fused=True)
