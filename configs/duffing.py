"""A cubic (Duffing) spring in the lowest storey: its equation, and a simulated record."""

import numpy as np
import torch
from scipy.integrate import solve_ivp

from datamodules.measurement import MeasurementDataModule
from shm_lightning import EquationOfMotion, Record, Structure, Survey, shear_frame


class Duffing(EquationOfMotion):
    def __init__(self):
        super().__init__()
        self.cubic = torch.nn.Parameter(torch.tensor(0.0))  # N/m³

    def forward(self, frame, motion):
        forces = super().forward(frame, motion)  # M ü + C u̇ + K(α) u: (time, floor), N
        forces[:, 0] += self.cubic * motion.displacement[:, 0] ** 3
        return forces


class Released(MeasurementDataModule):
    """Two undamped storeys of 1e5 kg and 2e8 N/m, let go from a sway, with noise at 30 dB."""

    def __init__(self, loss: float = 0.2, cubic: float = 2e11, seed: int = 0):
        super().__init__()
        self.true_loss = np.array([loss, 0])
        stiffness = shear_frame([1e5, 1e5], 2e8 * (1 - self.true_loss)).stiffness_matrix

        def rates(_, state):
            return np.r_[state[2:], -(stiffness @ state[:2] + [cubic * state[0] ** 3, 0]) / 1e5]

        time = np.arange(0, 3, 1 / 200)
        states = solve_ivp(rates, (0, 3), [0.02, 0.02, 0, 0], "DOP853", time, rtol=1e-9).y.T
        clean = np.array([rates(0, state)[2:] for state in states])
        noise = 0.0316 * clean.std(0) * np.random.default_rng(seed).normal(size=clean.shape)
        record = Record(200, clean + noise, floors=(1, 2), simulated=True)
        structure = Structure(mass=[1e5, 1e5], stiffness=[2e8, 2e8], model="shear")
        self.survey = Survey(structure, "free", [record])
