"""The demo as a whole process, beside the paper's recipe in plain torch. Run it on an idle machine.

python benchmarks/ppinn_speed.py
"""

import resource
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

CONFIG = Path(__file__).parents[1] / "configs" / "ppinn_exp.yaml"
SEEDS = (200, 201)
PAPER_EPOCHS, PAPER_POINTS, FLOORS = 40_000, 7500, 6


def demo_seconds(seed):
    with tempfile.TemporaryDirectory() as folder:
        command = [sys.executable, "-m", "shm_lightning", "fit", f"--config={CONFIG}"]
        options = [f"--seed_everything={seed}", f"--trainer.default_root_dir={folder}"]
        start = time.perf_counter()
        subprocess.run([*command, *options], check=True, stdout=subprocess.DEVNULL)
        return time.perf_counter() - start


def plain_epoch_seconds():
    """One epoch as the paper describes it: a network a floor, and nested autograd."""
    import torch  # only now, so that the demo's processes do not start from its memory

    def network():
        sizes = [1, *[100] * 5, 1]
        return torch.nn.ModuleList(map(torch.nn.Linear, sizes[:-1], sizes[1:]))

    networks = torch.nn.ModuleList(network() for _ in range(FLOORS))
    indices = torch.rand(FLOORS, requires_grad=True)
    optimizer = torch.optim.Adam([*networks.parameters(), indices])
    t = torch.linspace(0, 950, PAPER_POINTS)[:, None].requires_grad_()
    load, measured = torch.randn(2, PAPER_POINTS, FLOORS)  # the time does not depend on the values
    drift = torch.eye(FLOORS) - torch.ones(FLOORS - 1).diag(-1)

    def motion(layers):
        hidden = t
        for layer in layers[:-1]:
            hidden = layer(hidden).sin()
        u = layers[-1](hidden)
        (velocity,) = torch.autograd.grad(u.sum(), t, create_graph=True)
        return u, torch.autograd.grad(velocity.sum(), t, create_graph=True)[0]

    def epoch():
        start = time.perf_counter()
        u, acceleration = map(torch.hstack, zip(*map(motion, networks), strict=True))
        residual = acceleration + u @ (drift.T * (1 - indices) / 2 @ drift) - load
        optimizer.zero_grad()
        (residual.square() + (acceleration - measured).square()).mean(0).sum().backward()
        optimizer.step()
        return time.perf_counter() - start

    return statistics.median(epoch() for _ in range(5))


if __name__ == "__main__":
    times = [demo_seconds(seed) for seed in SEEDS]
    peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * 1024 / 1e9  # KiB on Linux
    demo, plain = statistics.median(times), plain_epoch_seconds()
    print(f"The demo: {demo:.0f} s (slowest {max(times):.0f} s, target 60 s)")
    print(f"Its peak memory: {peak:.2f} GB (target 1.5 GB)")
    print(f"Plain torch: {plain:.2f} s an epoch, {plain * PAPER_EPOCHS / 3600:.1f} h extrapolated")
    print(f"Ratio: {plain * PAPER_EPOCHS / demo:.0f}")
