"""Simulated months of a shear building in the weather. It shares no code with the package."""

from datetime import datetime, timedelta

import numpy as np
import pandas as pd
from scipy import signal

START = datetime(2026, 3, 1)
PER_DEGREE = -0.003  # of the stiffness


def weather(rng, days):
    """°C at the given days: a season, the time of day, and fronts that last about three days."""
    hours = np.arange(0, days[-1] + 1, 1 / 24)
    fronts = signal.lfilter([1 / 6], [1, -1 + 1 / 72], rng.standard_normal(len(hours) + 500))[500:]
    season = 10 + 10 * np.sin(2 * np.pi * (days / 365 + rng.uniform()))
    daily = -rng.uniform(1, 4) * np.cos(2 * np.pi * (days - 0.1))
    return season + daily + rng.uniform(1, 3) * np.interp(days, hours, fronts)


def bridge_frequencies(rng, days):
    """°C as a thermometer reads them, and 3 to 8 frequencies as a tracker gives them, (time, mode).

    The frequencies lag the air. They also follow the traffic, a drift of their own and, in a third
    of the bridges, frost, none of which is measured. Some values are wild, and many are missing.
    """
    count, per_day = rng.integers(3, 9), 1 / (days[1] - days[0])
    air = weather(rng, days)
    core = pd.Series(air).ewm(halflife=rng.uniform(0.02, 0.5) * per_day).mean().to_numpy()
    shifts = np.outer(core, -rng.uniform(3e-4, 1.5e-3) * rng.uniform(0.6, 1.4, count))
    frost = (rng.uniform() < 1 / 3) * rng.uniform(0.003, 0.01) * np.clip(-core, 0, 8)
    shifts += np.outer(frost, rng.uniform(0.3, 1, count))
    noise = 10 ** rng.uniform(-3.2, -2.5) * rng.lognormal(0, 0.4, count)
    traffic = np.sin(np.pi * days) ** 2 * (days % 7 < 5)
    memory = np.exp(-1 / (rng.uniform(1, 10) * per_day))
    white = rng.standard_normal(shifts.shape)
    drift = signal.lfilter([np.sqrt(1 - memory**2)], [1, -memory], white, axis=0)
    shifts += noise * (rng.standard_t(6, shifts.shape) + 0.4 * drift - traffic[:, None])
    shifts += (rng.uniform(size=shifts.shape) < 0.002) * rng.normal(0, 0.03, shifts.shape)
    shifts[rng.uniform(size=shifts.shape) < rng.uniform(0, 0.4, count)] = np.nan
    return air + 0.3 * rng.standard_normal(len(days)), np.arange(2, 2 + count) * np.exp(shifts)


class Building:
    """Equal floors of 1 kg on uneven storeys, with a period of 0.1 s a storey."""

    def __init__(self, rng, storeys):
        self.storeys, self.damping = storeys, rng.uniform(0.015, 0.03)
        self.stiffness = np.linspace(1, 0.7, storeys) * rng.uniform(0.9, 1.1, storeys)
        self.stiffness *= (10 / storeys / self.modes()[0][0]) ** 2

    def modes(self, loss=0.0, degrees=10.0):
        """Hz, and the shapes as columns."""
        drifts = np.eye(self.storeys) - np.eye(self.storeys, k=-1)
        springs = self.stiffness * (1 - loss) * (1 + PER_DEGREE * (degrees - 10))
        squares, shapes = np.linalg.eigh(drifts.T @ np.diag(springs) @ drifts)
        return np.sqrt(squares) / (2 * np.pi), shapes

    def record(self, rng, loss=0.0, degrees=10.0, seconds=300, rate=100):
        """Accelerations under white forces on every floor, with 5% noise, (time, floor)."""
        hz, shapes = self.modes(loss, degrees)
        samples = seconds * rate
        r = np.fft.rfftfreq(samples, 1 / rate)[:, None] / hz
        forces = np.fft.rfft(rng.standard_normal((samples, self.storeys)), axis=0)
        motion = np.fft.irfft(-(r**2) / (1 - r**2 + 2j * self.damping * r) * forces, axis=0)
        clean = motion @ shapes.T * 1e-3 * rng.lognormal(0, 0.4)
        return (clean + 0.05 * clean.std() * rng.standard_normal(clean.shape)).astype(np.float32)

    def site(self, rate=100):
        floors = {n: n for n in range(1, self.storeys + 1)}
        return (
            f"structure: {{storeys: {self.storeys}}}\nsimulated: true\n"
            f"sensors: {{rate: {rate}, unit: m/s2, floors: {floors}}}\n"
        )


def times(days):
    return [START + timedelta(seconds=round(86400 * day)) for day in days]


def record_name(time):
    return f"{time:%Y-%m-%d_%H-%M-%S}.npy"


def save_table(path, days, **columns):
    pd.DataFrame(columns, pd.Index(times(days), name="time")).to_csv(path)
    return path


def draw_season(rng, storeys, records, per_day=2):
    """A building, one of its storeys from 0, and each record's day and °C."""
    building, storey = Building(rng, storeys), int(rng.integers(storeys))
    days = np.arange(records) / per_day
    return building, storey, days, weather(rng, days)


def save_season(folder, seed, storeys, records, damaged, per_day=2, **shape):
    """`records/`, `site.yaml` and `air.csv`. Gives the storey that loses 10% in the last ones."""
    rng = np.random.default_rng(seed)
    building, storey, days, degrees = draw_season(rng, storeys, records, per_day)
    (folder / "records").mkdir(parents=True)
    for n, time in enumerate(times(days)):
        loss = 0.1 * np.eye(storeys)[storey] * (n >= records - damaged)
        record = building.record(rng, loss, degrees[n], **shape)
        np.save(folder / "records" / record_name(time), record)
    save_table(folder / "air.csv", days, air=degrees + 0.3 * rng.standard_normal(records))
    (folder / "site.yaml").write_text(building.site(shape.get("rate", 100)))
    return storey + 1
