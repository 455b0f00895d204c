"""The files of an estimate, made in memory so that they can be written all at once."""

from shm_lightning.arrays import Array
from shm_lightning.identify.estimate import Estimate
from shm_lightning.identify.scoring import errors
from shm_lightning.report import figures
from shm_lightning.report.encoding import as_csv, as_json, as_png


def result_files(estimate: Estimate, true_loss: Array | None) -> dict[str, bytes]:
    """The figures, the table and `result.json`, by name."""
    drawn = {"damage.png": figures.damage_figure(estimate, true_loss)}
    if estimate.traces:
        drawn["acceleration.png"] = figures.acceleration_figure(estimate)
    if estimate.spectra:
        drawn["spectra.png"] = figures.spectra_figure(estimate.spectra)
    result = estimate.to_json()
    if true_loss is not None:
        result["truth"] = {"loss": true_loss.tolist(), **errors(estimate.loss, true_loss)}
    rows = [
        storey | {"status": estimate.status, "data": result["data"]} for storey in result["storeys"]
    ]
    files = {name: as_png(figure) for name, figure in drawn.items()}
    return files | {"storeys.csv": as_csv(rows), "result.json": as_json(result)}
