"""The classifiers' time and memory on the simulated stand-in.

python benchmarks/classifier_speed.py   (on an idle machine)
"""

import contextlib
import statistics
import tempfile
import time

import numpy as np
from processes import SHM, fit, run


def recommended():
    fitted = fit("classify")
    print(f"classify.yaml on 36 records of 30 s, whole process: {fitted.seconds:.0f} s")
    from datamodules.iit_mandi import stand_in
    from shm_lightning.classify.runs import load_classifier

    model, times = load_classifier(fitted.folder), []
    for example in stand_in(5, 20, seed=1000):
        start = time.perf_counter()
        model.judge(example)
        times.append(time.perf_counter() - start)
    print(f"Its verdict on a 30 s record: {1e3 * statistics.median(times):.0f} ms")
    np.save("record.npy", example.values)
    seconds = run(*SHM, "classify", fitted.folder, "record.npy").seconds
    imports = run(SHM[0], "-c", "import lightning").seconds
    print(f"shm classify on it: {seconds:.1f} s, where importing Lightning takes {imports:.1f} s")


def memory():
    for config, *options in (
        ["classify"],
        ["ipm_pcnn", "--trainer.max_epochs=1", "--trainer.limit_train_batches=50"],
    ):
        seconds, peak, *_ = fit(config, "--data.records=90", *options, allowed=(0, 3))
        print(f"{config}.yaml on 360 records: {peak:.2f} GB in {seconds:.0f} s")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(scratch):
        memory()  # first, while this process is small
        recommended()
