"""Writing an estimate into a run's folder."""

import json
from pathlib import Path

from shm_lightning.arrays import Array
from shm_lightning.identify.estimate import Estimate
from shm_lightning.identify.scoring import errors
from shm_lightning.report.figures import acceleration_figure, damage_figure


def write_result(estimate: Estimate, true_loss: Array | None, folder: Path) -> list[Path]:
    """Write the figures and `result.json`, and return the figures' paths."""
    figures = {
        folder / "damage.png": damage_figure(estimate, true_loss),
        folder / "acceleration.png": acceleration_figure(estimate),
    }
    for path, figure in figures.items():
        figure.savefig(path, dpi=110)
    result = estimate.to_json()
    if true_loss is not None:
        result["truth"] = {"loss": true_loss.tolist(), **errors(estimate.loss, true_loss)}
    # Renamed into place, so that an interrupted run leaves no half of a result.
    partial = folder / "result.json.part"
    partial.write_text(json.dumps(result, indent=2, allow_nan=False) + "\n", encoding="utf-8")
    partial.replace(folder / "result.json")
    return list(figures)
