"""The five-storey laboratory frame of the IPM-PCNN paper."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from datamodules.folders import FolderDataModule
from shm_lightning.classify.examples import Channels, Example
from shm_lightning.errors import InputError
from shm_lightning.structures import iit_mandi

_CHANNELS = 12


class IitMandiDataModule(FolderDataModule):
    """Hammer tests of a steel frame, healthy and with three grades of damage to one beam.

    The records are published: Hoda, Kuncham and Sen, Data in Brief 45, 108692, 2022. This loader is
    untried on them and assumes nothing of their layout: give `root`, `patterns` and `columns`.
    With `root` alone it reads a folder a class, and with no `root` it gives a simulated stand-in.

    Args:
        patterns: For each class, the pattern of its files under `root`, such as `D1/*.csv`.
        records: Of each class in the stand-in.
        snr_db: The stand-in's RMS over its noise's.
    """

    def __init__(
        self,
        patterns: dict[str, str] | None = None,
        records: int = 9,
        snr_db: float = 20.0,
        **settings: Any,
    ) -> None:
        super().__init__(**settings)
        self.patterns, self.records, self.snr_db = patterns, records, snr_db
        self.simulated = self.root is None
        if self.simulated and (patterns or self.columns or self.rate not in (None, iit_mandi.RATE)):
            raise InputError(
                "data.patterns, data.columns and data.rate are for files. Give --data.root too."
            )
        if patterns and len(self.columns or ()) != _CHANNELS:
            raise InputError(
                "Give the twelve acceleration columns as data.columns, by name or number."
            )
        if records < 1:
            raise InputError(f"data.records must be 1 or more, not {records}.")
        if patterns:
            self.rate = self.rate or iit_mandi.RATE

    def files(self) -> Mapping[str, Sequence[Path]]:
        if not self.patterns:
            return super().files()
        if not (root := Path(str(self.root))).is_dir():
            raise InputError(f"{root}: no such folder. Download the data set into it.")
        return {
            name: sorted(root.glob(pattern.lstrip("/") or "*"))
            for name, pattern in self.patterns.items()
        }

    def load(self) -> tuple[list[str], list[Example], Channels]:
        if not self.simulated:
            return super().load()
        names = [f"column{n + 1}" for n in range(_CHANNELS)]
        channels = Channels(iit_mandi.RATE, names=names, units=["m/s2"] * _CHANNELS)
        return list(iit_mandi.STATES), stand_in(self.records, self.snr_db, self.seed), channels


def stand_in(records: int, snr_db: float, seed: int) -> list[Example]:
    """Simulated records of each state."""
    return [
        Example(
            iit_mandi.RATE,
            iit_mandi.hammer_test(
                iit_mandi.frame(loss), snr_db, np.random.default_rng([seed, label, n])
            ),
            source=f"simulated {state} {n + 1}",
            label=label,
        )
        for label, (state, loss) in enumerate(iit_mandi.STATES.items())
        for n in range(records)
    ]
