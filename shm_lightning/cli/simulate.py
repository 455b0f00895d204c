"""`shm simulate`."""

from pathlib import Path

from jsonargparse import ArgumentParser

from shm_lightning.records.writing import record_csv, site_yaml
from shm_lightning.report.folders import check_free, output_folder, publish
from shm_lightning.structures.simulation import simulate

_FILES = ("record.csv", "site.yaml", "simulation.yaml")


def run(command: str, arguments: list[str]) -> int:
    parser = ArgumentParser(
        prog=f"shm {command}",
        description="Write a simulated record, its site file and the settings that made it.",
        exit_on_error=False,
    )
    parser.add_argument("--config", action="config", help="A YAML file of these options.")
    parser.add_argument("--out", help="The folder; by default a new one under logs/simulate.")
    parser.add_function_arguments(simulate)
    settings = parser.parse_args(arguments)
    settings.pop("config")
    out = settings.pop("out")
    check_free(out, _FILES)
    simulation = simulate(**settings)

    settings["damage"] = simulation.true_loss.tolist()
    files = {
        "record.csv": record_csv(simulation.record),
        "site.yaml": site_yaml(simulation.record, simulation.structure),
        "simulation.yaml": parser.dump(settings).encode(),
    }
    publish(files, folder := output_folder(out, Path("logs/simulate"), _FILES))
    print(f"Simulated {simulation.record.duration:g} s at {simulation.record.rate:g} Hz.")
    print(*(folder / name for name in _FILES), sep="\n")
    return 0
