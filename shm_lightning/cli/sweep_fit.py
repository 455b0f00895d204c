"""One trial of `shm sweep`: a whole `lightning fit`, with its own run folder."""

import argparse
import contextlib
import hashlib
import io
import json
import os
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from shm_lightning.cli.main import option_problem
from shm_lightning.cli.training import TrainingCLI
from shm_lightning.studies.inputs import files_read

_SCORES = ("accuracy", "record_accuracy", "precision", "recall", "f1", "misfit")


@dataclass(frozen=True)
class Fit:
    """What a worker needs.

    Attributes:
        arguments: Those of `lightning fit`.
        working_folder: Which their paths start from. A cluster's workers must see it too.
        out: The sweep's folder.
    """

    arguments: tuple[str, ...]
    working_folder: str
    out: str

    def files(self) -> list[str]:
        """None are known before it has run. Its result has them as `inputs`."""
        return []

    def run(self) -> dict[str, Any]:
        name = hashlib.sha256(json.dumps(self.arguments).encode()).hexdigest()[:12]
        start = time.perf_counter()
        with (
            contextlib.chdir(self.working_folder),
            contextlib.redirect_stdout(io.StringIO()),
            files_read(Path(self.out)) as inputs,
        ):
            try:
                cli = TrainingCLI("fit", list(self.arguments), Path(self.out, "runs", name))
            except argparse.ArgumentError as error:
                return {"error": option_problem(error)}
            cli.run()
            if cli.trainer.fast_dev_run:  # type: ignore[attr-defined]
                return {"error": "fast_dev_run gives no result"}
            # For folders, and files that a library opens without Python.
            named = _texts([cli.config_dump["data"], cli.config_dump["model"]])
            inputs.update(dict.fromkeys(t for t in named if t and os.path.lexists(t)))
            folder = cli.job.writer.folder
            result = json.loads((folder / "result.json").read_bytes())
        return {
            "seed": cli.config_dump["seed_everything"],
            "status": result["status"],
            "data": result["data"],
            "scores": _scores(result),
            "epochs": cli.trainer.current_epoch,
            "seconds": round(time.perf_counter() - start, 1),
            "run": str(folder),
            "reasons": result["reasons"],
            "inputs": inputs,
        }


def _scores(result: dict[str, Any]) -> dict[str, float]:
    """The numbers of a `result.json`, of a P-PINN or of a classifier."""
    scores = {key: value for key, value in result.get("truth", {}).items() if key != "loss"}
    scores |= {key: result[key] for key in _SCORES if key in result}
    scores |= {f"loss_{row['storey']}": row["loss"] for row in result.get("storeys", [])}
    for name, value in result.get("equation", {}).items():
        entries = np.ravel(value).tolist()
        for n, entry in enumerate(entries, start=1):
            scores[f"equation/{name}" + f"_{n}" * (len(entries) > 1)] = entry
    return scores


def _texts(settings: Any) -> Iterator[str]:
    if isinstance(settings, dict | list):
        for part in settings.values() if isinstance(settings, dict) else settings:
            yield from _texts(part)
    elif isinstance(settings, str):
        yield settings
