"""How many of random buildings' modes `find_modes` finds, and how honest its errors are.

python benchmarks/modal_accuracy.py [--records 200] [--first-seed 1000] [--faults]
"""

import argparse
import time
from collections import defaultdict

import numpy as np
from modal_records import ABOVE_NOISE, RATE, simulate
from scipy import optimize

from shm_lightning.modal.estimator import find_modes

_SAME_FREQUENCY = 0.02  # a mode that is reported further than this from any exact one is spurious


def tally(record, found):
    """Lists of outcomes by name, one entry for each mode or harmonic concerned."""
    exact = record.shapes / np.linalg.norm(record.shapes, axis=1, keepdims=True)
    shapes = found.shapes.reshape(-1, exact.shape[1])
    mac = (shapes @ exact.T) ** 2 / np.sum(shapes**2, axis=1, keepdims=True)
    apart = np.abs(found.frequencies_hz[:, None] / record.hz - 1) / _SAME_FREQUENCY
    rows, columns = optimize.linear_sum_assignment(np.where(apart < 1, apart + 1 - mac, 9))
    pairs = {i: j for i, j in zip(rows, columns, strict=True) if apart[i, j] < 1}

    counts = defaultdict(list)
    visible = np.flatnonzero((record.peak_over_noise > ABOVE_NOISE) & (record.hz < 0.45 * RATE))
    counts["found"] = [j in pairs.values() for j in visible]
    counts["spurious"] = [i not in pairs for i in range(len(found.modes))]
    for i, j in pairs.items():
        mode = found.modes[i]
        counts["frequency"].append(abs(mode.frequency_hz - record.hz[j]) / mode.frequency_error)
        counts["damping"].append(abs(mode.damping - record.damping[j]) / mode.damping_error)
        if exact.shape[1] > 1:
            counts["MAC"].append(mac[i, j])
    listed = np.array([np.inf, *found.harmonics_hz])
    counts["harmonics"] = [np.abs(listed / hz - 1).min() < 0.005 for hz in record.harmonics]
    counts["missed at"] = [record.hz[j].round(3) for j in visible if j not in pairs.values()]
    counts["spurious at"] = found.frequencies_hz[np.array(counts["spurious"], bool)].round(3)
    return counts


def summary(name, counts):
    covered = [np.mean(np.array(counts[key]) < 1.96) for key in ("frequency", "damping")]
    shares = [np.mean(counts["found"]), np.mean(counts["spurious"]), *covered]
    cells = [f"{share:.1%}" for share in [*shares, np.mean(counts["harmonics"])]]
    cells += [f"{np.median(counts['MAC']):.4f}", f"{np.mean(counts['seconds']):.3f}"]
    print(f"| {name} | {len(counts['found'])} | {' | '.join(cells)} |")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--records", type=int, default=200)
    parser.add_argument("--first-seed", type=int, default=1000)
    parser.add_argument("--faults", action="store_true", help="list missed and spurious modes")
    options = parser.parse_args()
    by_load, overall = defaultdict(lambda: defaultdict(list)), defaultdict(list)
    for seed in range(options.first_seed, options.first_seed + options.records):
        record, start = simulate(seed), time.process_time()
        found = find_modes(RATE, record.outputs, record.inputs)
        counts = {"seconds": [time.process_time() - start]} | tally(record, found)
        for key, values in counts.items():
            by_load[record.load][key].extend(values)
            overall[key].extend(values)
        if options.faults and (counts["missed at"] or len(counts["spurious at"])):
            missed, spurious = np.array(counts["missed at"]), counts["spurious at"]
            print(seed, record.load, record.outputs.shape, "missed", missed, "spurious", spurious)
    print(
        "| Load | Modes above the noise | Found | Spurious | Frequency covered | Damping covered "
        "| Harmonics listed | Median MAC | CPU s a record |\n" + "|---" * 9 + "|"
    )
    for load, counts in (by_load | {"all": overall}).items():
        summary(load, counts)


if __name__ == "__main__":
    main()
