"""The tables by name, which is also each one's Make target."""

from collections.abc import Callable
from functools import partial

from shm_lightning.studies.tables import pcnn, ppinn, ppinn_ablations
from shm_lightning.studies.tables.table import Plan, Table

TABLES: dict[str, Callable[[Plan], Table]] = {
    "ppinn-table1": ppinn.damage_cases,
    "ppinn-table2": partial(ppinn.noise_study, "white_noise", "P-PINN Table 2: white noise"),
    "ppinn-table3": partial(ppinn.noise_study, "el_centro", "P-PINN Table 3: El Centro"),
    "ppinn-table4": ppinn.laboratory_masses,
    "ppinn-table5": ppinn.laboratory_frame,
    "ppinn-table6": ppinn.storey_study,
    "ppinn-table7": ppinn.duration_study,
    "ppinn-ablations": ppinn_ablations.ablations,
    "pcnn-table1": pcnn.window_counts,
    "pcnn-table2": pcnn.grid_search,
    "pcnn-table3": partial(pcnn.layers, "IPM-PCNN Table 3: 1DCNN and 2DCNN", ("cnn1d", "cnn2d")),
    "pcnn-table4": partial(pcnn.layers, "IPM-PCNN Table 4: its layers", ("ipm_pcnn",)),
    "pcnn-table5": pcnn.accuracies,
    "pcnn-table7": pcnn.overall_scores,
    "pcnn-per-class": pcnn.class_scores,
}
