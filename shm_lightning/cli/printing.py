"""An estimate on the terminal."""

from pathlib import Path

from rich.console import Console
from rich.table import Table

from shm_lightning.arrays import Array
from shm_lightning.identify.estimate import Estimate


def print_estimate(estimate: Estimate, true_loss: Array | None, folder: Path) -> None:
    # No markup: messages quote users' file and column names.
    console = Console(markup=False, highlight=False, emoji=False, soft_wrap=True)
    columns = {"Loss": estimate.loss} | ({} if true_loss is None else {"Planted": true_loss})
    table = Table()
    for heading in ("Storey", *columns):
        table.add_column(heading, justify="right")
    for storey, losses in enumerate(zip(*columns.values(), strict=True), start=1):
        table.add_row(str(storey), *(f"{loss:z.2%}" for loss in losses))
    simulated = ", from a simulated record" if estimate.simulated else ""
    console.print(f"Loss of stiffness by storey, lowest first{simulated}:", table, sep="\n")
    for note in estimate.notes:
        console.print(note)
    console.print(f"Status: {estimate.status}", style="bold red" if estimate.reasons else "bold")
    for reason in estimate.reasons:
        console.print(f"- {reason}", style="red")
    console.print(f"Run folder: {folder}")
