"""A trained classifier from its run's folder. Loading executes no code from it."""

from pathlib import Path

from shm_lightning.checkpoints import read_checkpoint
from shm_lightning.classify.classifier import Classifier
from shm_lightning.classify.ipm_classifier import IpmClassifier
from shm_lightning.classify.network_classifier import NetworkClassifier
from shm_lightning.classify.signature_classifier import SignatureClassifier
from shm_lightning.errors import InputError

_MODELS = {
    model.__name__: model for model in (NetworkClassifier, IpmClassifier, SignatureClassifier)
}


def checkpoint_of(run: str | Path) -> Path:
    return Path(run, "checkpoints", "last.ckpt") if Path(run).is_dir() else Path(run)


def load_classifier(run: str | Path) -> Classifier:
    """From the folder that a fit wrote, or from its checkpoint."""
    checkpoint = read_checkpoint(path := checkpoint_of(run))
    if (kind := checkpoint.get("classifier", {}).get("kind")) not in _MODELS:
        raise InputError(f"{path}: not a classifier's run. Give the folder that its fit wrote.")
    settings = {k: v for k, v in checkpoint["hyper_parameters"].items() if not k.startswith("_")}
    try:
        model: Classifier = _MODELS[kind](**settings)
        model.on_load_checkpoint(checkpoint)
        model.load_state_dict(checkpoint["state_dict"])
    except (LookupError, RuntimeError, TypeError) as error:
        raise InputError(
            f"{path}: damaged or not to be trusted ({error}). Fit it again."
        ) from error
    return model.eval()
