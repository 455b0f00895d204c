from dataclasses import replace

import numpy as np
import pytest
from test_spectral import LOSS, MOMENT
from test_spectral import shaken as shake

from shm_lightning.identify.measurement import Measurement
from shm_lightning.identify.verification import verify
from shm_lightning.structures.simulation import simulate

DAMPING = np.full(6, 0.02)


def reasons(simulation, loss=None, damping=DAMPING, frame=None, **changes):
    measurement = Measurement(frame or simulation.frame, replace(simulation.record, **changes))
    loss = simulation.true_loss if loss is None else loss
    return " ".join(
        verify(measurement, measurement.frame.damaged(loss), damping, damping_learned=True).reasons
    )


@pytest.fixture(scope="module")
def shaken():
    return simulate(damping=0.02, excitation="white_noise")


@pytest.mark.parametrize("excitation", ["el_centro", "white_noise", "free"])
@pytest.mark.parametrize("snr_db", [None, 20])
@pytest.mark.parametrize("damping", [0.0, 0.02])
def test_the_true_frame_passes(excitation, snr_db, damping):
    simulation = simulate(excitation=excitation, snr_db=snr_db, damping=damping)
    assert reasons(simulation, damping=np.full(6, damping)) == ""


def test_the_simulation_reproduces_a_clean_record():
    simulation = simulate(snr_db=None, damping=0.02)
    measurement = Measurement(simulation.frame, simulation.record)
    damaged = simulation.frame.damaged(simulation.true_loss)
    assert verify(measurement, damaged, DAMPING, False).misfit < 1e-3


def test_a_wrong_loss_is_caught(shaken):
    assert "does not explain" in reasons(shaken, np.zeros(6))
    nearly = shaken.true_loss + np.array([0, 0, 0, 0, 0, 0.02])
    assert "change of -0.02" in reasons(shaken, nearly)


@pytest.mark.parametrize(
    "spoil",
    [lambda a: a[:, [0, 1, 2, 3, 5, 4]], lambda a: a * [1, 1, -1, 1, 1, 1], lambda a: a * 9.81],
)
def test_wrong_channels_are_caught(shaken, spoil):
    assert "does not explain" in reasons(shaken, acceleration=spoil(shaken.record.acceleration))


def test_a_wrong_mass_is_named():
    simulation = simulate(damping=0.02, mass=[1e5, 1e5, 0.88e5, 1e5, 1e5, 1e5])
    nominal = replace(simulation.frame, mass=np.full(6, 0.98e5))
    assert "on floor 3. Check that floor's mass" in reasons(simulation, frame=nominal)


def test_even_the_true_frame_fails_where_the_record_cannot_show_it():
    assert "One sensor" in reasons(simulate(damping=0.02, excitation="white_noise", floors=[6]))
    assert "does not determine" in reasons(simulate(damping=0.02, floors=[5, 6], snr_db=5))


def test_a_top_storey_that_trades_with_the_roofs_beams_is_not_trusted():
    record = shake(MOMENT.damaged(LOSS), 0)
    rigid_roof = replace(
        MOMENT.damaged([0.003, 0.253, -0.037, 0.254]),
        beams=MOMENT.beams * [1.006, 1.019, 0.896, 94.7],
    )
    check = verify(Measurement(MOMENT, record), rigid_roof, np.full(4, 0.02), damping_learned=True)
    assert "does not determine the loss of storey" in check.reasons[0]
