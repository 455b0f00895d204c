"""A classifier from its checkpoint, which names its class and holds its settings.

Importing a module runs it, and a checkpoint may come from anyone. So a module is imported only if
its source defines a class of that name, and never from the run's own folder.
"""

import ast
import importlib.util
import sys
import warnings
from argparse import ArgumentError
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from lightning.pytorch.cli import instantiate_module
from torch import nn

from shm_lightning.checkpoints import read_checkpoint
from shm_lightning.classify.classifier import Classifier
from shm_lightning.classify.ipm_classifier import IpmClassifier
from shm_lightning.classify.network_classifier import NetworkClassifier
from shm_lightning.classify.signature_classifier import SignatureClassifier
from shm_lightning.errors import InputError
from shm_lightning.locations import allow_own_classes

# Version 0.2.0 stored the class's name alone.
_BY_NAME = {
    model.__name__: f"{model.__module__}.{model.__name__}"
    for model in (NetworkClassifier, IpmClassifier, SignatureClassifier)
}


def rebuild(path: Path) -> Classifier:
    checkpoint = read_checkpoint(path)
    stored = checkpoint.get("classifier", {})
    if not (class_path := stored.get("class_path") or _BY_NAME.get(stored.get("kind"))):
        raise InputError(f"{path}: not a classifier's run. Give the folder that its fit wrote.")
    given = stored.get("settings") or checkpoint["hyper_parameters"]
    settings = {name: value for name, value in given.items() if not name.startswith("_")}
    allow_own_classes()
    kind = _vetted(class_path, Classifier, path)
    for part in _class_paths(settings):
        _vetted(part, nn.Module, path)
    try:
        with warnings.catch_warnings(action="ignore"):  # on how to save it again
            model: Classifier = instantiate_module(kind, settings)
        model.on_load_checkpoint(checkpoint)
        model.load_state_dict(checkpoint["state_dict"])
    except (
        ArgumentError,
        AttributeError,
        LookupError,
        RuntimeError,
        TypeError,
        ValueError,
    ) as error:
        raise InputError(
            f"{path}: damaged, not to be trusted, or made by another {kind.__name__} than today's "
            f"({error}). Fit it again."
        ) from error
    return model.eval()


def _class_paths(settings: Any) -> Iterator[Any]:
    if isinstance(settings, dict):
        yield from [settings["class_path"]] if "class_path" in settings else []
        settings = list(settings.values())
    for value in settings if isinstance(settings, list | tuple) else []:
        yield from _class_paths(value)


def _vetted(class_path: Any, base: type, checkpoint: Path) -> Any:
    module, _, name = str(class_path).rpartition(".")
    if module not in sys.modules:
        source, folder = _source(module), checkpoint.resolve().parent
        run = folder.parent if folder.name == "checkpoints" else folder
        if source is None or not _defines(source, name):
            raise InputError(
                f"{checkpoint}: its model needs the class {class_path}, which is not found. Run "
                "this in the folder where it was fitted, or put its file's folder on PYTHONPATH."
            )
        if source.is_relative_to(run) and Path.cwd() in run.parents:
            raise InputError(
                f"{checkpoint}: its model's code, {source.name}, came with the run, and is not "
                "executed. If you trust it, move it to the working folder."
            )
        importlib.import_module(module)
    found = vars(sys.modules[module]).get(name)
    if not (isinstance(found, type) and issubclass(found, base)):
        raise InputError(f"{checkpoint}: {class_path} is no {base.__name__}. Fit it again.")
    return found


def _source(module: str) -> Path | None:
    """A module's file, found with none of its packages imported."""
    top, *rest = parts = module.split(".")
    if not all(map(str.isidentifier, parts)) or not (spec := importlib.util.find_spec(top)):
        return None
    places = [Path(folder, *rest) for folder in spec.submodule_search_locations or ()]
    files = [file for place in places for file in (place / "__init__.py", place.with_suffix(".py"))]
    files = files if rest else [Path(spec.origin or "")]
    return next((file.resolve() for file in files if file.is_file()), None)


def _defines(source: Path, name: str) -> bool:
    if source.suffix != ".py":
        return False
    nodes = ast.walk(ast.parse(source.read_bytes(), source))
    return any(isinstance(node, ast.ClassDef) and node.name == name for node in nodes)
