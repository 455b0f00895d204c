"""Every command and Python entry point as a whole process, at the usual size and at ten times it.

python benchmarks/commands.py [frames] [classes]   (on an idle machine)

The inputs are simulated: uneven frames with 3% damping, which no setting was tuned on.
"""

import contextlib
import random
import sys
import tempfile
from pathlib import Path

from processes import SHM, fit, run

# Storeys and seconds, at 100 Hz. Each storey has a channel.
FRAMES = {"usual": (5, 30), "10 × length": (5, 300), "10 × storeys": (50, 30)}
# Classes, channels and seconds, with five records a class at 200 Hz.
CLASSES = {
    "usual": (3, 6, 20),
    "10 × length": (3, 6, 200),
    "10 × channels": (3, 60, 20),
    "10 × classes": (30, 6, 20),
}
IDENTIFY = """
from shm_lightning import Survey, find_damage
find_damage(Survey.read("after/site.yaml", ["after/record.csv"], ["before/record.csv"]))
"""
JUDGE = """
import sys
from shm_lightning.classify.runs import load_classifier
model = load_classifier(sys.argv[1])
model.judge(model.read("records/0/0.npy"))
"""
MAKE_CLASSES = """
import pathlib, sys
import numpy as np
from shm_lightning.structures.simulation import simulate
classes, channels, seconds = map(int, sys.argv[1:])
for label in range(classes):
    pathlib.Path(f"records/{label}").mkdir(parents=True)
    damage = np.random.default_rng(label).uniform(0, 0.3, channels).tolist()
    for n in range(5):
        settings = dict(damping=0.03, excitation="white_noise", rate=200, duration=seconds)
        record = simulate(stiffness=2e9, damage=damage, seed=100 * label + n, **settings).record
        np.save(f"records/{label}/{n}.npy", record.acceleration)
"""


def shm(*arguments):
    """A refusal and an unreliable result are timed too, and marked."""
    return run(*SHM, *arguments, allowed=(0, 2, 3))


def on_frames(storeys, seconds):
    draw = random.Random(storeys).uniform
    frame = [
        f"--mass={[round(draw(2e5, 3e5)) for _ in range(storeys)]}",
        f"--stiffness={[round(draw(3e8, 5e8)) for _ in range(storeys)]}",
        *("--damping=0.03", "--excitation=white_noise", "--rate=100", f"--duration={seconds}"),
    ]
    run(*SHM, "simulate", *frame, "--damage=healthy", "--seed=1", "--out=before")
    yield "`shm simulate`", shm("simulate", *frame, "--damage=case2", "--out=after")
    site, record = "after/site.yaml", "after/record.csv"
    yield "`shm inspect`", shm("inspect", record)
    yield "with `--plot`", shm("inspect", record, "--plot=plot.png")
    yield "`shm modes`", shm("modes", record, f"--site={site}")
    heights = Path(site).read_text().replace("structure:\n", "structure:\n  height: 3\n")
    Path("heights.yaml").write_text(heights)
    yield "`shm event`", shm("event", "heights.yaml", record)
    yield "`shm identify`", shm("identify", site, record)
    yield "with `--baseline`", shm("identify", site, record, "--baseline=before/record.csv")
    yield "the same by `find_damage`, with no report", run(sys.executable, "-c", IDENTIFY)
    if storeys > 30:  # the UKF and the P-PINN then take many minutes
        return
    for method in ("rsm", "ukf", "ppinn"):
        yield f"`--method {method}`", shm("identify", site, record, f"--method={method}")
    fitted = fit("ppinn_record", f"--data.site={site}", f"--data.record={record}", allowed=(0, 3))
    yield "`lightning fit`, `ppinn_record`", fitted
    yield "`lightning predict` on that", again("predict", fitted.folder)


def on_classes(*sizes):
    run(sys.executable, "-c", MAKE_CLASSES, *sizes)
    data = "--data.root=records", "--data.rate=200"
    yield "`lightning fit`, `classify`", (fitted := fit("classify", *data))
    yield "`lightning test` on that", again("test", fitted.folder)
    yield "`shm classify`", shm("classify", fitted.folder, "records/0/0.npy")
    yield "the same by `judge()`", run(sys.executable, "-c", JUDGE, fitted.folder)
    yield "`ipm_pcnn`, two epochs", fit("ipm_pcnn", *data, "--trainer.max_epochs=2", allowed=(0, 3))
    yield "`ipm_knn`", fit("ipm_knn", *data, allowed=(0, 3))


def again(command, folder):
    checkpoint = folder / "checkpoints" / "last.ckpt"
    return shm(command, f"--config={folder / 'config.yaml'}", f"--ckpt_path={checkpoint}")


def cell(done):
    mark = {0: "", 2: ", refused", 3: ", unreliable"}[done.status]
    return f"{done.seconds:.1f} s, {done.gigabytes:.2f} GB{mark}"


def table(commands, sizes):
    rows = {}
    for size, numbers in sizes.items():
        Path(size).mkdir(exist_ok=True)
        with contextlib.chdir(size):
            for name, done in commands(*numbers):
                rows.setdefault(name, {})[size] = cell(done)
                print(size, name, cell(done), file=sys.stderr)
    print(f"\n| | {' | '.join(sizes)} |\n{'|---' * (1 + len(sizes))}|")
    for name, cells in rows.items():
        print(f"| {name} | {' | '.join(cells.get(size, '') for size in sizes)} |", flush=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(scratch):
        for command in (["--version"], ["init"], ["reproduce", "ppinn-table1"]):
            print(f"`shm {' '.join(command)}`: {cell(shm(*command))}")
        for name, work in {"frames": (on_frames, FRAMES), "classes": (on_classes, CLASSES)}.items():
            if name in sys.argv or not sys.argv[1:]:
                table(*work)
