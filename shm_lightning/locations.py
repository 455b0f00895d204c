"""Where the packages and the configs lie."""

from pathlib import Path

ROOT = Path(__file__).parents[1]
_INSTALLED = ROOT / "shm_lightning" / "configs"  # a wheel holds the repository's folder here
CONFIGS = _INSTALLED if _INSTALLED.is_dir() else ROOT / "configs"
