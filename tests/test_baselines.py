"""The UKF and response surfaces, on records from the independent solver."""

from dataclasses import replace

import numpy as np
import pytest
from test_ppinn_recovery import DAMPING, LOSS, MASS, STIFFNESS
from test_spectral import HEIGHT, MOMENT, shaken
from truth import shaken_floors, smooth_noise

from shm_lightning.identify.methods import identify
from shm_lightning.identify.survey import Survey
from shm_lightning.records.site import Structure

STRUCTURE = Structure(mass=MASS.tolist(), stiffness=STIFFNESS.tolist(), model="shear")


def record_of(excitation):
    drive = smooth_noise(3, np.arange(16_001) / 2000, 12)
    return shaken_floors(MASS, STIFFNESS * (1 - LOSS), DAMPING, excitation, drive, 2000)


@pytest.mark.parametrize("excitation", ["ground", "force", "free"])
@pytest.mark.parametrize(("method", "tolerance"), [("ukf", 0.003), ("rsm", 0.01)])
def test_planted_damage(method, tolerance, excitation):
    estimate = identify(Survey(STRUCTURE, excitation, [record_of(excitation)]), method)
    assert (estimate.method, estimate.status) == (method, "ok")
    assert estimate.storeys[0].verdict == "damaged"
    assert all(s.low < true < s.high for s, true in zip(estimate.storeys, LOSS, strict=True))
    np.testing.assert_allclose(estimate.loss, LOSS, atol=tolerance)
    np.testing.assert_allclose(estimate.damping, DAMPING, atol=0.003)


@pytest.mark.parametrize("method", ["ukf", "rsm"])
def test_a_moment_frame_against_its_baseline(method):
    after, before = (
        shaken(MOMENT.damaged([0, loss, 0, 0]), n, snr_db=45) for n, loss in enumerate((0.25, 0))
    )
    structure = Structure(mass=MOMENT.mass.tolist(), height=HEIGHT)
    estimate = identify(Survey(structure, "ground", [after], [before]), method)
    assert estimate.after.model == "moment_frame"
    np.testing.assert_allclose(estimate.loss[:3], [0, 0.25, 0], atol=0.02)


@pytest.mark.parametrize("method", ["ukf", "rsm"])
def test_swapped_floors_are_unreliable(method):
    record = record_of("ground")
    swapped = replace(record, acceleration=record.acceleration[:, [1, 0, 2]])
    assert identify(Survey(STRUCTURE, "ground", [swapped]), method).status == "unreliable"
