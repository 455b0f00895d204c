import json
from dataclasses import dataclass
from pathlib import Path

import pytest
from hypothesis import settings

from shm_lightning.cli.main import main

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")

CONFIGS = Path(__file__).parents[1] / "configs"


@dataclass
class Run:
    status: int
    out: str
    err: str

    @property
    def folder(self):
        return Path(self.out.rsplit("Run folder: ", 1)[1].splitlines()[0]).resolve()

    @property
    def checkpoint(self):
        return self.folder / "checkpoints" / "last.ckpt"

    @property
    def result(self):
        return json.loads((self.folder / "result.json").read_text())

    @property
    def losses(self):
        return [storey["loss"] for storey in self.result["storeys"]]


@pytest.fixture
def shm(capsys, tmp_path, monkeypatch):
    """Run the real entry point in an empty folder. `config` names a file in configs/."""
    monkeypatch.chdir(tmp_path)

    def run(command, *arguments, config=None):
        chosen = [f"--config={CONFIGS / config}.yaml"] if config else []
        status = main([command, *chosen, *map(str, arguments)])
        return Run(status, *capsys.readouterr())

    return run


@pytest.fixture(scope="session")
def shared_data():
    """Measured records and sample files. They are other people's, and lie outside."""
    folder = Path(__file__).parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("the measured data and sample files are not in ../shared/data")
    return folder
