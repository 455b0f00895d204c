"""The spectral estimator: maximum likelihood on a record's Fourier lines."""
