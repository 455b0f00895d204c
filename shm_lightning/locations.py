"""Where the packages and the configs lie, side by side, in a clone and in an installation alike."""

from pathlib import Path

ROOT = Path(__file__).parents[1]
CONFIGS = ROOT / "configs"
