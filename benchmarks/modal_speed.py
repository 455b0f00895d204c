"""`find_modes` beside pyOMA2, and at other lengths and channel counts. Times are CPU seconds.

python benchmarks/modal_speed.py PEERS_PYTHON [--rounds 3] [--timber Palisaden_dataset.npy]
"""

import argparse
import os
import sys
import tempfile
from pathlib import Path

from against_peers import compete, show
from processes import HERE, run

CONTENDERS = {"ours": "ours modes", "pyOMA2": "peers.pyoma_modes"}
SIZES = ((90, 6), (9, 6), (360, 6), (90, 60))  # minutes and channels; pyOMA2 runs on the first


def contest(options, name, path, contenders):
    results = {contender: [] for contender in contenders}
    for _ in range(options.rounds):
        for contender in contenders:
            results[contender].append(compete(options.python, CONTENDERS[contender], path))
    show(name, results)


def main(options, path):
    os.environ["OMP_NUM_THREADS"] = "1"
    write = sys.executable, HERE / "modal_records.py", path
    print(f"| Record | | Error | Time | Peak memory | Time over ours |\n{'|---' * 6}|")
    if options.timber:
        run(*write, "--timber", options.timber)
        contest(options, "Timber building, measured", path, CONTENDERS)
    for size in SIZES:
        run(*write, "--size", *size)
        name = "{} min, {} channels".format(*size)
        contest(options, name, path, CONTENDERS if size == SIZES[0] else ["ours"])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("python", help="of the peers' environment")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--timber", help="pyOMA2's record of the Palisaden building")
    with tempfile.TemporaryDirectory() as folder:
        main(parser.parse_args(), Path(folder, "record.npz"))
