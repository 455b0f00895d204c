"""The P-PINN paper's tables."""

from collections.abc import Callable
from functools import partial
from typing import Any

from shm_lightning.structures import anjneya_roy
from shm_lightning.structures.simulation import DAMAGE_CASES
from shm_lightning.studies.tables import ppinn_figures
from shm_lightning.studies.tables.ppinn_cells import (
    DEFINITION,
    NAMES,
    epoch_changes,
    recipe_note,
    scores,
    simulated_cell,
    storey_losses,
)
from shm_lightning.studies.tables.table import Plan, Table, origin
from shm_lightning.studies.trials import Trial

_CASES, _NOISE = ("case1", "case2", "case3"), (None, 30, 20, 10)
_STOREY_EPOCHS = 50_000
_ASSUMED = "The frame and some losses are assumed, so the paper's problem is not quite ours."

# What the paper's text gives: the P-PINN's error, and then the baseline's.
_PRINTED: dict[tuple[str, str, int | None], tuple[str, str]] = {
    ("white_noise", "case1", None): ("2.15%", "2.36%; false loss up to 0.015"),
    **{("white_noise", "case1", snr): ("under 2%", "") for snr in _NOISE[1:]},
    ("white_noise", "case2", None): ("0.31% and 1.55%", "0.82% and 3.13%; false loss up to 0.015"),
    ("white_noise", "case2", 10): ("under 1.65%", ""),
    ("white_noise", "case3", None): ("1.95%", ""),
    ("white_noise", "case3", 10): ("2.47%", ""),
    ("el_centro", "case1", None): ("about 1%", ""),
    ("el_centro", "case1", 10): ("5.50%", ""),
    ("el_centro", "case2", None): ("at most 3.91%", ""),
    ("el_centro", "case2", 10): ("at most about 7%", ""),
    ("el_centro", "case3", None): ("1.82%", ""),
    ("el_centro", "case3", 10): ("6.45%", ""),
}


def damage_cases(plan: Plan) -> Table:
    printed = {"case2": [2], "case3": [0, 3]}
    rows = [
        {"Storey": n + 1, "The paper's index": f"α{6 - n}"}
        | {
            case: f"{DAMAGE_CASES[case][n]:.2f}"
            + " (assumed)"
            * (n not in printed.get(case, []) and (case == "case1" or bool(DAMAGE_CASES[case][n])))
            for case in _CASES
        }
        for n in range(6)
    ]
    figures = {
        "cases.png": ppinn_figures.by_storey(
            {case: DAMAGE_CASES[case] for case in _CASES}, "Planted loss"
        )
    }
    notes = ["Assumed: storeys of 2e8 N/m, and floors of 1e5 kg, or 1e6 for the paper's recipe."]
    return Table(
        "P-PINN Table 1: the damage cases",
        rows,
        "settings of simulated records",
        notes,
        figures=figures,
    )


def laboratory_masses(plan: Plan) -> Table:
    given = plan.anjneya_roy.get("mass")
    masses, source = given or anjneya_roy.frame(False).mass, "given" if given else "assumed"
    rows = [
        {"Floor": n, "Mass (kg)": f"{mass:.3f} ({source})"}
        for n, mass in enumerate(masses, start=1)
    ]
    figures = {"masses.png": ppinn_figures.by_storey({source: masses}, "Mass (kg)")}
    data = "the user's settings" if given else "settings of the simulated stand-in"
    return Table(
        "P-PINN Table 4: the laboratory frame's masses",
        rows,
        data,
        ["The paper's text gives none."],
        figures=figures,
    )


def noise_study(excitation: str, title: str, plan: Plan) -> Table:
    methods = ("ppinn", "rsm", "spectral")
    grid = [(case, snr) for case in _CASES for snr in ((None, 10) if plan.quick else _NOISE)]
    cells = {
        (row, method): simulated_cell(
            plan, method, {"excitation": excitation, "damage": row[0], "snr_db": row[1]}
        )
        for row in grid
        for method in methods
    }
    results = plan.run(cells)
    labels = {row: "no noise" if row[1] is None else f"{row[1]} dB" for row in grid}
    rows = [
        {"Case": row[0][-1], "Noise": labels[row]}
        | dict(
            zip(
                ("The paper's P-PINN", "The paper's RSM"),
                _PRINTED.get((excitation, *row), ("", "")),
                strict=True,
            )
        )
        | scores(results, row, methods)
        | storey_losses(results[row, "ppinn"])
        for row in grid
    ]
    figures = {}
    for case in _CASES:
        by_noise = {labels[row]: results[row, "ppinn"] for row in grid if row[0] == case}
        by_method = {NAMES[method]: results[(case, None), method] for method in methods}
        figures[f"{case}-convergence.png"] = ppinn_figures.convergence(
            by_noise["no noise"], f"{case}, no noise", plan.quick
        )
        figures[f"{case}-noise.png"] = ppinn_figures.bars(by_noise, f"{case}, P-PINN", plan.quick)
        figures[f"{case}-methods.png"] = ppinn_figures.bars(
            by_method, f"{case}, no noise", plan.quick
        )
    notes = [DEFINITION, _ASSUMED, recipe_note(plan, cells[grid[0], "ppinn"](0))]
    return Table(title, rows, origin(results), notes, results, figures)


def laboratory_frame(plan: Plan) -> Table:
    methods, changes = ("ppinn", "rsm", "spectral"), dict[str, Any](epoch_changes(plan))
    if plan.recipe == "paper":
        paper = Trial.of("ppinn", "ppinn_paper", 0, changes).config
        changes = {section: paper[section] for section in ("model", "trainer")}
    changes |= {f"data.init_args.{key}": value for key, value in plan.anjneya_roy.items()}
    printed = {
        "healthy": ("false loss 0.0007", ""),
        "damaged": ("14%; no false loss", "1.08%; false loss up to 0.21"),
    }

    def trial(state: str, method: str, seed: int) -> Trial:
        return Trial.of(
            method, "ppinn_anjneya_roy", seed, changes | {"data.init_args.state": state}
        )

    results = plan.run(
        {(s, method): partial(trial, s, method) for s in printed for method in methods}
    )
    rows = [
        {"State": state, "The paper's P-PINN": ours, "The paper's RSM": theirs}
        | scores(results, state, methods)
        | storey_losses(results[state, "ppinn"])
        for state, (ours, theirs) in printed.items()
    ]
    figures = {}
    for state in printed:
        figures[f"{state}-convergence.png"] = ppinn_figures.convergence(
            results[state, "ppinn"], state, plan.quick
        )
        figures[f"{state}-methods.png"] = ppinn_figures.bars(
            {NAMES[m]: results[state, m] for m in methods}, state, plan.quick
        )
    notes = [
        DEFINITION,
        "The paper's figures are for the measured frame. The healthy record is the damaged one's "
        "baseline, and is itself held against the published sections.",
        recipe_note(plan, trial("healthy", "ppinn", 0)),
    ]
    return Table(
        "P-PINN Table 5: the Anjneya–Roy frame", rows, origin(results), notes, results, figures
    )


def _size_study(
    plan: Plan, title: str, setting: str, printed: dict[int, tuple[str, str]], epochs: int | None
) -> Table:
    methods = ("ppinn", "ukf", "spectral")

    def cell(size: int, method: str) -> Callable[[int], Trial]:
        data = {"excitation": "white_noise", "damage": "case3", setting: size}
        return simulated_cell(
            plan, method, data, "ppinn_paper" if plan.recipe == "paper" else "ppinn_large", epochs
        )

    results = plan.run(
        {(size, method): cell(size, method) for size in printed for method in methods}
    )
    rows = [
        {setting.capitalize(): size, "The paper's P-PINN": ours, "The paper's UKF": theirs}
        | scores(results, size, methods)
        for size, (ours, theirs) in printed.items()
    ]
    curves = {
        NAMES[method]: {size: results[size, method] for size in printed} for method in methods
    }
    figures = {"errors.png": ppinn_figures.errors_by_size(curves, setting.capitalize(), plan.quick)}
    notes = [
        DEFINITION,
        "Assumed: Case 3, repeated up the frame; white noise at 30 dB; the middle durations.",
        recipe_note(plan, cell(min(printed), "ppinn")(0)),
    ]
    return Table(title, rows, origin(results), notes, results, figures)


def storey_study(plan: Plan) -> Table:
    sizes = (3, 6) if plan.quick else (3, 6, 10, 12, 15, 20, 25, 30)
    printed = dict.fromkeys(sizes, ("under 10%", "80% to 96%"))
    epochs = _STOREY_EPOCHS if plan.recipe == "paper" else None
    return _size_study(plan, "P-PINN Table 6: more storeys", "storeys", printed, epochs)


def duration_study(plan: Plan) -> Table:
    ukf = {15: "about 30%", 100: "over 350%"}
    printed = {
        s: ("under 3.2%", ukf.get(s, "")) for s in ((4, 6) if plan.quick else (15, 30, 50, 75, 100))
    }
    return _size_study(
        plan, "P-PINN Table 7: longer records, in seconds", "duration", printed, None
    )
