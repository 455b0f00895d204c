"""The P-PINN against a healthy record, and under a ground motion that was not recorded."""

from dataclasses import replace

import numpy as np
from test_ppinn_recovery import DAMPING, MASS, STIFFNESS
from truth import shaken_floors, smooth_noise

from shm_lightning import Structure, Survey, find_damage

LOSS = np.array([0, 0.2, 0])


def test_with_no_record_of_the_ground_the_first_storey_is_undetermined():
    def record(loss, seed):
        drive = smooth_noise(seed, np.arange(24_001) / 2000, 12)
        shaken = shaken_floors(MASS, STIFFNESS * (1 - loss), DAMPING, "hidden", drive, 2000)
        return replace(shaken, source=f"record {seed}")

    rough = Structure(mass=MASS.tolist(), stiffness=(1.5 * STIFFNESS).tolist(), model="shear")
    estimate = find_damage(Survey(rough, "ground", [record(LOSS, 1)], [record(0, 2)]), "ppinn")
    assert [s.verdict for s in estimate.storeys] == ["undetermined", "damaged", "unchanged"]
    np.testing.assert_allclose(estimate.loss[1:], LOSS[1:], atol=0.02)
    assert "below floor 1 unknowable" in " ".join(estimate.notes)


def test_two_plays_of_one_earthquake_on_a_measured_frame(shm, shared_data):
    folder = shared_data / "three_storey_model"
    site, record = f"--data.site={folder / 'site.yaml'}", folder / "northridge.csv"
    plays = f"--data.baseline={record}@16:34", f"--data.record={record}@34:52"
    run = shm("fit", site, *plays, config="ppinn_record")
    assert (run.status, run.result["data"]) == (0, "measured")
    np.testing.assert_allclose(run.result["frequencies_hz"], [3.69, 11.13, 16.52], rtol=0.015)
    np.testing.assert_allclose(run.losses, 0, atol=0.03)
    assert "damaged" not in [storey["verdict"] for storey in run.result["storeys"]]
    assert "starts from the spectral method's fit" in run.out
