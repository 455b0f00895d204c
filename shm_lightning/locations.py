"""Where the packages and the configs lie."""

import sys
from pathlib import Path

ROOT = Path(__file__).parents[1]
_INSTALLED = ROOT / "shm_lightning" / "configs"  # a wheel holds the repository's folder here
CONFIGS = _INSTALLED if _INSTALLED.is_dir() else ROOT / "configs"


def allow_own_classes() -> None:
    """Let a `class_path` name a file in the working folder. It comes last, so it hides nothing."""
    if "" not in sys.path:
        sys.path.append("")
