"""The P-PINN paper's ablations, on its recipe and on ours."""

from dataclasses import replace
from functools import partial
from typing import Any

from shm_lightning.studies.tables import ppinn_figures
from shm_lightning.studies.tables.ppinn_cells import DEFINITION, scores, simulated_cell
from shm_lightning.studies.tables.table import Plan, Table, origin, summary
from shm_lightning.studies.trials import Trial

_SHORT_EPOCHS = 2000  # of the paper's recipe, unless the plan asks for all
# The paper's config, the damage, the same change to our recipe, and the paper's result.
_VARIANTS: dict[str, tuple[str, str, dict[str, Any], str]] = {
    "Case 3, unchanged": ("ppinn_paper", "case3", {}, "1.95%"),
    "Case 3, one shared network": (
        "ppinn_shared",
        "case3",
        {"shared_network": True},
        "does not converge in 100,000 epochs",
    ),
    "Case 1, unchanged": ("ppinn_paper", "case1", {}, "2.15%"),
    "Case 1, no scaling": (
        "ppinn_unscaled",
        "case1",
        {"scale": False},
        "does not converge; the loss stays near 3.5e9",
    ),
}


def ablations(plan: Plan) -> Table:
    def trial(recipe: str, variant: str, seed: int) -> Trial:
        config, case, changes, _ = _VARIANTS[variant]
        data = {"damage": case, "snr_db": None}
        if recipe == "paper":
            epochs = None if plan.recipe == "paper" else _SHORT_EPOCHS
            return simulated_cell(plan, "ppinn", data, config, epochs)(seed)
        data["excitation"], own_epochs = "white_noise", replace(plan, epochs=None)
        return simulated_cell(own_epochs, "ppinn", data, "ppinn_exp", **changes)(seed)

    grid = [(recipe, variant) for recipe in ("paper", "default") for variant in _VARIANTS]
    results = plan.run({(row, "ppinn"): partial(trial, *row) for row in grid})
    rows, figures = [], {}
    for row in grid:
        (recipe, variant), cell = row, results[row, "ppinn"]
        config, case, _, printed = _VARIANTS[variant]
        rows.append(
            {
                "Recipe": recipe,
                "Variant": variant,
                "Epochs": trial(*row, 0).config["trainer"]["max_epochs"],
                "The paper's": printed,
                **scores(results, row, ("ppinn",)),
                "Last loss": summary(cell, lambda result: result["history"][-1][1], ".2e"),
            }
        )
        name = f"{'default-' * (recipe == 'default')}{config}-{case}.png"
        figures[name] = ppinn_figures.convergence(cell, f"{variant}; {recipe} recipe", plan.quick)
    notes = [
        DEFINITION,
        "The paper's recipe needs RECIPE=paper for its full 40,000 and 100,000 epochs; with fewer, "
        "even its unchanged variants may not have converged. So our default recipe, which does "
        "converge, has the same variants. It keeps its own epochs.",
    ]
    return Table("P-PINN ablations", rows, origin(results), notes, results, figures)
