"""The program behind `lightning`, `shm` and `python -m shm_lightning`."""

import argparse
import gc
import re
import sys
from importlib import import_module
from importlib.metadata import version
from types import ModuleType

from shm_lightning.cli.streams import forgiving_streams
from shm_lightning.errors import InputError, root_cause

BAD_INPUT = 2
INTERRUPTED = 130

# A command's module is imported only when it runs, since Lightning takes seconds to load.
_COMMANDS = {
    "init": ("init", "write the configs and an example into a folder"),
    "inspect": ("inspect", "list a file's channels, units, rate and problems"),
    "modes": ("modes", "find frequencies, damping and shapes, and write a report"),
    "event": ("event", "find what one earthquake did: drift, and any lasting loss of stiffness"),
    "identify": ("identify", "find each storey's loss of stiffness, and write a report"),
    "monitor": ("monitor", "follow the modes through many records, and raise alarms"),
    "classify": (
        "classify",
        "give each record's class by a trained classifier, and write a report",
    ),
    "fit": ("training", "train a model from a config"),
    "validate": ("training", "score a checkpoint on its validation data"),
    "test": ("training", "score it on its test data, or against planted damage"),
    "predict": ("training", "write a checkpoint's losses or verdicts"),
    "sweep": ("sweep", "fit every mix of your configs, options and seeds"),
    "reproduce": ("reproduce", "make the papers' tables and figures"),
    "simulate": ("simulate", "write a simulated record and its site file"),
}


def main(arguments: list[str] | None = None) -> int:
    """Run a command. The status is 0 for a result, 2 for bad input, 3 for an unreliable result."""
    with forgiving_streams():
        return _run(sys.argv[1:] if arguments is None else arguments)


def _run(arguments: list[str]) -> int:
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
        return int(_load(f"shm_lightning.cli.{_COMMANDS[command][0]}").run(command, arguments[1:]))
    except (InputError, argparse.ArgumentError) as error:
        message = str(error) if isinstance(error, InputError) else option_problem(error)
        print(f"error: {message}", file=sys.stderr)
        return BAD_INPUT
    except KeyboardInterrupt:
        return INTERRUPTED


def _load(name: str) -> ModuleType:
    """Import with no hunt for garbage, now or at exit, among objects that are there to stay."""
    if name not in sys.modules:
        gc.disable()
        try:
            import_module(name)
            gc.freeze()
        finally:
            gc.enable()
    return sys.modules[name]


def option_problem(error: argparse.ArgumentError) -> str:
    """The option and its first fault. jsonargparse also lists every type that it tried."""
    keys = ".".join(re.findall(r'Parser key "(.+?)":', str(error)))
    fault = re.sub(r"<class '(?:\w+\.)*(\w+)'>", r"\1", str(root_cause(error)).splitlines()[0])
    return f"{keys + ': ' if keys else ''}{fault.rstrip('.')}. --help lists the options."
