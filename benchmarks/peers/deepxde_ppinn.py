"""The same in DeepXDE, on torch, with forward-mode derivatives.

Both terms come from one pass over the points, which is quicker than giving the data as a boundary
condition. Its evaluations before and after training are not timed.
"""

import gc
import os
import statistics
import time

import torch
from peers import contest
from peers.plain_ppinn import SIZES, Problem

os.environ["DDE_BACKEND"] = "pytorch"
import deepxde as dde


class Clock(dde.callbacks.Callback):
    def on_train_begin(self):
        self.times = []

    def on_epoch_begin(self):
        gc.collect()  # its derivatives' caches form cycles, which would fill the memory
        self.start = time.perf_counter()

    def on_epoch_end(self):
        self.times.append(time.perf_counter() - self.start)


def main():
    dde.config.set_default_autodiff("forward")
    problem, clock = Problem(), Clock()

    def equation(t, u):
        parts = [dde.grad.hessian(u, t, component=n)[0] for n in range(problem.floors)]
        return [floor for term in problem.residuals(u[0], torch.hstack(parts)) for floor in term.T]

    points = problem.time[:, None].numpy()
    domain = dde.geometry.TimeDomain(points.min(), points.max())
    layers = [1, *([width] * problem.floors for width in SIZES[1:-1]), problem.floors]
    model = dde.Model(
        dde.data.PDE(domain, equation, [], anchors=points),
        dde.nn.PFNN(layers, "sin", "Glorot normal"),
    )
    model.compile("adam", lr=1e-3, external_trainable_variables=[problem.indices])
    model.train(iterations=contest.EPOCHS + 1, callbacks=[clock])
    contest.report(statistics.median(clock.times[1:-1]))


if __name__ == "__main__":
    main()
