"""One simulated trial at each of the paper's largest sizes: Case 3, white noise, 30 dB.

python benchmarks/ppinn_sizes.py [METHOD...]   (on an idle machine)
"""

import sys

from shm_lightning.studies.trials import Trial

SEED = 2000
SIZES = {("storeys", 30): "5%", ("duration", 100): "1.6%"}  # and the P-PINN's targets

if __name__ == "__main__":
    for method in sys.argv[1:] or ("ppinn", "ukf", "spectral"):
        for (setting, size), target in SIZES.items():
            result = Trial.of(
                method, "ppinn_large", SEED, {f"data.init_args.{setting}": size}
            ).run()
            print(
                f"{method}, {setting} {size}: error {result['mean_relative_error']:.3%}, "
                f"{result['status']}, in {result['seconds']:.1f} s"
                + f" (targets {target} and 300 s)"
                * (method == "ppinn"),
                flush=True,
            )
