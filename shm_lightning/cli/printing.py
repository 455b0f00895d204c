"""An estimate on the terminal."""

from pathlib import Path

from shm_lightning.arrays import Array
from shm_lightning.cli.terminal import print_ending, print_table
from shm_lightning.identify.estimate import Estimate
from shm_lightning.report.wording import headline, span_columns, storey_columns


def print_estimate(estimate: Estimate, true_loss: Array | None, folder: Path) -> None:
    """An unreliable one's losses are only in its files, where its status stands beside them."""
    if not estimate.reasons:
        simulated = ", from a simulated record" if estimate.simulated else ""
        print(f"Loss of stiffness, lowest storey first{simulated}:")
        if spans := span_columns(estimate):
            print_table(spans)
        planted = {} if true_loss is None else {"Planted": [f"{loss:z.2%}" for loss in true_loss]}
        print_table(storey_columns(estimate) | planted)
    print_ending([*headline(estimate), *estimate.notes], estimate.reasons, folder)
