"""The parallel physics-informed neural network (P-PINN)."""

from shm_lightning.identify.ppinn.module import PPINN
from shm_lightning.identify.ppinn.motion import EquationOfMotion
from shm_lightning.identify.ppinn.schedule import Schedule

__all__ = ["PPINN", "EquationOfMotion", "Schedule"]
