"""pyOMA2's covariance-driven subspace identification with uncertainties, up to its stable poles.

It is spared most of the work: the record is decimated to the lowest fifth of its band, which we
search whole, and picking the modes from the poles is left to its user.
"""

import logging

from peers import contest
from pyoma2.algorithms import SSI
from pyoma2.setup import SingleSetup

DECIMATION = 5
SETTINGS = {"method": "cov", "br": 30, "ordmax": 30, "step": 2, "calc_unc": True}


def stable_poles(rate, values):
    setup = SingleSetup(values, fs=rate)
    setup.decimate_data(q=DECIMATION)
    method = SSI(name="SSI", **SETTINGS)
    setup.add_algorithms(method)
    setup.run_all()
    return method.result.Fn_poles[method.result.Lab == 1]


if __name__ == "__main__":
    logging.disable(logging.INFO)
    contest.modal_search(stable_poles)
