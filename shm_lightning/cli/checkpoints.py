"""Refusing a --ckpt_path that does not belong with the rest of the command."""

import pickle

import torch
from jsonargparse import dict_to_namespace
from lightning.pytorch import LightningModule

from shm_lightning.errors import InputError


def check_checkpoint(path: str, model: LightningModule) -> None:
    """The checkpoint must be readable, and made with the model's settings and for its data."""
    try:
        checkpoint = torch.load(path, weights_only=True, map_location="cpu")
        stored = dict_to_namespace(checkpoint["hyper_parameters"])
    except (OSError, EOFError, LookupError, RuntimeError, pickle.UnpicklingError) as error:
        problem = getattr(error, "strerror", None) or "not a checkpoint of this program"
        raise InputError(f"{path}: {problem}. Give a run's checkpoints/last.ckpt.") from error
    for key, value in dict_to_namespace(dict(model.hparams)).items():
        if stored.get(key, value) != value:
            raise InputError(
                f"{path} was fitted with model.{key} {stored[key]}, not {value}. "
                "Give its run's config.yaml as --config, or start a new fit."
            )
    model.on_load_checkpoint(checkpoint)
