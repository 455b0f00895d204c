"""Labelled records, with a folder a class."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any

import torch
from lightning.pytorch import LightningDataModule
from torch.utils.data import DataLoader

from shm_lightning.classify.classifier import Batch
from shm_lightning.classify.examples import Channels, Example
from shm_lightning.classify.record_files import Subfolders, class_records, entries, records_to_judge
from shm_lightning.classify.splits import Splits, Task, split
from shm_lightning.classify.verdicts import UNKNOWN
from shm_lightning.classify.windows import Protocol, Windows
from shm_lightning.errors import InputError

_log = logging.getLogger("shm_lightning")
_ONE_RECORD = (
    "Each folder within a class is read as one record, with its files as the channels. If they are "
    "separate records, give --data.subfolders group."
)


class FolderDataModule(LightningDataModule):
    """Records in ROOT/CLASS/RECORD, of any length, with the same channels and rate.

    Each class's records go 6 : 2 : 2 to training, validation and the test.

    Args:
        root: The folder of the classes' folders.
        rate: Hz, where the files do not say.
        columns: The channels to use, by name or by number from 1; by default all but the time.
        window: In samples; null for two thirds of the shortest record.
        step: Between windows, in samples; by default `window`, or a quarter of one left null.
        protocol: `paper` scales each record to 0–1 and splits the windows at random, 8 : 2.
        test_pattern: Test on the records whose file names match this, such as `load0*`.
        predict: The records for `lightning predict`; by default the test records.
        batch_size: Windows a step.
        seed: For the split.
        subfolders: What a folder within a class is, where its files do not show it: one `record`,
            or a `group` of records.
    """

    simulated = False
    to_predict: list[Example]

    def __init__(
        self,
        root: str | None = None,
        rate: float | None = None,
        columns: list[int | str] | None = None,
        window: int | None = 50,
        step: int | None = None,
        protocol: Protocol = "record",
        test_pattern: str | None = None,
        predict: list[str] | None = None,
        batch_size: int = 128,
        seed: int = 0,
        subfolders: Subfolders | None = None,
    ) -> None:
        super().__init__()
        for name, value in {
            "rate": rate,
            "window": window,
            "step": step,
            "batch_size": batch_size,
        }.items():
            if value is not None and not 0 < value < float("inf"):
                raise InputError(f"data.{name} must be above zero, not {value}.")
        if test_pattern and protocol == "paper":
            raise InputError("data.test_pattern needs `protocol: record`. Leave one out.")
        self.root, self.rate, self.columns, self.window, self.step = (
            root,
            rate,
            columns,
            window,
            step,
        )
        self.protocol, self.test_pattern, self.predict = protocol, test_pattern, predict
        self.batch_size, self.seed, self.subfolders = batch_size, seed, subfolders

    def files(self) -> Mapping[str, Sequence[Path]]:
        """Each class's records."""
        if self.root is None:
            raise InputError("Name your records: --data.root DIR, with a folder a class in it.")
        classes = filter(Path.is_dir, entries(Path(self.root)))
        return {folder.name: class_records(folder, self.subfolders) for folder in classes}

    def load(self) -> tuple[list[str], list[Example], Channels]:
        files, examples, channels = self.files(), [], Channels(columns=self.columns)
        if len(files) < 2:
            raise InputError(
                f"{self.root}: {len(files)} classes. Put two or more in it, each in its own folder."
            )
        for label, (name, paths) in enumerate(files.items()):
            if not paths or name == UNKNOWN:
                problem = (
                    "is the verdict for strange records. Rename it"
                    if paths
                    else "has no records. Add some"
                )
                raise InputError(f"{self.root}: class {name!r} {problem}.")
            for path in paths:
                example, channels = channels.read(path, self.rate, "--data.rate")
                remarks = example.remarks + (_ONE_RECORD,) * (path.is_dir() and not self.subfolders)
                examples.append(replace(example, label=label, remarks=remarks))
                for fault in example.faults:
                    _log.warning("%s", fault)
        return list(files), examples, channels

    @cached_property
    def splits(self) -> Splits:
        classes, examples, channels = self.load()
        task = Task(
            classes, channels, self.protocol, self.window or 0, self.step or 0, self.simulated
        )
        return split(examples, task, self.test_pattern, self.seed)

    def choose_records(self, task: Task) -> None:
        """Set what `lightning predict` judges."""
        names = records_to_judge(self.predict or [], task.channels)
        read = (task.channels.read(name, self.rate, "--data.rate")[0] for name in names)
        self.to_predict = list(read) or list(self.splits.test.examples)

    def train_dataloader(self) -> DataLoader[Any]:
        return self._loader(self.splits.train, shuffle=True)

    def val_dataloader(self) -> DataLoader[Any]:
        return self._loader(self.splits.validation)

    def test_dataloader(self) -> DataLoader[Any]:
        return self._loader(self.splits.test)

    def predict_dataloader(self) -> DataLoader[Any]:
        return DataLoader(range(len(self.to_predict)), batch_size=None)  # type: ignore[arg-type]

    def _loader(self, windows: Windows, shuffle: bool = False) -> DataLoader[Any]:
        labels = torch.from_numpy(windows.labels)

        def gather(places: list[int]) -> Batch:
            return torch.from_numpy(windows.stack(places)), labels[places], torch.tensor(places)

        return DataLoader(range(len(windows)), self.batch_size, shuffle=shuffle, collate_fn=gather)  # type: ignore[arg-type]
