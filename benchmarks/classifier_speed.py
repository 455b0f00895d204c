"""The classifiers' time and memory on the simulated stand-in.

python benchmarks/classifier_speed.py [epoch] [fit] [memory]   (on an idle machine)
"""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

CONFIGS = Path(__file__).parents[1] / "configs"
WINDOWS, BATCH = 8108, 128


def fit(config, *options):
    """A whole process: its seconds, its peak memory in GB, and its run's folder."""
    folder, start = tempfile.mkdtemp(dir=scratch), time.perf_counter()
    command = [
        sys.executable,
        "-m",
        "shm_lightning",
        "fit",
        f"--config={CONFIGS / config}.yaml",
        *options,
    ]
    process = subprocess.Popen(
        [*command, f"--trainer.default_root_dir={folder}"], stdout=subprocess.DEVNULL
    )
    _, status, usage = os.wait4(process.pid, 0)
    assert status == 0
    return (
        time.perf_counter() - start,
        usage.ru_maxrss * 1024 / 1e9,
        next(Path(folder).rglob("version_0")),
    )


def epochs():
    import torch
    from torch import nn

    from shm_lightning.classify.networks import Network, Sizes

    ours, plain = (Network("ipm_pcnn", Sizes(), 50, 12, 4) for _ in range(2))
    plain.signal = plain.signal.plain()
    first, second = nn.Conv2d(1, 64, 3), nn.Conv2d(64, 128, 3)
    layers = [first, nn.ReLU(), nn.MaxPool2d(2), second, nn.ReLU(), nn.AdaptiveMaxPool2d(1)]
    plain.matrix = nn.Sequential(nn.Unflatten(1, (1, 12, 12)), *layers, nn.Flatten())
    windows, labels = torch.randn(WINDOWS, 50, 12), torch.randint(4, (WINDOWS,))

    def epoch(network):
        optimizer, start = torch.optim.Adam(network.parameters(), 5e-4), time.perf_counter()
        for batch, truth in zip(windows.split(BATCH), labels.split(BATCH), strict=True):
            optimizer.zero_grad()
            nn.functional.cross_entropy(network(batch), truth).backward()
            optimizer.step()
        return time.perf_counter() - start

    fast, slow = map(
        statistics.median, zip(*[(epoch(ours), epoch(plain)) for _ in range(3)], strict=True)
    )
    print(
        f"An IPM-PCNN epoch: {fast:.1f} s, and {slow:.1f} s in plain layers; ratio "
        f"{slow / fast:.1f} (target 2.5)"
    )


def recommended():
    seconds, _, run = fit("classify")
    print(f"classify.yaml on 36 records of 30 s, whole process: {seconds:.0f} s (target 60)")
    from datamodules.iit_mandi import stand_in
    from shm_lightning.classify.runs import load_classifier

    model, times = load_classifier(run), []
    for example in stand_in(5, 20, seed=1000):
        start = time.perf_counter()
        model.judge(example)
        times.append(time.perf_counter() - start)
    print(f"Its verdict on a 30 s record: {1e3 * statistics.median(times):.0f} ms (target 50)")


def memory():
    for config, *options in (
        ["classify"],
        ["ipm_pcnn", "--trainer.max_epochs=1", "--trainer.limit_train_batches=50"],
    ):
        seconds, peak, _ = fit(config, "--data.records=90", *options)
        print(f"{config}.yaml on 360 records: {peak:.2f} GB (target 2) in {seconds:.0f} s")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        # Memory first, so that its processes do not start from this one's.
        for name, part in {"memory": memory, "fit": recommended, "epoch": epochs}.items():
            if name in sys.argv or not sys.argv[1:]:
                part()
