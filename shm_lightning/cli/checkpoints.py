"""Refusing a --ckpt_path that does not belong with the rest of the command."""

from collections.abc import Mapping
from typing import Any

from lightning.pytorch import LightningModule

from shm_lightning.checkpoints import read_checkpoint
from shm_lightning.errors import InputError


def check_checkpoint(path: str, model: LightningModule) -> None:
    """The checkpoint must be readable, and made with the model's settings and for its data."""
    checkpoint = read_checkpoint(path)
    stored = _flat(checkpoint["hyper_parameters"])
    if checkpoint.get("classifier", {}).get("kind", "PPINN") not in [
        c.__name__ for c in type(model).mro()
    ]:
        raise InputError(f"{path} is of another model. Give its run's config.yaml as --config.")
    for key, value in _flat(model.hparams).items():
        if stored.get(key, value) != value:
            raise InputError(
                f"{path} was fitted with model.{key} {stored[key]}, not {value}. "
                "Give its run's config.yaml as --config, or start a new fit."
            )
    model.on_load_checkpoint(checkpoint)


def check_optimizer(path: str, settings: list[Any]) -> None:
    """A resumed fit takes its optimiser's state, rates included, from the checkpoint."""
    if read_checkpoint(path).get("optimizer_settings", []) != settings:
        raise InputError(
            f"{path} was fitted with another --optimizer or --lr_scheduler. Give its run's "
            "config.yaml as --config, or start a new fit."
        )


def _flat(settings: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    flat: dict[str, Any] = {}
    for key, value in settings.items():
        value = list(value) if isinstance(value, tuple) else value
        flat |= (
            _flat(value, f"{prefix}{key}.") if isinstance(value, dict) else {prefix + key: value}
        )
    return flat
