"""One trial: a method or model, its data and its seed, in plain types that any worker can take."""

import base64
import json
import pkgutil
import tempfile
import time
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from lightning.pytorch import Callback, LightningModule, Trainer, seed_everything
from omegaconf import OmegaConf

from shm_lightning.classify.classifier import OneShotClassifier
from shm_lightning.identify.methods import identify
from shm_lightning.identify.scoring import errors
from shm_lightning.locations import CONFIGS
from shm_lightning.quiet import quiet_trainer
from shm_lightning.report.score_writer import ScoreWriter

_HISTORY_POINTS = 200


@dataclass(frozen=True)
class Trial:
    """All that one run of a method needs.

    Attributes:
        method: `classifier`, or one of `shm identify`'s, of which only `ppinn` uses the model.
        config: Resolved, as `lightning fit --print_config` gives it.
        figures: Whether a classifier's figures are wanted.
    """

    method: str
    config: dict[str, Any] = field(repr=False)
    figures: bool = False

    @classmethod
    def of(
        cls, method: str, name: str, seed: int, changes: dict[str, Any], figures: bool = False
    ) -> "Trial":
        """From a config's name, and changes to it by dotted key. A changed section is replaced."""
        config: Any = OmegaConf.load(CONFIGS / f"{name}.yaml")
        for key, value in {"seed_everything": seed, **changes}.items():
            OmegaConf.update(config, key, value, merge=False)
        resolved: Any = OmegaConf.to_container(config, resolve=True)
        if method not in ("ppinn", "classifier"):
            resolved = {key: resolved[key] for key in ("seed_everything", "data")}
        return cls(method, resolved, figures)

    def on(self, accelerator: str) -> "Trial":
        """The same with its network, where it has one, trained there."""
        if "model" not in self.config or issubclass(self._class("model"), OneShotClassifier):
            return self
        trainer = self.config["trainer"] | {"accelerator": accelerator}
        return replace(self, config=self.config | {"trainer": trainer})

    def files(self) -> list[Any]:
        """The data files that the settings name."""
        settings = self.config["data"]["init_args"]
        files = [
            settings[key] for key in ("healthy", "damaged", "ground_file") if settings.get(key)
        ]
        if settings.get("root"):
            files += [path for paths in self.build("data").files().values() for path in paths]
        return files

    def build(self, section: str) -> Any:
        return self._class(section)(**self.config[section].get("init_args", {}))

    def _class(self, section: str) -> type:
        return pkgutil.resolve_name(self.config[section]["class_path"])

    def run(self) -> dict[str, Any]:
        seed_everything(self.config["seed_everything"], verbose=False)
        data, start = self.build("data"), time.perf_counter()
        result = self._classify(data) if self.method == "classifier" else self._identify(data)
        return result | {"seconds": time.perf_counter() - start}

    def _identify(self, data: Any) -> dict[str, Any]:
        history = _History()
        if self.method == "ppinn":
            model = self.build("model")
            quiet_trainer(**self.config["trainer"], callbacks=[history], limit_val_batches=0).fit(
                model, data
            )
            estimate = model.estimate()
        else:
            estimate = identify(data.survey, self.method)
        return {
            "loss": estimate.loss.tolist(),
            "true_loss": data.true_loss.tolist(),
            **errors(estimate.loss, data.true_loss),
            "status": estimate.status,
            "data": "simulated" if estimate.simulated else "measured",
            "history": history.rows,
        }

    def _classify(self, data: Any) -> dict[str, Any]:
        model = self.build("model")
        model.prepare(data.splits)
        with tempfile.TemporaryDirectory() as folder:
            trainer = quiet_trainer(
                **self.config["trainer"], callbacks=[ScoreWriter(Path(folder), self.figures)]
            )
            trainer.fit(model, data)
            trainer.test(model, data, verbose=False)
            figures = {
                p.stem: base64.b64encode(p.read_bytes()).decode()
                for p in Path(folder).glob("*.png")
            }
            return json.loads(Path(folder, "result.json").read_bytes()) | {"figures": figures}


class _History(Callback):
    """The P-PINN's epoch, total loss and indices, now and then."""

    def __init__(self) -> None:
        self.rows: list[list[float]] = []

    def on_train_batch_end(
        self, trainer: Trainer, pl_module: LightningModule, outputs: Any, *_: Any
    ) -> None:
        model: Any = pl_module
        if trainer.current_epoch % (1 + (trainer.max_epochs or 0) // _HISTORY_POINTS) == 0:
            total = outputs["loss"].item() * model.physics_weight
            self.rows.append([trainer.current_epoch + 1, total, *model.equation.indices.tolist()])
