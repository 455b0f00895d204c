"""The program behind `lightning`, `shm` and `python -m shm_lightning`."""

import argparse
import sys
from importlib import import_module
from importlib.metadata import version

from shm_lightning.errors import InputError

BAD_INPUT = 2
INTERRUPTED = 130

# A command's module is imported only when it runs, since Lightning takes seconds to load.
_COMMANDS = {
    "fit": ("training", "train a model from a config"),
    "validate": ("training", "give a checkpoint's loss terms and result"),
    "test": ("training", "the same, scored against any planted damage"),
    "predict": ("training", "write a checkpoint's result"),
    "simulate": ("simulate", "write a simulated record and its site file"),
}


def main(arguments: list[str] | None = None) -> int:
    """Run a command. The status is 0 for a result, 2 for bad input, 3 for an unreliable result."""
    arguments = sys.argv[1:] if arguments is None else arguments
    parser = argparse.ArgumentParser(
        prog="shm",
        description="Find structural damage from acceleration records.",
        epilog="`shm COMMAND --help` lists a command's options.",
    )
    parser.add_argument("--version", action="version", version=version("shm-lightning"))
    commands = parser.add_subparsers(dest="command", metavar="COMMAND", required=True)
    for name, (_, summary) in _COMMANDS.items():
        commands.add_parser(name, help=summary)
    command = parser.parse_args(arguments[:1]).command
    try:
        module = import_module(f"shm_lightning.cli.{_COMMANDS[command][0]}")
        return int(module.run(command, arguments[1:]))
    except (InputError, argparse.ArgumentError) as error:
        print(f"error: {error}", file=sys.stderr)
        return BAD_INPUT
    except KeyboardInterrupt:
        return INTERRUPTED
