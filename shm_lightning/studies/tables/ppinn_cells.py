"""What the P-PINN paper's tables share: a cell's trials, and the columns made of their results."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from shm_lightning.studies.sweep import Result
from shm_lightning.studies.tables.table import Plan, finished, summary
from shm_lightning.studies.trials import Trial

NAMES = {"ppinn": "P-PINN", "spectral": "Spectral", "rsm": "RSM", "ukf": "UKF"}
_MOST_HEAVY_STOREYS = 12  # of the paper's recipe's 1e6 kg; more sway under three times in 15 s
ERROR, FALSE_LOSS = "mean_relative_error", "largest_false_loss"
DEFINITION = (
    "Error is the mean of |estimate − true| / true over the damaged storeys, and false loss the "
    "largest |estimate| on the others. Times are of one trial, among the sweep's other jobs."
)


def simulated_cell(
    plan: Plan,
    method: str,
    data: dict[str, Any],
    config: str = "",
    epochs: int | None = None,
    **model: Any,
) -> Callable[[int], Trial]:
    """`epochs` stands in for the config's where the plan gives none."""
    config = config or ("ppinn_paper" if plan.recipe == "paper" else "ppinn_exp")
    data = {"snr_db": 30, **({"duration": 4} if plan.quick else {}), **data}
    if plan.quick or data.get("storeys", 0) > _MOST_HEAVY_STOREYS:
        data["mass"] = 1e5
    changes = {f"data.init_args.{key}": value for key, value in data.items()}
    changes |= {f"model.init_args.{key}": value for key, value in model.items()}
    return lambda seed: Trial.of(method, config, seed, changes | epoch_changes(plan, epochs))


def epoch_changes(plan: Plan, usual: int | None = None) -> dict[str, int]:
    epochs = 2 if plan.quick else plan.epochs or usual
    return {"trainer.max_epochs": epochs} if epochs else {}


def recipe_note(plan: Plan, trial: Trial) -> str:
    return (
        f"The P-PINN ran the {plan.recipe} recipe for "
        f"{trial.config['trainer']['max_epochs']:,} epochs."
    )


def scores(results: dict[Any, list[Result]], row: Any, methods: tuple[str, ...]) -> dict[str, str]:
    """The columns of one row, whose results are keyed (row, method)."""
    cells = {}
    for method in methods:
        own, name = results[row, method], NAMES[method]
        seconds = [result["seconds"] for result in finished(own)]
        cells[f"{name} error"] = summary(own, ERROR)
        if any(FALSE_LOSS in r for cell in results.values() for r in cell):
            cells[f"{name} false loss"] = summary(own, FALSE_LOSS, ".4f")
        cells[f"{name} time (s)"] = f"{np.median(seconds):.3g}" if seconds else ""
    return cells


def storey_losses(results: list[Result], storeys: int = 6) -> dict[str, str]:
    """The paper counts its indices α from the top."""
    plain = [result | {"status": "ok"} for result in results]
    return {
        f"P-PINN, storey {n + 1} (α{storeys - n})": summary(
            plain, partial(lambda n, r: r["loss"][n], n), ".4f"
        )
        for n in range(storeys)
    }
