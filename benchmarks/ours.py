"""Our side of each contest with the peers. Each imports only what it needs, for the memory's sake.

python -m ours NAME INPUT.npz
"""

import sys
import time
from functools import partial

import numpy as np
from peers import contest


def paper_epoch():
    """Under Lightning's loop, as `lightning fit` runs it."""
    from contest_inputs import paper_trial
    from lightning.pytorch.callbacks import LambdaCallback

    from shm_lightning.quiet import quiet_trainer

    trial, starts = paper_trial(contest.EPOCHS + 1), []
    clock = LambdaCallback(on_train_epoch_start=lambda *_: starts.append(time.perf_counter()))
    model = trial.build("model")
    quiet_trainer(**trial.config["trainer"], callbacks=[clock]).fit(model, trial.build("data"))
    model.estimate()
    contest.report(np.median(np.diff(starts)[1:]))


def identification(method, data, ground, floors):
    from shm_lightning.identify.methods import identify
    from shm_lightning.identify.survey import Survey
    from shm_lightning.records.record import Record
    from shm_lightning.records.site import Structure

    frame = Structure(mass=data.mass.tolist(), stiffness=data.stiffness.tolist(), model="shear")
    sensors = tuple(range(1, len(data.mass) + 1))
    record = Record(rate=float(data.rate), acceleration=floors, floors=sensors, ground=ground)
    return identify(Survey(frame, "ground", [record]), method).loss


def pcnn_epoch():
    from peers.training import time_epochs

    from shm_lightning.classify.networks import Network, Sizes

    time_epochs(Network("ipm_pcnn", Sizes(), 50, 12, 4))


def classifier():
    from datamodules import IitMandiDataModule
    from shm_lightning.classify.examples import Example
    from shm_lightning.classify.signature_classifier import SignatureClassifier
    from shm_lightning.quiet import quiet_trainer

    data, module = contest.given(), IitMandiDataModule(window=None, records=1)
    classes, _, channels = module.load()
    labelled = enumerate(zip(data.train, data.train_labels, strict=True))
    examples = [Example(channels.rate, v, source=str(n), label=label) for n, (v, label) in labelled]
    module.load = lambda: (classes, examples, channels)

    def verdicts():
        (model := SignatureClassifier()).prepare(module.splits)
        quiet_trainer(max_epochs=1, limit_train_batches=1).fit(model, module)
        return [model.judge(Example(channels.rate, values)).label for values in data.fresh]

    seconds, labels = contest.timed(verdicts)
    contest.report(seconds, contest.wrong(labels, np.array(classes)[data.fresh_labels]))


def modes():
    from shm_lightning.modal.estimator import find_modes

    contest.modal_search(lambda rate, values: find_modes(rate, values).frequencies_hz)


if __name__ == "__main__":
    named = {work.__name__: work for work in (paper_epoch, pcnn_epoch, classifier, modes)}
    if sys.argv[1] in named:
        named[sys.argv[1]]()
    else:
        contest.identifications(partial(identification, sys.argv[1]))
