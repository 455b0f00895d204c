"""Ours and each peer in turn, each in a process of its own, on the same simulated records.

python benchmarks/against_peers.py PEERS_PYTHON [--rounds 3] [--only TEXT]   (on an idle machine)
"""

import argparse
import contextlib
import json
import statistics
import sys
import tempfile
from pathlib import Path

from processes import HERE, fit, run

PAPER_EPOCHS = 40_000
PAPER_EPOCH = "An epoch of the paper's P-PINN"
IDENTIFIERS = {
    "ours": "ours spectral",
    "scipy": "peers.growing_windows",
    "filterpy UKF": "ours ukf",  # the tuned baseline of `shm identify`
    "pyOMA2": "peers.pyoma_ssi",
}
# Each contest's input, and its contenders' modules with ours first.
CONTESTS = {
    PAPER_EPOCH: (
        "scaled",
        {
            "ours": "ours paper_epoch",
            "plain torch": "peers.plain_ppinn",
            "DeepXDE": "peers.deepxde_ppinn",
        },
    ),
    "Identification at 30 dB": ("30dB", IDENTIFIERS),
    "Identification at 10 dB": ("10dB", IDENTIFIERS),
    "An IPM-PCNN epoch": ("windows", {"ours": "ours pcnn_epoch", "torch.nn": "peers.plain_pcnn"}),
    "Fit and verdicts": (
        "hammer",
        {"ours": "ours classifier", "MiniRocket": "peers.minirocket"},
    ),
}


def compete(peers_python, module, path):
    python = sys.executable if module.startswith("ours") else Path(peers_python).absolute()
    with contextlib.chdir(HERE):
        done = run(python, "-m", *module.split(), path)
    return json.loads(done.output.splitlines()[-1]) | {"gigabytes": done.gigabytes}


def demo(seed, scratch):
    done = fit("ppinn_exp", f"--seed_everything={seed}", f"--trainer.default_root_dir={scratch}")
    error = json.loads((done.folder / "result.json").read_text())["truth"]["mean_relative_error"]
    return {"seconds": done.seconds, "error": f"{error:.2%}", "gigabytes": done.gigabytes}


def show(work, results):
    """The medians over the rounds, and the range of the ratios within a round."""
    for name, rounds in results.items():
        seconds = [one["seconds"] for one in rounds]
        ratios = [s / ours["seconds"] for s, ours in zip(seconds, results["ours"], strict=True)]
        ratio = f"{statistics.median(ratios):.1f} ({min(ratios):.1f}–{max(ratios):.1f})"
        cells = [
            *((work, name) if name == "ours" else ("", name)),
            ", ".join(dict.fromkeys(one["error"] for one in rounds)),
            f"{statistics.median(seconds):,.3f} s",
            f"{max(one['gigabytes'] for one in rounds):.2f} GB",
            "" if name == "ours" else ratio,
        ]
        print(f"| {' | '.join(cells)} |", flush=True)


def main(options, scratch):
    run(sys.executable, HERE / "contest_inputs.py", scratch)
    print(f"| Work | | Error | Time | Peak memory | Time over ours |\n{'|---' * 6}|")
    for work, (given, modules) in CONTESTS.items():
        if options.only not in work:
            continue
        results, demos = {name: [] for name in modules}, []
        for round_ in range(options.rounds):
            for name, module in modules.items():
                results[name].append(compete(options.python, module, scratch / f"{given}.npz"))
            if work == PAPER_EPOCH:
                demos.append(demo(3000 + round_, scratch))
        show(work, results)
        if demos:
            whole = [r | {"seconds": r["seconds"] * PAPER_EPOCHS} for r in results["plain torch"]]
            show("The demo, whole process", {"ours": demos, "plain torch, extrapolated": whole})


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("python", help="of the peers' environment")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--only", default="", help="run the contests whose name has this text")
    with tempfile.TemporaryDirectory() as folder:
        main(parser.parse_args(), Path(folder))
