"""The spectral estimator: maximum likelihood on a record's Fourier lines."""

from shm_lightning.identify.spectral.method import identify

__all__ = ["identify"]
