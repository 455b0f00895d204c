"""Two states compared by their modes, with all else that moves a mode as a nuisance."""
