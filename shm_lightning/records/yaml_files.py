"""YAML that people type, with a remedy for each usual slip."""

import re
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML, YAMLError
from ruamel.yaml.constructor import ConstructorError, DuplicateKeyError, SafeConstructor

from shm_lightning.errors import InputError
from shm_lightning.records.files import read_text

_QUOTED_OR_COMMENT = r"""(?<!\w)(?:'[^'\n]*'|"[^"\n]*")|(?:^|(?<=\s))#.*"""
# On its own, a ? starts a key in YAML. In a draft it is a value yet to be given.
_BLANK = re.compile(
    rf"{_QUOTED_OR_COMMENT}|(?P<blank>(?<=[\s\[{{,])\?+(?=[ \t]*(?:$|[,\]}}#:])))", re.M
)
_NO_SPACE = re.compile(r"(?:^\s*|[{,]\s*)(\w+):([^\s,}\\/][^,}]*)")
_COMMA_IN_A_NUMBER = re.compile(r"\[[-\d\s.,e]*?(\d+,\d+), [-\d\s.,e]*\d,\d[-\d\s.,e]*\]")


class _Constructor(SafeConstructor):
    """Keeps a date as its text, since it is only ever a name here."""

    def construct_date(self, node: Any) -> str:
        try:
            self.construct_yaml_timestamp(node)
        except ValueError as error:
            problem = (
                f"{node.value} is no date. Correct it, as 2024-02-28, or quote it if it is a "
                f"name, as '{node.value}'"
            )
            raise _SlipError(problem=problem, problem_mark=node.start_mark) from error
        return str(node.value)


class _SlipError(ConstructorError):
    """Its problem has the remedy in it."""


_Constructor.add_constructor("tag:yaml.org,2002:timestamp", _Constructor.construct_date)


def read_yaml(path: Path) -> Any:
    text = read_text(path).replace("\N{NO-BREAK SPACE}", " ")
    _refuse_misleading_lines(path, text)
    yaml = YAML(typ="safe", pure=True)
    yaml.Constructor = _Constructor
    try:
        return yaml.load(_BLANK.sub(lambda found: "'?'" if found["blank"] else found[0], text))
    except (YAMLError, ValueError, RecursionError) as error:
        mark = getattr(error, "problem_mark", None)
        place = f", line {mark.line + 1}" if mark else ""
        raise InputError(f"{path}{place}: {_explained(error)}.") from error


def _explained(error: Exception) -> str:
    problem = str(getattr(error, "problem", None) or error)
    if isinstance(error, _SlipError):
        return problem
    if isinstance(error, DuplicateKeyError):
        return (
            f"{problem.partition(' with value')[0]}. Give each key once, and put several sensors "
            "of one floor in a list, as `1: [A1a, A1b]`"
        )
    return f"{problem}. Write each line as `rate: 200`, and indent with spaces"


def _refuse_misleading_lines(path: Path, text: str) -> None:
    """YAML takes `rate:200` for one word, and `[3,5, 2,8]` for four numbers."""
    for number, whole in enumerate(text.split("\n"), start=1):
        line = re.sub(_QUOTED_OR_COMMENT, "''", whole)
        starts_a_key = (f for f in _NO_SPACE.finditer(line) if _is_key(line, f))
        if found := next(starts_a_key, None):
            raise InputError(
                f"{path}, line {number}: no space after the colon in `{found[1]}:`. Write it as "
                f"`{found[1]}: {found[2].strip()}`."
            )
        if found := _COMMA_IN_A_NUMBER.search(line):
            raise InputError(
                f"{path}, line {number}: {found[1]} may be one number or two. Write numbers with "
                "a decimal point and no other mark, as [3.5, 12000]."
            )


def _is_key(line: str, found: re.Match[str]) -> bool:
    """Whether a word with a colon in it stands where a key should, and no `: ` ends it as one."""
    before = line[: found.start(1)]
    unclosed = re.sub(r"\[[^][]*\]|\{[^{}]*\}", "", before)
    in_mapping = not before.strip() or unclosed.rfind("{") > unclosed.rfind("[")
    return in_mapping and not re.search(r":(\s|$)", found[2])
