"""`shm event` on simulated buildings from OpenSeesPy.

python benchmarks/event_accuracy.py PEERS_PYTHON [--first SEED] [--count N] [--motions FILE.npy ...]
"""

import argparse
import subprocess
import tempfile
from collections import Counter
from pathlib import Path

import numpy as np

from shm_lightning.event.analysis import assess_event
from shm_lightning.records.recording import Channel, Place, Recording
from shm_lightning.records.site import checked_site

SIMULATOR = Path(__file__).parent / "peers" / "opensees_buildings.py"
NO_RESIDUAL = 0.02  # of the peak drift
DROPS = {"under 2%": 0.02, "2 to 10%": 0.1, "10 to 20%": 0.2, "20% or more": 1}


def recorded(building, seed, ground=True):
    """Half of the middle floors have a sensor. Each has noise, a wandering baseline and a gain."""
    rng = np.random.default_rng([seed, 1])
    storeys, rate = len(building["height"]), float(building["rate"])
    floors = [*[0] * ground, *(n for n in range(1, storeys) if rng.random() < 0.5), storeys]
    clean = building["acceleration"][:, floors]
    noise = 10 ** rng.uniform(-2.7, -1.3) * clean.std(0)  # 0.2 to 5%
    white, steps = rng.standard_normal((2, *clean.shape))
    wander = steps.cumsum(0) * 2 * np.pi * 0.05 / rate  # as strong as the white noise at 0.05 Hz
    values = clean * rng.normal(1, 0.005, len(floors)) + noise * (white + wander)
    if seed % 5 == 0:  # separate loggers
        lags = rng.normal(0, 0.003, len(floors))
        values += lags * rate * np.gradient(clean, axis=0)
    channels = [Channel(f"floor{n}", "m/s2", Place(n)) for n in floors]
    sensors = {"channels": {f"floor{n}": {"floor": n, "direction": "x"} for n in floors}}
    structure = {"height": building["height"].tolist()}
    site = checked_site({"structure": structure, "sensors": sensors}, "the site")
    return site, Recording(rate, values, channels, simulated=True)


def score(building, event):
    """For each span: its error, whether it is covered, its interval's width and its residual."""
    for span in event.directions["x"].spans:
        top, bottom = building["displacement"][:, [span.storeys[-1], span.storeys[0] - 1]].T
        history = (top - bottom) / span.height
        true, drift = np.abs(history).max(), span.drift
        covered = drift.low <= true <= drift.high and not span.doubtful
        residual = abs(history[-500:].mean()) / true
        yield abs(drift.peak / true - 1), covered, (drift.high - drift.low) / true, residual


def report(folder, seeds, ground):
    rows, verdicts, unreliable = [], {name: Counter() for name in ("elastic", *DROPS)}, 0
    for seed in seeds:
        building = dict(np.load(folder / f"{seed}.npz"))
        event = assess_event(*recorded(building, seed, ground))
        rows += score(building, event)
        drop = 1 - building["end_hz"] / building["start_hz"]
        group = next(name for name, most in DROPS.items() if drop < most)
        verdict = event.directions["x"].verdict
        verdicts["elastic" if building["kind"] == "elastic" else group][verdict] += 1
        unreliable += bool(event.reasons)
    print(f"\n{len(seeds)} simulated buildings, {'with' if ground else 'without'} a ground sensor")
    error, covered, width, residual = np.array(rows).T
    for name, chosen in (
        ("all spans", residual >= 0),
        ("no residual drift", residual < NO_RESIDUAL),
        ("residual drift", residual >= NO_RESIDUAL),
    ):
        print(
            f"  {name}: {chosen.sum()}, covered {covered[chosen].mean():.1%}, median error "
            f"{np.median(error[chosen]):.1%}, median width {np.median(width[chosen]):.0%}"
        )
    for name, counts in verdicts.items():
        print(f"  {name if name == 'elastic' else f'yielded, drop {name}'}: {dict(counts)}")
    print(f"  marked unreliable: {unreliable}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("python", help="of the peers' environment")
    parser.add_argument("--first", type=int, default=6000)
    parser.add_argument("--count", type=int, default=60)
    parser.add_argument("--motions", nargs="*", default=[], help="ground motions at 100 Hz")
    parser.add_argument("--keep", type=Path, help="a folder in which simulations are reused")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = options.keep or Path(scratch)
        arguments = [SIMULATOR, folder, options.first, options.count, *options.motions]
        subprocess.run([options.python, *map(str, arguments)], check=True)
        for ground in (True, False):
            report(folder, range(options.first, options.first + options.count), ground)
